// What an undo does to a record. Its plan, its page and its apply all decide here.
import type { Existing } from "../../connectors/contract/destination.ts";
import type { DataRecord } from "../../records/values.ts";
import type { Op } from "../diff/change.ts";
import { isEquivalent, mappedPart, sameValue } from "../diff/compare.ts";
import type { DiffContext } from "../diff/context.ts";
import { namesErased } from "../diff/erasures.ts";
import { type Depth, type Facts, lookUpDestination } from "../diff/facts.ts";
import type { Elsewhere } from "../diff/other-syncs.ts";
import { listsOf, matchFieldsOf, withAllFields, withFields } from "./capture.ts";
import type { Kept } from "./kept-values.ts";

export type UndoSkip =
  | "erased"
  | "edited_since"
  | "deleted_since"
  | "opted_out_since"
  | "delivered_elsewhere"
  | "changed_by_later_proposal"
  | "deleted_by_proposal"
  | "referenced"
  | "cannot_delete";

export interface Reversal {
  kept: Kept;
  /** What happens to the record itself. Whatever that is, it also leaves the lists in `leave`. */
  op: Extract<Op, "insert" | "update" | "delete" | "unchanged" | "skipped">;
  reason?: UndoSkip;
  /** The match value that it has afterwards, and the one that it has now if that is another. */
  match: string;
  renameFrom?: string;
  values?: DataRecord;
  join: string[];
  leave: string[];
  /** The destination's record now. Undefined if the destination was not asked. */
  existing: Existing | null | undefined;
}

type Known = Pick<Facts, "destination"> & { elsewhere: Elsewhere; referenced: Set<string> };

/** Asks the destination and the other syncs about `records`, and decides. */
export async function reverseAll(context: DiffContext, records: Kept[], depth: Depth): Promise<Reversal[]> {
  const { pipeline, otherSyncs } = context;
  const written = records.flatMap(({ after }) => Object.keys(after ?? {}));
  // To delete a record that the run created takes all of its fields away.
  const lost = records.some(({ before }) => !before) ? withAllFields(pipeline).target.fields : [];
  const names = new Set([...matchFieldsOf(pipeline), ...requiredFields(context), ...written, ...lost]);
  const reading = withFields(pipeline, [...names].filter(isWritable(context)));
  const matches = records.flatMap(({ match, formerMatch }) => (formerMatch ? [match, formerMatch] : match));
  const removed = records.filter(({ before, formerMatch, joined }) => !before || formerMatch || joined?.length);
  const isAsked = depth === "required" || depth.maxRequests > 0;
  const elsewhere = await otherSyncs.deliveries(isAsked ? removed.map(({ match }) => match) : []);
  const destination = await lookUpDestination(reading, matches, depth);
  const created = records.flatMap(({ match, before }) => (!before && destination.get(match) ? match : []));
  const referenced = new Set(
    created.length > 0 ? await pipeline.destination.referenced?.(reading.target, created) : [],
  );
  return records.map((kept) => reverse(kept, { destination, elsewhere, referenced }, context));
}

/** The destination refuses a write that lacks one of these, even if it only changes others. */
const requiredFields = ({ pipeline }: DiffContext) =>
  (pipeline.destinationFields ?? []).filter(({ required }) => required).map(({ name }) => name);

/** A field can have been dropped or hidden since the run. */
function isWritable({ pipeline: { destinationFields } }: DiffContext): (name: string) => boolean {
  const names = destinationFields && new Set(destinationFields.map(({ name }) => name));
  return (name) => names?.has(name) ?? true;
}

function reverse(kept: Kept, known: Known, context: DiffContext): Reversal {
  const { pipeline, erased, overrides } = context;
  const { match, before, after, joined = [] } = kept;
  const existing = known.destination.get(match);
  const wanted = [...(known.elsewhere.lists.get(match) ?? []), ...(overrides?.(match)?.joined ?? [])];
  const isOn = (list: string) =>
    existing === undefined || (existing !== null && listsOf(pipeline, existing).includes(list));
  const leave = joined.filter((list) => isOn(list) && !wanted.includes(list));
  const base = { kept, match, existing, join: [], leave };
  if (erased && (erased(match) || namesErased(kept, erased)))
    return { ...base, op: "skipped", reason: "erased", leave: [] };
  if (!before) return { ...base, ...removeCreated(kept, known, context) };
  return { ...base, ...(after ? restoreValues(kept, known, context) : restoreDeleted(kept, known, context)) };
}

type Decision = Pick<Reversal, "op"> & Partial<Reversal>;
const skip = (reason: UndoSkip): Decision => ({ op: "skipped", reason });

/** The fields of `values`, but for the match fields, that can still be written. */
function fieldsOf(values: DataRecord, context: DiffContext): string[] {
  const identity = matchFieldsOf(context.pipeline);
  return Object.keys(values)
    .filter((name) => !identity.includes(name))
    .filter(isWritable(context));
}

/** Whether a field still holds what the run wrote. */
const isUnedited =
  ({ pipeline }: DiffContext, after: DataRecord, existing: Existing | undefined) =>
  (name: string) =>
    !existing ||
    isEquivalent(
      after[name],
      existing.values[name],
      pipeline.destinationFields?.find((each) => each.name === name),
    );

/** Whether a record that the run created has since gained a value or a list that the run did not give it. */
function hasGained({ after, joined = [] }: Kept, existing: Existing, { pipeline }: DiffContext): boolean {
  // Fields such as `companies.id` and `companies.domain` are two names for the same association.
  const stemOf = (name: string) => name.split(".")[0];
  const written = new Set(Object.keys(after ?? {}).map(stemOf));
  const others = (pipeline.destinationFields ?? []).filter(
    ({ name, hasDefault, optOut }) => !hasDefault && !optOut && !written.has(stemOf(name)),
  );
  return (
    others.some((field) => !isEquivalent(null, existing.values[field.name], field)) ||
    (existing.lists ?? []).some((list) => !joined.includes(list))
  );
}

function removeCreated(kept: Kept, { destination, elsewhere, referenced }: Known, context: DiffContext): Decision {
  const { match, after } = kept;
  const existing = destination.get(match);
  if (existing === null || !after) return { op: "unchanged" };
  if (existing?.optOuts?.length) return skip("opted_out_since");
  if (elsewhere.lists.has(match)) return skip("delivered_elsewhere");
  if (context.overrides?.(match)?.written) return skip("changed_by_later_proposal");
  // An empty field loses nothing, and can be one whose value the destination dropped.
  const filled = fieldsOf(after, context).filter((name) => existing?.values[name] != null);
  if (existing?.refusal || !filled.every(isUnedited(context, after, existing))) return skip("edited_since");
  if (existing && hasGained(kept, existing, context)) return skip("edited_since");
  if (referenced.has(match)) return skip("referenced");
  return context.pipeline.destination.remove ? { op: "delete", leave: [] } : skip("cannot_delete");
}

function restoreDeleted(kept: Kept, { destination }: Known, context: DiffContext): Decision {
  const { pipeline, overrides } = context;
  const match = kept.formerMatch ?? kept.match;
  const before = kept.before as DataRecord;
  if (destination.get(match) || destination.get(kept.match) || destination.taken?.has(match))
    return { op: "unchanged", leave: [] };
  if (overrides?.(match)?.deleted) return skip("deleted_by_proposal");
  // A new row of a table takes its nulls, and not the columns' defaults.
  const names = fieldsOf(before, context).filter(
    (name) => before[name] !== null || pipeline.destination.lookupBeforeInsert,
  );
  const values = Object.fromEntries([...matchFieldsOf(pipeline), ...names].map((name) => [name, before[name]]));
  return { op: "insert", match, values, join: kept.left ?? [], leave: [] };
}

function restoreValues(kept: Kept, { destination, elsewhere }: Known, context: DiffContext): Decision {
  const { pipeline, overrides } = context;
  const { match, formerMatch, left = [] } = kept;
  const [before, after] = [kept.before, kept.after] as [DataRecord, DataRecord];
  const existing = destination.get(match);
  const identityIn = (values: DataRecord) =>
    Object.fromEntries(matchFieldsOf(pipeline).map((name) => [name, values[name]]));
  const rejoin = left.filter((list) => !overrides?.(match)?.left.includes(list));
  // To a destination that keeps only a list's members, someone who has left the list is absent.
  if (existing === null && pipeline.destination.lists?.only && !overrides?.(match)?.deleted && rejoin.length > 0)
    return { op: "insert", values: identityIn(before), join: rejoin };
  if (existing === null)
    return (formerMatch && destination.get(formerMatch)) || pipeline.destination.lists?.only
      ? { op: "unchanged" }
      : skip("deleted_since");
  if (existing?.refusal) return skip("edited_since");

  const differing = fieldsOf(before, context).filter(
    (name) => !existing || !sameValue(before[name], existing.values[name]),
  );
  const old = Object.fromEntries(
    differing.filter(isUnedited(context, after, existing)).map((name) => [name, before[name]]),
  );
  const allowed =
    pipeline.destination.asWritten?.(
      { ...pipeline.target, alwaysWritten: [] },
      { values: old, known: true },
      existing,
    ) ?? old;
  const restored = Object.entries(old).filter(([name, value]) => sameValue(value, allowed[name]));

  const hasOptedOut = Boolean(existing?.optOuts?.length);
  const isFree = formerMatch !== undefined && !destination.get(formerMatch) && !destination.taken?.has(formerMatch);
  const renames = isFree && !hasOptedOut && !elsewhere.lists.has(match);
  const missing = rejoin.filter((list) => !existing || !listsOf(pipeline, existing).includes(list));
  const join = hasOptedOut ? [] : missing;
  if (restored.length > 0 || renames || join.length > 0) {
    const required = existing && mappedPart(existing.values, requiredFields(context));
    const values = { ...required, ...identityIn(renames ? before : after), ...Object.fromEntries(restored) };
    return { op: "update", values, join, ...(renames && { match: formerMatch, renameFrom: match }) };
  }
  if (Object.keys(old).length > 0 || (hasOptedOut && (isFree || missing.length > 0))) return skip("opted_out_since");
  if (isFree) return skip("delivered_elsewhere");
  return differing.length > 0 || formerMatch ? skip("edited_since") : { op: "unchanged" };
}
