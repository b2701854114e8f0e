// The changes that need no request. They only go into the ledger and the run's counts.
import type { AbsenceChange, Change, Deletion, RecordChange, Write } from "../../diff/change.ts";
import { advance, newRow, type Row } from "../../ledger/row.ts";
import type { Slice } from "../slice.ts";

export type Sent = Write | Deletion;
type Unsent = Exclude<Change, Sent>;

export const isSent = (change: Change): change is Sent => change.action === "write" || change.action === "delete";

/** Records those of `changes` that are not sent. */
export function recordUnsent(slice: Slice, changes: Change[]): void {
  const unsent = changes.filter((change): change is Unsent => !isSent(change));
  if (unsent.length === 0) return;
  const { ledger } = slice;
  slice.commit(() => {
    const [changed, forgotten]: [Row[], string[]] = [[], []];
    for (const change of unsent) {
      const before = "row" in change ? change.row : change.candidate.row;
      const after = "row" in change ? afterKeep(slice, change) : afterRecord(slice, change);
      if (after && after !== before) changed.push(after);
      if (before && !after) forgotten.push(before.id);
      count(slice, change);
    }
    ledger.put(changed);
    ledger.forget(forgotten);
    ledger.apply(
      "requeue",
      unsent.flatMap((change) => ("row" in change ? change.requeue : [])),
    );
  });
}

function count({ counts, run }: Slice, change: Unsent): void {
  if (change.action === "none" || change.action === "adopt") counts.unchanged++;
  else if (change.action === "defer") counts.deferred++;
  else if (change.action === "keep") counts.skipped += change.row.state === "deleted" ? 0 : 1;
  else if (change.action !== "reject") counts.skipped++;
  else {
    // A page can be read twice, and under `onRejected: "hold"` the same record comes back with every slice.
    const { row, sequence, unkeyed } = change.candidate;
    const again = unkeyed
      ? row && row.sequence >= run.firstSequence
      : row?.state === "rejected" && row.sequence === sequence;
    if (!again || counts.rejected === 0) counts.rejected++;
  }
}

/** The record's row after the change. Undefined if the ledger is to have none. */
function afterRecord(slice: Slice, change: Exclude<RecordChange, Write>): Row | undefined {
  const { record, row, sequence, unkeyed } = change.candidate;
  if (change.action === "none" || (row?.state === "unkeyed" && change.action === "reject")) return row;
  if (change.action === "skip" && change.reason === "erased") return undefined;
  if (change.action === "skip" && row?.destinationKeys.length)
    return row.state === "skipped" ? row : advance(row, "skip");
  if (change.action === "skip" && change.reason === "update_only") return undefined;

  const { match, digest } = record;
  const base = {
    ...(row ?? newRow(record.key, slice.newOrdinal())),
    match: match || (row?.match ?? null),
    digest,
    sequence,
  };
  switch (change.action) {
    case "reject":
      return advance(base, unkeyed ? "rejectUnkeyed" : "reject", {
        reason: change.reason,
        otherKey: unkeyed?.sharedKey ?? null,
      });
    case "defer":
      return advance(base, "defer", { reason: change.reason });
    case "adopt":
      return advance(base, "deliver", { neverConfirmed: false, destinationKeys: [match] });
    case "supersede":
      return advance(base, "supersede", { otherKey: change.by, destinationKeys: [match] });
    // The row lets a changed address be known as the same person, who may have opted out.
    case "skip":
      return advance(base, "skip", { origin: "found", destinationKeys: [match] });
  }
}

function afterKeep({ run }: Slice, { row, reason }: Exclude<AbsenceChange, Deletion>): Row | undefined {
  // A record that stays is remembered in case its key returns, and an unanswered write may yet bring one back.
  if (reason === "opted_out" || reason === "older_than_sync" || row.unconfirmed)
    return advance(row, "keep", { reason });
  // The receipt of an apply reads from the ledger why a planned delete was not made.
  return run.plan && advance(row, "keep", { reason, destinationKeys: [] });
}
