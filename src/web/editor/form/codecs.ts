// How values are written in a form's controls, and read from them.
import { isInexact } from "../../../records/documents.ts";
import { parseJson } from "../../../records/json.ts";
import { meantTime, readRelativeTime } from "../../../records/relative-time.ts";
import type { FieldType } from "../../../records/values.ts";
import { timeText } from "../../syncs/model-text.ts";

export interface Codec<T> {
  /** It depends on the value alone, so that the next request can tell whether the text was edited. */
  show(value: T): string;
  read(text: string): T;
  multiline?: boolean;
}

export const text: Codec<string> = { show: (value) => value, read: (typed) => typed };

export const optionalText: Codec<string | undefined> = {
  show: (value) => value ?? "",
  read: (typed) => typed || undefined,
};

export const flag: Codec<boolean | undefined> = {
  show: (value) => (value ? "yes" : ""),
  read: (typed) => typed === "yes" || undefined,
};

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const TEXT_TYPES: (FieldType | undefined)[] = ["string", "email", "phone"];

/** A value of a field of this type. Quotes make anything a text, and keep its spaces. */
export function literal(type?: FieldType): Codec<unknown> {
  return {
    show(value) {
      if (value === undefined) return "";
      const isPlain = typeof value === "string" && value === value.trim() && !/^"|[\r\n]/.test(value);
      return isPlain ? value : JSON.stringify(value);
    },
    read(typed) {
      const given = typed.trim();
      const parsed = parseJson(given);
      if (given.startsWith('"') && parsed !== undefined) return parsed;
      if (TEXT_TYPES.includes(type)) return given;
      if (type === "boolean" && /^(yes|no)$/i.test(given)) return /^yes$/i.test(given);
      if (typeof parsed === "number") return NUMBER.test(given) && !isInexact(given) ? parsed : given;
      return parsed === undefined ? given : parsed;
    },
  };
}

/** As `literal`, but an empty control leaves the setting out. */
export function setting(type?: FieldType): Codec<unknown> {
  const { show, read } = literal(type);
  return { show, read: (typed) => (typed.trim() ? read(typed) : undefined) };
}

const rounded = (value: number) => Number(value.toPrecision(12));

/** A share, written in percent. */
export const percentage: Codec<unknown> = {
  show: (value) => setting().show(typeof value === "number" ? rounded(value * 100) : value),
  read(typed) {
    const value = setting().read(typed.replace("%", ""));
    return typeof value === "number" ? rounded(value / 100) : value;
  },
};

const SPAN = String.raw`\d{1,4} (hour|day|week|month|year)s?`;
const TIME_IN_WORDS = new RegExp(`^(${SPAN} (ago|from now|before today)|in ${SPAN}|yesterday|tomorrow)$`, "i");

const timeIn = (words: string) => (TIME_IN_WORDS.test(words.trim()) ? meantTime(words) : undefined);

/** What a condition compares with. A time can be given in words, such as "30 days ago". */
export function comparedValue(type?: FieldType): Codec<unknown> {
  const { show, read } = literal(type);
  const takesTimes = type === undefined || type === "date" || type === "datetime";
  return {
    show(value) {
      const time = readRelativeTime(value);
      return time && timeIn(timeText(time)) === value ? timeText(time) : show(value);
    },
    read: (typed) => (takesTimes && timeIn(typed)) || read(typed),
  };
}

/** Values with commas between them. One that is written as before keeps its type. */
export function commaSeparated(item: Codec<unknown>, before: unknown): Codec<unknown> {
  const showItem = (value: unknown) =>
    typeof value === "string" && /,|^$/.test(value) ? JSON.stringify(value) : item.show(value);
  const known = new Map(Array.isArray(before) ? before.map((value) => [showItem(value), value]) : []);
  return {
    show: (values) => (Array.isArray(values) ? values.map(showItem).join(", ") : item.show(values)),
    read: (typed) =>
      (typed.match(/"(?:[^"\\]|\\.)*"(?=\s*(?:,|$))|[^,\s][^,]*/g) ?? []).map(
        (part) => known.get(part.trim()) ?? item.read(part),
      ),
  };
}
