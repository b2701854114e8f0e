// The words for each kind of change that a sync can hold for a person. The pages and the command line share them.
import { type HoldKind, isGuardKind, isHoldKind } from "../../state/schema/syncs.ts";
import { listed, number, percent, plural } from "../../wording.ts";
import type { PlanView } from "./views.ts";

interface HoldWords {
  /** One such change, and several. */
  one: string;
  many: string;
  /** What applying the plan does, given its records and its cleared fields in words. */
  action(records: string, fields: string): string;
  /** What would happen, given the records and the field or lists concerned in words. */
  finding(records: string, what: string): string;
  /** What so many at once can mean. For a kind that no guard counts, why it is held and what a rejection does. */
  cause: string;
}

export const holds: Record<HoldKind, HoldWords> = {
  deletes: {
    one: "delete",
    many: "deletes",
    action: (records) => `delete ${records}`,
    finding: (records) => `${records} would be deleted.`,
    cause: "the source is incomplete",
  },
  renames: {
    one: "address change",
    many: "address changes",
    action: (records) => `change the address of ${records}`,
    finding: (records) => `${records} would get another address.`,
    cause: "the source's keys now stand for other people",
  },
  clears: {
    one: "update that empties a field",
    many: "updates that empty a field",
    action: (records, fields) => `empty ${fields} for ${records}`,
    finding: (records, field) => `${field} would be emptied for ${records}.`,
    cause: "a column of the source was lost or not filled",
  },
  leaves: {
    one: "list removal",
    many: "list removals",
    action: (records) => `take ${records} off the sync's lists`,
    finding: (records, lists) => `${records} would be taken off ${lists}.`,
    cause: "the source is incomplete, or that a column which the filter uses has changed",
  },
  growth: {
    one: "new record",
    many: "new records",
    action: (records) => `send ${records} for the first time`,
    finding: (records) => `${records} would be added.`,
    cause: "the source selects more than it should",
  },
  repeats: {
    one: "unconfirmed record",
    many: "unconfirmed records",
    action: (records) => `send ${records} again`,
    finding: (records) => `${records} may or may not have arrived.`,
    cause:
      "Their request got no answer, and the destination would keep a repeat as a second record. Look for them there. Approve if they are missing. If you reject, they are never sent again.",
  },
  backfill: {
    one: "old event",
    many: "old events",
    action: (records) => `send ${records} late`,
    finding: (records) => `${records} would be sent over a day late.`,
    cause: "An old event starts the same automations as a new one. If you reject, they are never sent.",
  },
};

const MOST_FIELDS_NAMED = 3;

export const holdKindOf = ({ kind }: Pick<PlanView, "kind">) => (isHoldKind(kind) ? kind : undefined);

type HeldPlan = Pick<PlanView, "counts" | "fields" | "hold">;

/** A held plan counts one kind of change only, so here no record is counted twice. */
const heldRecords = ({ counts }: HeldPlan) => counts.insert + counts.update + counts.delete + counts.leave;

export function heldAction(kind: HoldKind, plan: HeldPlan): string {
  const names = Object.keys(plan.fields ?? {});
  const fields = names.length > MOST_FIELDS_NAMED ? plural(names.length, "field") : listed(names);
  return holds[kind].action(plural(heldRecords(plan), "record"), fields);
}

/** "FIRSTNAME would be emptied for 1,980 of 2,000 records.", for each field. Any other kind has one sentence. */
export function heldFindings(kind: HoldKind, plan: HeldPlan, listName = (id: string) => `#${id}`): string[] {
  const { of = 0, lists = [] } = plan.hold ?? {};
  // The size is that of a day ago, so records that came since can take the count past it.
  const part = (count: number) =>
    kind !== "growth" && count <= of ? `${number(count)} of ${plural(of, "record")}` : plural(count, "record");
  const { finding } = holds[kind];
  if (kind === "clears")
    return Object.entries(plan.fields ?? {}).map(([field, { cleared = 0 }]) => finding(part(cleared), field));
  const named = `the ${lists.length > 1 ? "lists" : "list"} ${listed(lists.map(listName))}`;
  return [finding(part(heldRecords(plan)), lists.length > 0 ? named : "the sync's lists")];
}

/** Why a person is asked. A plan that was made before guards were recorded on it has no limit to name. */
export function heldBecause(kind: HoldKind, { hold }: HeldPlan): string {
  if (!isGuardKind(kind)) return holds[kind].cause;
  const cause = `So many at once can mean that ${holds[kind].cause}.`;
  if (!hold) return cause;
  const limit = percent(hold.share);
  if (kind === "growth")
    return `The sync had ${plural(hold.of, "record")}, and may grow by ${limit} or by 1,000 records a day, whichever is more. It has sent that many, and these are the rest. ${cause}`;
  return `The sync's limit for this is ${limit} of its records a day${kind === "deletes" ? ", and never all of them" : ""}. ${cause}`;
}

/** What a plan says of its changes that pass a guard. */
export function willHoldText({ willHold = [] }: Pick<PlanView, "willHold">): string {
  return `The ${listed(willHold.map((kind) => holds[kind].many))} will wait for a person.`;
}
