import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Command } from "commander";
import type { SyncSummary, SyncView } from "../../engine/status/views.ts";
import type { Definition } from "../../state/definition.ts";
import { type OperationEntry, type Schema, withCommands } from "../catalogue.ts";
import { call } from "../client.ts";
import { Failure } from "../failure.ts";
import { addFlags, inputOf, requireFields } from "../input/flags.ts";
import { readInputFile } from "../input/read.ts";
import { printResult } from "../output/result.ts";
import { plainJson } from "../output/terminal.ts";
import { chooseTarget } from "../target.ts";
import { groupOf } from "./operations.ts";
import { addSharedFlags, type SharedFlags } from "./shared-flags.ts";

const schemaName = "sync.schema.json";

function fileSchema({ input }: OperationEntry): Schema {
  return { ...input, title: "A Countersign sync", properties: { $schema: { type: "string" }, ...input.properties } };
}

interface Saved extends Record<string, unknown> {
  name: string;
  warnings?: string[];
  replacedDraft?: Definition;
}

/** A replaced draft is kept nowhere else, so it is printed as JSON that can be saved again. */
function readable({ warnings, replacedDraft, ...rest }: Saved) {
  return {
    ...rest,
    warnings: warnings?.map((warning) => withCommands(warning)),
    replacedDraft: replacedDraft && JSON.stringify(replacedDraft),
  };
}

/** What was saved before a file was refused, with all that those saves had to say. */
function savedSoFar(saved: Saved[]): string[] {
  const remarks = saved.flatMap(({ name, warnings = [], replacedDraft }) => [
    ...warnings.map((warning) => `${name}: ${warning}`),
    ...(replacedDraft ? [`${name}: replacedDraft ${JSON.stringify(replacedDraft)}`] : []),
  ]);
  return [`Saved before it: ${saved.map(({ name }) => name).join(", ") || "none"}.`, ...remarks];
}

async function save(operation: OperationEntry, command: Command): Promise<void> {
  const flags = command.opts<SharedFlags>();
  // `syncs/*.json` also matches the schema that `export` put there.
  const files = command.args.splice(0).filter((file) => !file.endsWith(schemaName));
  const overrides = await inputOf(command, operation.input);
  // All are read first, so that a broken file stops the command before anything is saved.
  const inputs = await Promise.all(files.map(async (file) => ({ ...(await readInputFile(file)), ...overrides })));
  if (files.length === 0) requireFields(command, operation.input, overrides);
  const target = chooseTarget(flags);
  const saved: Saved[] = [];
  for (const [index, input] of (files.length > 0 ? inputs : [overrides]).entries()) {
    const result = await call<Saved>(target, operation.id, input).catch((error: Failure) => {
      if (files.length < 2) throw error;
      throw new Failure(
        error.code,
        `${files[index]}: ${error.message}`,
        [error.next, ...savedSoFar(saved)].join("\n").trim(),
      );
    });
    saved.push(result);
  }
  const syncs = flags.json ? saved : saved.map(readable);
  printResult(syncs.length === 1 ? { ...syncs[0] } : { syncs }, flags);
}

interface ExportFlags extends SharedFlags {
  dir: string;
  live?: boolean;
  force?: boolean;
}

async function holdsOther(file: string, definition: Definition): Promise<boolean> {
  return existsSync(file) && !isDeepStrictEqual(await readInputFile(file).catch(() => null), definition);
}

async function exportSyncs(operation: OperationEntry, given: string[], flags: ExportFlags): Promise<void> {
  const target = chooseTarget(flags);
  const all = async () => (await call<{ syncs: SyncSummary[] }>(target, "syncs.list")).syncs.map(({ name }) => name);
  const files = new Map<string, Definition>();
  for (const sync of given.length > 0 ? given : await all()) {
    const view = await call<SyncView>(target, "syncs.get", { sync });
    const definition = flags.live && view.draft ? view.live : view.definition;
    if (!definition) continue;
    const file = join(flags.dir, `${encodeURIComponent(view.name)}.json`);
    if (!flags.force && (await holdsOther(file, definition))) {
      const next = "Save the file with `countersign syncs save`, or overwrite it with --force.";
      throw new Failure("conflict", `${file} differs from the saved sync. Nothing was written.`, next);
    }
    files.set(file, definition);
  }
  mkdirSync(flags.dir, { recursive: true });
  writeFileSync(join(flags.dir, schemaName), `${plainJson(fileSchema(operation))}\n`);
  for (const [file, definition] of files)
    writeFileSync(file, `${plainJson({ $schema: `./${schemaName}`, ...definition })}\n`);
  printResult({ files: [...files.keys()] }, flags);
}

/** `syncs save`, which takes files where other commands take names, with `syncs export` and `syncs schema`. */
export function addSyncFileCommands(program: Command, operation: OperationEntry): void {
  const syncs = groupOf(program, "syncs");
  const saving = syncs
    .command("save")
    .summary(operation.title)
    .description(withCommands(operation.description))
    .argument("[files...]", "definitions as JSON files, or - for stdin")
    .action(() => save(operation, saving));
  addFlags(saving, { ...operation.input, required: [] });
  addSharedFlags(saving);

  const exporting = syncs
    .command("export")
    .description("Write syncs to files, with a JSON Schema for editors")
    .argument("[names...]", "all syncs, if none is named")
    .option("--dir <directory>", "where the files go", "syncs")
    .option("--live", "the live revisions, and no drafts")
    .option("--force", "overwrite files that differ")
    .action((names: string[], flags: ExportFlags) => exportSyncs(operation, names, flags));
  addSharedFlags(exporting);

  syncs
    .command("schema")
    .description("Print the JSON Schema of a sync's file")
    .action(() => console.log(plainJson(fileSchema(operation))));
}
