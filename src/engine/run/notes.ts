import { type Row, State } from "../ledger/ledger.ts";
import type { Entry } from "../weigh.ts";
import type { Slice } from "./slice.ts";

/** Puts entries that are not sent into the ledger and the counts. */
export function noteUnsent(slice: Slice, entries: Entry[]): void {
  if (entries.length === 0) return;
  const rows = entries.flatMap((entry) => rowFor(slice, entry) ?? []);
  const kept = new Set(rows.map(({ key }) => key));
  slice.commit((run) => {
    slice.ledger.put(rows);
    slice.ledger.remove(entries.flatMap(({ key, row }) => (row && !kept.has(key) ? [key] : [])));
    for (const { step, row, sequence } of entries) {
      if (step === "adopt") run.counts.unchanged++;
      else if (step === "defer") run.counts.deferred++;
      else if (step !== "reject") run.counts.skipped++;
      // Under `onRejected: "hold"` the same record comes back with every slice.
      else if (row?.sequence !== sequence || row.state !== State.rejected || run.counts.rejected === 0)
        run.counts.rejected++;
    }
  });
}

function rowFor(slice: Slice, { key, match, digest, sequence, step, reason, row }: Entry): Row | undefined {
  if (step === "erased" || (step === "skip" && !row?.placed.length)) return undefined;
  const before = row ?? { key, match: null, ordinal: slice.newOrdinal(), doubt: false, fresh: true, placed: [] };
  const seen = { ...before, match: match || before.match, digest, sequence, reason: null };
  if (step === "reject") return { ...seen, state: State.rejected, reason: reason ?? null };
  if (step === "defer") return { ...seen, state: State.due };
  if (step === "adopt") return { ...seen, state: State.delivered, fresh: false, placed: [match] };
  // No digest is 0, so a skipped record is weighed again whenever it is read.
  return { ...(row as Row), digest: 0, state: State.delivered, reason: null };
}
