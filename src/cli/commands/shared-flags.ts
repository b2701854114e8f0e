import type { Command } from "commander";
import type { TargetOptions } from "../target.ts";

export interface SharedFlags extends TargetOptions {
  json?: boolean;
}

/** The flags of every command that calls an installation. */
export function addSharedFlags(command: Command): Command {
  return command
    .optionsGroup("Output and target:")
    .option("--json", "print the result, or the error, as JSON")
    .option("--local", "use local mode, even after a login")
    .option("--state <directory>", "use the local mode that keeps its state there");
}
