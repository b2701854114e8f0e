import { exactNumber, lostDigits, type Parsed } from "../../records/json.ts";
import type { DataRecord } from "../../records/values.ts";

/** The reviver is slow, so it runs only where a number may be too long for a double. */
const LONG_NUMBER = /(^|[:,[])\s*-?([\d.]{16}|[\d.]+e[+-]?\d{3})/i;

const significantDigits = (text: string) => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");

function isInexact(value: unknown, parsed?: Parsed): boolean {
  if (typeof value !== "number" || parsed?.source === undefined) return false;
  return lostDigits(value, parsed) || significantDigits(parsed.source) !== significantDigits(String(value));
}

/**
 * The value of a JSON column. A number that a double cannot hold is a string of its digits, as everywhere in a record.
 * With `keepNumbers`, the object or list around it writes it out as a number again, so that a copy equals the original.
 */
export function parseDocument(text: string, keepNumbers: boolean): unknown {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  const holders = new Map<DataRecord, string[]>();
  const document = JSON.parse(text, function (this: DataRecord, key: string, value: unknown, parsed?: Parsed) {
    if (!isInexact(value, parsed)) return value;
    if (keepNumbers) (holders.get(this) ?? holders.set(this, []).get(this))?.push(key);
    return parsed?.source;
  });
  for (const [holder, keys] of holders) {
    const toJSON = () =>
      Object.assign(
        Array.isArray(holder) ? [...holder] : { ...holder },
        Object.fromEntries(keys.map((key) => [key, exactNumber(String(holder[key]))])),
      );
    if (!Object.hasOwn(holder, "toJSON")) Object.defineProperty(holder, "toJSON", { value: toJSON });
  }
  return document;
}
