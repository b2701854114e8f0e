import type { Command } from "commander";
import { type Catalogue, type ConnectorEntry, kebab, type OperationEntry, withCommands } from "../catalogue.ts";
import { call, type Target } from "../client.ts";
import { Failure } from "../failure.ts";
import { addSecretFlag, configOf } from "../input/connection-config.ts";
import { addFlags, inputOf, requireFields } from "../input/flags.ts";
import { ask } from "../input/read.ts";
import { printResult } from "../output/result.ts";
import { plain } from "../output/terminal.ts";
import { chooseTarget } from "../target.ts";
import { exitCodeOfWork, followRun } from "./runs.ts";
import { addSharedFlags, type SharedFlags } from "./shared-flags.ts";

type Input = Record<string, unknown>;

const takesConfig = ({ input }: OperationEntry) => !!input.properties?.config;
const startsRun = ({ id }: OperationEntry) => id === "syncs.apply" || id === "syncs.run";
const doesWork = (operation: OperationEntry) => startsRun(operation) || /\.apply(Erasure)?$/.test(operation.id);
const isFinal = ({ id }: OperationEntry) => /\.(delete|erase)$/.test(id);

async function connectorOf(input: Input, connectors: ConnectorEntry[], target: Target): Promise<ConnectorEntry> {
  const id = input.connector ?? (await call(target, "connections.get", { name: input.name })).connector;
  const connector = connectors.find((each) => each.id === id);
  if (connector) return connector;
  const next = `The connectors are ${connectors.map((each) => each.id).join(", ")}.`;
  throw new Failure("invalid_input", `There is no connector "${id}".`, next);
}

async function confirm({ title }: OperationEntry, input: Input, target: Target): Promise<void> {
  const question = `${title}: ${Object.values(input).join(" ")}, at ${target.url}. This cannot be undone. Go on? [y/N] `;
  if (!/^y(es)?$/i.test(await ask(plain(question)))) throw new Failure("cancelled", "Cancelled. Nothing was sent.");
}

async function perform(operation: OperationEntry, command: Command, { connectors }: Catalogue): Promise<void> {
  const flags = command.opts<SharedFlags & { yes?: boolean; config?: string; secret?: string[] }>();
  const input = await inputOf(command, operation.input);
  // A missing config is allowed here, because prompts can still supply it.
  requireFields(command, operation.input, { config: {}, ...input });
  const target = chooseTarget(flags);
  if (takesConfig(operation) && (operation.input.required?.includes("config") || input.config || flags.secret)) {
    const connector = await connectorOf(input, connectors, target);
    input.config = await configOf(input.config, connector, flags, operation.id === "connections.create");
  }
  if (isFinal(operation) && process.stdin.isTTY && !flags.yes) await confirm(operation, input, target);

  const follows = startsRun(operation) && input.waitSeconds === undefined;
  const result = await (follows ? followRun : call<Input>)(target, operation.id, input);
  printResult(result, flags);
  if (doesWork(operation)) process.exitCode = exitCodeOfWork(result);
}

/** The command `syncs`, for example, which holds `syncs dry-run`. */
export function groupOf(program: Command, name: string): Command {
  return program.commands.find((each) => each.name() === name) ?? program.command(name).helpGroup("Operations:");
}

export function addOperationCommand(program: Command, operation: OperationEntry, catalogue: Catalogue): void {
  const [group = "", name = ""] = operation.id.split(".").map(kebab);
  const command = groupOf(program, group)
    .command(name)
    .summary(operation.title)
    .description(`${withCommands(operation.description)}\nNeeds a token with the ${operation.needs} scope.`)
    .action(() => perform(operation, command, catalogue));
  addFlags(command, operation.input);
  if (takesConfig(operation)) addSecretFlag(command, catalogue.connectors);
  if (isFinal(operation)) command.option("-y, --yes", "do not ask first");
  addSharedFlags(command);
}
