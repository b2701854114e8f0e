import type { Entry } from "../diff/diff.ts";
import { type Row, State } from "../ledger/ledger.ts";
import type { Slice } from "./slice.ts";

const LEFT_ALONE = "left_alone";

/**
 * `insert_only` found it at the destination. Its row is there so that a changed address is known to be the same
 * person, who may have opted out. The sync never wrote it, and so never deletes it.
 */
export function isLeftAlone({ reason }: Row): boolean {
  return reason === LEFT_ALONE;
}

/** Puts entries that are not sent into the ledger and the counts. */
export function noteUnsent(slice: Slice, entries: Entry[]): void {
  if (entries.length === 0) return;
  const rows = entries.flatMap((entry) => rowFor(slice, entry) ?? []);
  const kept = new Set(rows.map(({ key }) => key));
  const stored = new Set(entries.map(({ row }) => row));
  slice.commit((run) => {
    slice.ledger.put(rows.filter((row) => !stored.has(row)));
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
  const unwritten = step === "skip" && !row?.placed.length;
  if (step === "erased" || (unwritten && slice.pipeline.settings.mode !== "insert_only")) return undefined;
  const before = row ?? { key, match: null, ordinal: slice.newOrdinal(), doubt: 0, fresh: true, placed: [] };
  const seen = { ...before, match: match || before.match, digest, sequence, reason: null };
  if (step === "reject") return { ...seen, state: State.rejected, reason: reason ?? null };
  if (step === "defer") return { ...seen, state: State.due };
  if (step === "adopt") return { ...seen, state: State.delivered, fresh: false, placed: [match] };
  // No digest is 0, so a skipped record is diffed again whenever it is read.
  const skipped = { digest: 0, state: State.delivered };
  if (!row || unwritten) return { ...seen, ...skipped, reason: LEFT_ALONE, placed: [match] };
  if (row.digest === 0 && row.state === State.delivered) return row;
  return { ...row, ...skipped, reason: isLeftAlone(row) ? LEFT_ALONE : null };
}
