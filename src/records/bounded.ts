import { z } from "zod";
import type { DataRecord } from "./values.ts";

/** The most characters of JSON in one result. */
export const MAX_RESULT_CHARACTERS = 24_000;
const MOST_FIELDS_CUT = 20;
/** The least that is kept of a field. */
const FIELD_CHARACTERS = 100;

/** The fields of the only record that were shortened, and how many were left out altogether. */
export const cutView = z.object({ fields: z.array(z.string()), omittedFields: z.number().optional() });
export type Cut = z.infer<typeof cutView>;

/** In characters of JSON. */
export const sizeOf = (value: unknown) => JSON.stringify(value ?? null).length;

/** The index of the first item with which a list would be longer than `room`, or -1 if all of it fits. */
export function firstBeyond(items: unknown[], room: number): number {
  let used = 1;
  return items.findIndex((item) => {
    used += sizeOf(item) + 1;
    return used > room;
  });
}

/**
 * The first records, as many as fit in `room` characters of JSON together with `cut`. There is always one: if it is
 * too large alone, its longest fields become marked beginnings of their text.
 */
export function boundRecords(records: DataRecord[], room: number): { records: DataRecord[]; cut?: Cut } {
  const firstOver = firstBeyond(records, room);
  if (firstOver !== 0) return { records: firstOver < 0 ? records : records.slice(0, firstOver) };
  const entries = Object.entries(records[0] ?? {});
  let count = entries.length;
  for (let each = room; ; ) {
    const fitted = cutRecord(entries, count, Math.floor(each));
    if (sizeOf(fitted) <= room || count === 0) return fitted;
    if (each > FIELD_CHARACTERS) each *= 0.85;
    else count = Math.floor(count * 0.85);
  }
}

function cutRecord(entries: [string, unknown][], count: number, characters: number) {
  const fields: string[] = [];
  const shown = entries.slice(0, count).map(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value ?? null);
    if (text.length <= characters) return [name, value];
    fields.push(name);
    return [name, `${text.slice(0, characters).toWellFormed()}…[cut: ${text.length} characters in all]`];
  });
  const omittedFields = entries.length - count;
  const cut: Cut = { fields: fields.slice(0, MOST_FIELDS_CUT), ...(omittedFields > 0 && { omittedFields }) };
  return { records: [Object.fromEntries(shown)], cut };
}
