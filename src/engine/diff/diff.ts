// The one decision about what becomes of a record. Nothing here reads or writes anything.
import { NO_CONTACT } from "../../connectors/contract/destination.ts";
import type { Row } from "../ledger/row.ts";
import { type Candidate, formerMatches, isFirstWrite, maySupersede, NONE } from "./candidates.ts";
import type { AbsenceChange, Change, KeepReason, ListChange, RecordChange } from "./change.ts";
import { sameValues } from "./compare.ts";
import { isOnLists } from "./exits.ts";
import type { Claims, Facts, Holder } from "./facts.ts";
import { claimsOn, moveOf, wasCreated, writersOf } from "./identity.ts";
import { payloadOf } from "./payload.ts";
import { NO_VALUES } from "./record.ts";
import type { Rules } from "./rules.ts";

/** A record of the source, or the ledger row of one that the source no longer has. */
export type Subject = Candidate | Row;

/** `later` is a record that is diffed along with this one, has the same match value, and changed after it. */
export function diff(subject: Candidate, facts: Facts, rules: Rules, later?: Candidate): RecordChange;
export function diff(subject: Row, facts: Facts, rules: Rules): AbsenceChange;
export function diff(subject: Subject, facts: Facts, rules: Rules, later?: Candidate): Change {
  return "record" in subject ? diffRecord(subject, facts, rules, later) : diffAbsent(subject, facts, rules);
}

function diffRecord(candidate: Candidate, facts: Facts, rules: Rules, later: Candidate | undefined): RecordChange {
  const { record, row } = candidate;
  const { match } = record;
  const claims = claimsOn(match, facts, record.key);
  const newer = claims.length === 0 ? NONE : claims.filter(({ sequence }) => sequence > candidate.sequence);
  const winner = newer.length === 0 ? undefined : newer.find(({ state }) => state === "delivered")?.id;
  if (candidate.unchanged) return { action: "none", candidate, supersededBy: winner };
  if (candidate.erased) return { action: "skip", candidate, reason: "erased" };
  if (record.json === "") return { action: "reject", candidate, reason: record.reason as string };
  if (facts.noContact?.has(match)) return { action: "reject", candidate, reason: NO_CONTACT };

  const existing = facts.destination.size === 0 ? undefined : facts.destination.get(match);
  if (existing?.refusal) return { action: "reject", candidate, reason: existing.refusal };
  const former = formerMatches(candidate);
  const move = former.length === 0 ? undefined : moveOf(candidate, facts, rules);
  const renameFrom = move?.renameFrom;
  const known = row !== undefined && !row.neverConfirmed;
  const exists =
    existing === undefined
      ? known && row.destinationKeys.includes(match)
      : existing !== null || renameFrom !== undefined;

  // The opt-outs of a rejected record are sent alone, but only a destination that marks them gets a new record for that.
  if (record.reason && !record.optsOut && !exists) return { action: "reject", candidate, reason: record.reason };
  const { mode } = rules.pipeline.settings;
  if (mode === "update_only" && !exists) return { action: "skip", candidate, reason: mode };
  // A person who is there under a former match value is not new. Without a lookup, only the ledger can tell.
  if (
    mode === "insert_only" &&
    (exists || former.some((each) => facts.destination.get(each) ?? (known && existing === undefined)))
  )
    return { action: "skip", candidate, reason: rules.pipeline.settings.appends ? "append" : mode };
  if (!existing && rules.overrides?.(match)?.deleted)
    return { action: "skip", candidate, reason: "deleted_by_proposal" };

  const by = later?.record.key ?? winner;
  if (by !== undefined && maySupersede(candidate)) return { action: "supersede", candidate, by };

  const isFirst = renameFrom === undefined && isFirstWrite(candidate);
  const heirOf = isFirst && existing !== null ? move?.heirOf : undefined;
  const present = renameFrom === undefined ? existing : facts.destination.get(renameFrom);
  const isNew = present === null;
  const payload = payloadOf(candidate, isFirst ? heirOf : row, present, rules, move?.samePerson);
  const { json, join, marks } = payload;
  const { destination, target } = rules.pipeline;
  const values =
    payload.values !== NO_VALUES && destination.asWritten
      ? destination.asWritten(target, { values: payload.values, known }, existing)
      : payload.values;
  if (!row && !record.reason && existing && !existing.incomplete && sameValues(values, existing.values))
    return { action: "adopt", candidate, marks };

  const hasJoined = !row && existing !== null && facts.listed?.has(match);
  return {
    action: "write",
    candidate,
    op: exists ? "update" : "insert",
    verified: existing !== undefined,
    match,
    values,
    json,
    join: move?.staysOffLists || hasJoined ? NONE : join,
    marks,
    origin: isNew ? "created" : !isFirst ? undefined : (heirOf?.origin ?? (existing ? "found" : "unknown")),
    heirOf,
    known,
    again: row?.route === "direct",
    renameFrom,
    formerly: move?.samePerson,
    optOuts: move?.optOuts,
    orphans: move?.orphans ?? NONE,
    // A later change must win again, and a record that shares a former match value must get its own values back.
    requeue:
      newer.length === 0 && !move
        ? NONE
        : [...newer, ...(move?.sharers.filter(wroteBefore(row as Row, rules)) ?? [])].map(({ id }) => id),
  };
}

/** Whether the destination record may hold the values of `row`, and not those of the other record that shares it. */
function wroteBefore(row: Row, { state }: Rules) {
  // A change that waited for its guard has a newer number than the row's last write, which was before this run.
  const written = row.guarded ? Math.min(row.sequence, state.run?.firstSequence ?? Infinity) : row.sequence;
  return (other: Holder) => other.sequence < written || row.unconfirmed !== undefined;
}

function diffAbsent(row: Row, facts: Facts, rules: Rules): AbsenceChange {
  const reasons = row.destinationKeys.map((match) => reasonToKeep(row, match, facts, rules));
  const matches = row.destinationKeys.filter((_, index) => reasons[index] === undefined);
  const spared = reasons.find((reason) => reason && reason !== "still_claimed" && reason !== "already_gone");
  const claims = row.destinationKeys.flatMap((match) => claimsOn(match, facts, row.id));
  // The write that left an orphan behind has requeued those who shared it.
  const requeue =
    row.kind === "orphan" && !row.unconfirmed ? [] : claims.filter(wroteBefore(row, rules)).map(({ id }) => id);
  if (matches.length > 0) return { action: "delete", row, matches, spared, requeue };
  const heirs = claims
    .filter((each) => each.destinationKeys.some((match) => row.destinationKeys.includes(match)))
    .map(({ id }) => id);
  return { action: "keep", row, reason: spared ?? reasons[0] ?? "already_gone", requeue, heirs };
}

function claimOn(row: Row, match: string, claims: Claims): KeepReason | undefined {
  if (claimsOn(match, claims, row.id).length > 0 || claims.unread.has(match)) return "still_claimed";
  return claims.elsewhere.lists.has(match) ? "other_sync" : undefined;
}

/** False if a record stays whatever the destination says of it. */
export const mayDelete = (row: Row, match: string, claims: Claims) =>
  row.origin !== "found" && !claimOn(row, match, claims);

function reasonToKeep(row: Row, match: string, facts: Facts, rules: Rules): KeepReason | undefined {
  const existing = facts.destination.get(match);
  const claim = claimOn(row, match, facts);
  if (claim) return claim;
  if (existing?.optOuts?.length) return "opted_out";
  // After an unanswered request a missing record proves nothing, so it is deleted all the same.
  if (existing === null && !row.unconfirmed) return "already_gone";
  if (!wasCreated(row, existing, rules)) return "older_than_sync";
  if (rules.overrides?.(match)?.written) return "changed_by_proposal";
  return facts.elsewhere.asOf < (row.leftAt ?? Infinity) ? "other_sync_unknown" : undefined;
}

/** Which lists a row leaves that has left the selection or lost its address, whatever becomes of its record. */
export function diffLists(row: Row, claims: Claims, { pipeline, marks, overrides }: Rules): ListChange {
  if (pipeline.settings.keepOnLists) return { action: "stay", row, next: "stay" };
  // Another row keeps the record on the lists if it has that match value, or still stands for it after a failed move.
  const isKept = (match: string) =>
    claims.unread.has(match) ||
    claimsOn(match, claims, row.id).some((other) => other.match === match || isOnLists(other));
  const matches = row.destinationKeys.filter((match) => !isKept(match));
  const had = row.marks ?? (row.origin === "found" && row.neverConfirmed ? 0n : marks.inherited);
  const proposed = matches.flatMap((match) => overrides?.(match)?.joined ?? []);
  const joined = matches.length === 0 ? [] : marks.listsIn(had).filter((list) => !proposed.includes(list));
  const others = matches.flatMap((match) => claims.elsewhere.lists.get(match) ?? []);
  const lists = joined.filter((list) => !others.includes(list));
  const isShared = lists.length < joined.length;
  if (lists.length > 0) {
    const sharedMarks = isShared ? had & ~marks.ofLists(lists) : undefined;
    const displaced = matches.flatMap((match) => writersOf(match, claims.holders, row.id)).map(({ id }) => id);
    return { action: "leave", row, matches, lists, sharedMarks, displaced };
  }
  // Another sync whose source could not be read has answered from its ledger, which may be behind.
  return { action: "stay", row, next: !isShared ? "leave" : claims.elsewhere.asOf === Infinity ? "share" : undefined };
}
