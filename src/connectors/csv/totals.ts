// Tells a spreadsheet's rows of totals from records. A label alone is no proof, since a company can be called Total.
import { numbersIn } from "../../records/numbers.ts";
import type { Column } from "./columns.ts";
import { shapeOf } from "./header.ts";
import { groupIn, hasOnlyFiguresAfter, kindOfLabel, labelIn } from "./total-labels.ts";

/** No record has a word in a column whose values all have one of these shapes. */
const STRICT_SHAPES = ["address", "number", "year", "date", "hexadecimal"];
const SHAPES_COMPARED = 50;
/** Nobody adds up such a column, so a sum in it is chance. */
const IDENTIFIER = /(^|_)(id|no|nr|num|number|nummer|numero|code|key|rank)$/;
/** A smaller whole number is often the sum of those above it by chance. */
const SMALLEST_PROOF = 10;
const WORDS_ONLY = /^[^\d@]+$/;

/** `unclear_if_last` is a record if its file has another after it. */
export type RowKind = "record" | "totals" | "unclear" | "unclear_if_last";

export interface Totals {
  /** Must be given every row below the header, in order. */
  kindOf(row: string[]): RowKind;
  /** Another file begins here, with totals of its own. */
  restart(): void;
}

/** The sum of each column of numbers over some records. */
interface Sums {
  records: number;
  byColumn: number[];
}

const isNear = (a: number, b: number) => Math.abs(a - b) < Math.max(0.005, Math.abs(b) * 1e-9);
const isGap = (cell: string | undefined) => !cell || cell === "-";

/** `sample` holds the file's first rows, without those that have a label of totals. */
export function totalsIn(columns: Column[], sample: string[][]): Totals {
  const numeric = [...columns.keys()].filter((index) => columns[index]?.type === "number");
  const all: Sums = { records: 0, byColumn: columns.map(() => 0) };
  const soFar = () => ({ ...all, byColumn: [...all.byColumn] });
  // A row of totals can cover everything, its file among several that were pasted together, or its group of rows.
  // These are the sums at which each of the three began.
  const top = soFar();
  let [file, group] = [top, top];
  let firstColumnIsFilled = true;
  /** A pivot table names a group only in its first row, so this is the last value that each column had. */
  const lastValues: string[] = [];

  function numberAt(row: string[], index: number): number {
    const cell = row[index];
    if (!cell) return 0;
    const standard = columns[index]?.respell?.(cell) ?? cell;
    return Number(standard) || Number(numbersIn(standard)[0] ?? 0);
  }

  const recordsSince = (start: Sums) => all.records - start.records;
  const sumSince = (start: Sums, index: number) => (all.byColumn[index] ?? 0) - (start.byColumn[index] ?? 0);

  /** Whether any one of the row's numbers is a sum, even of a single record. */
  function hasSum(row: string[]): boolean {
    const isSum = (start: Sums, index: number) => isNear(sumSince(start, index), numberAt(row, index));
    return numeric.some((index) => numberAt(row, index) !== 0 && [group, file, top].some((at) => isSum(at, index)));
  }

  /** Whether each of the row's numbers is the sum or the average of the records since `start`, and not by chance. */
  function addsUpSince(start: Sums, row: string[]): boolean {
    const records = recordsSince(start);
    if (records < 2) return false;
    let isProven = false;
    for (const index of numeric) {
      if (isGap(row[index])) continue;
      const [figure, sum] = [numberAt(row, index), sumSince(start, index)];
      if (isNear(sum, figure)) isProven ||= isProof(row, index, figure);
      else if (!isNear(sum / records, figure)) return false;
    }
    return isProven;
  }

  function isProof(row: string[], index: number, figure: number): boolean {
    if (figure === 0 || IDENTIFIER.test(columns[index]?.name ?? "")) return false;
    if (Math.abs(figure) >= SMALLEST_PROOF || !Number.isInteger(figure)) return true;
    // A small sum counts where the row also lacks a text that every record has.
    const lacks = ({ type }: Column, at: number) =>
      at > 0 && type !== "number" && isGap(row[at]) && sample.every((record) => record[at]);
    return columns.some(lacks);
  }

  const addsUp = (row: string[]) =>
    addsUpSince(group, row) || (file !== group && addsUpSince(file, row)) || (top !== file && addsUpSince(top, row));

  function holdsNoWords(index: number): boolean {
    const cells = sample.slice(0, SHAPES_COMPARED).flatMap((row) => row[index] || []);
    return cells.length > 0 && cells.every((cell) => STRICT_SHAPES.includes(shapeOf(cell) ?? ""));
  }

  /** For a row with no label, or with one that is not known. */
  function judgeByNumbers(row: string[]): RowKind {
    if (!addsUp(row)) return "record";
    const at = row.findIndex((cell) => cell !== "");
    if (row.every((cell, index) => cell === "" || numeric.includes(index)))
      return at > 0 && firstColumnIsFilled ? "totals" : "record";
    return WORDS_ONLY.test(row[at] ?? "") && hasOnlyFiguresAfter(row, at) ? "unclear_if_last" : "record";
  }

  function judge(row: string[]): RowKind {
    const at = labelIn(row);
    if (at === undefined) return judgeByNumbers(row);
    const label = row[at] as string;
    const kind = kindOfLabel(label);
    if (kind === "sure" || holdsNoWords(at)) return "totals";
    if (kind === "within") return hasSum(row) || groupIn(label) === lastValues[at] ? "unclear" : "record";
    if (addsUp(row)) return "totals";
    return row.slice(at + 1).some((cell) => cell !== "") ? "unclear" : "record";
  }

  return {
    kindOf(row) {
      const kind = judge(row);
      if (kind === "totals" || kind === "unclear") {
        group = soFar();
        return kind;
      }
      firstColumnIsFilled &&= row[0] !== "";
      all.records++;
      for (const index of numeric) all.byColumn[index] = (all.byColumn[index] as number) + numberAt(row, index);
      for (let index = 0; index < row.length; index++) if (row[index]) lastValues[index] = row[index] as string;
      return kind;
    },
    restart() {
      file = soFar();
      group = file;
    },
  };
}
