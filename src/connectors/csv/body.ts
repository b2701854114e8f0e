// Which of the rows below the header are records. Exports add totals, and files that are pasted together repeat
// their titles and headers.
import type { Host } from "../contract/connector.ts";
import type { Column } from "./columns.ts";
import type { CsvConfig } from "./config.ts";
import { isFiller } from "./dialect.ts";
import { faults } from "./faults.ts";
import { columnName, reach } from "./header.ts";
import { totalsIn } from "./totals.ts";

/** Every row is tested, so only this many of its cells are looked at unless one is a column's name. */
const FIRST_CELLS = 2;

/** A header's cell after a byte-order mark keeps its quotes, since the parser took the mark for its first character. */
const nameOf = (cell: string, index: number) => columnName(cell.replace(/^"(.*)"$/, "$1"), index);

/** Tells whether a row is `header` again, however it is spelled, or is mostly its names in another arrangement. */
export function headerTest(header: string[]): (row: string[]) => "same" | "other" | undefined {
  const names = header.map(nameOf);
  const words = new Set(names.filter((name, index) => header[index] && /\p{L}/u.test(name)));
  const starts = new Set([...words].map((name) => name.slice(0, 2)));
  // The first two characters rule out nearly every value, at a fraction of the cost.
  const mayBeName = (cell: string) =>
    cell[0] === '"' || starts.has(cell.slice(0, 2).toLowerCase()) || /^.?[\s_-]/.test(cell);
  const isName = (cell: string, index: number) => mayBeName(cell) && words.has(nameOf(cell, index));
  return (row) => {
    if (row[0] !== header[0] && !row.slice(0, FIRST_CELLS).some(isName)) return undefined;
    if (reach(row) === reach(header) && names.every((name, index) => name === nameOf(row[index] ?? "", index)))
      return "same";
    const filled = row.filter((cell) => cell !== "");
    const known = new Set(filled.filter(isName)).size;
    return known > 1 && known * 2 > filled.length ? "other" : undefined;
  };
}

export interface Top {
  /** The rows above the header. */
  titles: string[][];
  header: string[];
  columns: Column[];
  /** The first records. */
  sample: string[][];
}

/**
 * `isRecord` must be given every row below the header, in order, with its number, and `end` be called after the last.
 * Both throw where they cannot tell. They call `dropLast` if the last record turns out to be a row of totals.
 */
export function recordTest(top: Top, { totalsRows }: CsvConfig, host: Host, dropLast: () => void) {
  const { titles, header, columns, sample } = top;
  const asHeader = headerTest(header);
  const totals = totalsRows === "keep" ? undefined : totalsIn(columns, sample);
  const textOf = (row: string[]) => JSON.stringify(row.slice(0, reach(row) + 1));
  // Where `headerRow` passes over rows as wide as the table, they may be records.
  const narrow = titles.filter((row) => !isFiller(row) && reach(row) < reach(header));
  const titleTexts = new Set(narrow.map(textOf));
  const titleReach = narrow.length > 0 ? reach(narrow.at(-1) as string[]) : undefined;
  /** The number of the last row, if that was read as a record and is as narrow as a title. */
  let possibleTitle: number | undefined;
  /** The number of the last record, if it is the sum of those above it. */
  let possibleTotals: number | undefined;

  function end(): void {
    if (possibleTotals === undefined) return;
    if (totalsRows === undefined) throw host.error(faults.unclearTotals(possibleTotals));
    possibleTotals = undefined;
    dropLast();
  }

  function isRecord(row: string[], number: number): boolean {
    if (isFiller(row)) return false;
    const before = possibleTitle;
    possibleTitle = undefined;
    const likeness = asHeader(row);
    if (likeness === "other") throw host.error(faults.otherHeader(number));
    if (likeness === "same") {
      if (before !== undefined) throw host.error(faults.otherTitle(before));
      end();
      totals?.restart();
      return false;
    }
    if (titleReach !== undefined && reach(row) < reach(header) && titleTexts.has(textOf(row))) return false;
    const kind = totals?.kindOf(row) ?? "record";
    if (kind === "unclear" && totalsRows === undefined) throw host.error(faults.unclearTotals(number));
    if (kind === "record" && reach(row) === titleReach) possibleTitle = number;
    possibleTotals = kind === "unclear_if_last" ? number : undefined;
    return kind === "record" || kind === "unclear_if_last";
  }

  return { isRecord, end };
}
