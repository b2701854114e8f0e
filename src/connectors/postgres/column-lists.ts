// A page travels as one row, with a list for each column. That takes a fraction of the time that a message for each row does.
import { type Column, isUnbounded } from "./columns.ts";
import type { Database, ReadOptions } from "./database.ts";
import type { Statement } from "./statement.ts";

/**
 * `exact`: a boolean or a small whole number. `long`: a whole number that can have more digits than a double.
 * `hash`: a number of 48 bits. `text`: anything else of bounded size, as the server spells it.
 */
export type Cell = "exact" | "long" | "hash" | "text" | "unbounded";

export function cellOf(column: Column): Cell {
  if (isUnbounded(column)) return "unbounded";
  if (column.decode) return "text";
  return column.kind === "bigint" ? "long" : column.kind === "boolean" || column.kind === "integer" ? "exact" : "text";
}

/** A page whose size the server has not counted is sent only if its cells and its whole are within these. */
export interface Bounds {
  cellBytes: number;
  bytes: number;
}

export interface Lists {
  count: number;
  lists: unknown[][];
  /** The value of each of `lasts`. */
  lasts: unknown[];
}

export interface ListsRequest {
  /** It selects `c0`, `c1` and so on. */
  rows: Statement;
  cells: Cell[];
  bounds?: Bounds;
  /** Aggregates over the same rows, each of which gives one small value. */
  lasts?: string[];
}

/**
 * Short texts are joined by one control character, and another stands for null, since V8 is slow to parse short strings
 * of JSON. Longer ones come as JSON, since V8 is slow to serialise a part of a string that is 13 characters or more.
 */
const [SEPARATOR, NULL, SHORT_CHARACTERS] = ["\x1f", "\x1e", 13];
const HASH_BYTES = 6;

const isText = (cell: Cell) => cell === "text" || cell === "unbounded";

const isSmall = (name: string, { cellBytes }: Bounds) => `coalesce(octet_length(${name}), 0) <= ${cellBytes}`;

function listSql(cell: Cell, name: string, asJson: boolean, bounds: Bounds | undefined): string {
  if (cell === "hash") return `encode(string_agg(substr(int8send(${name}), ${9 - HASH_BYTES}), ''), 'base64')`;
  const filter = bounds && cell === "unbounded" ? `filter (where ${isSmall(name, bounds)})` : "";
  if (!isText(cell) || asJson)
    return `array_to_json(array_agg(${name}${isText(cell) ? "::text" : ""}) ${filter})::text`;
  return `string_agg(coalesce(${name}::text, '${NULL}'), '${SEPARATOR}') ${filter}`;
}

function parseHashes(text: string): number[] {
  const bytes = Buffer.from(text, "base64");
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const hashes: number[] = [];
  for (let at = 0; at < bytes.length; at += HASH_BYTES)
    hashes.push(view.getUint16(at) * 2 ** 32 + view.getUint32(at + 2));
  return hashes;
}

/** Undefined if a value is spelt like a null. One that has the separator shows in the length. */
function splitTexts(text: string, nulls: number): unknown[] | undefined {
  const list: unknown[] = text.split(SEPARATOR);
  let found = 0;
  if (text.includes(NULL))
    for (let at = 0; at < list.length; at++)
      if (list[at] === NULL) {
        list[at] = null;
        found++;
      }
  return found === nulls ? list : undefined;
}

/** Gives a function that reads rows as lists, or gives undefined if they pass their bounds. */
export function listReader(database: Database) {
  /** The cells whose texts were short in the last page. */
  let short: boolean[] = [];
  let hasControlCharacters = false;

  return async function read(request: ListsRequest, options: ReadOptions): Promise<Lists | undefined> {
    const { rows, cells, bounds, lasts = [] } = request;
    const joined = cells.map((cell, index) => isText(cell) && short[index] === true && !hasControlCharacters);
    const counts = ["count(*)", ...joined.map((isJoined, index) => (isJoined ? `count(c${index})` : "0"))];
    const outputs = [
      `array_to_json(array[${counts.join(", ")}])::text as counts`,
      `json_build_array(${lasts.join(", ")})::text as lasts`,
      ...cells.map((cell, index) => `${listSql(cell, `c${index}`, !joined[index], bounds)} as l${index}`),
    ];
    const bytes = ["0::int8", ...cells.map((_, index) => `coalesce(octet_length(l${index}), 0)`)].join(" + ");
    const small = cells.flatMap((cell, index) => (bounds && cell === "unbounded" ? isSmall(`c${index}`, bounds) : []));
    const having = small.length === 0 ? "" : `having bool_and(${small.join(" and ")}) is not false`;
    // With an offset the planner keeps the subquery apart, and makes each list once.
    const text = `select * from (select ${outputs.join(", ")} from (${rows.text}) page ${having} offset 0) lists
      where ${bounds ? `${bytes} <= ${bounds.bytes}` : "true"}`;
    const [row] = await database.read<Record<string, string | null>>({ ...rows, text }, options);
    if (!row) return undefined;

    const [count = 0, ...filled]: number[] = JSON.parse(row.counts as string);
    const lists = cells.map((cell, index) => {
      const list = row[`l${index}`] ?? null;
      if (list === null) return [];
      if (cell === "hash") return parseHashes(list);
      if (joined[index]) return splitTexts(list, count - (filled[index] as number));
      return JSON.parse(cell === "long" && /\d{16}/.test(list) ? list.replace(/-?\d+/g, '"$&"') : list) as unknown[];
    });
    if (lists.every((list) => list?.length === count)) {
      const overhead = (index: number) => (joined[index] ? 1 : 3);
      short = cells.map((_, index) => (row[`l${index}`]?.length ?? 0) < count * (SHORT_CHARACTERS + overhead(index)));
      return { count, lists: lists as unknown[][], lasts: JSON.parse(row.lasts as string) };
    }
    if (!joined.includes(true)) throw new Error("The lists of a page differ in length.");
    hasControlCharacters = true;
    return read(request, options);
  };
}

export type ReadLists = ReturnType<typeof listReader>;
