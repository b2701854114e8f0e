// A record holds a number that is too long for a double as a string. Where no type converts it, this makes it a number.
import { isLongNumber } from "../../records/documents.ts";
import { exactNumber } from "../../records/json.ts";
import { type FieldType, valueAt } from "../../records/values.ts";
import type { Entry } from "./entry.ts";
import type { Read } from "./rejection.ts";

/** The shortest such number is like 1e999. */
const LEAST_LENGTH = 5;
const [ZERO, NINE] = [48, 57];
const WHOLE = /^-?\d+$/;

/** Whether the entry's value reaches the destination as the source's JSON had it. */
export function isCopied({ as, map, split }: Entry, type: FieldType | undefined): boolean {
  return !as && !map && split === undefined && (type === undefined || type === "json" || type === "array");
}

/** `read` gives the value at `path`. With `idsAsText`, a whole number stays a string. */
export function withLongNumbers(read: Read, path: string, idsAsText = false): Read {
  const dot = path.lastIndexOf(".");
  const [parent, key] = [path.slice(0, dot), path.slice(dot + 1)];
  return (record) => {
    const value = read(record);
    if (typeof value !== "string" || value.length < LEAST_LENGTH) return value;
    const last = value.charCodeAt(value.length - 1);
    if (last < ZERO || last > NINE || value.charCodeAt(0) > NINE) return value;
    const wasNumber =
      dot < 0 || Object.hasOwn(record, path)
        ? isLongNumber(record, path)
        : isLongNumber(valueAt(record, parent) as object, key);
    return wasNumber && !(idsAsText && WHOLE.test(value)) ? exactNumber(value) : value;
  };
}
