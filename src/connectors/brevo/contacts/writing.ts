import type { Outcome, WriteRecord } from "../../contract/destination.ts";
import { isFault } from "../../contract/provider-error.ts";
import type { Api } from "../api.ts";
import { type Attributes, attributesOf } from "../attributes.ts";
import { chooseProbe } from "./booleans.ts";
import { type Report, updateExisting, writeEach } from "./direct.ts";
import { findContacts, noteAllOptOuts } from "./finding.ts";
import { hasIdentifier, startImport } from "./importing.ts";
import type { ImportJob } from "./job.ts";
import { liftOwnBlocks } from "./own-blocks.ts";
import { processesOf } from "./processes.ts";
import { noteListsIfGone, rejoinLists, relistNewBuyers } from "./recreating.ts";
import { needImport, route } from "./routing.ts";
import { type Row, rowOf } from "./row.ts";
import { forgetNewBuyers, guardRows } from "./suppression.ts";

/** Up to this many new contacts are written one by one sooner than wait for their turn to import. */
const NOT_WORTH_WAITING = 250;
/** For more contacts than this the whole account is read, which then serves the batches that follow. */
const READ_BY_ADDRESS = 250;

/** Writes contacts by the routes that take the fewest requests and still give an outcome for each. */
export async function writeContacts(
  api: Api,
  records: WriteRecord[],
  { updatesOnly = false, listIds = [] }: { updatesOnly?: boolean; listIds?: number[] } = {},
): Promise<Outcome[] | { jobId: string }> {
  const bare = records.every(({ values }) => Object.keys(values).every((name) => name === "email"));
  const attributes: Attributes = bare ? new Map() : await attributesOf(api);
  const rows = records.map((record, position) => rowOf(record, position, attributes));
  if (listIds.length > 0 && !updatesOnly) for (const row of rows) noteListsIfGone(row, listIds);
  // Joining a list may undo an unsubscribe from it, so those who join are read first.
  const joining = rows.filter((row) => row.listIds.length > 0 && !row.fault && !records[row.position]?.again);
  await (joining.length > READ_BY_ADDRESS ? noteAllOptOuts(api) : findContacts(api, emailsOf(joining)));
  await guardRows(api, rows);
  // Only a write that would have created the contact stands for the person's consent.
  const lift = (emails: string[]) => liftOwnBlocks(api, updatesOnly ? [] : emails);
  const lifted = await lift(emailsOf(rows.filter(({ fault }) => !fault)));
  const buyers = lifted.size > 0 ? rows.filter(({ email }) => lifted.has(email)) : [];
  for (const row of buyers) Object.assign(row, { known: true, unblocked: true });
  // If the sync delivered one of them before, that contact was deleted and an order has created this one.
  await rejoinLists(api, buyers);
  const newBuyers = await relistNewBuyers(api, rows);

  const settled: ImportJob["settled"] = [];
  const report: Report = ({ position, unblocked }, outcome) => {
    // To a sync, a buyer's contact did not exist until now. A record that is sent again may be one that its import made.
    const created = unblocked || (records[position]?.again ? undefined : "created" in outcome && outcome.created);
    settled.push([position, outcome.status === "ok" ? { status: "ok", created } : outcome]);
  };
  const writing = { api, batch: rows, report };
  const { single = [], existing = [], fresh = [] } = Object.groupBy(rows, kindOf);
  const processes = await processesOf(api);
  const reserve = (count: number) =>
    processes.reserve().then(
      () => true,
      (error) => (isFault(error, "throttled") && count <= NOT_WORTH_WAITING ? false : Promise.reject(error)),
    );

  // A batch that must wait for its turn finds out before it has written anything.
  let reserved = needImport(fresh) && (await reserve(fresh.length));
  try {
    const missing = await updateExisting(writing, existing);
    const { again = [], first = [] } = Object.groupBy(missing, (row) =>
      records[row.position]?.again ? "again" : "first",
    );
    const creating = [...fresh, ...first];
    reserved ||= first.length > 0 && needImport(creating) && (await reserve(creating.length));
    const { direct, imports } = reserved ? route(creating) : { direct: creating, imports: [] };
    await writeEach(writing, [...single, ...again, ...direct]);
    // An order sync may have created one of them since the check above.
    await lift(settled.flatMap(([position, { status }]) => (status === "ok" ? (rows[position] as Row).email : [])));
    await forgetNewBuyers(api, newBuyers);
    // The import starts last, because an error after that would lose its job id.
    if (imports.length > 0) return { jobId: JSON.stringify(await startJob(api, imports, settled)) };
    return settled.sort(([a], [b]) => a - b).map(([, outcome]) => outcome);
  } finally {
    if (reserved) processes.release();
  }
}

const emailsOf = (rows: Row[]) => rows.map(({ email }) => email);

/**
 * A contact that probably exists is updated by batch, since an import would put it on a list. So is one with a
 * recorded opt-out, which an import would create without it.
 */
function kindOf(row: Row): "single" | "existing" | "fresh" {
  if (row.fault || row.renameFrom) return "single";
  return row.known || row.recorded ? "existing" : "fresh";
}

/** Only the first group is imported now. Polling starts the others, one after another. */
async function startJob(api: Api, [group = [], ...later]: Row[][], settled: ImportJob["settled"]): Promise<ImportJob> {
  const positionsOf = (rows: Row[]) => rows.map(({ position }) => position);
  const probe = await chooseProbe(api, group);
  return {
    startedAt: api.host.now(),
    imports: [{ probe, processId: await startImport(api, group, group[0] as Row) }],
    followUps: later.map((rows) => {
      const { blocks, listIds } = rows[0] as Row;
      return { positions: positionsOf(rows), blocks, listIds };
    }),
    incomplete: positionsOf(group.filter(hasIdentifier)),
    settled,
  };
}
