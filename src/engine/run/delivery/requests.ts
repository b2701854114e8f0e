// One request to the destination: its intent is stored, it is sent, and its outcome is stored.

import type { Outcome } from "../../../connectors/contract/destination.ts";
import { ProviderError } from "../../../connectors/contract/provider-error.ts";
import { chunks } from "../../../connectors/shared/chunks.ts";
import { OperationError } from "../../../errors.ts";
import type { Deletion, Leave, Write } from "../../diff/change.ts";
import { admissionOf } from "../../diff/payload.ts";
import { matchesOf, type Results, recordOutcome } from "../../ledger/outcomes.ts";
import type { AfterWrite, Intent, PendingWrite, Upsert } from "../../ledger/pending-writes.ts";
import { codeOfOrigin, encodeMarks } from "../../ledger/storage.ts";
import type { Slice } from "../slice.ts";
import type { Sent } from "./unsent.ts";
import { sendWrites } from "./writes.ts";

/** A request holds changes of one action. */
const areWrites = (changes: Sent[]): changes is Write[] => changes[0]?.action === "write";

export function recordIntent(slice: Slice, changes: Sent[]): PendingWrite {
  const removals = areWrites(changes) ? [] : (changes as (Deletion | Leave)[]);
  const intent: Intent = areWrites(changes)
    ? { kind: "upsert", items: upsertsOf(slice, changes) }
    : {
        kind: removals[0]?.action as "delete" | "leave",
        items: removals.map((each) => ({
          id: each.row.id,
          matches: each.matches,
          spared: each.action === "delete" ? each.spared : undefined,
          sharedMarks: each.action === "leave" && each.sharedMarks ? encodeMarks(each.sharedMarks) : undefined,
        })),
      };
  return slice.commit(() => {
    slice.ledger.apply(
      "requeue",
      removals.flatMap((each) => (each.action === "delete" ? each.requeue : [])),
    );
    slice.ledger.changeMembership(
      "displace",
      removals.flatMap((each) => (each.action === "leave" ? each.displaced : [])),
    );
    return slice.ledger.pending.add(intent, slice.now);
  });
}

function upsertsOf(slice: Slice, writes: Write[]): Upsert[] {
  // Most records of a batch have the same marks.
  let [marks, text] = [0n, encodeMarks(0n)];
  return writes.map((write) => {
    const { record, row, sequence } = write.candidate;
    if (row) slice.countsOnce(record);
    if (write.marks !== marks) [marks, text] = [write.marks, encodeMarks(write.marks)];
    const origin = write.origin ? codeOfOrigin(write.origin) : null;
    const hasMore = row || record.reason || record.invalid || write.requeue.length > 0;
    return {
      key: record.key,
      match: record.match,
      matchHash: record.matchHash,
      digest: record.digest,
      fingerprint: record.fingerprint,
      ordinal: row?.ordinal ?? slice.newOrdinal(),
      sequence,
      op: write.op,
      marks: text,
      origin,
      afterWrite: hasMore ? afterWriteOf(write) : undefined,
    };
  });
}

function afterWriteOf({ candidate, orphans, requeue, heirOf, join, origin }: Write): AfterWrite | undefined {
  const { record, row } = candidate;
  const mayStillLeave =
    row?.unconfirmed && row.membership !== "member" && (row.membership !== "joining" || row.state === "delivered");
  const afterWrite = {
    orphans: orphans.length > 0 ? orphans : undefined,
    requeue: requeue.length > 0 ? requeue : undefined,
    reason: record.reason,
    invalid: record.invalid,
    inherited: heirOf && { firstSentAt: heirOf.firstSentAt },
    guarded: admissionOf(candidate),
    joins: (!origin && join.length > 0) || undefined,
    rejoins: mayStillLeave || undefined,
  };
  return Object.values(afterWrite).some(Boolean) ? afterWrite : undefined;
}

/** Gives an outcome for each of the request's match values, or the id of a job that will have them. */
export async function send(
  { pipeline }: Slice,
  write: PendingWrite,
  changes: Sent[],
): Promise<Outcome[] | { jobId: string }> {
  if (areWrites(changes)) return sendWrites(pipeline, changes);
  const { destination, target } = pipeline;
  const outcomes = new Map<string, Outcome | undefined>();
  async function removeAll(all: string[], remove: (matches: string[]) => Promise<Outcome[]> | undefined) {
    for (const matches of chunks(all, destination.batch.records)) {
      const answers = await remove(matches);
      // A record that leaves several lists has left only once it is off them all.
      for (const [at, match] of matches.entries())
        if ((outcomes.get(match)?.status ?? "ok") === "ok") outcomes.set(match, answers?.[at]);
    }
  }
  if (write.kind === "delete") await removeAll(matchesOf(write), (matches) => destination.remove?.(target, matches));
  const leaves = changes.filter((change) => change.action === "leave");
  for (const list of new Set(leaves.flatMap(({ lists }) => lists))) {
    const members = leaves.flatMap(({ lists, matches }) => (lists.includes(list) ? matches : []));
    await removeAll([...new Set(members)], (matches) => destination.lists?.leave(target, list, matches));
  }
  return matchesOf(write).map((match) => outcomes.get(match) ?? { status: "failed", reason: "no_outcome" });
}

export function commitOutcome(slice: Slice, write: PendingWrite, results: Results): void {
  const { counts } = slice;
  const handled = () => counts.insert + counts.update + counts.delete + counts.leave + counts.rejected;
  slice.commit(() => {
    const before = handled();
    recordOutcome(slice.ledger, write, results, slice);
    if (handled() > before) slice.madeProgress();
  });
}

export function recordsFailed(connection: string, reason: string): ProviderError {
  const summary = `it did not take some records (${reason}).`;
  return new ProviderError(connection, { kind: "unavailable", reason, summary, next: "Run the sync again." });
}

/** It ends the run, since each further try during an outage would leave more records in doubt. */
export function mayHaveArrived({ fault }: ProviderError): OperationError {
  const message = `Some records were sent and not confirmed: ${fault.summary} They may have arrived, so they are not sent again unasked.`;
  return new OperationError(
    "provider_error",
    message,
    "Run the sync again. It sends the rest, and asks a person about these.",
  );
}

export function rejectionStopsRun(): OperationError {
  const message = 'A record was rejected, and onRejected is "hold", so the cursor waits for it.';
  const next = "See syncs.explain, correct the record or the mapping, and run the sync again.";
  return new OperationError("conflict", message, next);
}
