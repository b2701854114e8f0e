import { z } from "zod";
import { OperationError, parseInput, suggest } from "../../errors.ts";
import { isObject } from "../../records/json.ts";

const fieldName = z.string().min(1).max(200);
const CONVERSIONS = ["string", "number", "boolean", "date", "datetime", "email", "phone"] as const;

export const entry = z.strictObject({
  from: fieldName.optional(),
  template: z.string().max(10_000).optional(),
  value: z.unknown().optional(),
  split: z.string().min(1).max(10).optional(),
  each: z.union([fieldName, z.record(z.string(), z.unknown())], "give an item's field, or a mapping").optional(),
  map: z.record(z.string(), z.unknown()).optional(),
  as: z.enum(CONVERSIONS).optional(),
  format: z.enum(["DMY", "MDY", "unix", "unix_ms", "excel"]).optional(),
  decimal: z.enum([".", ","]).optional(),
  country: z.string().max(200).optional(),
  countryFrom: fieldName.optional(),
  write: z.enum(["always", "if_empty", "on_create"]).optional(),
  ifNull: z.enum(["clear", "skip"]).optional(),
  ifInvalid: z.enum(["reject", "skip"]).optional(),
});

/** How one target field gets its value. */
export type Entry = z.infer<typeof entry>;

export function invalid(path: string, cause: string, next: string): OperationError {
  return new OperationError("invalid_input", `${path}: ${cause}`, next);
}

const FORMS = 'Write a source field\'s name, {"from": "field"}, {"template": "{{ field }}"} or {"value": "fixed"}.';

export function parseEntry(given: unknown, path: string): Entry {
  if (typeof given === "string") {
    if (given.includes("{{")) throw invalid(path, "a plain text names a source field, not a template.", FORMS);
    return { from: parseInput(fieldName, given, path) };
  }
  if (!isObject(given)) {
    throw invalid(path, "this is neither a field's name nor an entry.", FORMS);
  }
  const keys = Object.keys(entry.shape);
  const stray = Object.keys(given).find((key) => !keys.includes(key));
  if (stray !== undefined) throw invalid(path, `an entry has no key "${stray}".`, suggest(stray, keys));
  if ("as" in given && typeof given.as === "string" && !entry.shape.as.safeParse(given.as).success) {
    throw invalid(`${path}.as`, `there is no conversion "${given.as}".`, suggest(given.as, CONVERSIONS));
  }
  const parsed = parseInput(entry, given, path);
  if ([parsed.from, parsed.template, parsed.value].filter((origin) => origin !== undefined).length !== 1) {
    throw invalid(path, "an entry takes exactly one of from, template and value.", FORMS);
  }
  if (typeof parsed.each === "object" && (parsed.map || parsed.as)) {
    throw invalid(path, "map and as cannot apply to the objects that each builds.", "Move them inside each.");
  }
  if (parsed.ifNull === "clear" && dependsOnDestination(parsed)) {
    throw invalid(path, `a field that is written ${parsed.write} is never cleared.`, "Remove ifNull, or write.");
  }
  return parsed;
}

/** Whether the entry is written or not according to what the destination holds. */
export const dependsOnDestination = ({ write }: Pick<Entry, "write">) => write === "if_empty" || write === "on_create";
