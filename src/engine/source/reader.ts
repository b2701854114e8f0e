import type { Selection, SourcePage } from "../../connectors/contract/source.ts";
import { OperationError } from "../../errors.ts";
import { type DataRecord, valueAt } from "../../records/values.ts";
import { byKey, compileWhere, conditionsIn } from "../../records/where.ts";
import type { Pipeline } from "../definition/pipeline.ts";

const PAGE_RECORDS = 4000;
export const LOOKUP_KEYS = 1000;
/** How far one call searches a source that has no lookup. A run can go on in its next slice, and has no such bound. */
const SEARCH_REQUESTS = 1000;
const MAX_KEY_LENGTH = 1000;

/** A record's key as the ledger spells it. Empty if it has none that can be stored. */
export function keyOf(record: DataRecord, field: string): string {
  const direct = record[field];
  const value = typeof direct === "number" || typeof direct === "string" ? direct : valueAt(record, field);
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  return typeof value === "string" && isStorable(value) ? value : "";
}

/** SQLite's JSON functions do not give back a NUL or half a surrogate pair, and the ledger's own ids start with U+0001. */
export function isStorable(text: string): boolean {
  return text.length <= MAX_KEY_LENGTH && text.charCodeAt(0) !== 1 && !text.includes("\0") && text.isWellFormed();
}

/**
 * The pages of one scope from `cursor`, filtered, and cut to what is safe to map at once. The next one is requested
 * while this one is used. With `count` it stops after that many records, and looks one further so that a window which
 * ends the source says so.
 */
export async function* readPages(
  pipeline: Pipeline,
  selection: Selection,
  cursor: string,
  count = Infinity,
): AsyncGenerator<SourcePage> {
  const { source, meter } = pipeline;
  const reader = {};
  let [left, least, most] = [count, 1, PAGE_RECORDS];
  const request = (from: string) => {
    const page = source.scan(selection, from, Math.min(most, Math.max(left, least)));
    // The reader may be closed before this page is wanted.
    page.catch(() => {});
    return page;
  };
  try {
    await meter.beforePage(reader);
    for (let [from, next] = [cursor, request(cursor)]; ; ) {
      const whole = await next;
      let page = selected(pipeline, selection, whole);
      // Where the filter is ours, asking only for what is left would crawl through the records that it drops.
      if (page.records.length < whole.records.length) least = 200;
      if (page.records.length > left && left === 0) return;
      const isLast = page.records.length > left && page.cursorAfter !== undefined;
      if (isLast) page = partOf(page, 0, left);
      await meter.afterPage(reader, whole.records, !page.done && !isLast);

      let end = await meter.endOfPart(selection, page.records, 0);
      // A page that names no place within itself cannot be cut, so a shorter one is asked for, while that helps.
      if (!page.cursorAfter && end < page.records.length && whole.records.length <= most) {
        most = end;
        next = request(from);
        continue;
      }
      left = Math.max(0, left - page.records.length);
      if (!page.done && !isLast) {
        [from, next] = [page.cursor, request(page.cursor)];
        await source.sent?.();
      }
      let start = 0;
      while (page.cursorAfter && end < page.records.length) {
        yield partOf(page, start, end);
        [start, end] = [end, await meter.endOfPart(selection, page.records, end)];
      }
      yield partOf(page, start, page.records.length);
      if (page.done || isLast) return;
    }
  } finally {
    meter.close(reader);
  }
}

/** The records from `start` up to `end`, as a page of their own. */
function partOf(page: SourcePage, start: number, end: number): SourcePage {
  const { records, cursorAfter } = page;
  if (!cursorAfter || end - start === records.length) return page;
  const part = {
    ...page,
    records: records.slice(start, end),
    cursorAfter: (index: number) => cursorAfter(start + index),
  };
  return end === records.length ? part : { ...part, cursor: cursorAfter(end - 1), done: false, costlyAfter: false };
}

function selected<Page extends Pick<SourcePage, "records" | "filtered" | "cursorAfter" | "nameOf">>(
  pipeline: Pipeline,
  { where, key }: Selection,
  page: Page,
): Page {
  if (page.filtered || where.length === 0) return page;
  const name = (record: DataRecord) => page.nameOf?.(page.records.indexOf(record)) ?? byKey(key)(record);
  const holds = compileWhere(where, pipeline.sourceFields ?? [], name);
  const kept = page.records.flatMap((record, index) => (holds(record) ? [index] : []));
  const cursorAfter = page.cursorAfter && ((index: number) => page.cursorAfter?.(kept[index] as number));
  return { ...page, records: kept.map((index) => page.records[index]), cursorAfter };
}

/** The current rows for `keys` in any of `selections`. Keys that the source cannot judge are put in `undecided`. */
export async function* lookUp(
  pipeline: Pipeline,
  keys: string[],
  selections: Selection[],
  { step = LOOKUP_KEYS, undecided }: { step?: number; undecided?: Set<string> } = {},
): AsyncGenerator<DataRecord[]> {
  const { source, revision, meter } = pipeline;
  const wanted = new Set(keys.filter((key) => key !== "" && isStorable(key)));
  const isWanted = (record: DataRecord) => wanted.has(keyOf(record, revision.key));
  for (const selection of selections) {
    const left = [...wanted];
    while (source.lookup && left.length > 0) {
      await meter.beforePage(wanted);
      const { unknown = [], ...page } = await source.lookup(selection, left.splice(0, step));
      // A reply can be cut short by its size. What stays unknown when asked for alone is unknown for good.
      if (page.records.length > 0) left.unshift(...unknown);
      else for (const key of unknown) undecided?.add(key);
      const records = selected(pipeline, selection, page).records.filter(isWanted);
      for (const record of records) wanted.delete(keyOf(record, revision.key));
      await meter.afterPage(wanted, records, false);
      for (let start = 0, end = 0; start < records.length; start = end) {
        end = await meter.endOfPart(selection, records, start);
        yield records.slice(start, end);
      }
      meter.close(wanted);
    }
    if (left.length === 0) continue;
    // A key can come twice, so the scan goes on to the end.
    for await (const page of readPages(pipeline, selection, source.start(selection))) {
      yield page.records.filter(isWanted);
      if (page.done || pipeline.from.requests() < SEARCH_REQUESTS) continue;
      const message = `This source cannot be asked for one record, and has over ${SEARCH_REQUESTS} pages to search.`;
      throw new OperationError("limit_exceeded", message, "Look the record up with the connector's read.");
    }
  }
}

/** The whole stream, with the fields that the sync uses, whatever its filters and its starting point. */
export function unfiltered({ selections }: Pipeline): Selection {
  const all = [...selections.values()];
  const fields = [...new Set(all.flatMap((each) => each.fields))];
  return { ...(all[0] as Selection), fields, where: [], since: undefined };
}

/** `selection` with only the fields that it takes to tell whether a record is in one of the sync's scopes. */
export function narrowed({ selections }: Pipeline, selection: Selection): Selection {
  const conditions = [...selections.values()].flatMap(({ where }) => conditionsIn(where));
  const needed = [selection.key, selection.cursorField, ...conditions.map(({ field }) => field)];
  const fields = selection.fields.filter((name) =>
    needed.some((path) => path === name || path?.startsWith(`${name}.`)),
  );
  return { ...selection, fields };
}

/** Those of `keys` that are in one of `selections`, or may be. `startFrom` does not count: an old record is not a deleted one. */
export async function presentKeys(
  pipeline: Pipeline,
  keys: string[],
  selections = [...pipeline.selections.values()],
): Promise<Set<string>> {
  const narrow = selections.map((selection) => ({ ...narrowed(pipeline, selection), since: undefined }));
  const present = new Set<string>();
  for await (const records of lookUp(pipeline, keys, narrow, { undecided: present })) {
    for (const record of records) present.add(keyOf(record, pipeline.revision.key));
  }
  return present;
}

/** About how many records the scopes select. It only feeds progress bars, so it is not worth failing for. */
export async function sourceSize({ source, selections }: Pipeline): Promise<number | undefined> {
  let sum = 0;
  for (const selection of selections.values()) {
    const count = await source.count?.(selection).catch(() => undefined);
    if (count === undefined) return undefined;
    sum += count;
  }
  return sum;
}
