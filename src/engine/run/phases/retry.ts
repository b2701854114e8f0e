import { type Row, State } from "../../ledger/ledger.ts";
import { keyOf, lookUp, presentKeys } from "../../source/reader.ts";
import { Batcher } from "../delivery/batcher.ts";
import type { Slice } from "../slice.ts";
import { rowsFor, search } from "./search.ts";
import { markGone, ROWS_AT_ONCE } from "./sweep.ts";

/** Whole records can be wide, so they are fetched a few at a time. */
const RECORDS_AT_ONCE = 100;

const dueRows = ({ ledger }: Slice) => ledger.page([State.due], undefined, ROWS_AT_ONCE);

/** Delivers the records that are parked by key, wherever the cursor stands. False if the slice must end first. */
export async function deliverParked(slice: Slice): Promise<boolean> {
  for (let rows = dueRows(slice); rows.length > 0; rows = dueRows(slice)) {
    if (slice.spent("soft")) return false;
    if (!(await (slice.pipeline.source.lookup ? byLookup(slice, rows) : bySearch(slice)))) return false;
  }
  return true;
}

async function byLookup(slice: Slice, rows: Row[]): Promise<boolean> {
  const { pipeline } = slice;
  const missing = new Map(rows.map((row) => [row.key, row]));
  const undecided = new Set<string>();
  const found = lookUp(pipeline, [...missing.keys()], [...pipeline.selections.values()], {
    step: RECORDS_AT_ONCE,
    undecided,
  });
  const settled = await new Batcher(slice).fill(found, (records) => {
    for (const record of records) missing.delete(keyOf(record, pipeline.revision.key));
    return { records };
  });
  if (settled) await noteMissing(slice, [...missing.values()], undecided);
  return settled;
}

async function bySearch(slice: Slice): Promise<boolean> {
  const { pipeline } = slice;
  const end = await search(slice, "parked", [...pipeline.selections.values()], (pages) =>
    new Batcher(slice).fill(pages, (records) => {
      const due = new Set(rowsFor(slice, records).flatMap(({ key, state }) => (state === State.due ? [key] : [])));
      // The search ends the slice itself, at a place that it can come back to.
      return { records: records.filter((record) => due.has(keyOf(record, pipeline.revision.key))), done: true };
    }),
  );
  // A write can make a record due that the search had already passed, so only a quiet one proves any missing.
  for (let rows = dueRows(slice); end === "quiet" && rows.length > 0; rows = dueRows(slice))
    await noteMissing(slice, rows, new Set());
  return end !== "unfinished";
}

/** A record that is older than `startFrom`, or that the source cannot judge, is neither delivered nor gone. */
async function noteMissing(slice: Slice, rows: Row[], undecided: Set<string>): Promise<void> {
  const { ledger, pipeline } = slice;
  const keys = rows.map(({ key }) => key);
  const older = pipeline.revision.since ? await presentKeys(pipeline, keys) : undecided;
  const parted = Map.groupBy(rows, ({ key, placed }) => older.has(key) && placed.length > 0);
  slice.commit(() =>
    ledger.put((parted.get(true) ?? []).map((row) => ({ ...row, digest: 0, state: State.delivered }))),
  );
  markGone(slice, parted.get(false) ?? []);
}
