import type { Outcome } from "../../../connectors/contract/destination.ts";
import { ProviderError } from "../../../connectors/contract/provider-error.ts";
import { OperationError } from "../../../errors.ts";
import type { Entry } from "../../diff/diff.ts";
import type { Item, PendingWrite, WriteResult } from "../../ledger/pending-writes.ts";
import { storedKey } from "../../ledger/stored-key.ts";
import type { Slice } from "../slice.ts";

/** `jobId`: accepted, with outcomes to come. `unclean`: some record is not settled, so the cursor stays behind it. */
export type BatchStatus = "clean" | "jobId" | "unclean";

export function worse(one: BatchStatus, other: BatchStatus): BatchStatus {
  return one === "unclean" || other === "clean" ? one : other;
}

/** Marks entries as in flight. The mark is stored before the request leaves. */
export function recordIntent(slice: Slice, entries: Entry[]): PendingWrite {
  const items: Item[] = [];
  const add = ({ key, match, digest, row, sequence, afterWrite, reason }: Entry, counts: Item[5]) => {
    const item: Item = [storedKey(key), match, digest, row?.ordinal ?? slice.newOrdinal(), sequence, counts];
    if (afterWrite || reason) item[6] = { ...afterWrite, reason };
    items.push(item);
  };
  for (const entry of entries) {
    add(entry, (entry.exists ?? entry.known) ? "update" : "insert");
    if (entry.superseded) for (const loser of entry.superseded) add(loser, "skipped");
  }
  return slice.owner.commit(() => slice.flights.note(items, slice.services.now()));
}

/**
 * Commits a flight with one verdict for all its records, or an outcome for each of `matches`. One that was delivered
 * whole shares the commit of the next request's mark, since each commit waits for the disk.
 */
export function recordOutcome(
  slice: Slice,
  flight: PendingWrite,
  result: WriteResult | { matches: string[]; outcomes: Outcome[] },
): void {
  const byMatch =
    "status" in result ? undefined : new Map(result.matches.map((match, index) => [match, result.outcomes[index]]));
  const verdictOf = (match: string): WriteResult =>
    "status" in result ? result : (byMatch?.get(match) ?? { status: "unsure" });
  slice.soon((run, state) => {
    slice.flights.recordOutcome(flight, verdictOf, state, run.counts);
    if (flight.items.some(([, match]) => ["ok", "rejected"].includes(verdictOf(match).status))) slice.progress(run);
  });
  if (!("status" in result && result.status === "ok")) slice.catchUp();
}

export function recordsFailed(connection: string, reason: string): ProviderError {
  const summary = `it did not take some records (${reason}).`;
  return new ProviderError(connection, { kind: "unavailable", reason, summary, next: "Run the sync again." });
}

export function rejectionHolds(): OperationError {
  const message = 'A record was rejected, and onRejected is "hold", so the cursor waits for it.';
  return new OperationError(
    "conflict",
    message,
    "See syncs.explain, correct the record or the mapping, and run the sync again.",
  );
}
