import type { Row } from "./row.ts";

/**
 * An import is one request, but polling it uses a scarce hourly allowance and takes seconds. Up to this many direct
 * requests finish sooner than an import.
 */
export const DIRECT_REQUESTS = 25;
/** A further import for the same batch takes three requests and a wait, so a smaller group is written directly. */
const SMALLEST_FOLLOW_UP = 10;

export const clears = ({ attributes }: Pick<Row, "attributes">) =>
  Object.values(attributes).some((value) => value === null || value === "");

export const needImport = (rows: Row[]) => rows.length > DIRECT_REQUESTS;

/** Divides new contacts between single upserts and imports. The largest import comes first. */
export function route(rows: Row[]): { direct: Row[]; imports: Row[][] } {
  const groups = needImport(rows) ? importGroups(rows).sort((a, b) => b.length - a.length) : [];
  const imports = groups.filter((group) => group.length >= SMALLEST_FOLLOW_UP);
  return { direct: imports.length === 0 ? rows : groups.slice(imports.length).flat(), imports };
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
