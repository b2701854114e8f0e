import { internationalPhone } from "./phones.ts";
import { foldMatch } from "./values.ts";

/** Finds `match` as a value or key, or inside a text where it is not just a part of a longer word or address. */
export function mentionsOf(match: string): (value: unknown) => boolean {
  const digits = internationalPhone(match)?.slice(1);
  const escaped = digits ? `(?:\\+|00)?${[...digits].join("[ ().-]{0,2}")}` : RegExp.escape(foldMatch(match));
  const pattern = new RegExp(
    `(?<![\\p{L}\\p{N}_]|[\\p{L}\\p{N}][.+@-])${escaped}(?![\\p{L}\\p{N}_]|[.+@-][\\p{L}\\p{N}])`,
    "iu",
  );
  const names = (value: unknown): boolean => {
    if (Array.isArray(value)) return value.some(names);
    if (typeof value === "object" && value !== null) return Object.entries(value).some(names);
    return value != null && pattern.test(String(value));
  };
  return names;
}
