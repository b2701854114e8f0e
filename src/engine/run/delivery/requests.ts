// One request to the destination: its intent is stored, it is sent, and its outcome is stored.

import type { Outcome } from "../../../connectors/contract/destination.ts";
import { ProviderError } from "../../../connectors/contract/provider-error.ts";
import { chunks } from "../../../connectors/shared/chunks.ts";
import { OperationError } from "../../../errors.ts";
import type { Deletion, Write } from "../../diff/change.ts";
import { tallyDelete } from "../../diff/guards.ts";
import { matchesOf, type Results, recordOutcome } from "../../ledger/outcomes.ts";
import type { Intent, PendingWrite, Upsert } from "../../ledger/pending-writes.ts";
import type { RowState } from "../../ledger/row.ts";
import { storedKey } from "../../ledger/stored-key.ts";
import type { Slice } from "../slice.ts";
import type { Sent } from "./unsent.ts";

/** A request holds writes or deletes, and never both. */
const areWrites = (changes: Sent[]): changes is Write[] => changes[0]?.action === "write";

export function recordIntent(slice: Slice, changes: Sent[]): PendingWrite {
  const intent: Intent = areWrites(changes)
    ? { kind: "upsert", items: changes.map((change) => upsertOf(slice, change)) }
    : {
        kind: "delete",
        items: (changes as Deletion[]).map(({ row, matches, spared }) => ({ id: row.id, matches, spared })),
      };
  return slice.commit(() => {
    if (!areWrites(changes))
      slice.ledger.apply(
        "requeue",
        changes.flatMap(({ requeue }) => requeue),
      );
    return slice.ledger.pending.add(intent, slice.services.now());
  });
}

function upsertOf(slice: Slice, { candidate, op, orphans, requeue, renameFrom }: Write): Upsert {
  const { record, row, sequence } = candidate;
  const { key, match, digest, reason } = record;
  const item: Upsert = [storedKey(key), match, digest, row?.ordinal ?? slice.newOrdinal(), sequence, op];
  const origin =
    row && row.origin !== "unknown" && !renameFrom && !row.destinationKeys.includes(match) ? "unknown" : undefined;
  if (orphans.length > 0 || requeue.length > 0 || reason || origin) item[6] = { orphans, requeue, reason, origin };
  return item;
}

/** Gives an outcome for each of the request's match values, or the id of a job that will have them. */
export async function send(
  { pipeline }: Slice,
  write: PendingWrite,
  changes: Sent[],
): Promise<Outcome[] | { jobId: string }> {
  const { destination, target } = pipeline;
  if (areWrites(changes)) {
    const reply = await destination.write(target, changes);
    if (Array.isArray(reply) && reply.length !== changes.length)
      throw new Error("A write must give one outcome for each record.");
    return reply;
  }
  const outcomes: Outcome[] = [];
  for (const matches of chunks(matchesOf(write), destination.batch.records)) {
    if (!destination.remove) throw new Error("Only a destination that can delete takes the mode mirror.");
    outcomes.push(...(await destination.remove(target, matches)));
  }
  return outcomes;
}

export function commitOutcome(slice: Slice, write: PendingWrite, results: Results): void {
  const { counts, state, run } = slice;
  const handled = () => counts.insert + counts.update + counts.delete + counts.rejected;
  // Deletes that a person approved do not count against the day's allowance.
  const onDelete = (from: RowState) =>
    from === "gone" && run.plan?.kind !== "draft" && tallyDelete(state, slice.services.now());
  slice.commit(() => {
    const before = handled();
    recordOutcome(slice.ledger, write, results, { counts, newOrdinal: () => slice.newOrdinal(), onDelete });
    if (handled() > before) slice.madeProgress();
  });
}

export function recordsFailed(connection: string, reason: string): ProviderError {
  const summary = `it did not take some records (${reason}).`;
  return new ProviderError(connection, { kind: "unavailable", reason, summary, next: "Run the sync again." });
}

export function rejectionStopsRun(): OperationError {
  const message = 'A record was rejected, and onRejected is "hold", so the cursor waits for it.';
  const next = "See syncs.explain, correct the record or the mapping, and run the sync again.";
  return new OperationError("conflict", message, next);
}
