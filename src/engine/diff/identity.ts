// Whether a destination record is the sync's own, and whether a changed match value is the same person's.
import type { Existing } from "../../connectors/contract/destination.ts";
import { HOUR_MS } from "../../time.ts";
import type { Settings } from "../definition/settings.ts";
import { CLAIMING, provenanceOf, type Row } from "../ledger/row.ts";
import { type Candidate, formerMatches, NONE } from "./candidates.ts";
import type { Facts, Holder } from "./facts.ts";
import type { Rules } from "./rules.ts";

/** How far a provider's clock may be behind ours. */
const CLOCK_SKEW_MS = 5000;
/** How long an import, or a write that is tried again, may take to create a record. */
const LONGEST_CREATION_MS = 3 * HOUR_MS;

/** The other records that the source still has and that have to do with `match`. */
export function claimsOn(match: string, { holders }: Pick<Facts, "holders">, id: string): Holder[] {
  return (
    (holders.size > 0 && holders.get(match)?.filter((each) => each.id !== id && CLAIMING.includes(each.state))) || NONE
  );
}

/** The other rows that were written under `match`, the latest first. */
export function writersOf(match: string, holders: Facts["holders"], id: string): Holder[] {
  return (holders.get(match) ?? [])
    .filter((each) => each.id !== id && each.destinationKeys.includes(match))
    .sort((a, b) => b.sequence - a.sequence);
}

/** Whether `match` was written under another key. A person can go back to an address that their own key left behind. */
export function wasAnothers(match: string, holders: Facts["holders"], id: string): boolean {
  return writersOf(match, holders, id).some((each) => each.kind !== "orphan" || each.otherKey !== id);
}

/**
 * Where the ledger does not know, the record's age decides. If that is not known either, it counts as the sync's. One
 * that is much younger than the sync's first write has replaced the record that the sync created.
 */
export function wasCreated(row: Row, existing: Existing | null | undefined, { pipeline }: Rules): boolean {
  if ((existing?.createdAt ?? 0) > (row.firstSentAt ?? Infinity) + LONGEST_CREATION_MS) return false;
  if (row.origin !== "unknown") return row.origin === "created";
  const since = Math.max(pipeline.target.syncCreatedAt, (row.firstSentAt ?? 0) - CLOCK_SKEW_MS);
  return (existing?.createdAt ?? Infinity) >= since;
}

/** The other modes write only part of a record, or of the records, so the sync does not speak for the person. */
export const followsPeople = (mode: Settings["mode"]) => mode === "upsert" || mode === "mirror";

const LEAST_REASSIGNED = 3;

/**
 * Whether changed match values that were read together show that the keys were given out anew, as in a rebuilt table.
 * `known` of them are values that the ledger has under another key, and `others` are new to it.
 */
export const wereReassigned = (known: number, others: number) => known >= LEAST_REASSIGNED && known > others;

/** Whether a record's key can be taken to mean the person whom it meant when its row was written. */
function keyIsTrusted(row: Row, facts: Facts, { pipeline, state }: Rules): boolean {
  if (!followsPeople(pipeline.settings.mode) || facts.keysReassigned || row.guarded?.reassigned) return false;
  const { distrust } = state;
  return !distrust || (distrust.until !== undefined && (row.leftAt ?? Infinity) > distrust.until);
}

/**
 * How a changed match value is carried out. It is the same person's only if the old value has left the source and
 * the ledger never knew the new one under another key. Otherwise people have moved between keys, and each keeps their own record.
 * A record with an opt-out is never renamed: it stays as the record of that opt-out, and the new one gets it too.
 */
export function moveOf(candidate: Candidate, facts: Facts, rules: Rules) {
  const { record } = candidate;
  const row = candidate.row as Row;
  const former = formerMatches(candidate);
  const earlier = writersOf(record.match, facts.holders, row.id);
  const isFree = !wasAnothers(record.match, facts.holders, row.id);
  const isVacated = (match: string) => !facts.inSource.has(match) && claimsOn(match, facts, row.id).length === 0;
  const own = isFree && keyIsTrusted(row, facts, rules) ? former.filter(isVacated) : [];
  const optOuts = own.flatMap((match) => facts.destination.get(match)?.optOuts ?? facts.suppressed.get(match) ?? []);

  // Whoever already has a record under the new value has answered for it themselves, and may be someone else.
  // A record that is newer than the sync's last look before the change is what another sync made of the same change.
  const present = facts.destination.get(record.match);
  const wasHeld = row.state === "withheld" || rules.state.run?.plan?.kind === "renames";
  const lastLook = (wasHeld ? rules.state.renamesHeldAfter : undefined) ?? rules.syncedAt;
  const isOlder = present && (present.createdAt ?? 0) <= (lastLook ?? Infinity);
  const isTaken = Boolean(isOlder) && earlier.length === 0 && !row.destinationKeys.includes(record.match);

  // A key that comes back with another match value may have been given to someone else.
  const mayRename =
    rules.pipeline.destination.renames &&
    optOuts.length === 0 &&
    !record.optsOut &&
    row.leftAt === undefined &&
    facts.destination.get(record.match) === null &&
    !facts.destination.taken?.has(record.match);
  const isRenameable = (match: string) => {
    const existing = facts.destination.get(match);
    // A row from before origins were kept is renamed whatever the record's age.
    const isOurs = (row.origin === "unknown" && row.firstSentAt === undefined) || wasCreated(row, existing, rules);
    return Boolean(existing) && isOurs && !facts.elsewhere.lists.has(match);
  };
  const renameFrom = mayRename ? own.find(isRenameable) : undefined;
  return {
    renameFrom,
    /** The former match value, if it was this person's. */
    samePerson: renameFrom ?? own[0],
    heirOf: earlier[0] && { ...earlier[0], ...provenanceOf(earlier) },
    optOuts: optOuts.length > 0 && !isTaken ? [...new Set(optOuts)] : undefined,
    /** That record is not blocked, but neither is it put on a list. */
    staysOffLists: optOuts.length > 0 && isTaken,
    // An unanswered write can still land under any of them.
    orphans: row.unconfirmed
      ? former
      : former.filter((match) => match !== renameFrom && facts.destination.get(match) !== null),
    sharers: former.flatMap((match) => claimsOn(match, facts, row.id)),
  };
}
