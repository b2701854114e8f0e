import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Command } from "commander";
import type { Needs } from "../../connections/needs.ts";
import type { SyncSummary } from "../../engine/status/views.ts";
import type { Definition } from "../../state/definition.ts";
import { type Catalogue, type OperationEntry, type Schema, withCommands } from "../catalogue.ts";
import { call } from "../client.ts";
import { exitCodes, Failure } from "../failure.ts";
import { addFlags, inputOf, requireFields } from "../input/flags.ts";
import { readInputFile } from "../input/read.ts";
import { diffLines } from "../output/diff.ts";
import { printResult } from "../output/result.ts";
import { plainJson } from "../output/terminal.ts";
import { chooseTarget } from "../target.ts";
import { addSharedFlags, type SharedFlags } from "./shared-flags.ts";
import { checkAll, requestNeeds, type SyncFile } from "./sync-checks.ts";

const schemaName = "sync.schema.json";

/** A file holds what `syncs.diff` takes: a definition and its needs. */
function fileSchema({ operations }: Catalogue): Schema {
  const { input } = operations.find(({ id }) => id === "syncs.diff") as OperationEntry;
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

/** What was saved before a file that had passed its check was refused, with all that those saves had to say. */
function savedSoFar(saved: Saved[]): string[] {
  const remarks = saved.flatMap(({ name, warnings = [], replacedDraft }) => [
    ...warnings.map((warning) => `${name}: ${warning}`),
    ...(replacedDraft ? [`${name}: replacedDraft ${JSON.stringify(replacedDraft)}`] : []),
  ]);
  return [`Saved before it: ${saved.map(({ name }) => name).join(", ") || "none"}.`, ...remarks];
}

async function definitionsOf(operation: OperationEntry, command: Command): Promise<SyncFile[]> {
  // A revert takes no file, so its argument is the sync's name.
  const paths = command.opts().revert === undefined ? command.args.splice(0) : [];
  // `syncs/*.json` also matches the schema that `export` put there.
  const files = [...new Set(paths)].filter((file) => !file.endsWith(schemaName));
  const overrides = await inputOf(command, operation.input);
  if (files.length > 0)
    return Promise.all(files.map(async (file) => ({ file, input: { ...(await readInputFile(file)), ...overrides } })));
  requireFields(command, operation.input, overrides);
  return [{ input: overrides }];
}

async function save(operation: OperationEntry, command: Command): Promise<void> {
  const flags = command.opts<SharedFlags>();
  const files = await definitionsOf(operation, command);
  const target = chooseTarget(flags);
  const diffs = files.length > 1 || files[0]?.input.needs ? await checkAll(target, files) : [];
  if (diffs.some(({ unmet }) => unmet.length > 0)) {
    const proposals = await requestNeeds(target, diffs);
    if (proposals.length > 0) {
      const next = "Nothing was saved. An admin must approve each query at its approvalUrl. Then save again.";
      printResult({ status: "awaiting_approval", proposals, next }, flags);
      process.exitCode = exitCodes.waiting;
      return;
    }
    if ((await checkAll(target, files)).some(({ unmet }) => unmet.length > 0))
      throw new Failure(
        "conflict",
        "Two files need different SQL for one query. Nothing was saved.",
        "See syncs.diff.",
      );
  }
  const saved: Saved[] = [];
  for (const { file, input } of files) {
    const { needs: _, ...definition } = input;
    const result = await call<Saved>(target, operation.id, definition).catch((error: Failure) => {
      if (files.length < 2) throw error;
      throw new Failure(error.code, `${file}: ${error.message}`, [error.next, ...savedSoFar(saved)].join("\n").trim());
    });
    saved.push(result);
  }
  const syncs = flags.json ? saved : saved.map(readable);
  printResult(syncs.length === 1 ? { ...syncs[0] } : { syncs }, flags);
}

async function diff(operation: OperationEntry, command: Command): Promise<void> {
  const flags = command.opts<SharedFlags & { exitCode?: boolean }>();
  const files = await definitionsOf(operation, command);
  const syncs = await checkAll(chooseTarget(flags), files);
  console.log(flags.json ? plainJson({ syncs }) : syncs.flatMap(diffLines).join("\n"));
  if (flags.exitCode && syncs.some(({ effect }) => effect !== "none")) process.exitCode = exitCodes.failed;
}

interface ExportFlags extends SharedFlags {
  dir: string;
  sync?: string;
  live?: boolean;
  force?: boolean;
}

interface Exported {
  definition?: Definition;
  needs?: Needs;
  warnings: string[];
}

/** A file that only lacks the needs loses nothing by being written again. */
async function holdsOther(file: string, { definition, needs }: Exported): Promise<boolean> {
  if (!existsSync(file)) return false;
  const { needs: written = needs, ...rest }: Record<string, unknown> = await readInputFile(file).catch(() => ({}));
  return !isDeepStrictEqual([rest, written], [definition, needs]);
}

async function exportSyncs(schema: Schema, given: string[], flags: ExportFlags): Promise<void> {
  const target = chooseTarget(flags);
  const all = async () => (await call<{ syncs: SyncSummary[] }>(target, "syncs.list")).syncs.map(({ name }) => name);
  const named = [...given, ...(flags.sync ? [flags.sync] : [])];
  const files = new Map<string, object>();
  const warnings: string[] = [];
  for (const sync of named.length > 0 ? named : await all()) {
    const exported = await call<Exported>(target, "syncs.export", { sync, live: flags.live });
    if (!exported.definition) continue;
    const file = join(flags.dir, `${encodeURIComponent(sync)}.json`);
    warnings.push(...exported.warnings.map((warning) => `${sync}: ${warning}`));
    if (!flags.force && (await holdsOther(file, exported))) {
      const next = [...warnings, "Save the file with `countersign syncs save`, or overwrite it with --force."];
      throw new Failure("conflict", `${file} differs from the saved sync. Nothing was written.`, next.join("\n"));
    }
    const { name, description, ...rest } = exported.definition;
    files.set(file, { $schema: `./${schemaName}`, name, description, ...rest, needs: exported.needs });
  }
  mkdirSync(flags.dir, { recursive: true });
  writeFileSync(join(flags.dir, schemaName), `${plainJson(schema)}\n`);
  for (const [file, content] of files) writeFileSync(file, `${plainJson(content)}\n`);
  printResult({ files: [...files.keys()], warnings: warnings.length > 0 ? warnings : undefined }, flags);
}

type AddCommand = (syncs: Command, operation: OperationEntry, catalogue: Catalogue) => void;

/** A command that takes files where others take names. */
function addFilesCommand(syncs: Command, name: string, operation: OperationEntry, run: typeof save): Command {
  const command = syncs
    .command(name)
    .summary(operation.title)
    .description(withCommands(operation.description))
    .argument("[files...]", "definitions as JSON files, or - for stdin")
    .action(() => run(operation, command));
  // A file holds a definition alone, and `syncs dry-run` plans it.
  const { plan: _, ...properties } = operation.input.properties ?? {};
  addFlags(command, { ...operation.input, properties, required: [] });
  addSharedFlags(command);
  return command;
}

/** By the id of the operation whose usual command each replaces. */
export const syncFileCommands: Record<string, AddCommand> = {
  "syncs.save": (syncs, operation) => addFilesCommand(syncs, "save", operation, save),
  "syncs.diff": (syncs, operation) =>
    addFilesCommand(syncs, "diff", operation, diff).option(
      "--exit-code",
      "exit with 1 if a save would change anything",
    ),
  "syncs.export"(syncs, _, catalogue) {
    const exporting = syncs
      .command("export")
      .description("Write syncs to files, with what they need and a JSON Schema for editors")
      .argument("[names...]", "all syncs, if none is named")
      .option("--sync <name>", "the same as one name")
      .option("--dir <directory>", "where the files go", "syncs")
      .option("--live", "the live revisions, and no drafts")
      .option("--force", "overwrite files that differ")
      .action((names: string[], flags: ExportFlags) => exportSyncs(fileSchema(catalogue), names, flags));
    addSharedFlags(exporting);
    syncs
      .command("schema")
      .description("Print the JSON Schema of a sync's file")
      .action(() => console.log(plainJson(fileSchema(catalogue))));
  },
};
