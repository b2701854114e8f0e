// What the answer to a request, or the lack of one, does to the ledger and to a run's counts.
import type { Outcome } from "../../connectors/contract/destination.ts";
import { countInvalid, type RunCounts } from "../../state/counts.ts";
import type { Ledger } from "./ledger.ts";
import type { PendingWrite, Removal, Upsert } from "./pending-writes.ts";
import { advance, exit, joinReasons, membershipTransitions, newRow, orphanOf, type Row } from "./row.ts";
import { codeOfOrigin, decodeMarks, originOf } from "./storage.ts";

/**
 * `unanswered`: the request may land at any time. `unsent`: it was turned away, though part of it may have been
 * written. `poison`: the destination fails on this record alone, and may have written it.
 */
export type WriteResult = Outcome | { status: "unanswered" | "unsent" } | { status: "poison"; reason: string };

/** Gives the result for the match value at this position of `matchesOf`. */
export type Results = (position: number) => WriteResult;

type Removals = Exclude<PendingWrite, { kind: "upsert" }>;

export interface Tally {
  counts: RunCounts;
  newOrdinal(): number;
  /** Hears of each destination record that was deleted or taken off the lists, or may have been. */
  onRemoval?(activity: "deletes" | "removed" | "leaves" | "unlisted"): void;
}

/** The destination records of a request, in the order in which they were sent. */
export function matchesOf(write: PendingWrite): string[] {
  if (write.kind === "upsert") return write.items.map((item) => item?.match ?? "");
  return [...new Set(write.items.flatMap((item) => item?.matches ?? []))];
}

export function recordOutcome(ledger: Ledger, write: PendingWrite, results: Results, tally: Tally): void {
  if (write.kind === "upsert") recordUpserts(ledger, write, results, tally);
  else if (write.kind === "delete") recordDeletes(ledger, write, results, tally);
  else recordLeaves(ledger, write, results, tally);
}

/** A write that an earlier owner left without a job has no outcome that anyone will ever learn. */
export function recordAbandoned(ledger: Ledger, tally: Tally): void {
  for (const write of ledger.pending.open())
    if (write.jobId === null) recordOutcome(ledger, write, () => ({ status: "unanswered" }), tally);
}

function recordUpserts(ledger: Ledger, write: PendingWrite & { kind: "upsert" }, results: Results, tally: Tally): void {
  const delivered: Upsert[] = [];
  const others: [Upsert, WriteResult][] = [];
  write.items.forEach((given, position) => {
    if (!given) return;
    let sent = given;
    let result = results(position);
    // A record that was saved in part is at the destination, and is rejected all the same.
    if (result.status === "rejected" && result.inPart)
      [sent, result] = [{ ...given, afterWrite: { ...given.afterWrite, reason: result.reason } }, { status: "ok" }];
    const item = result.status === "ok" && result.created !== undefined ? withOrigin(sent, result.created) : sent;
    if (result.status === "ok" && !item.afterWrite) delivered.push(item);
    else others.push([item, result]);
    if (result.status === "ok" && !item.afterWrite?.reason) tally.counts[countOf(item, result.created)]++;
    if (result.status === "ok") countInvalid(tally.counts, item.afterWrite?.invalid);
  });
  for (const item of ledger.deliver(delivered, write.sentAt)) others.push([item, { status: "ok" }]);
  const before = ledger.find(others.map(([{ key }]) => key));
  const rows = others.flatMap(([item, result]) => afterUpsert(item, result, before.get(item.key), write, tally));
  ledger.pending.close(write);
  ledger.put(rows.filter(({ kind }) => kind === "record"));
  ledger.putOrphans(rows.filter(({ kind }) => kind === "orphan"));
  tally.counts.rejected += rows.filter(({ state }) => state === "rejected").length;
  ledger.apply(
    "requeue",
    others.flatMap(([item, { status }]) => (status === "ok" ? (item.afterWrite?.requeue ?? []) : [])),
  );
}

/** A record that was sent without its held fields is not through. */
function countOf(item: Upsert, created: boolean | undefined): keyof RunCounts {
  if (item.afterWrite?.guarded?.withheld) return "deferred";
  return created === undefined ? item.op : created ? "insert" : "update";
}

/** The destination's answer says better than any earlier guess whether the sync created the record. */
function withOrigin(item: Upsert, created: boolean): Upsert {
  const isFirst = item.origin !== null && !item.afterWrite?.inherited;
  const origin = created ? codeOfOrigin("created") : isFirst ? codeOfOrigin("found") : item.origin;
  return origin === item.origin ? item : { ...item, origin };
}

function afterUpsert(
  item: Upsert,
  result: WriteResult,
  before: Row | undefined,
  write: PendingWrite,
  tally: Tally,
): Row[] {
  const { key, match, digest, ordinal, sequence, marks: marksText, origin, afterWrite = {} } = item;
  const { reason, invalid, orphans = [], inherited, guarded, joins, rejoins } = afterWrite;
  const row = { ...(before ?? newRow(key, ordinal)), match, digest, sequence };
  const marks = marksText === null ? undefined : decodeMarks(marksText);
  const provenance =
    origin === null ? {} : { origin: originOf(origin), firstSentAt: inherited ? inherited.firstSentAt : write.sentAt };
  // If the write has landed it added its marks. If it has not, it removed none.
  const perhapsWritten = {
    // A row has one origin for all its destination records, so the stricter of the two stands.
    ...(row.destinationKeys.length === 0 || (row.origin !== "found" && provenance.origin === "found")
      ? provenance
      : {}),
    destinationKeys: [...new Set([...row.destinationKeys, match])],
    marks: row.marks === undefined || marks === undefined ? row.marks : row.marks | marks,
    membership: origin !== null || joins ? "joining" : row.membership,
    guarded,
  } satisfies Partial<Row>;
  const unanswered = { ...perhapsWritten, unconfirmed: { since: write.sentAt, repeated: false } };
  switch (result.status) {
    case "ok": {
      const membership = rejoins ? "joining" : "member";
      const written = {
        ...provenance,
        marks,
        membership,
        leftAt: undefined,
        neverConfirmed: false,
        destinationKeys: [match],
      } satisfies Partial<Row>;
      const left = before ? orphans.map((former) => orphanOf(before, former, tally.newOrdinal(), write.sentAt)) : [];
      if (reason) return [advance(row, "reject", { ...written, reason }), ...left];
      if (!guarded?.withheld) return [advance(row, "deliver", { ...written, reason: joinReasons(invalid) }), ...left];
      return [
        advance(row, "withhold", { ...written, guarded: { kind: "clears", clearing: guarded.withheld } }),
        ...left,
      ];
    }
    case "rejected":
      return [advance(row, "reject", { reason: result.reason, route: "refused" })];
    case "poison":
      return [advance(row, "reject", { ...unanswered, guarded: undefined, reason: result.reason, route: "isolated" })];
    case "unsent":
      return [advance(row, "defer", perhapsWritten)];
    default: {
      const again = result.status === "failed" && result.again;
      return [advance(row, "defer", again ? { ...perhapsWritten, route: "direct" } : unanswered)];
    }
  }
}

function recordDeletes(ledger: Ledger, write: Removals, results: Results, tally: Tally): void {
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
    const isConfirmed = own.every(({ status }) => status === "ok");
    if (row.state === "deleted" || !(isConfirmed || after?.guarded)) continue;
    for (const match of item.matches.filter((each) => !counted.has(each))) {
      counted.add(match);
      if (!row.guarded) tally.onRemoval?.("deletes");
      if (!isConfirmed) continue;
      tally.counts.delete++;
      tally.onRemoval?.("removed");
    }
  }
  ledger.pending.close(write);
  ledger.put(kept);
  ledger.forget(forgotten);
}

/** Undefined if the row can be forgotten. */
function afterDelete(item: Removal, results: WriteResult[], row: Row, { sentAt }: PendingWrite): Row | undefined {
  const unconfirmed = { since: sentAt, repeated: false };
  const refusal = results.find(({ status }) => status === "rejected");
  if (results.some(({ status }) => status === "poison"))
    return advance(row, "rejectDelete", {
      ...exit(row),
      unconfirmed,
      reason: "delete_keeps_failing",
      route: "isolated",
    });
  // The delete can still land after the record has come back.
  if (results.some(({ status }) => status !== "ok" && status !== "rejected"))
    return { ...row, unconfirmed, guarded: { kind: "deletes" } };
  if (refusal) return advance(row, "rejectDelete", { reason: "delete_refused", route: "refused", ...exit(row) });
  if (item.spared) return advance(row, "keep", { reason: item.spared, ...exit(row) });
  return row.unconfirmed && advance(row, "delete", { membership: "left" });
}

/** A row whose leaving is refused or gets no answer stays as it is, so the next run tries again. */
function recordLeaves(ledger: Ledger, write: Removals, results: Results, tally: Tally): void {
  const resultOf = new Map(matchesOf(write).map((match, position) => [match, results(position).status]));
  const items = write.items.filter((item) => item !== null);
  const rows = ledger.find(items.map(({ id }) => id));
  const [left, changed, counted]: [string[], Row[], Set<string>] = [[], [], new Set()];
  for (const { id, matches, sharedMarks } of items) {
    const row = rows.get(id);
    const statuses = matches.map((match) => resultOf.get(match));
    if (!row) continue;
    if (statuses.some((status) => status === "rejected" || status === "poison")) tally.counts.rejected++;
    if (statuses.some((status) => status !== "ok" && status !== "rejected"))
      changed.push({ ...row, unconfirmed: { since: write.sentAt, repeated: false } });
    if (statuses.some((status) => status !== "ok")) continue;
    if (sharedMarks)
      changed.push({ ...row, marks: decodeMarks(sharedMarks), membership: membershipTransitions.share.to });
    else left.push(id);
    for (const match of matches.filter((each) => !counted.has(each))) {
      counted.add(match);
      tally.counts.leave++;
      tally.onRemoval?.("leaves");
      tally.onRemoval?.("unlisted");
    }
  }
  ledger.pending.close(write);
  ledger.put(changed);
  ledger.changeMembership("leave", left);
}
