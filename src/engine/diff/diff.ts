// The one decision about what becomes of a record. Nothing here reads or writes anything.
import type { Pipeline } from "../definition/pipeline.ts";
import type { Row } from "../ledger/row.ts";
import { type Candidate, formerMatches, maySupersede } from "./candidates.ts";
import type { AbsenceChange, Change, KeepReason, RecordChange } from "./change.ts";
import { sameValues } from "./compare.ts";
import type { Claim, Facts } from "./facts.ts";

export type Rules = Pick<Pipeline, "settings" | "target"> & {
  destination: Pick<Pipeline["destination"], "renames" | "lists">;
};

/** A record of the source, or the ledger row of one that the source no longer has. */
export type Subject = Candidate | Row;

/** `later` is a record that is diffed along with this one, has the same match value, and changed after it. */
export function diff(subject: Candidate, facts: Facts, rules: Rules, later?: Candidate): RecordChange;
export function diff(subject: Row, facts: Facts, rules: Rules): AbsenceChange;
export function diff(subject: Subject, facts: Facts, rules: Rules, later?: Candidate): Change {
  return "record" in subject ? diffRecord(subject, facts, rules, later) : diffAbsent(subject, facts, rules);
}

const NONE: never[] = [];

function diffRecord(candidate: Candidate, facts: Facts, rules: Rules, later: Candidate | undefined): RecordChange {
  const { record, row } = candidate;
  const { match } = record;
  const newer = othersOn(match, facts, record.key).filter(({ sequence }) => sequence > candidate.sequence);
  const winner = newer.find(({ state }) => state === "delivered")?.id;
  if (candidate.unchanged) return { action: "none", candidate, supersededBy: winner };
  if (candidate.erased) return { action: "skip", candidate, reason: "erased" };
  if (record.json === "") return { action: "reject", candidate, reason: record.reason as string };

  const existing = facts.destination.size === 0 ? undefined : facts.destination.get(match);
  const former = formerMatches(candidate);
  const move = former.length === 0 ? undefined : moveOf(candidate, former, facts, rules);
  const known = row !== undefined && !row.neverConfirmed;
  const exists =
    existing === undefined
      ? known && row.destinationKeys.includes(match)
      : existing !== null || move?.renameFrom !== undefined;

  const { mode } = rules.settings;
  if (mode === "update_only" && !exists) return { action: "skip", candidate, reason: mode };
  // A person who is there under a former match value is not new. Without a lookup, only the ledger can tell.
  if (
    mode === "insert_only" &&
    (exists || former.some((each) => facts.destination.get(each) ?? (known && existing === undefined)))
  )
    return { action: "skip", candidate, reason: mode };

  const by = later?.record.key ?? winner;
  if (by !== undefined && maySupersede(candidate)) return { action: "supersede", candidate, by };
  if (!row && !record.reason && existing && !existing.incomplete && sameValues(record.values, existing.values))
    return { action: "adopt", candidate };

  return {
    action: "write",
    candidate,
    op: exists ? "update" : "insert",
    verified: existing !== undefined,
    match,
    values: record.values,
    json: record.json,
    known,
    join: rules.destination.lists?.of(rules.target.options, record.values),
    again: row?.route === "direct",
    renameFrom: move?.renameFrom,
    optOuts: move?.optOuts,
    orphans: move?.orphans ?? NONE,
    // A later change must win again, and a record that shares a former match value must get its own values back.
    requeue: newer.length === 0 && !move ? NONE : [...newer, ...(move?.sharers ?? [])].map(({ id }) => id),
  };
}

function othersOn(match: string, { claims }: Facts, id: string): Claim[] {
  return (claims.size > 0 && claims.get(match)?.filter((claim) => claim.id !== id)) || NONE;
}

/**
 * How a changed match value is carried out. A record with an opt-out is never renamed: it stays as the record of
 * that opt-out, and the new match value gets the same opt-outs.
 */
function moveOf({ record, row }: Candidate, former: string[], facts: Facts, { destination }: Rules) {
  const optOuts = former.flatMap((match) => facts.destination.get(match)?.optOuts ?? facts.suppressed.get(match) ?? []);
  const own = former.filter(
    (match) => facts.destination.get(match) !== null && othersOn(match, facts, record.key).length === 0,
  );
  const mayRename = destination.renames && optOuts.length === 0 && facts.destination.get(record.match) === null;
  const renameFrom = mayRename ? own.find((match) => facts.destination.has(match)) : undefined;
  return {
    renameFrom,
    optOuts: optOuts.length > 0 ? [...new Set(optOuts)] : undefined,
    // An unanswered write can still land under any of them.
    orphans: row?.unconfirmed ? former : own.filter((match) => match !== renameFrom),
    sharers: former.flatMap((match) => othersOn(match, facts, record.key)),
  };
}

function diffAbsent(row: Row, facts: Facts, rules: Rules): AbsenceChange {
  const reasons = row.destinationKeys.map((match) => reasonToKeep(row, match, facts, rules));
  const matches = row.destinationKeys.filter((_, index) => reasons[index] === undefined);
  const spared = reasons.find((reason) => reason === "opted_out" || reason === "older_than_sync");
  // Where this row's values are the last that were written, the records that stay write theirs again.
  const requeue = row.destinationKeys
    .flatMap((match) => othersOn(match, facts, row.id))
    .filter(({ sequence }) => sequence < row.sequence || row.unconfirmed)
    .map(({ id }) => id);
  if (matches.length > 0) return { action: "delete", row, matches, spared, requeue };
  return { action: "keep", row, reason: spared ?? reasons[0] ?? "already_gone", requeue };
}

function reasonToKeep(row: Row, match: string, facts: Facts, { target }: Rules): KeepReason | undefined {
  const existing = facts.destination.get(match);
  if (othersOn(match, facts, row.id).length > 0) return "still_claimed";
  if (existing?.optOuts?.length) return "opted_out";
  if (row.origin === "found" || (existing?.createdAt ?? Infinity) < target.syncCreatedAt) return "older_than_sync";
  // After an unanswered request a missing record proves nothing, so it is deleted all the same.
  return existing === null && !row.unconfirmed ? "already_gone" : undefined;
}
