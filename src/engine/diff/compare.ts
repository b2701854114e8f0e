import { isObject } from "../../records/json.ts";
import { type DataRecord, type Field, valueAt } from "../../records/values.ts";

/** Destinations give numbers back as text, and leave out what is empty. */
export function sameValue(mapped: unknown, present: unknown): boolean {
  if (mapped === present || (mapped === null && present === undefined)) return true;
  const numeric =
    (typeof mapped === "number" && typeof present === "string") ||
    (typeof mapped === "string" && typeof present === "number");
  if (numeric) return mapped !== "" && present !== "" && Number(mapped) === Number(present);
  return JSON.stringify(mapped) === JSON.stringify(present);
}

/** Whether the destination holds a value as it was sent, but for what a provider does to it: case, rounding and spelling. */
export function isEquivalent(sent: unknown, present: unknown, field: Field | undefined): boolean {
  const isBlank = (value: unknown) => value == null || value === "" || (Array.isArray(value) && value.length === 0);
  if (isBlank(sent) || isBlank(present)) return isBlank(sent) && isBlank(present);
  const [one, other] = [plainText(sent), plainText(present)];
  if (one === other || sameValue(sent, present)) return true;
  if (field?.asStored && plainText(field.asStored(sent)) === plainText(field.asStored(present))) return true;
  if (Array.isArray(sent) && Array.isArray(present)) {
    // Choices have no order.
    const [items, others] = field?.options ? [sent.toSorted(), present.toSorted()] : [sent, present];
    return items.length === others.length && items.every((item, index) => isEquivalent(item, others[index], field));
  }
  if (isDocument(sent) && isDocument(present))
    return Object.keys({ ...sent, ...present }).every((name) => isEquivalent(sent[name], present[name], undefined));
  if (field?.options || field?.type === "email" || field?.type === "boolean")
    return one.toLowerCase() === other.toLowerCase();
  if (field?.type === "phone") return one.replace(/\D/g, "") === other.replace(/\D/g, "");
  if (field?.type === "date") return one.slice(0, 10) === other.slice(0, 10);
  if (field?.type === "datetime") return Math.abs(Date.parse(one) - Date.parse(other)) < 1000;
  const decimals = (text: string) => text.split(".")[1]?.length ?? 0;
  const isRounded = field?.type === "number" && !field.asStored && decimals(other) < decimals(one);
  return (
    isRounded && Math.abs(Number(one) - Number(other)) <= 0.5 / 10 ** Math.max(decimals(other), LEAST_DECIMALS) + 1e-12
  );
}

/** A provider that rounds keeps at least cents, so a rounder number is someone's edit. */
const LEAST_DECIMALS = 2;

const isDocument = (value: unknown): value is DataRecord => isObject(value) && !JSON.isRawJSON(value);

const plainText = (value: unknown) => (typeof value === "string" ? value.trim() : JSON.stringify(value));

export function sameValues(mapped: DataRecord, present: DataRecord): boolean {
  return Object.entries(mapped).every(([name, value]) => sameValue(value, present[name]));
}

/** The destination's values in the fields that the mapping writes. */
export function mappedPart(present: DataRecord, fields: string[]): DataRecord {
  return Object.fromEntries(fields.map((name) => [name, valueAt(present, name) ?? null]));
}

/** The same, to be shown and never written. */
export const shownPart = (present: DataRecord, fields: string[]) => plainValues(mappedPart(present, fields));

/** A mapped record as plain JSON values. An integer too large for a double becomes its digits. */
export function plainValues(values: DataRecord): DataRecord {
  return JSON.parse(JSON.stringify(values, (_, value) => (JSON.isRawJSON(value) ? value.rawJSON : value)));
}
