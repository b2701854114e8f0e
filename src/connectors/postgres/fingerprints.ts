// Reads a page as its keys and a hash of each row, which is all that it takes to tell that a row has not changed.
import type { DataRecord } from "../../records/values.ts";
import { cellOf, type Lists, type ReadLists } from "./column-lists.ts";
import { type Column, decoderOf, output } from "./columns.ts";
import type { ReadPages } from "./pages.ts";
import { type Fingerprinting, fingerprintSql } from "./row-hash.ts";
import { statement } from "./statement.ts";

function valuesOf(column: Column): (value: unknown) => unknown {
  const decode = decoderOf(column);
  return (value) => (decode && typeof value === "string" ? decode(value) : value);
}

/** Its pages have only their last record, and of that only what says where the next page starts. */
export function fingerprintReader(
  readLists: ReadLists,
  key: Column,
  onPage: (keys: string[], fingerprints: number[]) => void,
): ReadPages {
  return async ({ columns, clauses, limit, forSync, marker, fingerprint, ...options }) => {
    const needed = [...(forSync?.identity ?? []), ...(marker ? [marker] : [])];
    const cells = [
      output(key),
      fingerprintSql(columns, fingerprint as Fingerprinting),
      ...needed.map((each) => output(each)),
    ];
    const list = cells.map((cell, index) => `${cell} as c${index}`).join(", ");
    const rows = statement((bind) => `select ${list} ${clauses(bind, limit)} limit ${limit + 1}`);
    const lasts = needed.map(
      (column, index) =>
        `(array_agg(c${index + 2}))[least(count(*), ${limit})]${cellOf(column) === "exact" ? "" : "::text"}`,
    );
    const found = (await readLists({ rows, cells: [cellOf(key), "hash"], lasts }, options)) as Lists;
    const [keys = [], hashes = []] = found.lists.map((values) => values.slice(0, limit));
    const keyValue = valuesOf(key);
    onPage(
      keys.map((value) => String(keyValue(value))),
      hashes as number[],
    );
    const last: DataRecord = Object.fromEntries(
      needed.map((column, index) => [column.name, valuesOf(column)(found.lasts[index])]),
    );
    return { records: found.count > 0 ? [last] : [], tieNumbers: [], bytes: 0, more: found.count > limit };
  };
}
