import { OperationError } from "../../../errors.ts";
import { foldMatch } from "../../../records/values.ts";
import type { Job, Outcome } from "../../contract/destination.ts";
import { isFault } from "../../contract/provider-error.ts";
import type { Api } from "../api.ts";
import { booleansArrived } from "./booleans.ts";
import { startImport } from "./importing.ts";
import { type Import, type ImportJob, importJob } from "./job.ts";
import { liftOwnBlocks } from "./own-blocks.ts";
import { hasEnded, isBusy, OVERDUE_MS, type Process, processesOf } from "./processes.ts";

const OK: Outcome = { status: "ok" };
/** The import did not write all of the row, or does not say that it did. It goes again by a route that gives an outcome. */
const UNCONFIRMED: Outcome = { status: "failed", reason: "import_unverified", again: true };

/** Follows imports to their end. One request covers all that are open. */
export async function pollImports(api: Api, jobs: Job[]): Promise<(Outcome[] | null)[]> {
  const parsed = jobs.map(({ jobId, matches }) => ({ job: importJob.parse(JSON.parse(jobId)), matches }));
  const ids = parsed.flatMap(({ job }) => job.imports.map(({ processId }) => processId));
  const processes = new Map((await (await processesOf(api)).find(ids)).map((each) => [each.id, each]));
  const results: (Outcome[] | null)[] = [];
  for (const { job, matches } of parsed) {
    const ended = job.imports.every(({ processId }) => hasEnded(processes.get(processId) as Process));
    const overdue = api.host.now() - job.startedAt > OVERDUE_MS;
    const through = overdue || (ended && (await followUp(api, job, matches)));
    results.push(through ? await outcomesOf(api, job, matches, processes) : null);
  }
  return results;
}

/**
 * Starts the job's next follow-up, and gives true once all have ended. A job holds no values, so a follow-up only
 * creates its contacts, with their blocks and lists. Batch updates then bring the rest.
 */
async function followUp(api: Api, { imports, followUps }: ImportJob, matches: string[]): Promise<boolean> {
  const processes = await processesOf(api);
  for (const [index, group] of followUps.entries()) {
    const rows = group.positions.map((position) => ({ email: matches[position] ?? "", attributes: {} }));
    const load = async () => ({ value: await startImport(api, rows, group), ttlMs: OVERDUE_MS });
    try {
      const id = await api.host.remember(`import ${imports[0]?.processId}, follow-up ${index}`, load);
      if (!(await processes.find([id], "cached")).every(hasEnded)) return false;
    } catch (error) {
      if (isBusy(error)) return false;
      // Its rows are written one by one instead, which gives each its reason.
      if (!isFault(error, "refused")) throw error;
    }
  }
  return true;
}

async function outcomesOf(api: Api, job: ImportJob, matches: string[], processes: Map<number, Process>) {
  const outcomes: Outcome[] = [];
  // The import without positions comes first and fills every outcome. The others then overwrite their own positions.
  for (const each of job.imports) {
    const outcomeOf = await judge(api, each, processes.get(each.processId), matches);
    for (const position of each.positions ?? matches.keys()) outcomes[position] = outcomeOf(matches[position] ?? "");
  }
  for (const position of job.incomplete) if (outcomes[position] === OK) outcomes[position] = UNCONFIRMED;
  for (const position of job.followUps.flatMap(({ positions }) => positions)) outcomes[position] = UNCONFIRMED;
  for (const [position, outcome] of job.settled) outcomes[position] = outcome;
  // An order sync may have created one of them while the import waited.
  await liftOwnBlocks(
    api,
    matches.filter((_, position) => outcomes[position] === OK),
  );
  return outcomes;
}

async function judge(api: Api, { probe }: Import, ended: Process | undefined, matches: string[]) {
  if (ended?.status !== "completed") return (): Outcome => ({ status: "failed", reason: "import_failed" });
  const reported = await reportedRows(api, Object.values(ended.info?.import ?? {}), new Set(matches));
  if (!reported || (probe && !(await booleansArrived(api, probe, matches)))) return () => UNCONFIRMED;
  return (match: string) => (reported.has(match) ? UNCONFIRMED : OK);
}

/** The addresses in an import's reports, or undefined if there are problem rows that cannot be identified. */
async function reportedRows(api: Api, reports: unknown[], matches: Set<string>): Promise<Set<string> | undefined> {
  const reported = new Set<string>();
  for (const report of reports.filter(Boolean)) {
    // Older accounts give a count in place of a link.
    if (typeof report !== "string" || !/^https?:\/\//.test(report)) return undefined;
    const lines = await readReport(api, report);
    // The columns are not documented, so any cell may hold the address.
    const named = lines.map((cells) => cells.map(foldMatch).filter((cell) => matches.has(cell)));
    const rows = named[0]?.length === 0 ? named.slice(1) : named;
    if (rows.length === 0 || rows.some((addresses) => addresses.length === 0)) return undefined;
    for (const address of rows.flat()) reported.add(address);
  }
  return reported;
}

/** No lines if the link has expired or the file is no table. */
async function readReport(api: Api, url: string): Promise<string[][]> {
  const { default: Papa } = await import("papaparse");
  try {
    // Cells may be separated by commas or semicolons, and an address contains neither.
    const text = (await api.download(url)).replaceAll(";", ",");
    const { data, errors } = Papa.parse<string[]>(text, { delimiter: ",", skipEmptyLines: true });
    return errors.length === 0 ? data : [];
  } catch (error) {
    if (error instanceof OperationError) return [];
    throw error;
  }
}
