// The changes that a run would make for a window, and what a plan says about them.
import { noCounts } from "../../state/counts.ts";
import type { FieldCounts, PlanFacts } from "../../state/schema/syncs.ts";
import { type Candidate, formerMatches } from "../diff/candidates.ts";
import {
  type AbsenceChange,
  type Change,
  type Leave,
  opOf,
  orphansOf,
  type RecordChange,
  reasonOf,
} from "../diff/change.ts";
import { sameValue } from "../diff/compare.ts";
import type { DiffContext } from "../diff/context.ts";
import { diff, diffLists } from "../diff/diff.ts";
import { exitingOf, isOnLists, losesAddress, managesLists } from "../diff/exits.ts";
import { type Facts, gatherFacts, type Holder } from "../diff/facts.ts";
import { claimsOn, wasAnothers, wereReassigned } from "../diff/identity.ts";
import { diffInOrder } from "../diff/sequence.ts";
import { IN_SOURCE, isKeyed, mergeById, orphanId, orphanOf, type Row, type RowState } from "../ledger/row.ts";
import { presentKeys } from "../source/reader.ts";
import type { PlannedIds } from "./contents.ts";
import type { Window } from "./window.ts";

export const LOOKUP_REQUESTS = 120;
/** A plan's row has room for these beside its window. Any more are left to a run, and to its guard. */
export const MOST_DELETES = 10_000;

export interface Prediction {
  records: RecordChange[];
  absences: AbsenceChange[];
  leaves: Leave[];
  /** What the destination holds before any of the changes. */
  before: Facts["destination"];
  collisions: number;
  unblocked: number;
}

export async function predict(context: DiffContext, { candidates, wholeSource }: Window): Promise<Prediction> {
  const { pipeline } = context;
  const deletes = pipeline.settings.mode === "mirror" && pipeline.destination.remove !== undefined;
  const absent =
    (deletes || managesLists(pipeline)) && wholeSource ? await absentRows(context, candidates, deletes) : [];
  const unaddressed = candidates
    .filter((each) => !each.unchanged && !each.erased && losesAddress(each))
    .map(({ row }) => row as Row);
  const facts = await gatherFacts(
    context,
    { candidates, absent: [...absent, ...unaddressed] },
    { maxRequests: LOOKUP_REQUESTS },
  );
  const before = new Map(facts.destination);
  const { taken } = facts.destination;
  for (const { record } of candidates) facts.inSource.add(record.address);
  // A run changes addresses after it has written everything else.
  const { moving = [], others = [] } = Object.groupBy(candidates, (each) =>
    formerMatches(each).length > 0 ? "moving" : "others",
  );
  const known = moving.filter(({ record }) => wasAnothers(record.match, facts.holders, record.key)).length;
  facts.keysReassigned = wereReassigned(known, moving.length - known);
  const records = diffInOrder([...others, ...moving], facts, context);

  // A run marks the absent rows as gone after it has written the records, and from then on they claim nothing.
  const later = new Map<string, Partial<Holder>>([
    ...absent.map(({ id }) => [id, { state: "gone" }] as const),
    ...unaddressed.map(({ id }) => [id, { match: null, membership: "leaving" }] as const),
  ]);
  for (const [match, holders] of later.size > 0 ? facts.holders : [])
    facts.holders.set(
      match,
      holders.map((holder) => ({ ...holder, ...later.get(holder.id) })),
    );
  const writes = records.filter((change) => change.action === "write");
  const orphans = records.flatMap((change) =>
    orphansOf(change).map((match) => orphanOf(change.candidate.row as Row, match, 0)),
  );
  const leaving = mergeById([...absent, ...orphans]);
  const absences = deletes ? leaving.map((row) => diff(row, facts, context)) : [];

  const deleted = new Set(
    absences.flatMap((change) => (change.action === "delete" && !change.spared ? change.row.id : [])),
  );
  const kept = absences.flatMap((change) =>
    change.action === "keep" && change.reason !== "already_gone" && change.reason !== "other_sync_unknown"
      ? change.row
      : [],
  );
  const exiting = [
    ...(await exitingOf(context, absent)),
    ...[...kept, ...unaddressed].filter(isOnLists),
    ...leaving.filter(({ membership }) => membership === "leaving"),
  ];
  const unlisted = managesLists(pipeline) ? [...new Set(exiting)].filter(({ id }) => !deleted.has(id)) : [];
  const leaves = unlisted.map((row) => diffLists(row, facts, context)).filter((change) => change.action === "leave");

  let collisions = 0;
  for (const match of new Set(writes.map((write) => write.match)))
    collisions += Math.max(0, claimsOn(match, facts, "").filter(({ state }) => state !== "unkeyed").length - 1);
  const unblocked = writes.filter(({ match, candidate }) => taken?.has(match) && !candidate.record.optsOut).length;
  return { records, absences, leaves, before, collisions, unblocked };
}

/** What this sync delivered and the whole source, as just read, no longer has. A lookup by key confirms each. */
async function absentRows(
  { ledger, pipeline, isNewRevision }: DiffContext,
  candidates: Candidate[],
  deletes: boolean,
): Promise<Row[]> {
  const read = new Set(candidates.map(({ record }) => record.key));
  // Held deletes have a plan of their own, until a new revision takes them up again.
  const states: RowState[] = [...IN_SOURCE, "gone", ...(isNewRevision ? (["held", "delete_rejected"] as const) : [])];
  const rows: Row[] = [];
  for (const row of ledger?.each(states) ?? []) {
    if (rows.length >= MOST_DELETES) break;
    // Outside `mirror`, a row that left earlier matters only while it may have lists to leave.
    const matters =
      row.state !== "gone" || deletes || row.membership === "leaving" || (isNewRevision && isOnLists(row));
    if (matters && row.destinationKeys.length > 0 && !read.has(row.id)) rows.push(row);
  }
  const present = await presentKeys(
    pipeline,
    rows.filter(isKeyed).map(({ id }) => id),
  );
  return rows.filter(({ id }) => !present.has(id));
}

/** Each change is in one count, but `delete` and `leave` count destination records, of which a row can stand for several. */
export function countChanges(changes: Change[]) {
  const counts = noCounts();
  const removed = { delete: new Set<string>(), leave: new Set<string>() };
  for (const change of changes) {
    if (change.action === "delete" || change.action === "leave")
      for (const match of change.matches) removed[change.action].add(match);
    else counts[opOf(change)]++;
  }
  return { ...counts, delete: removed.delete.size, leave: removed.leave.size };
}

type Findings = Pick<
  PlanFacts,
  | "counts"
  | "rejectedBy"
  | "invalidBy"
  | "fields"
  | "unverified"
  | "collisions"
  | "cleared"
  | "spared"
  | "joins"
  | "additive"
>;

export function findingsOf({ records, absences, leaves, before, collisions }: Prediction, keyless = false): Findings {
  const [rejected, invalid]: [string[], string[]] = [[], []];
  const fields = new Map<string, FieldCounts>();
  let [unverified, cleared, joins, additive] = [0, 0, 0, 0];
  for (const change of records) {
    const reason = opOf(change) === "rejected" ? reasonOf(change) : undefined;
    if (reason) rejected.push(reason);
    if (change.action === "write" || change.action === "adopt")
      invalid.push(...(change.candidate.record.invalid ?? []));
    if (change.action === "skip" && !change.candidate.erased && !before.has(change.candidate.record.match))
      unverified++;
    if (change.action !== "write" || reason) continue;
    if (!change.verified && !keyless) unverified++;
    // Where the destination was not asked, any value of a record that it has may be changed or cleared.
    const present = change.op === "insert" ? {} : before.get(change.renameFrom ?? change.match)?.values;
    let replaces = false;
    for (const name in change.values) {
      const effect = effectOn(change.values[name], present?.[name], present !== undefined);
      if (!effect) continue;
      const counts = fields.get(name) ?? (fields.set(name, {}).get(name) as FieldCounts);
      counts[effect] = (counts[effect] ?? 0) + 1;
      if (effect === "cleared") cleared++;
      replaces ||= effect !== "set";
    }
    if (change.join.length > 0) joins++;
    if (change.op === "update" && present && !replaces) additive++;
  }
  return {
    counts: countChanges([...records, ...absences, ...leaves]),
    rejectedBy: countEach(rejected),
    invalidBy: countEach(invalid),
    fields: fields.size > 0 ? Object.fromEntries(fields) : undefined,
    unverified,
    collisions: collisions || undefined,
    cleared: cleared || undefined,
    joins: joins || undefined,
    additive: additive || undefined,
    spared: absences.filter(({ action }) => action === "keep").length || undefined,
  };
}

function countEach(reasons: string[]): Record<string, number> | undefined {
  const groups = [...Map.groupBy(reasons, (reason) => reason)];
  return groups.length > 0 ? Object.fromEntries(groups.map(([reason, same]) => [reason, same.length])) : undefined;
}

export function effectOn(value: unknown, present: unknown, isKnown: boolean): keyof FieldCounts | undefined {
  if (!isKnown) return value === null ? "cleared" : "changed";
  if (present == null) return value === null ? undefined : "set";
  return value === null ? "cleared" : sameValue(value, present) ? undefined : "changed";
}

export function plannedIdsOf({ records, absences, leaves }: Prediction): PlannedIds {
  const ids: PlannedIds = { writes: [], retries: [], deletes: [], leaves: [] };
  const leftBy = new Map<string, string>();
  for (const change of records) {
    if (change.action !== "write") continue;
    const { record, row, sequence } = change.candidate;
    for (const match of change.orphans) leftBy.set(orphanId(match), record.key);
    if (!record.reason) ids[row?.sequence === sequence ? "retries" : "writes"].push(record.key);
  }
  for (const { action, row } of [...absences, ...leaves]) {
    const after = leftBy.get(row.id);
    if (action !== "keep")
      ids[action === "delete" ? "deletes" : "leaves"].push(after === undefined ? [row.id] : [row.id, after]);
  }
  return ids;
}
