import { type Command, InvalidArgumentError } from "commander";
import { defaultStateDirectory } from "./files.ts";
import type { LocalOptions } from "./start.ts";

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("A port is a number from 0 (any free one) to 65535.");
}

function addVariable(text: string, variables: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return { ...variables, [name]: value };
}

export function addLocalCommand(program: Command): void {
  program
    .command("local")
    .description("Run Countersign on this machine")
    .option("--port <number>", "loopback port; 0 takes a free one", parsePort, 8787)
    .option("--state <directory>", "where everything is kept", defaultStateDirectory)
    .option("--empty", "leave out the sample shop and the simulator that it syncs to")
    .option("--var <NAME=VALUE>", "set a variable of the Worker; may be repeated", addVariable)
    .action(async (options: LocalOptions) => (await import("./start.ts")).startLocal(options));
}
