import stringWidth from "string-width";
import { isObject } from "../../records/json.ts";
import { paint, plain, plainValue } from "./terminal.ts";

type Fields = Record<string, unknown>;

const isRows = (value: unknown): value is Fields[] => Array.isArray(value) && value.length > 0 && value.every(isObject);
/** Such as warnings and notes, which are unreadable as one line of JSON. */
const isSentences = (value: unknown): value is string[] =>
  Array.isArray(value) &&
  value.length > 0 &&
  value.every((item) => typeof item === "string" && item.includes(" ") && item.endsWith("."));
const isBlock = (value: unknown) => isRows(value) || isSentences(value);
const isNested = (value: unknown) => isBlock(value) || (isObject(value) && Object.keys(value).length > 0);
const pad = (text: string, width: number) => text + " ".repeat(width - stringWidth(text));
const widest = (texts: string[]) => texts.reduce((most, text) => Math.max(most, stringWidth(text)), 0);

/** An object of a few plain values fits one cell as `name=value`. */
function cell(value: unknown): string {
  if (!isObject(value) || Object.values(value).some((item) => typeof item === "object" && item))
    return plainValue(value);
  return Object.entries(value)
    .map(([name, item]) => `${plain(name)}=${plainValue(item)}`)
    .join(" ");
}

/** Nothing is cut off: rows that are too wide for a table, or hold tables or sentences, become blocks. */
function rowLines(rows: Fields[], width: number): string[] {
  const names = [...new Set(rows.flatMap(Object.keys))];
  const columns = names.map((name) => [
    plain(name),
    ...rows.map((row) => cell(Object.hasOwn(row, name) ? row[name] : undefined)),
  ]);
  const widths = columns.map(widest);
  const fits = widths.reduce((sum, each) => sum + each + 2, -2) <= width;
  if (!fits || rows.some((row) => Object.values(row).some(isBlock))) {
    return rows.flatMap((row) => ["", ...fieldLines(row, width)]).slice(1);
  }
  const line = (index: number) =>
    columns
      .map((column, at) => pad(column[index] ?? "", widths[at] ?? 0))
      .join("  ")
      .trimEnd();
  return [paint("bold", line(0)), ...rows.map((_, index) => line(index + 1))];
}

function nestedLines(value: unknown, width: number): string[] {
  if (isSentences(value)) return value.map((sentence) => `- ${plain(sentence)}`);
  return isRows(value) ? rowLines(value, width) : fieldLines(value as Fields, width);
}

/** Any result, for a person: names beside values, and lists of objects as tables. */
export function fieldLines(fields: Fields, width: number): string[] {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  const nameWidth = widest(entries.flatMap(([name, value]) => (isNested(value) ? [] : [plain(name)])));
  return entries.flatMap(([name, value]) => {
    if (!isNested(value)) {
      const text = Array.isArray(value) && value.length === 0 ? "none" : plainValue(value);
      return [`${paint("dim", pad(plain(name), nameWidth))}  ${text}`];
    }
    return [paint("dim", plain(name)), ...nestedLines(value, width - 2).map((line) => line && `  ${line}`)];
  });
}
