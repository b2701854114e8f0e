import Papa from "papaparse";
import { readTime } from "../../records/dates.ts";
import { readNumber } from "../../records/numbers.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const ROWS_COMPARED = 200;
const MOST_TITLE_ROWS = 20;

export interface Dialect {
  delimiter: string;
  /** CRLF is read as LF, with the CR trimmed from the last cell, so a file may mix the two. */
  newline: "\n" | "\r";
}

export const isBlank = (row: string[]) => row.every((cell) => cell === "");

/** The fence around a table that was copied from a chat or a README. */
export const isFence = (row: string[]) => row.length === 1 && row[0]?.startsWith("```") === true;

/** A spreadsheet's row of sums: a label, then only numbers and gaps. Asked only of a file's last row. */
export function isTotals(row: string[]): boolean {
  const [label = "", ...sums] = row.filter((cell) => cell !== "");
  const labelled = /^((grand |sub)?total[es]?|sum|summe|gesamt|somme|totaal):?$/i.test(label);
  return labelled && row.includes("") && sums.every((cell) => readNumber(cell, ".") ?? readNumber(cell, ","));
}

/** Uses Excel's `sep=;` line if there is one, and otherwise the delimiter that gives the most rows of equal width. */
export function dialectOf(sample: string, stated: string | undefined): Dialect {
  const newline = /^[^\r\n]*\r(?![\r\n]|$)/.test(sample) ? "\r" : "\n";
  const declared = stated ?? /^"?sep=(.)"?[\r\n]/i.exec(sample)?.[1];
  if (declared) return { delimiter: declared, newline };
  const scores = DELIMITERS.map((delimiter) => {
    const { data, errors } = Papa.parse<string[]>(sample, { delimiter, newline, preview: ROWS_COMPARED });
    const rows = data.filter((row) => row.join("").trim() !== "");
    const byWidth = Map.groupBy(rows, (row) => row.length);
    byWidth.delete(1);
    const [width, alike] = [...byWidth].sort(([a, as], [b, bs]) => bs.length - as.length || b - a)[0] ?? [0, []];
    return { delimiter, width, rows: alike.length * 4 < rows.length ? 0 : alike.length, errors: errors.length };
  });
  const [best] = scores.sort((a, b) => b.rows - a.rows || a.errors - b.errors || b.width - a.width);
  return { delimiter: best?.rows ? best.delimiter : ",", newline };
}

/** Passes over blank rows and titles. A title fills one cell, or ends short of a row of names that follows it. */
export function headerIndex(rows: string[][]): number {
  const top = [...rows.entries()].filter(
    ([, row]) => !isBlank(row) && !isFence(row) && !/^sep=.?$/i.test(row.join("")),
  );
  const reach = (row: string[]) => row.findLastIndex((cell) => cell !== "");
  const several = (row: string[]) => row.filter((cell) => cell !== "").length > 1;
  const candidates = top.slice(0, MOST_TITLE_ROWS).filter(([, row]) => several(row));
  const [index, first] = candidates[0] ?? top[0] ?? [-1, []];
  const widest = Math.max(...candidates.map(([, row]) => reach(row)));
  if (reach(first) >= widest) return index;
  const wider = candidates.find(([, row]) => reach(row) === widest);
  return wider?.[1].every(looksLikeName) ? wider[0] : index;
}

function looksLikeName(cell: string): boolean {
  return !cell.includes("@") && !readNumber(cell, ".") && !readNumber(cell, ",") && !readTime(cell);
}

/** "First Name", " FIRST-NAME " and "first_name" are one column. */
export function columnName(header: string, index: number): string {
  const name = header.toLowerCase();
  return name.replace(/[\s_-]+/g, "_").replace(/^__?proto_$|^$/, `column_${index + 1}`);
}
