// Finds records by words, as a person types them.
import { isObject } from "./json.ts";

const folded = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("’", "'").toLowerCase();

/** The values at every depth, without the names of their fields. */
function textOf(value: unknown): string {
  if (JSON.isRawJSON(value)) return value.rawJSON;
  return Array.isArray(value) || isObject(value) ? Object.values(value).map(textOf).join(" ") : String(value ?? "");
}

/**
 * Whether a value holds every word of `search`, in any order and in any of its fields. Case and accents do not matter,
 * and neither does the punctuation around a pasted name such as `"Lovelace, Ada" <ada@example.com>`.
 */
export function searchFor(search = ""): (value: unknown) => boolean {
  const words = folded(search)
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => word.replace(/^["“<(]+|["”>),;]+$/g, "") || word);
  return (value) => {
    const text = words.length > 0 ? folded(textOf(value)) : "";
    return words.every((word) => text.includes(word));
  };
}
