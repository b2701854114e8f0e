// Adds relations to the pages of a table, in the page's own statement.
import { withMarksOf } from "../../records/documents.ts";
import type { Filter } from "../../records/where.ts";
import type { Related } from "../contract/query.ts";
import type { Relation } from "./catalog.ts";
import { type Column, reference } from "./columns.ts";
import { filterOf } from "./conditions.ts";
import { type FindRelation, type Join, JoinPlanner, type Level, nest } from "./join-plan.ts";
import { JOIN_SETTINGS, JoinWriter } from "./join-sql.ts";
import type { ReadPages } from "./pages.ts";
import type { Bind } from "./statement.ts";

/** How many rows one statement tests against a filter on their relations, however few are wished for. */
const TESTED_ROWS = 5000;
/** A smaller table is read quickly without an index. */
const LARGE_ROWS = 20_000;
const PLACE = '"countersign place"';
const TIE = '"countersign tie"';

export interface JoinedPages {
  readPage: ReadPages;
  /** Where an index would spare each page a read of a large table. */
  warnings: string[];
}

/**
 * Pages of `table` whose records have the values of `related`. The filters of `where` that test those values drop rows,
 * but never the last row that was tested, since the next page starts after it. So the caller applies them again.
 */
export async function joinedPages(
  readPage: ReadPages,
  find: FindRelation,
  table: Relation,
  { with: related = [], where }: { with?: Related[]; where: Filter[] },
  forSync: boolean,
): Promise<JoinedPages> {
  if (related.length === 0) return { readPage, warnings: [] };
  const planner = new JoinPlanner(find, forSync);
  const { relation, joins, later } = (await planner.level(table, { fields: [], where, with: related })) as Level;
  const goesOn = planner.column("countersign goes on", { kind: "boolean", type: "boolean" });
  const outputs = joins.flatMap((join) => join.outputs);

  const read: ReadPages = async (request) => {
    const { columns, tieNumber, fingerprint, settings = [] } = request;
    const clauses = (bind: Bind, limit: number) => {
      const tested = later.length > 0 ? Math.max(limit, TESTED_ROWS) : limit;
      const cells = [
        ...columns.map((column: Column) => reference(column)),
        ...(tieNumber ? [`${tieNumber} as ${TIE}`] : []),
      ];
      const writer = new JoinWriter(bind);
      const page = writer.name(`select *, row_number() over () as ${PLACE}
        from (select ${cells.join(", ")} ${request.clauses(bind, tested)} limit ${tested + 1}) t`);
      const rows = `select *, ${PLACE} > ${tested} as "${goesOn.alias}" from ${writer.joined(page, joins)} t
        where ${PLACE} > ${tested} or ${filterOf(relation, later).sql(bind)}`;
      return `from ${writer.around(rows)} t order by ${PLACE}`;
    };
    const page = await readPage({
      ...request,
      columns: [...columns, ...outputs, goesOn],
      clauses,
      fingerprint: fingerprint && { ...fingerprint, without: [...fingerprint.without, goesOn] },
      marker: goesOn,
      tieNumber: tieNumber && `t.${TIE}`,
      settings: [...settings, ...JOIN_SETTINGS],
    });
    const records = page.records.map((row) => {
      const record = withMarksOf(row, nest(columns, joins, row));
      for (const mark of Object.getOwnPropertySymbols(row)) Reflect.set(record, mark, Reflect.get(row, mark));
      return record;
    });
    return { ...page, records, more: page.more || page.records.at(-1)?.[goesOn.name] === true };
  };
  return { readPage: read, warnings: missingIndexes(joins) };
}

function missingIndexes(joins: Join[]): string[] {
  return joins.flatMap(({ level, keys, indexed }) => {
    const { name, estimatedRows } = level.relation;
    const columns = keys.map(({ related }) => related.name).join(", ");
    const remedy = keys.every(({ match }) => match.isBare)
      ? "Create one."
      : "An index serves two columns of whole numbers or of one type, and text only if a foreign key joins them.";
    const warning = `No index finds the rows of "${name}" by (${columns}), so each page reads all of them. ${remedy}`;
    return [...(indexed.length === 0 && estimatedRows > LARGE_ROWS ? [warning] : []), ...missingIndexes(level.joins)];
  });
}
