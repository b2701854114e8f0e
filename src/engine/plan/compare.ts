import { type DataRecord, valueAt } from "../../records/values.ts";
import { type Entry, formerMatches } from "../diff/diff.ts";
import type { Found } from "../diff/existing.ts";

/** What the destination holds for an entry, under its present match value or a former one. Undefined if not known. */
export function existingOf(entry: Entry, found: Found | undefined) {
  const own = found?.get(entry.match);
  return (
    own ??
    formerMatches(entry)
      .map((match) => found?.get(match))
      .find(Boolean) ??
    own
  );
}

/** Destinations give numbers back as text, and leave out what is empty. */
function sameValue(mapped: unknown, held: unknown): boolean {
  if (mapped === held || (mapped === null && held === undefined)) return true;
  const numeric =
    (typeof mapped === "number" && typeof held === "string") ||
    (typeof mapped === "string" && typeof held === "number");
  if (numeric) return mapped !== "" && held !== "" && Number(mapped) === Number(held);
  return JSON.stringify(mapped) === JSON.stringify(held);
}

export function sameValues(mapped: DataRecord, held: DataRecord): boolean {
  return Object.entries(mapped).every(([name, value]) => sameValue(value, held[name]));
}

/** How many values a write would clear. Where the destination was not asked, every null of a known record may. */
export function clearedCount(mapped: DataRecord, held: DataRecord | undefined): number {
  return Object.keys(mapped).filter((name) => mapped[name] === null && (!held || held[name] != null)).length;
}

/** The destination's values in the fields that the mapping writes. */
export function mappedPart(held: DataRecord, fields: string[]): DataRecord {
  return Object.fromEntries(fields.map((name) => [name, valueAt(held, name) ?? null]));
}

/** A mapped record as plain JSON values. An integer too large for a double becomes its digits. */
export function plainValues(values: DataRecord): DataRecord {
  return JSON.parse(JSON.stringify(values, (_, value) => (JSON.isRawJSON(value) ? value.rawJSON : value)));
}
