// Deletes a person's row where nothing can refer to it, and otherwise clears its personal columns. No delete cascades.

import type { Person } from "../../records/person.ts";
import type { DataRecord } from "../../records/values.ts";
import { listed } from "../../wording.ts";
import type { ErasureStep, Treatment } from "../contract/people.ts";
import { listsOptOuts } from "../shared/consent.ts";
import { type Relation, withHidden } from "./catalog.ts";
import { type Column, identifier } from "./columns.ts";
import type { Database } from "./database.ts";
import { hasKey, type Key, labelOf } from "./keyed-rows.ts";
import { isOrderable, pageReader } from "./pages.ts";
import { hasRowForEachPerson, isContactColumn, ownColumns, personalColumns } from "./person-columns.ts";
import { optedOutAmong, type RelationOf } from "./person-opt-outs.ts";
import { type Bind, statement } from "./statement.ts";

const PLACEHOLDER = "erased-";

interface Target {
  key: Key;
  /** The positions of the columns to clear, since some may be hidden. Absent for a delete. */
  clear?: number[];
}

export async function planErasure(
  database: Database,
  visible: Relation,
  person: Person,
  records: DataRecord[],
  relationOf: RelationOf,
) {
  const relation = withHidden(visible);
  if (relation.kind !== "table")
    return records.map((): Treatment => ({ effect: "follows", note: "This shows rows of other tables." }));
  const primary = visible.columns.filter((column) => relation.primaryKey.includes(column.name) && isOrderable(column));
  const isKeyed = primary.length > 0 && primary.length === relation.primaryKey.length && !relation.hasChildren;
  const mayDelete = hasRowForEachPerson(relation) && (await isDeletable(database, relation));
  const keyOf = (record: DataRecord): Key =>
    Object.fromEntries(primary.map(({ name }) => [name, String(record[name])]));
  const isOwn = (record: DataRecord) => ownColumns(visible, person, record).length > 0;

  // An opt-out or a personal detail can be in a hidden column, so the whole rows are read. No value leaves here.
  const keys = isKeyed ? records.filter(isOwn).map(keyOf) : [];
  const clauses = (bind: Bind) => `from ${relation.from} t where ${anyOf(relation, keys, bind)}`;
  const whole =
    keys.length > 0
      ? await pageReader(database)({ columns: relation.columns, clauses, limit: keys.length })
      : undefined;
  const rows = new Map(whole?.records.map((row) => [labelOf(keyOf(row)), row]));
  const haveOptedOut = await optedOutAmong(database, relation, whole?.records ?? [], relationOf);

  function treat(record: DataRecord): Treatment {
    const byHand = (note: string): Treatment => ({ effect: "by_hand", note });
    if (listsOptOuts(relation.name)) return { effect: "keep", note: "This table lists opt-outs, so the row stays." };
    if (!isOwn(record))
      return byHand(
        "This mentions them, or belongs to a row of theirs. Change or delete it if it holds personal data.",
      );
    const key = keyOf(record);
    const row = rows.get(labelOf(key));
    if (!row) return byHand("Countersign cannot name this row by a primary key. Change or delete it in the database.");
    const optedOut = haveOptedOut.has(row);
    if (mayDelete && !optedOut)
      return { effect: "delete", note: "The row is deleted.", target: JSON.stringify({ key } satisfies Target) };
    const filled = personalColumns(relation).filter(
      (column) => row[column.name] != null && !String(row[column.name]).startsWith(PLACEHOLDER),
    );
    const clear = filled.filter((column) => !(optedOut && isContactColumn(column)));
    if (clear.length === 0 && optedOut)
      return { effect: "keep", note: "They opted out, so the address or number stays with the opt-out." };
    if (clear.length === 0 || !clear.every((column) => canClear(relation, column)))
      return byHand("This user may not delete the row or clear its personal columns. Do that in the database.");
    const names = clear.map(({ name }) => name);
    const shown = names.filter((name) => !relation.hides?.(name));
    const what = listed(shown.length < names.length ? [...shown, "hidden personal columns"] : shown);
    const why = optedOut ? "They opted out, so the row keeps the address or number" : "The row stays";
    const note = `${why}, and ${what} ${names.length > 1 ? "are" : "is"} cleared. Its other columns are not changed.`;
    const positions = clear.map((column) => relation.columns.indexOf(column));
    return { effect: "anonymise", note, target: JSON.stringify({ key, clear: positions } satisfies Target) };
  }

  return records.map((record) => ({ ...treat(record), id: isKeyed ? labelOf(keyOf(record)) : undefined }));
}

export async function eraseRows(database: Database, visible: Relation, { targets }: ErasureStep): Promise<void> {
  const relation = withHidden(visible);
  const rows = targets.map((each): Target => JSON.parse(each));
  if (rows.length === 0) return;
  await database.write(async (run) => {
    for (const alike of Map.groupBy(rows, ({ clear }) => JSON.stringify(clear)).values()) {
      const keys = alike.map(({ key }) => key);
      const columns = relation.columns.filter((_, position) => alike[0]?.clear?.includes(position));
      const change = alike[0]?.clear
        ? `update ${relation.from} t set ${columns.map((column) => `${identifier(column)} = ${blank(column)}`).join(", ")}`
        : `delete from ${relation.from} t`;
      await run(statement((bind) => `${change} where ${anyOf(relation, keys, bind)}`));
    }
  });
}

const anyOf = (relation: Relation, keys: Key[], bind: Bind) =>
  keys.map((key) => `(${hasKey(relation, key, bind)})`).join(" or ");

/** A column that needs a value gets one that no other row has, and that is no address. */
const blank = ({ notNull, declared }: Column) =>
  notNull ? `('${PLACEHOLDER}' || left(md5(random()::text), 16))::${declared}` : "null";

function canClear({ primaryKey }: Relation, { name, updatable, notNull, kind, array }: Column): boolean {
  return updatable && !primaryKey.includes(name) && (!notNull || (kind === "text" && !array));
}

async function isDeletable(database: Database, { oid = "0" }: Relation): Promise<boolean> {
  const [found] = await database.read<{ deletable: boolean }>(
    statement((bind) => {
      const table = bind(oid, "oid");
      return `select has_table_privilege(${table}, 'delete')
        and not exists (select from pg_constraint where confrelid = ${table}) as deletable`;
    }),
  );
  return found?.deletable === true;
}
