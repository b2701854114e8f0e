import { OperationError } from "../../errors.ts";
import { markLongNumber } from "../../records/documents.ts";
import { type DataRecord, FINGERPRINT, UNREADABLE } from "../../records/values.ts";
import type { Relation } from "./catalog.ts";
import { cellOf, listReader } from "./column-lists.ts";
import { type Column, decoderOf, isUnbounded, output, reference } from "./columns.ts";
import type { Database, ReadOptions } from "./database.ts";
import { type Fingerprinting, fingerprintSql } from "./row-hash.ts";
import { type Bind, statement } from "./statement.ts";

/** A page ends with the row that passes this size. */
export const PAGE_BYTES = 4_000_000;
/** A lookup stops at this size, and leaves the rest unknown. */
export const LOOKUP_BYTES = 20_000_000;
const ROW_BYTES = 16_000_000;
/** A row that is too large keeps its cells up to this size. */
const SMALL_CELL_BYTES = 10_000;
/** About what a number, a time or a null takes. */
const CELL_BYTES = 8;
const UNCOUNTED = { cellBytes: 100_000, bytes: 2 * PAGE_BYTES };

export interface PageRequest extends ReadOptions {
  columns: Column[];
  /** From FROM up to LIMIT, with the relation called `t`. One row more than `limit` is read. */
  clauses(bind: Bind, limit: number): string;
  limit: number;
  /** An integer expression that numbers the rows which tie in the page's order. */
  tieNumber?: string;
  /**
   * A row that is too large is then marked and does not fail the read, unless that cost it a value of `identity`.
   * Its JSON values keep their long numbers as numbers when they are written out again.
   */
  forSync?: { identity: Column[] };
  /** A column that the caller needs of the page's last record, even where only fingerprints are read. */
  marker?: Column;
  /** Gives each record its `FINGERPRINT`. */
  fingerprint?: Fingerprinting;
}

export interface Page {
  records: DataRecord[];
  /** The `tieNumber` of each record. Empty if none was asked for. */
  tieNumbers: number[];
  bytes: number;
  more: boolean;
}

export type ReadPages = (request: PageRequest) => Promise<Page>;

/**
 * Reads pages of one relation, bounded in rows and in bytes. The server can stop at the bound, but counting there
 * doubles its work. So it counts only until the rows have proved narrow, and again for a page in which they widen.
 */
export function pageReader(database: Database): ReadPages {
  const readLists = listReader(database);
  let rowBytes: number | undefined;

  return async function read(request): Promise<Page> {
    const { columns, clauses, limit: wished, tieNumber, forSync: _, fingerprint, ...options } = request;
    const fitting = Math.ceil(PAGE_BYTES / (rowBytes ?? 1));
    const limit = Math.min(wished, fitting * 2);
    const mayWiden = columns.some(isUnbounded);
    const counted = (rowBytes === undefined || fitting < wished) && mayWiden;
    const extras = [tieNumber, fingerprint && fingerprintSql(columns, fingerprint)].filter(
      (cell) => cell !== undefined,
    );
    const cells = [...columns.map((column) => output(column)), ...extras];
    const rows = statement((bind) => {
      const list = cells.map((cell, index) => `${cell} as c${index}`).join(", ");
      const text = `select ${list} ${clauses(bind, limit)} limit ${limit + 1}`;
      return counted ? withinBytes(text, columns, cells) : text;
    });
    const kinds = columns.map(cellOf);
    if (tieNumber) kinds.push("exact");
    if (fingerprint) kinds.push("hash");
    if (counted) kinds.push("exact", "exact");
    const found = await readLists(
      { rows, cells: kinds, bounds: mayWiden && !counted ? UNCOUNTED : undefined },
      options,
    );
    if (!found) {
      rowBytes = undefined;
      return read(request);
    }
    const rest = found.lists.slice(columns.length);
    const page = pageOf(request, Math.min(found.count, limit), found.lists, {
      tieNumbers: tieNumber ? rest.shift() : undefined,
      fingerprints: fingerprint && rest.shift(),
      fills: rest[0],
      tooLarge: rest[1],
    });
    page.more ||= found.count > page.records.length;
    if (page.records.length > 0) rowBytes = page.bytes / page.records.length || 1;
    return page;
  };
}

/** What the server says of each row beside its cells. */
type Notes = Partial<Record<"tieNumbers" | "fingerprints" | "fills" | "tooLarge", unknown[]>>;

function pageOf({ columns, forSync }: PageRequest, count: number, lists: unknown[][], notes: Notes): Page {
  const names = columns.map(({ name }) => name);
  const decoders = columns.map((column) => decoderOf(column, forSync !== undefined));
  const documents = forSync ? columns.flatMap(({ kind }, index) => (kind === "json" ? [index] : [])) : [];
  const inflations = columns.map(({ inflation = 0 }) => inflation);
  const { fingerprints, fills, tooLarge } = notes;
  // Copies of one object share its layout, and a column named __proto__ stays a plain field.
  const blank: DataRecord & { [FINGERPRINT]?: unknown } = Object.fromEntries(
    [...names, ...(fingerprints ? [FINGERPRINT] : [])].map((name) => [name, null]),
  );
  const page: Page = { records: [], tieNumbers: (notes.tieNumbers ?? []) as number[], bytes: 0, more: false };
  for (let row = 0; row < count && page.bytes < PAGE_BYTES; row++) {
    const record = { ...blank };
    let bytes = names.length * CELL_BYTES;
    for (let index = 0; index < names.length; index++) {
      let value = (lists[index] as unknown[])[row];
      if (typeof value === "string") {
        bytes += value.length;
        const decode = decoders[index];
        if (decode) {
          const inflated = value.length * (inflations[index] as number);
          bytes += inflated;
          if (inflated <= ROW_BYTES) value = decode(value);
        }
      }
      record[names[index] as string] = value;
    }
    if (fingerprints) record[FINGERPRINT] = fingerprints[row];
    for (const index of documents) {
      const name = names[index] as string;
      // A document that is one long number has only the record around it.
      if (typeof record[name] === "string" && !String(lists[index]?.[row]).includes('"')) markLongNumber(record, name);
    }
    page.records.push(record);
    page.bytes += bytes;
    if (fills?.[row]) page.more = true;
    if (bytes <= ROW_BYTES && !tooLarge?.[row]) continue;
    for (const [index, name] of names.entries()) {
      const cell = lists[index]?.[row];
      if (cell === null || String(cell).length > SMALL_CELL_BYTES) record[name] = undefined;
    }
    Object.assign(record, { [UNREADABLE]: "too_large" });
    if (forSync?.identity.every(({ name }) => record[name] !== undefined)) continue;
    const next = "Leave the large column out, or exclude the row with a condition.";
    throw new OperationError("limit_exceeded", `A row is larger than ${ROW_BYTES / 1e6} MB.`, next);
  }
  return page;
}

/** After its cells each row says whether it fills the page, and whether it is too large to be sent. */
function withinBytes(rows: string, columns: Column[], cells: string[]): string {
  const sizes = columns.flatMap((each, index) => (isUnbounded(each) ? [`coalesce(octet_length(c${index}), 0)`] : []));
  const size = `0::int8 + ${sizes.join(" + ")}`;
  const list = cells.map((_, index) => {
    const column = columns[index];
    if (!column || !isUnbounded(column)) return `c${index}`;
    return `case when size <= ${ROW_BYTES} or octet_length(c${index}) <= ${SMALL_CELL_BYTES} then c${index} end as c${index}`;
  });
  return `select ${list.join(", ")}, total >= ${PAGE_BYTES} as c${cells.length}, size > ${ROW_BYTES} as c${cells.length + 1}
    from (select *, ${size} as size, sum(${size}) over (rows unbounded preceding) as total from (${rows}) page) sized
    where total - size < ${PAGE_BYTES}`;
}

export function orderBy(order: Column[]): string {
  return `order by ${order.map((column) => reference(column)).join(", ")}`;
}

/** The rows that follow `position` in `order`. As one comparison of rows, so that an index serves it. */
export function after(order: Column[], position: string[], bind: Bind, operator: ">" | ">=" = ">"): string {
  const values = order.map((column, index) => bind(position[index] ?? "", column.type));
  return `(${order.map((column) => reference(column)).join(", ")}) ${operator} (${values.join(", ")})`;
}

export function positionOf(order: Column[], record: DataRecord | undefined): string[] {
  return order.map(({ name }) => String(record?.[name]));
}

/** The columns of the primary key, in its order. None unless rows can be ordered by all of them. */
export function primaryColumns({ primaryKey, columns }: Relation): Column[] {
  const found = primaryKey.flatMap((name) => columns.filter((column) => column.name === name && isOrderable(column)));
  return found.length === primaryKey.length ? found : [];
}

export function isOrderable({ kind, array }: Column): boolean {
  return !array && kind !== "json";
}
