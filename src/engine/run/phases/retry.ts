import type { Selection } from "../../../connectors/contract/source.ts";
import { exitingOf } from "../../diff/exits.ts";
import { KeyCheck } from "../../diff/key-check.ts";
import { advance, type Row, type RowState } from "../../ledger/row.ts";
import { keyOf, LOOKUP_KEYS, lookUp, presentKeys } from "../../source/reader.ts";
import { Batcher } from "../delivery/batcher.ts";
import type { Slice } from "../slice.ts";
import type { PhaseOf } from "../state.ts";
import { rowsFor, search } from "./search.ts";
import { markGone } from "./sweep.ts";

/** Whole records can be wide, so they are fetched a few at a time. */
const RECORDS_AT_ONCE = 100;

type Retrying = PhaseOf<"retrying" | "sending" | "repairing">;

/** An apply sends only what it has admitted itself. */
const statesOf = ({ run }: Slice): RowState[] => (run.plan ? ["admitted"] : ["due", "admitted"]);
const dueRows = (slice: Slice) => slice.ledger.page(statesOf(slice), undefined, LOOKUP_KEYS);

/** Delivers the records that are due or admitted, wherever the cursor stands. */
export async function retryDue(slice: Slice, phase: Retrying): Promise<boolean> {
  for (;;) {
    if (!slice.run.plan) requeueSuperseded(slice);
    const rows = dueRows(slice);
    if (rows.length === 0) return true;
    if (slice.spent("soft")) return false;
    if (!(await (slice.pipeline.source.lookup ? byLookup(slice, rows) : bySearch(slice, phase)))) return false;
  }
}

/** If the record that won a match value was rejected, moved or left, the one that it superseded is sent after all. */
function requeueSuperseded(slice: Slice): void {
  const ids = slice.ledger.withoutWinner();
  if (ids.length === 0) return;
  slice.commit(() => {
    const rows = [...slice.ledger.find(ids).values()];
    slice.ledger.apply("requeue", ids);
    // Those that this run superseded are about to be counted again.
    const counted = rows.filter(({ sequence }) => sequence >= slice.run.firstSequence).length;
    slice.counts.skipped = Math.max(0, slice.counts.skipped - counted);
  });
}

function batcherOf(slice: Slice): Batcher {
  const [selection] = slice.pipeline.selections.values();
  return new Batcher(slice, new KeyCheck(slice, selection as Selection));
}

async function byLookup(slice: Slice, rows: Row[]): Promise<boolean> {
  const { pipeline } = slice;
  const missing = new Map(rows.map((row) => [row.id, row]));
  const undecided = new Set<string>();
  const keys = [...missing.keys()];
  // Of the rows that share a key, the one that keeps it can be in any scope.
  async function* found() {
    for (const selection of pipeline.selections.values())
      yield* lookUp(pipeline, keys, [selection], { step: RECORDS_AT_ONCE, undecided });
  }
  const through = await batcherOf(slice).deliver(found(), (records) => {
    for (const record of records) missing.delete(keyOf(record, pipeline.revision.key));
    return { records };
  });
  if (through) await recordMissing(slice, [...missing.values()], undecided);
  return through;
}

async function bySearch(slice: Slice, phase: Retrying): Promise<boolean> {
  const { pipeline } = slice;
  const end = await search(slice, phase, [...pipeline.selections.values()], (pages) =>
    batcherOf(slice).deliver(pages, (records) => {
      const rows = rowsFor(slice, records);
      const due = records.filter((record) =>
        statesOf(slice).includes(rows.get(keyOf(record, pipeline.revision.key))?.state as RowState),
      );
      // The search ends the slice itself, at a place that it can come back to.
      return { records: due, done: true };
    }),
  );
  // A write can make a record due that the search had already passed, so only a quiet search proves any missing.
  for (let rows = dueRows(slice); end === "quiet" && rows.length > 0; rows = dueRows(slice))
    await recordMissing(slice, rows, new Set());
  return end !== "unfinished";
}

/** A record that is older than `startFrom`, or that the source cannot judge, is skipped and does not count as gone. */
async function recordMissing(slice: Slice, rows: Row[], undecided: Set<string>): Promise<void> {
  const { ledger, pipeline } = slice;
  const present = pipeline.revision.since
    ? await presentKeys(
        pipeline,
        rows.map(({ id }) => id),
      )
    : undecided;
  const { skipped = [], gone = [] } = Object.groupBy(rows, ({ id, destinationKeys }) =>
    present.has(id) && destinationKeys.length > 0 ? "skipped" : "gone",
  );
  if (skipped.length > 0) slice.commit(() => ledger.put(skipped.map((row) => advance(row, "skip"))));
  markGone(slice, gone, await exitingOf(slice, gone));
}
