import type { SourcePage } from "../contract/source.ts";
import { reference } from "./columns.ts";
import { type Cursor, nextWatermark, parseCursor } from "./cursor.ts";
import type { Database } from "./database.ts";
import { after, orderBy, positionOf, type ReadPages } from "./pages.ts";
import type { Selected } from "./selected.ts";
import { fromFloor, observe, stillValid, unsettled } from "./snapshot.ts";
import { allOf, type Bind } from "./statement.ts";

type InPass = Required<Pick<Cursor, "pass">> & Cursor;

/** One page of a pass: first the rows with a null cursor value by key, then the others by cursor value and key. */
export async function scan(
  database: Database,
  readPage: ReadPages,
  selected: Selected,
  given: string,
  limit: number,
): Promise<SourcePage> {
  const { pass, ...from } = parseCursor(given);
  if (pass) return readOn(readPage, selected, { ...from, pass }, limit);
  if (!selected.cursor) return readOn(readPage, selected, { pass: { next: {} } }, limit);

  const snapshot = await observe(database, selected, selected.cursor);
  const next = nextWatermark(from, snapshot);
  const unchanged = { records: [], cursor: given, done: true, filtered: selected.filtered };
  if (from.digest && from.digest === next.digest && from.floor === next.floor) return unchanged;

  const settled = stillValid(from.settled, snapshot) ? from.settled : undefined;
  const page = await readOn(readPage, selected, { floor: from.floor, settled, pass: { next } }, limit);
  // Transaction ids rise all the time, and the older one stays true.
  const sameRest = settled && JSON.stringify([from.floor, from.hold]) === JSON.stringify([next.floor, next.hold]);
  return page.records.length === 0 && sameRest ? unchanged : page;
}

async function readOn(readPage: ReadPages, selected: Selected, at: InPass, limit: number): Promise<SourcePage> {
  const { relation, key, cursor, columns, filtered } = selected;
  const { floor, settled, pass } = at;
  const amongNulls = !!cursor && !cursor.notNull && !pass.pastNulls;
  const order = cursor && !amongNulls && cursor !== key ? [cursor, key] : [key];

  const range = (bind: Bind) => {
    if (amongNulls) return `${reference(cursor)} is null`;
    if (!cursor || pass.after) return undefined;
    if (floor === undefined) return `${reference(cursor)} is not null`;
    return fromFloor(cursor, bind(floor, cursor.type));
  };
  const { records, more } = await readPage({
    columns,
    limit,
    clauses: (bind) =>
      `from ${relation.from} t where ${allOf([
        selected.conditions(bind),
        range(bind),
        pass.after && after(order, pass.after, bind),
        settled && unsettled(settled, bind),
      ])} ${orderBy(order)}`,
    // After a bulk update the statistics say that few rows follow, and the planner would sort them all for each page.
    settings: relation.kind === "table" && !amongNulls ? ["enable_sort = off"] : [],
  });

  const pastNulls: InPass = { ...at, pass: { next: pass.next, pastNulls: true } };
  if (amongNulls && records.length === 0) return readOn(readPage, selected, pastNulls, limit);
  const end = more ? undefined : JSON.stringify(amongNulls ? pastNulls : pass.next);
  const cursorAfter = (index: number) =>
    JSON.stringify({ ...at, pass: { ...pass, after: positionOf(order, records[index]) } });
  return { records, cursor: end ?? cursorAfter(records.length - 1), done: !more && !amongNulls, filtered, cursorAfter };
}
