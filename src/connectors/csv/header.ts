// Which row is the header, and what its cells are called.
import { readTime } from "../../records/dates.ts";
import { numbersIn } from "../../records/numbers.ts";
import { isBlank, isFiller } from "./dialect.ts";

const MOST_TITLE_ROWS = 20;
const ROWS_COMPARED = 5;
const USUAL_NAME = /(^|_)(id|e?mail|name|phone|sku|city|country|status|amount|price|quantity|tags)$/;

type Numbered = [index: number, row: string[]];

/** Passes over blank rows and titles. A title fills one cell, or ends short of a row of names that follows it. */
export function headerIndex(rows: string[][]): number {
  const top = [...rows.entries()].filter(([, row]) => !isFiller(row));
  const several = (row: string[]) => row.filter((cell) => cell !== "").length > 1;
  const candidates = top.slice(0, MOST_TITLE_ROWS).filter(([, row]) => several(row));
  const [index, first] = candidates[0] ?? top[0] ?? [-1, []];
  const widest = Math.max(...candidates.map(([, row]) => reach(row)));
  if (reach(first) >= widest) return (widest === 1 ? afterDetails(candidates, rows) : undefined) ?? index;
  const wider = candidates.find(([, row]) => reach(row) === widest);
  return wider?.[1].every(looksLikeName) ? wider[0] : index;
}

/** The index of a row's last cell that is filled. */
export const reach = (row: string[]) => row.findLastIndex((cell) => cell !== "");

/**
 * Details such as `Exported,2024-01-31` are as wide as a table of two columns. Any one sign that a later row is the
 * header also occurs among records, so it takes two.
 */
function afterDetails(candidates: Numbered[], rows: string[][]): number | undefined {
  const usualNames = (row: string[]) => row.filter((cell, index) => USUAL_NAME.test(columnName(cell, index))).length;
  const [[, first = []] = []] = candidates;
  const isDetail = first[0]?.endsWith(":") || ["date", "address"].includes(shapeOf(first[1] ?? "") ?? "");
  const found = candidates.find(([index, row], place) => {
    if (place === 0 || !row.every(looksLikeName) || usualNames(row) < usualNames(first)) return false;
    const [above, below] = [candidates.slice(0, place), candidates.slice(place + 1)].map((some) =>
      some.map(([, each]) => each),
    );
    const startsColumn = row.some((_, column) => {
      const shape = shapeBelow(below ?? [], column);
      return shape && !above?.some((each) => shapeOf(each[column] ?? "") === shape);
    });
    const signs = [isDetail, startsColumn, isBlank(rows[index - 1] ?? []), usualNames(row) > usualNames(first)];
    return below?.length && signs.filter(Boolean).length >= 2;
  });
  return found?.[0];
}

/** Whether the row that stands where the header should is like the records below it. Words alone cannot show that. */
export function isRecord(row: string[], below: string[][]): boolean {
  return row.some((cell, column) => {
    const shape = shapeOf(cell);
    return shape === "address" || (shape !== undefined && shape === shapeBelow(below, column));
  });
}

/** The shape that most of a column's first values have. */
function shapeBelow(rows: string[][], column: number): string | undefined {
  const cells = rows.slice(0, MOST_TITLE_ROWS).flatMap((row) => row[column] || []);
  const shapes = cells.slice(0, ROWS_COMPARED).map(shapeOf);
  return shapes.find((shape) => shapes.filter((each) => each === shape).length * 2 > shapes.length);
}

/** What a value is like, or undefined for words. A year is apart from other numbers, since it often heads a column. */
export function shapeOf(cell: string): string | undefined {
  if (cell.length > 320) return undefined;
  if (/^[^\s@]+@[^\s@]+\.\w+$/.test(cell)) return "address";
  if (/^(19|20)\d\d$/.test(cell)) return "year";
  if (readTime(cell)) return "date";
  if (numbersIn(cell).length > 0 || /^\+?\d[\d ().-]{6,}$/.test(cell)) return "number";
  if (/^(true|false)$/i.test(cell)) return "boolean";
  if (/^[\da-f-]{24,}$/i.test(cell)) return "hexadecimal";
  return /^[\w#-]*\d[\w-]*$/.test(cell) ? cell.replace(/\d+/g, "0") : undefined;
}

function looksLikeName(cell: string): boolean {
  return !cell.includes("@") && numbersIn(cell).length === 0 && !readTime(cell);
}

/** "First Name", " FIRST-NAME " and "first_name" are one column. */
export function columnName(header: string, index: number): string {
  const name = header.toLowerCase();
  return name.replace(/[\s_-]+/g, "_").replace(/^__?proto_$|^$/, `column_${index + 1}`);
}
