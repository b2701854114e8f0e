import { CommanderError } from "commander";
import { readCatalogue, withCommands } from "./catalogue.ts";
import { exitCodeOf, exitCodes, Failure } from "./failure.ts";
import { plain, plainJson, plainLines } from "./output/terminal.ts";
import { createProgram } from "./program.ts";

// If a parent process started this one with an IPC channel, this one exits when the parent disconnects.
process.on("disconnect", () => process.exit(exitCodes.failed)).channel?.unref();

function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof CommanderError) {
    const [message = "", next = "Add --help to see what the command takes."] = error.message.split("\n");
    return new Failure("invalid_input", message.replace(/^error: /, ""), next);
  }
  // The operating system's errors name the file and the cause.
  if (error instanceof Error && "syscall" in error) return new Failure("system", error.message);
  return new Failure(
    "internal",
    "The command met a fault of its own.",
    error instanceof Error ? error.stack : `${error}`,
  );
}

function report(error: unknown): number {
  // The help or the version has been printed.
  if (error instanceof CommanderError && /help|version/.test(error.code)) return error.exitCode && exitCodes.usage;
  const failure = failureOf(error);
  const { code, message, next } = failure;
  if (process.argv.includes("--json")) console.log(plainJson({ error: { code, message, next } }));
  else
    console.error(
      [`Error (${plain(code)}): ${plain(message)}`, next && withCommands(plainLines(next))].join("\n").trimEnd(),
    );
  return exitCodeOf(failure);
}

try {
  await createProgram(readCatalogue()).parseAsync();
} catch (error) {
  const code = report(error);
  // A start that failed half way has servers open, so the process is ended, once its output has drained.
  process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
}
