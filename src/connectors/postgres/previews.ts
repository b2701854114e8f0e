import type { DataRecord } from "../../records/values.ts";
import type { Preview } from "../contract/action.ts";
import type { Relation } from "./catalog.ts";
import type { Column } from "./columns.ts";
import type { Database } from "./database.ts";
import { hasKey, type Key, labelOf, respell } from "./keyed-rows.ts";
import { pageReader } from "./pages.ts";
import { statement } from "./statement.ts";

export const SHOWN_ROWS = 25;

/** The first rows as they are now, beside what they become. Null stands for a deletion. */
export async function previewRows(
  database: Database,
  relation: Relation,
  rows: { key: Key; columns: Column[]; after: DataRecord | null }[],
): Promise<Preview> {
  const shown = rows.slice(0, SHOWN_ROWS);
  const readPage = pageReader(database);
  const keys = await respell(
    database.read,
    relation,
    shown.map(({ key }) => key),
  );
  const changes: Preview["changes"] = [];
  const absent: string[] = [];
  for (const [index, { key, columns, after }] of shown.entries()) {
    const { records } = await readPage({
      columns,
      clauses: (bind) => `from ${relation.from} t where ${hasKey(relation, keys[index] ?? key, bind)}`,
      limit: 1,
    });
    if (records[0]) changes.push({ label: labelOf(key), before: records[0], after });
    else absent.push(labelOf(key));
  }
  const notes = absent.length > 0 ? [`These name no row, so nothing happens to them: ${absent.join("; ")}.`] : [];
  return { changes, omitted: rows.length - shown.length, notes };
}

/** What the foreign keys that point at a table add to a deletion. */
export async function cascades(database: Database, { oid = "0" }: Relation): Promise<string[]> {
  const rows = await database.read<{ name: string; deletes: boolean }>(
    statement(
      (bind) => `select distinct conrelid::regclass::text as name, confdeltype = 'c' as deletes from pg_constraint
        where confrelid = ${bind(oid, "oid")} and confdeltype in ('c', 'n', 'd') and conparentid = 0 order by 1`,
    ),
  );
  return rows.map(
    ({ name, deletes }) =>
      `Rows of ${name} that refer to these ${deletes ? "are deleted too" : "lose that reference"}.`,
  );
}
