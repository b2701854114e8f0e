// What a write carries: its values without those that it must leave alone, and the lists that it joins.
import type { Existing } from "../../connectors/contract/destination.ts";
import type { Membership } from "../ledger/row.ts";
import { decodeMarks } from "../ledger/storage.ts";
import { type Candidate, NONE } from "./candidates.ts";
import type { Holder } from "./facts.ts";
import type { Rules } from "./rules.ts";

const MAY_BE_UNLISTED: Membership[] = ["left", "repeating", "shared", "joining"];

/** The fields in which a record would clear a value, if the sync has delivered those in `delivered`. */
export function clearsOf({ record }: Candidate, delivered: bigint | undefined, { marks }: Rules): bigint {
  return record.gaps && delivered ? record.gaps.blank & delivered & ~marks.neverCleared : 0n;
}

/** What the guard decided about exactly these values, if it has let them through. */
export function admissionOf({ record, row }: Candidate) {
  return row?.digest === record.digest && (row.state === "admitted" || row.state === "due") ? row.guarded : undefined;
}

/**
 * `holder` is the row that stands for the destination record that is written, if the sync has written that before.
 * `present` is that record. It is null if the destination has said that it lacks it, and undefined if it was not asked.
 * `formerly` is the person's match value until now.
 */
export function payloadOf(
  candidate: Candidate,
  holder: Holder | undefined,
  present: Existing | null | undefined,
  rules: Rules,
  formerly?: string,
) {
  const { record, row } = candidate;
  const isNew = present === null;
  // A row from before marks were kept has none.
  const before = holder ? holder.marks : 0n;
  const { marks, pipeline, state } = rules;
  const { blank = 0n, missing = 0n } = record.gaps ?? {};
  const override =
    rules.overrides?.(record.match) ?? (formerly === undefined ? undefined : rules.overrides?.(formerly));

  let omitted = 0n;
  if (blank !== 0n) {
    // A null clears only what this sync delivered. A new row of a table takes its nulls, and not the columns' defaults.
    const mayClear =
      isNew && pipeline.destination.lookupBeforeInsert ? marks.mapped : (before ?? marks.mapped) | marks.alwaysCleared;
    const withheld = admissionOf(candidate)?.withheld;
    omitted = blank & (~mayClear | marks.neverCleared | (withheld ? decodeMarks(withheld) : 0n));
  }
  if (present) omitted |= marks.keptIn(present.values);
  if (override && !isNew)
    omitted |= marks.ofFields((path) => path in record.values && override.undoes(path, record.values[path]));
  const values = omitted === 0n ? record.values : marks.without(record.values, omitted);

  // A record joins the lists when it enters the selection. After that, whoever takes it off one has the last word.
  const wanted = record.optsOut
    ? (pipeline.destination.lists?.of(pipeline.target.options, record.values) ?? NONE)
    : pipeline.lists;
  const enters =
    isNew ||
    (present === undefined && row?.leftAt !== undefined) ||
    (holder !== undefined && MAY_BE_UNLISTED.includes(holder.membership)) ||
    (row && row.sequence < state.resendBefore) ||
    (holder?.unconfirmed && holder.membership !== "member");
  const listed = enters ? 0n : (before ?? marks.inherited);
  const unjoined = listed === 0n ? wanted : wanted.filter((list) => (listed & marks.ofLists([list])) === 0n);
  const join = override ? unjoined.filter((list) => !override.left.includes(list)) : unjoined;

  if (before === 0n && !record.gaps && omitted === 0n && wanted === pipeline.lists)
    return { values, json: record.json, join, marks: marks.whole };
  const lists = wanted === pipeline.lists ? marks.lists : marks.ofLists(wanted);
  const untouched = missing | omitted;
  // A row from before marks may have delivered a value to any field that this write does not reach.
  const earlier = before ?? marks.inherited | (untouched & ~blank);
  // An unanswered write can still put a value back, so the next one must clear it again.
  const cleared = holder?.unconfirmed ? 0n : blank & ~omitted;
  return {
    values,
    json: omitted === 0n ? record.json : JSON.stringify(values),
    join,
    marks: (earlier & ~cleared) | (marks.mapped & ~untouched & ~blank) | lists,
  };
}
