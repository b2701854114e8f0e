import { Command } from "commander";
import { exitCodeOf, Failure } from "./failure.ts";
import { addLocalCommand } from "./local/command.ts";

// A parent that holds a channel to this process owns it.
process.on("disconnect", () => process.exit(1));
process.channel?.unref();

const program = new Command("countersign");
addLocalCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  console.error([error.message, error.next].join("\n"));
  process.exit(exitCodeOf(error));
}
