// Which records a person asked to see. Plans, undos, receipts and proposals all use this one test.
import { searchFor } from "../../records/search.ts";
import type { FieldCounts } from "../../state/schema/syncs.ts";
import { type Mask, maskRecord } from "../status/masking.ts";
import type { RecordFilter, ReviewedChange } from "../status/views.ts";
import { effectOn } from "./predict.ts";

/** What a change does to each field in which it makes a difference. Without `before`, that may be any field of an update. */
export function effectsOf({ op, before, after }: Partial<ReviewedChange>): Map<string, keyof FieldCounts> {
  const present = op === "insert" ? {} : before;
  const effects = new Map<string, keyof FieldCounts>();
  for (const [name, value] of Object.entries(op === "insert" || op === "update" ? (after ?? {}) : {})) {
    const effect = value !== undefined && effectOn(value, present?.[name], present !== undefined);
    if (effect) effects.set(name, effect);
  }
  return effects;
}

/** Whether a filter asks about more than the kind of change. */
export const asksAboutValues = ({ search, field, reason, changed }: RecordFilter) =>
  Boolean(search || field || reason || changed);

/** The test sees a record as its page would show it, so it tells nothing about a hidden column. */
export function filterTest({ search, op, field, reason, changed }: RecordFilter, mask?: Mask) {
  const hasWords = searchFor(search);
  return (record: Partial<ReviewedChange>): boolean => {
    if ((op && record.op !== op) || (changed && !record.drifted)) return false;
    if (reason && record.reason !== reason && !record.invalid?.includes(reason)) return false;
    const shown = maskRecord(record, mask);
    if (field && !effectsOf(shown).has(field)) return false;
    return hasWords([shown.key, shown.match, shown.formerMatch, shown.before, shown.after]);
  };
}
