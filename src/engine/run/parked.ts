import { State } from "../ledger/ledger.ts";
import { keyOf, lookUp, lookupSize, presentKeys } from "../reader.ts";
import { Outbox } from "./outbox.ts";
import { markGone } from "./pass.ts";
import type { Slice } from "./slice.ts";

/** Whole records can be wide, so they are fetched a few at a time. */
const RECORDS_AT_ONCE = 100;

/** Delivers the records that are parked by key, wherever the cursor stands. False if the slice must end first. */
export async function deliverParked(slice: Slice): Promise<boolean> {
  const { ledger, pipeline } = slice;
  for (;;) {
    const rows = ledger.page([State.due], undefined, lookupSize(pipeline));
    if (rows.length === 0) return true;
    if (slice.spent("soft")) return false;

    const missing = new Map(rows.map((row) => [row.key, row]));
    const outbox = new Outbox(slice);
    const undecided = new Set<string>();
    const found = lookUp(pipeline, [...missing.keys()], [...pipeline.selections.values()], {
      step: RECORDS_AT_ONCE,
      undecided,
    });
    const settled = await outbox.fill(found, (records) => {
      for (const record of records) missing.delete(keyOf(record, pipeline.revision.key));
      return { records };
    });
    if (!settled) return false;

    // A record that is older than `startFrom`, or that the source cannot judge, is neither delivered nor gone.
    const older = pipeline.revision.since ? await presentKeys(pipeline, [...missing.keys()]) : undecided;
    const parted = Map.groupBy(missing.values(), ({ key, placed }) => older.has(key) && placed.length > 0);
    slice.commit(() =>
      ledger.put((parted.get(true) ?? []).map((row) => ({ ...row, digest: 0, state: State.delivered }))),
    );
    markGone(slice, parted.get(false) ?? []);
  }
}
