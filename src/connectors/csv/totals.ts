// Tells a spreadsheet's rows of totals from records. A label alone is no proof, since a company can be called Total.
import { numbersIn } from "../../records/numbers.ts";
import type { Column } from "./columns.ts";
import { shapeOf } from "./header.ts";

const WORD = "total(?:s|es?|i)?|totaal|totalt|sum|summe|somme|suma|gesamt";
const PLAIN_LABEL = new RegExp(`^(?:${WORD})$`, "i");
const SURE_LABEL = new RegExp(
  `^(?:(?:${WORD}) ?:|(?:(?:grand|sub|sous)[ -]?totals?|total g[eé]n[eé]ral|(?:gesamt|zwischen)summe) ?:?)$`,
  "i",
);
const WITHIN_LABEL = new RegExp(`(?:^|\\s)(?:sub)?(?:${WORD})(?:$|[\\s:])`, "i");
/** A quick test, since every row is asked. */
const IN_EVERY_LABEL = /tota|s[uo]m|gesamt/i;
/** No record has a word in a column whose values all have one of these shapes. */
const STRICT_SHAPES = ["address", "number", "year", "date", "hexadecimal"];
const SHAPES_COMPARED = 50;

export type RowKind = "record" | "totals" | "unclear";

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

const isFigure = (cell: string) => cell === "" || cell === "-" || numbersIn(cell.replace(/ ?%$/, "")).length > 0;

/** The column of a row's label, if it has a label that speaks of totals and then only numbers and gaps. */
export function labelIn(row: string[]): number | undefined {
  const at = row.findIndex((cell) => cell !== "");
  const label = row[at] ?? "";
  if (!IN_EVERY_LABEL.test(label)) return undefined;
  return (WITHIN_LABEL.test(label) || SURE_LABEL.test(label)) && row.slice(at + 1).every(isFigure) ? at : undefined;
}

/** `sample` holds the file's first rows, without those that have such a label. */
export function totalsIn(columns: Column[], sample: string[][]): Totals {
  const numeric = [...columns.keys()].filter((index) => columns[index]?.type === "number");
  const all: Sums = { records: 0, byColumn: columns.map(() => 0) };
  const soFar = () => ({ ...all, byColumn: [...all.byColumn] });
  // A row of totals can cover everything, its file among several that were pasted together, or its group of rows.
  // These are the sums at which each of the three began.
  const top = soFar();
  let [file, group] = [top, top];
  let firstColumnIsFilled = true;

  function numberAt(row: string[], index: number): number {
    const cell = row[index];
    if (!cell) return 0;
    const standard = columns[index]?.respell?.(cell) ?? cell;
    return Number(standard) || Number(numbersIn(standard)[0] ?? 0);
  }

  function isSum(row: string[], index: number): boolean {
    const figure = numberAt(row, index);
    const rounding = Math.max(0.005, Math.abs(figure) * 1e-9);
    const matches = (start: Sums) => {
      const sum = (all.byColumn[index] ?? 0) - (start.byColumn[index] ?? 0);
      return all.records - start.records > 1 && Math.abs(sum - figure) < rounding;
    };
    return figure !== 0 && [group, file, top].some(matches);
  }

  function holdsNoWords(index: number): boolean {
    const cells = sample.slice(0, SHAPES_COMPARED).flatMap((row) => row[index] || []);
    return cells.length > 0 && cells.every((cell) => STRICT_SHAPES.includes(shapeOf(cell) ?? ""));
  }

  function judge(row: string[]): RowKind {
    const at = labelIn(row);
    if (at === undefined) {
      const lacksName = row[0] === "" && firstColumnIsFilled;
      return lacksName && row.every((cell, index) => cell === "" || isSum(row, index)) ? "totals" : "record";
    }
    const label = row[at] as string;
    if (SURE_LABEL.test(label) || holdsNoWords(at)) return "totals";
    const addsUp = numeric.some((index) => isSum(row, index));
    if (!PLAIN_LABEL.test(label)) return addsUp ? "unclear" : "record";
    if (addsUp) return "totals";
    return row.slice(at + 1).some((cell) => cell !== "") ? "unclear" : "record";
  }

  return {
    kindOf(row) {
      const kind = judge(row);
      if (kind !== "record") {
        group = soFar();
        return kind;
      }
      firstColumnIsFilled &&= row[0] !== "";
      all.records++;
      for (const index of numeric) all.byColumn[index] = (all.byColumn[index] as number) + numberAt(row, index);
      return kind;
    },
    restart() {
      file = soFar();
      group = file;
    },
  };
}
