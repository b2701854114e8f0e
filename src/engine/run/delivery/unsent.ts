// The changes that need no request. They only go into the ledger and the run's counts.
import { NO_CONTACT } from "../../../connectors/contract/destination.ts";
import { countInvalid } from "../../../state/counts.ts";
import type { Candidate } from "../../diff/candidates.ts";
import {
  type AbsenceChange,
  type Change,
  type Deletion,
  isNotFollowed,
  type Leave,
  orphansOf,
  type RecordChange,
  type Write,
} from "../../diff/change.ts";
import { losesAddress } from "../../diff/exits.ts";
import { advance, exit, joinReasons, newRow, orphanOf, provenanceOf, type Row } from "../../ledger/row.ts";
import type { Slice } from "../slice.ts";
import { isPast } from "../state.ts";

export type Sent = Write | Deletion | Leave;
type Unsent = Exclude<Change, Sent>;
type Keep = Exclude<AbsenceChange, Deletion>;

export const isSent = (change: Change): change is Sent =>
  change.action === "write" || change.action === "delete" || change.action === "leave";

/** Records those of `changes` that are not sent. */
export function recordUnsent(slice: Slice, changes: Change[]): void {
  const unsent = changes.filter((change): change is Unsent => !isSent(change));
  if (unsent.length === 0) return;
  const { ledger } = slice;
  slice.commit(() => {
    const [changed, orphans, forgotten]: [Row[], Row[], string[]] = [[], [], []];
    for (const change of unsent) {
      count(slice, change);
      if (change.action === "stay") continue;
      const before = "row" in change ? change.row : change.candidate.row;
      const after = "row" in change ? afterKeep(slice, change) : afterRecord(slice, change);
      if (after && after !== before) changed.push(after);
      if (before && !after) forgotten.push(before.id);
      if (before && "candidate" in change)
        orphans.push(...orphansOf(change).map((match) => orphanOf(before, match, slice.newOrdinal(), slice.now)));
    }
    ledger.put(changed);
    ledger.putOrphans(orphans);
    ledger.forget(forgotten);
    const spared = unsent.filter((change) => change.action === "spare");
    const named = spared.map(({ candidate: { record }, reason }) => ({
      op: "write" as const,
      key: record.key,
      match: record.match,
      reason,
    }));
    ledger.receipts.append(slice.run.id, named, slice.now);
    const keeps = unsent.filter((change) => change.action === "keep");
    passOn(slice, keeps);
    ledger.apply(
      "requeue",
      keeps.flatMap(({ requeue }) => requeue),
    );
    const staying = unsent.filter((change) => change.action === "stay");
    for (const [next, same] of Map.groupBy(staying, (change) => change.next))
      if (next)
        ledger.changeMembership(
          next,
          same.map(({ row }) => row.id),
        );
  });
}

function count(slice: Slice, change: Unsent): void {
  const { counts, run } = slice;
  const isFinal = ["skip", "reject", "supersede", "none", "adopt"].includes(change.action);
  if (isFinal && "candidate" in change && !slice.countsOnce(change.candidate.record)) return;
  if (change.action === "adopt") countInvalid(counts, change.candidate.record.invalid);
  if (change.action === "none" || change.action === "adopt") counts.unchanged++;
  else if (change.action === "defer" || (change.action === "keep" && change.reason === "other_sync_unknown"))
    counts.deferred++;
  // A change that is queued after the guards have decided waits for the next run.
  else if (change.action === "queue" && isPast(run, "admitting")) counts.deferred++;
  else if (change.action === "withhold") counts.deferred++;
  else if (change.action === "keep") counts.skipped += change.row.state === "deleted" ? 0 : 1;
  else if (["skip", "supersede", "spare"].includes(change.action)) counts.skipped++;
  else if (change.action === "reject") {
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
  const { candidate } = change;
  const { record, row, sequence, unkeyed } = candidate;
  if (change.action === "none" || (row?.state === "unkeyed" && change.action === "reject")) return row;
  if (change.action === "skip") {
    const hasMoved = !row?.destinationKeys.includes(record.match);
    if (change.reason === "erased" || (isNotFollowed(change) && hasMoved)) return undefined;
    if (row?.state === "skipped" && row.match === record.match) return row;
    if (row?.destinationKeys.length) return advance(row, "skip", { ...staysListed(row), match: record.match });
  }

  const { match, digest } = record;
  const base = { ...(row ?? newRow(record.key, slice.newOrdinal())), match: record.address || null, digest, sequence };
  // It stands for a destination record that another key, or someone else, has written.
  const shares = row?.destinationKeys.includes(match) ? {} : { origin: "found" as const, destinationKeys: [match] };
  switch (change.action) {
    case "reject": {
      const listed = row && (losesAddress(candidate) ? exit(row) : staysListed(row));
      return advance(base, unkeyed ? "rejectUnkeyed" : "reject", {
        ...listed,
        ...(change.reason === NO_CONTACT && { firstSentAt: row?.firstSentAt ?? slice.now }),
        reason: change.reason,
        otherKey: unkeyed?.sharedKey ?? null,
      });
    }
    case "spare":
      return advance(base, "deliver", { reason: joinReasons(record.invalid) });
    case "defer":
      return advance(base, "defer", { reason: change.reason });
    case "queue":
    case "withhold":
      return advance(base, change.action, {
        guarded: change.guarded,
        route: row?.digest === digest ? row.route : "batch",
      });
    case "adopt":
      return advance(base, "deliver", {
        ...shares,
        neverConfirmed: false,
        marks: change.marks,
        reason: joinReasons(record.invalid),
        firstSentAt: slice.now,
      });
    case "supersede": {
      const marks = row?.marks === undefined && row ? undefined : (row?.marks ?? 0n) | slice.marks.lists;
      return advance(base, "supersede", {
        ...shares,
        marks,
        membership: "member",
        leftAt: undefined,
        otherKey: change.by,
      });
    }
    // The row lets a changed address be known as the same person, who may have opted out.
    case "skip":
      return advance(base, "skip", shares);
  }
}

/** A record that is back before it has left the lists stays on them. */
function staysListed({ membership }: Row): Pick<Row, "membership"> {
  return { membership: ["leaving", "held", "shared"].includes(membership) ? "member" : membership };
}

function afterKeep({ run }: Slice, { row, reason, heirs }: Keep): Row | undefined {
  if (reason === "other_sync_unknown") return row;
  if (reason === "other_sync" || (reason === "still_claimed" && heirs.length === 0))
    return advance(row, "share", { reason, ...exit(row) });
  // A record that stays is remembered in case its key returns, and an unanswered write may yet bring one back.
  if ((reason !== "still_claimed" && reason !== "already_gone") || row.unconfirmed)
    return advance(row, "keep", { reason, ...exit(row) });
  // The receipt of an apply reads from the ledger why a planned delete was not made.
  return run.plan && advance(row, "keep", { reason, destinationKeys: [], membership: "left" });
}

/** A record that has moved to another key is still one that the sync created, with what the sync has put on it. */
function passOn({ ledger }: Slice, keeps: Keep[]): void {
  const created = keeps.filter(({ row, heirs }) => row.origin !== "found" && heirs.length > 0);
  const rows = ledger.find(created.flatMap(({ heirs }) => heirs));
  ledger.put(
    created.flatMap(({ row: { origin, firstSentAt, marks }, heirs }) =>
      heirs.flatMap((id) => {
        const heir = rows.get(id);
        if (!heir || heir.destinationKeys.length > 1 || (heir.origin === origin && heir.firstSentAt === firstSentAt))
          return [];
        const both = marks === undefined || heir.marks === undefined ? heir.marks : marks | heir.marks;
        return { ...heir, ...provenanceOf([{ origin, firstSentAt }, heir]), marks: both };
      }),
    ),
  );
}

/** Gives rows from before marks were kept the marks of the values that they were delivered with. */
export function learnMarks(slice: Slice, candidates: Candidate[]): void {
  if (candidates.length === 0) return;
  const { ledger, marks } = slice;
  const rows = ledger.find(candidates.map(({ record }) => record.key));
  const learned = candidates.flatMap(({ record }) => {
    const row = rows.get(record.key);
    return row ? { ...row, marks: marks.inherited | (marks.mapped & ~(record.gaps?.blank ?? 0n)) } : [];
  });
  slice.commit(() => ledger.put(learned));
}

/** Lets the next pass tell that these records are unchanged without reading them. */
export function learnFingerprints(slice: Slice, candidates: Candidate[]): void {
  if (candidates.length === 0) return;
  const records = candidates.map(({ record: { digest, fingerprint }, ordinal = 0 }) => ({
    ordinal,
    digest,
    fingerprint,
  }));
  slice.commit(() => slice.ledger.setFingerprints(records));
}
