import Big from "big.js";
import { OperationError } from "../errors.ts";
import type { Column, Row } from "./columns.ts";
import { compareRanks, decimalOf, isBlank, type Rank, rankOf } from "./compare.ts";
import type { Aggregate } from "./question.ts";

/** One aggregate of one group. */
export interface Tally {
  add(row: Row): void;
  result(): unknown;
}

/** Checks an aggregate, and gives what starts its tally for a group. `path` names it in errors. */
export function tallyMaker({ fn }: Aggregate, column: Column | undefined, path: string): () => Tally {
  if (fn === "count") return () => count(column);
  if (!column) throw new OperationError("invalid_input", `${path}: ${fn} needs a field.`, "Name one.");
  if (fn === "min" || fn === "max") return () => extreme(column, fn === "min" ? 1 : -1);
  return () => total(column, fn, path);
}

function count(column: Column | undefined): Tally {
  let rows = 0;
  return {
    add(row) {
      if (!column || !isBlank(column.of(row))) rows++;
    },
    result: () => rows,
  };
}

function extreme(column: Column, sign: 1 | -1): Tally {
  let best: { rank: Rank; value: unknown } = { rank: null, value: null };
  return {
    add(row) {
      const value = column.of(row);
      const rank = rankOf(value, column.type);
      if (compareRanks(rank, best.rank, sign) < 0) best = { rank, value };
    },
    result: () => best.value,
  };
}

/** Adds in decimal, so that ten times 0.1 is 1. */
function total(column: Column, fn: "sum" | "avg", path: string): Tally {
  let sum = new Big(0);
  let terms = 0;
  return {
    add(row) {
      const value = column.of(row);
      if (isBlank(value)) return;
      const term = decimalOf(value);
      if (!term) {
        const message = `${path}: "${column.name}" holds a value that is not a number, so it has no ${fn}.`;
        throw new OperationError(
          "invalid_input",
          message,
          "Choose a numeric field, or leave such records out with where.",
        );
      }
      sum = sum.plus(term);
      terms++;
    },
    result() {
      if (fn === "avg") return terms === 0 ? null : sum.div(terms).toNumber();
      const double = sum.toNumber();
      return Number.isFinite(double) && sum.eq(double) && Math.abs(double) <= Number.MAX_SAFE_INTEGER
        ? double
        : sum.toFixed();
    },
  };
}
