import { z } from "zod";
import { OperationError } from "../../../errors.ts";
import { foldMatch } from "../../../records/values.ts";
import { HOUR_MS } from "../../../time.ts";
import type { Job, Outcome } from "../../contract/destination.ts";
import { isFault } from "../../contract/provider-error.ts";
import type { Api } from "../api.ts";
import { booleansArrived } from "./booleans.ts";
import { type Import, type ImportJob, importJob } from "./job.ts";

const OVERDUE_MS = 6 * HOUR_MS;
const ENDED = ["completed", "failed", "cancelled"];

const process = z.object({
  id: z.number(),
  status: z.string(),
  info: z.object({ import: z.record(z.string(), z.unknown()).nullish() }).nullish(),
});
type Process = z.infer<typeof process>;
const processPage = z.object({ processes: z.array(process).optional() });

const OK: Outcome = { status: "ok" };
/** A report names problem rows without their outcome, so they are written again by a route that gives one. */
const UNCONFIRMED: Outcome = { status: "failed", reason: "import_unverified", again: true };

/** Follows imports to their end. One request covers all that are open. */
export async function pollImports(api: Api, jobs: Job[]): Promise<(Outcome[] | null)[]> {
  const parsed = jobs.map((job) => importJob.parse(JSON.parse(job.jobId)));
  const processes = await poll(
    api,
    parsed.flatMap(({ imports }) => imports.map(({ processId }) => processId)),
  );
  const results: (Outcome[] | null)[] = [];
  for (const [index, each] of parsed.entries()) {
    const ended = each.imports.every(({ processId }) => ENDED.includes(processes.get(processId)?.status ?? ""));
    const overdue = api.host.now() - each.startedAt > OVERDUE_MS;
    results.push(ended || overdue ? await outcomesOf(api, each, jobs[index]?.matches ?? [], processes) : null);
  }
  return results;
}

/** Leaves out the processes that the polling allowance did not reach. */
async function poll(api: Api, ids: number[]): Promise<Map<number, Process>> {
  const found = new Map<number, Process>();
  try {
    if (ids.length > 1) {
      const listing = await api.polls.get(processPage, "/processes", { limit: 50, sort: "desc" }).catch(ifNotFound);
      // A completed import that is listed without its `info` would look as if it had lost no row.
      for (const each of listing?.processes ?? [])
        if (each.status !== "completed" || each.info) found.set(each.id, each);
    }
    for (const id of ids.filter((each) => !found.has(each))) {
      found.set(id, (await api.polls.get(process, `/processes/${id}`).catch(ifNotFound)) ?? { id, status: "failed" });
    }
  } catch (error) {
    if (!isFault(error, "throttled")) throw error;
  }
  return found;
}

function ifNotFound(error: unknown): undefined {
  if (!isFault(error, "not_found")) throw error;
}

async function outcomesOf(
  api: Api,
  { imports, settled }: ImportJob,
  matches: string[],
  processes: Map<number, Process>,
) {
  const outcomes: Outcome[] = [];
  // The import without positions comes first and fills every outcome. The others then overwrite their own positions.
  for (const each of imports) {
    const outcomeOf = await judge(api, each, processes.get(each.processId), matches);
    for (const position of each.positions ?? matches.keys()) outcomes[position] = outcomeOf(matches[position] ?? "");
  }
  for (const [position, outcome] of settled) outcomes[position] = outcome;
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
