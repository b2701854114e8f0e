// Whether clearing a row's address would lose an opt-out, which can be in the row or in one that refers to it.
import type { DataRecord } from "../../records/values.ts";
import { listsOptOuts, optOutsIn } from "../shared/consent.ts";
import { type Relation, withHidden } from "./catalog.ts";
import { reference } from "./columns.ts";
import type { Database } from "./database.ts";
import { pageReader } from "./pages.ts";
import { arrayOf, type Bind, statement } from "./statement.ts";

const REFERRING_ROWS = 5000;

/** By its oid. Undefined for a table that the user may not read. */
export type RelationOf = (oid: string) => Promise<Relation | undefined>;

export async function optedOutAmong(
  database: Database,
  relation: Relation,
  rows: DataRecord[],
  relationOf: RelationOf,
) {
  const optedOut = new Set(rows.filter((row) => hasOptOut(relation, row)));
  if (rows.length === 0) return optedOut;
  const referrers = await database.read<{ oid: string }>(
    statement(
      (bind) => `select distinct conrelid::text as oid from pg_constraint
        where confrelid = ${bind(relation.oid ?? "0", "oid")} and conrelid <> confrelid`,
    ),
  );
  for (const { oid } of referrers) {
    const visible = await relationOf(oid);
    if (!visible) continue;
    const referrer = withHidden(visible);
    for (const { from, to } of referrer.foreignKeys.filter(({ table }) => table === relation.oid)) {
      const column = referrer.columns.find(({ name }) => name === from);
      if (!column) continue;
      const keys = arrayOf(rows.flatMap((row) => (row[to] == null ? [] : String(row[to]))));
      const clauses = (bind: Bind) =>
        `from ${referrer.from} t where ${reference(column)} = any(${bind(keys, `${column.type}[]`)})`;
      const { records } = await pageReader(database)({ columns: referrer.columns, clauses, limit: REFERRING_ROWS });
      const refusals = records.filter((record) => listsOptOuts(referrer.name) || hasOptOut(referrer, record));
      const refusing = new Set(refusals.map((record) => String(record[from])));
      for (const row of rows) if (refusing.has(String(row[to]))) optedOut.add(row);
    }
  }
  return optedOut;
}

/** A value that every new row starts with is no opt-out. */
function hasOptOut({ columns }: Relation, row: DataRecord): boolean {
  const defaultOf = (name: string) => columns.find((column) => column.name === name)?.defaultText;
  return Object.entries(optOutsIn(row)).some(([name, value]) => defaultOf(name) !== String(value));
}
