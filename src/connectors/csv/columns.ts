import { type DateOrder, readTime } from "../../records/dates.ts";
import { type DecimalMark, readNumber } from "../../records/numbers.ts";
import type { Field } from "../../records/values.ts";
import type { CsvConfig } from "./config.ts";

/**
 * What the first rows show about a column. Cells stay text and only their format is normalised, so no digit is lost.
 */
export interface Column extends Field {
  /** The normalised form of a cell, or undefined to leave it as it is. */
  respell?(cell: string): string | undefined;
  ambiguity?: "number" | "date";
}

const NUMERIC = /^[-+−(]?(?!0\d)\d[\d.,\s'’]*[)-]?$/;

export function describeColumns(names: string[], rows: string[][], delimiter: string, config: CsvConfig): Column[] {
  const samples = names.map((_, index) => rows.flatMap((row) => row[index] || []));
  const numbers = samples.map((cells) => mostly(cells, isNumber));
  const times = samples.map((cells) => mostly(cells, (cell) => readTime(cell) !== undefined));
  const shown = numbers.map((cells) => markShownBy(cells, delimiter));
  const orders = times.map(orderShownBy);
  const fileMark = config.decimal ?? agreed(shown);
  const fileOrder = config.dateOrder ?? agreed(orders);
  return names.map((name, index) => {
    const cells = samples[index] ?? [];
    const column =
      booleanColumn(cells) ??
      timeColumn(times[index] ?? [], config.dateOrder ?? orders[index] ?? fileOrder) ??
      numberColumn(numbers[index] ?? [], config.decimal ?? shown[index] ?? fileMark, delimiter);
    // Among codes such as 01234 or A12, those that happen to be numbers are still codes.
    const coded = column?.type === "number" && cells.some((cell) => /^[\w-]*\d[\w-]*$/.test(cell) && !isNumber(cell));
    return { name, type: "string", ...(cells.length > 0 && column), ...(coded && { type: "string" }) };
  });
}

/** The cells that pass, if at least half do. One "n/a" must not change how the rest of its column is read. */
function mostly(cells: string[], passes: (cell: string) => boolean): string[] {
  const passing = cells.filter(passes);
  return passing.length * 2 >= cells.length ? passing : [];
}

function isNumber(cell: string): boolean {
  return NUMERIC.test(cell) && (readNumber(cell, ".") ?? readNumber(cell, ",")) !== undefined;
}

function agreed<T>(votes: (T | undefined)[]): T | undefined {
  const cast = new Set(votes.filter((vote) => vote !== undefined));
  return cast.size === 1 ? [...cast][0] : undefined;
}

function isNumeric(cells: string[], mark: DecimalMark): boolean {
  return cells.every((cell) => readNumber(cell, mark) !== undefined);
}

/**
 * In a comma-separated file, "1,2" is more often a list than a number, so only an amount of money proves a decimal
 * comma.
 */
function markShownBy(cells: string[], delimiter: string): DecimalMark | undefined {
  const [point, comma] = [isNumeric(cells, "."), isNumeric(cells, ",")];
  if (point === comma) return undefined;
  if (point) return ".";
  return cells.some((cell) => (delimiter === "," ? /,\d\d\)?$/ : /,/).test(cell)) ? "," : undefined;
}

function orderShownBy(cells: string[]): DateOrder | undefined {
  const fits = (order: DateOrder) => cells.every((cell) => typeof readTime(cell, order) === "object");
  const [dayFirst, monthFirst] = [fits("DMY"), fits("MDY")];
  return dayFirst === monthFirst ? undefined : dayFirst ? "DMY" : "MDY";
}

function booleanColumn(cells: string[]): Partial<Column> | undefined {
  const respell = (cell: string) => (/^(true|false)$/i.test(cell) ? cell.toLowerCase() : undefined);
  return cells.every(respell) ? { type: "boolean", respell } : undefined;
}

function timeColumn(cells: string[], order: DateOrder | undefined): Partial<Column> | undefined {
  if (cells.length === 0) return undefined;
  const times = cells.map((cell) => readTime(cell, order));
  if (times.includes("ambiguous")) {
    return { ambiguity: "date", description: "Dates with more than one reading, which are left as they are written" };
  }
  return {
    type: times.some((time) => typeof time === "object" && time.time) ? "datetime" : "date",
    respell(cell) {
      if (cell[4] === "-" && (cell.length === 10 || cell[10] === "T")) return undefined;
      const time = readTime(cell, order);
      if (typeof time !== "object") return undefined;
      return time.time ? `${time.date}T${time.time}${time.zone ?? ""}` : time.date;
    },
  };
}

function numberColumn(cells: string[], mark: DecimalMark | undefined, delimiter: string): Partial<Column> | undefined {
  if (cells.length === 0 || (mark === undefined && !isNumeric(cells, "."))) return undefined;
  // Phone numbers have a plus, spaces or brackets too, but no decimals.
  const hasDecimals = cells.some((cell) => cell.includes(mark ?? "."));
  if (!hasDecimals && cells.some((cell) => /[+ (]/.test(cell))) return undefined;
  if (mark === undefined && cells.some((cell) => cell.includes(","))) return undefined;
  // A spreadsheet writes semicolons where the comma is the decimal mark, and there 1.234 means 1234.
  if (mark === undefined && hasDecimals && delimiter === ";") return { ambiguity: "number" };
  if (mark === undefined) return { type: "number" };
  const plain = mark === "," ? /^-?\d+$/ : /^-?[\d.]+$/;
  return {
    type: "number",
    respell: (cell) => (!plain.test(cell) && NUMERIC.test(cell) ? readNumber(cell, mark) : undefined),
  };
}
