// The argument parser's own messages repeat what was typed, which can be a key or a database's URL.
import type { CommanderError } from "commander";
import { Failure } from "./failure.ts";

const withoutValue: Record<string, (message: string) => string> = {
  "commander.excessArguments": (message) => message.replace(/(but got \d+): .*/s, "$1."),
  "commander.unknownOption": (message) => message.replace(/'(--[\w-]*|-.).*'/s, "'$1'"),
  "commander.unknownCommand": (message) => message.replace(/ '(?![a-z][a-z.-]{0,30}').*'/is, ""),
  "commander.invalidArgument": (message) => message.replace(/(argument|value) '.*' is invalid/s, "$1 is invalid"),
};

export function usageFailure({ code, message: original }: CommanderError): Failure {
  const lines = (withoutValue[code]?.(original) ?? original).split("\n");
  const [message = "", next = "Add --help to see what the command takes."] = lines;
  return new Failure("invalid_input", message.replace(/^error: /, ""), next);
}

/** For any message, since a URL can be given where a file or a name belongs. */
export const withoutPasswords = (text: string) => text.replace(/(:\/\/?[^\s:/@]*):\S*@/g, "$1:…@");
