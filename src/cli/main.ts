import { CommanderError } from "commander";
import { readCatalogue, withCommands } from "./catalogue.ts";
import { exitCodeOf, exitCodes, Failure } from "./failure.ts";
import { plain, plainJson, plainLines } from "./output/terminal.ts";
import { createProgram } from "./program.ts";
import { usageFailure, withoutPasswords } from "./usage-error.ts";

/** Time for background compilation to finish. */
const IDLE_MS = 1000;

// If a parent process started this one with an IPC channel, this one exits when the parent disconnects.
process.on("disconnect", () => process.exit(exitCodes.failed)).channel?.unref();

function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof CommanderError) return usageFailure(error);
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
  const { code, next } = failure;
  const message = withoutPasswords(failure.message);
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
  process.exitCode = report(error);
  // `process.exit` can hang while V8 compiles in the background (https://github.com/nodejs/node/issues/54918), so the
  // process ends by itself. Only a start that failed half way, and has servers open, lives to see this timer.
  const end = () => process.stdout.write("", () => process.stderr.write("", () => process.exit()));
  setTimeout(end, IDLE_MS).unref();
}
