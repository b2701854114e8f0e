import type { SourcePage } from "../contract/source.ts";
import { type Column, reference } from "./columns.ts";
import { type Cursor, nextWatermark, parseCursor } from "./cursor.ts";
import type { Database } from "./database.ts";
import { readAfter } from "./keyset.ts";
import type { ReadPages } from "./pages.ts";
import { lacksKey, type Selected } from "./selected.ts";
import { fromFloor, observe, stillValid, unreadVersions } from "./snapshot.ts";
import { allOf, type Bind } from "./statement.ts";

type InPass = Required<Pick<Cursor, "pass">> & Cursor;

/**
 * One page of a pass: first the rows with no key, then those with a null cursor value by key, then the others by cursor
 * value and key.
 */
export async function scan(
  database: Database,
  readPage: ReadPages,
  selected: Selected,
  given: string,
  limit: number,
): Promise<SourcePage> {
  const { pass, ...from } = parseCursor(given);
  if (pass) return readOn(readPage, selected, { ...from, pass }, limit);
  const keyless = lacksKey(selected) ? true : undefined;
  if (!selected.cursor) return readOn(readPage, selected, { pass: { next: {}, keyless } }, limit);

  const snapshot = await observe(database, selected, selected.cursor);
  const next = nextWatermark(from, snapshot);
  const unchanged = { records: [], cursor: given, done: true, filtered: selected.filtered };
  if (from.digest && from.digest === next.digest && from.floor === next.floor) return unchanged;

  const settled = stillValid(from.settled, snapshot) ? from.settled : undefined;
  const page = await readOn(readPage, selected, { floor: from.floor, settled, pass: { next, keyless } }, limit);
  // Transaction ids rise constantly and the older one remains valid, so a new id alone is no reason to move the cursor.
  const sameWatermark = settled && JSON.stringify([from.floor, from.hold]) === JSON.stringify([next.floor, next.hold]);
  return page.records.length === 0 && sameWatermark ? unchanged : page;
}

/** The part of a pass that a cursor is in. */
interface Stage {
  order: Column[];
  unique: boolean;
  range(bind: Bind): string;
  /** Where the pass goes on after it. Absent for the last stage. */
  following?: InPass["pass"];
}

function stageOf(selected: Selected, { floor, pass }: InPass): Stage {
  const { keys, cursor, unique } = selected;
  const keyless = lacksKey(selected);
  const { next } = pass;
  const changed = (column: Column, bind: Bind) =>
    floor === undefined ? `${reference(column)} is not null` : fromFloor(column, bind(floor, column.type));
  if (pass.keyless) {
    const range = (bind: Bind) =>
      allOf([keyless, cursor && `${reference(cursor)} is null or ${changed(cursor, bind)}`]);
    return { order: [], unique: false, range, following: { next } };
  }
  const hasKey = keyless && `not (${keyless})`;
  if (cursor && !cursor.notNull && !pass.pastNulls) {
    const range = () => allOf([hasKey, `${reference(cursor)} is null`]);
    return { order: keys, unique, range, following: { next, pastNulls: true } };
  }
  const order = [...new Set(cursor ? [cursor, ...keys] : keys)];
  return { order, unique, range: (bind) => allOf([hasKey, cursor && !pass.after && changed(cursor, bind)]) };
}

async function readOn(readPage: ReadPages, selected: Selected, at: InPass, limit: number): Promise<SourcePage> {
  const { relation, columns, filtered, fingerprint } = selected;
  const { settled, pass } = at;
  const { order, unique, range, following } = stageOf(selected, at);
  const where = (bind: Bind) =>
    allOf([selected.conditions(bind), range(bind), settled && unreadVersions(settled, bind)]);
  // After a bulk update the statistics say that few rows follow, and the planner would sort them all for each page.
  const settings = relation.kind === "table" && !following ? ["enable_sort = off"] : [];
  const request = { relation, columns, where, order, unique, limit, settings, fingerprint };
  const { records, more, positionAfter } = await readAfter(readPage, request, pass);

  if (following && records.length === 0) return readOn(readPage, selected, { ...at, pass: following }, limit);
  const end = more ? undefined : JSON.stringify(following ? { ...at, pass: following } : pass.next);
  const cursorAfter = (index: number) => JSON.stringify({ ...at, pass: { ...pass, ...positionAfter(index) } });
  return { records, cursor: end ?? cursorAfter(records.length - 1), done: !more && !following, filtered, cursorAfter };
}
