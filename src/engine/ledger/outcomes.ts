// What the answer to a request, or the lack of one, does to the ledger and to a run's counts.
import type { Outcome } from "../../connectors/contract/destination.ts";
import type { RunCounts } from "../../state/counts.ts";
import type { Ledger } from "./ledger.ts";
import type { Delete, PendingWrite, Upsert } from "./pending-writes.ts";
import { advance, newRow, orphanOf, type Row } from "./row.ts";

/**
 * `unanswered`: the request may land at any time. `unsent`: it was turned away, though part of it may have been
 * written. `poison`: the destination fails on this record alone, and may have written it.
 */
export type WriteResult = Outcome | { status: "unanswered" | "unsent" | "poison" };

/** Gives the result for the match value at this position of `matchesOf`. */
export type Results = (position: number) => WriteResult;

export interface Tally {
  counts: RunCounts;
  newOrdinal(): number;
  /** Hears of each destination record that was deleted, and of the state that its row was in. */
  onDelete?(from: Row["state"]): void;
}

/** The destination records of a request, in the order in which they were sent. */
export function matchesOf(write: PendingWrite): string[] {
  if (write.kind === "upsert") return write.items.map((item) => item?.[1] ?? "");
  return [...new Set(write.items.flatMap((item) => item?.matches ?? []))];
}

export function recordOutcome(ledger: Ledger, write: PendingWrite, results: Results, tally: Tally): void {
  if (write.kind === "upsert") recordUpserts(ledger, write, results, tally);
  else recordDeletes(ledger, write, results, tally);
}

/** A write that an earlier owner left without a job has no outcome that anyone will ever learn. */
export function recordAbandoned(ledger: Ledger, tally: Tally): void {
  for (const write of ledger.pending.open())
    if (write.jobId === null) recordOutcome(ledger, write, () => ({ status: "unanswered" }), tally);
}

function recordUpserts(ledger: Ledger, write: PendingWrite & { kind: "upsert" }, results: Results, tally: Tally): void {
  const delivered: Upsert[] = [];
  const others: [Upsert, WriteResult][] = [];
  write.items.forEach((item, position) => {
    if (!item) return;
    const result = results(position);
    if (result.status === "ok" && !item[6]) delivered.push(item);
    else others.push([item, result]);
    if (result.status === "ok" && !item[6]?.reason)
      tally.counts[result.created === undefined ? item[5] : result.created ? "insert" : "update"]++;
  });
  const before = ledger.find(others.map(([[key]]) => String(key)));
  const rows = others.flatMap(([item, result]) => afterUpsert(item, result, before.get(String(item[0])), write, tally));
  ledger.pending.close(write, delivered);
  ledger.put(rows);
  tally.counts.rejected += rows.filter(({ state }) => state === "rejected").length;
  ledger.apply(
    "requeue",
    others.flatMap(([item, { status }]) => (status === "ok" ? (item[6]?.requeue ?? []) : [])),
  );
}

function afterUpsert(
  item: Upsert,
  result: WriteResult,
  before: Row | undefined,
  write: PendingWrite,
  tally: Tally,
): Row[] {
  const [key, match, digest, ordinal, sequence, , afterWrite = {}] = item;
  const row = { ...(before ?? newRow(String(key), ordinal)), match, digest, sequence };
  const perhapsWritten = { destinationKeys: [...new Set([...row.destinationKeys, match])] };
  const unanswered = { ...perhapsWritten, unconfirmed: { since: write.sentAt, repeated: false } };
  switch (result.status) {
    case "ok": {
      const { reason, origin = row.origin, orphans = [] } = afterWrite;
      const written = { reason: reason ?? null, origin, neverConfirmed: false, destinationKeys: [match] };
      const left = before ? orphans.map((former) => orphanOf(before, former, tally.newOrdinal())) : [];
      return [advance(row, reason ? "reject" : "deliver", written), ...left];
    }
    case "rejected":
      return [advance(row, "reject", { reason: result.reason })];
    case "poison":
      return [advance(row, "reject", { ...unanswered, reason: "keeps_failing", route: "isolated" })];
    case "unsent":
      return [advance(row, "defer", perhapsWritten)];
    default: {
      const again = result.status === "failed" && result.again;
      return [advance(row, "defer", again ? { ...perhapsWritten, route: "direct" } : unanswered)];
    }
  }
}

function recordDeletes(ledger: Ledger, write: PendingWrite & { kind: "delete" }, results: Results, tally: Tally): void {
  const resultOf = new Map(matchesOf(write).map((match, position) => [match, results(position)]));
  const items = write.items.filter((item) => item !== null);
  const rows = ledger.find(items.map(({ id }) => id));
  const [kept, forgotten, counted]: [Row[], string[], Set<string>] = [[], [], new Set()];
  for (const item of items) {
    const row = rows.get(item.id);
    if (!row) continue;
    const own = item.matches.map((match) => resultOf.get(match) as WriteResult);
    const after = afterDelete(item, own, row, write);
    if (after) kept.push(after);
    else forgotten.push(row.id);
    if (after?.state === "delete_rejected") tally.counts.rejected++;
    // A repeated delete was counted the first time.
    if (row.state === "deleted" || own.some(({ status }) => status !== "ok")) continue;
    for (const match of item.matches.filter((each) => !counted.has(each))) {
      counted.add(match);
      tally.counts.delete++;
      tally.onDelete?.(row.state);
    }
  }
  ledger.pending.close(write);
  ledger.put(kept);
  ledger.forget(forgotten);
}

/** Undefined if the row can be forgotten. */
function afterDelete(item: Delete, results: WriteResult[], row: Row, { sentAt }: PendingWrite): Row | undefined {
  const unconfirmed = { since: sentAt, repeated: false };
  const refusal = results.find(({ status }) => status === "rejected");
  if (results.some(({ status }) => status === "poison"))
    return advance(row, "rejectDelete", { unconfirmed, reason: "delete_keeps_failing", route: "isolated" });
  // The delete can still land after the record has come back.
  if (results.some(({ status }) => status !== "ok" && status !== "rejected")) return { ...row, unconfirmed };
  if (refusal) return advance(row, "rejectDelete", { reason: "delete_refused" });
  if (item.spared) return advance(row, "keep", { reason: item.spared });
  return row.unconfirmed && advance(row, "delete");
}
