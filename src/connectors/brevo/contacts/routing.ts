import { directCost } from "./direct.ts";
import type { Row } from "./row.ts";

/**
 * An import is one request, but polling it uses a scarce hourly allowance and takes seconds. Up to this many direct
 * requests finish sooner than an import.
 */
export const DIRECT_REQUESTS = 25;

export const clears = (row: Row) => Object.values(row.attributes).some((value) => value === null || value === "");

/** Divides rows between the direct routes and imports, so that they take the fewest requests. */
export function route(rows: Row[]): { direct: Row[]; imports: Row[][] } {
  if (directCost(rows) <= DIRECT_REQUESTS) return { direct: rows, imports: [] };
  const groups = importGroups(rows);
  return {
    direct: groups.filter((group) => directCost(group) <= 1).flat(),
    imports: groups.filter((group) => directCost(group) > 1),
  };
}

/**
 * An import's flags cover all its rows, so rows share one only if they have the same blocks and lists. An import
 * that lets blanks erase might also erase what a row leaves out, so there all rows must have the same attributes too.
 */
function importGroups(rows: Row[]): Row[][] {
  const flagsOf = (row: Row) => `${Object.keys(row.blocks)};${row.listIds}`;
  const shapes = [...Map.groupBy(rows, (row) => `${flagsOf(row)};${Object.keys(row.attributes)}`).values()];
  const { erasing = [], adding = [] } = Object.groupBy(shapes, (shape) => (shape.some(clears) ? "erasing" : "adding"));
  return [...erasing, ...Map.groupBy(adding.flat(), flagsOf).values()];
}
