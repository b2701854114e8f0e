import type { DataRecord } from "../../records/values.ts";
import type { Replacement, TouchedRecord } from "../contract/action.ts";
import { liftsOptOut } from "../shared/consent.ts";
import type { Relation } from "./catalog.ts";
import { type Column, reference } from "./columns.ts";
import type { Database } from "./database.ts";
import { asMapped } from "./existing.ts";
import { hasKey, type Key, respell } from "./keyed-rows.ts";
import { pageReader } from "./pages.ts";

const ROWS_A_QUERY = 200;

/** The keys on which a sync can match. As in a sync's match values, their columns are in the table's order. */
function matchKeys({ uniqueKeys, columns }: Relation): string[][] {
  const ordered = uniqueKeys.map((key) => columns.map(({ name }) => name).filter((name) => key.includes(name)));
  const readable = ordered.filter((key, index) => key.length === uniqueKeys[index]?.length);
  return [...new Map(readable.map((key) => [JSON.stringify(key), key])).values()];
}

export function insertedRows(relation: Relation, rows: DataRecord[]): TouchedRecord[] {
  const identity = { fields: matchKeys(relation) };
  return rows.map((after) => ({ stream: relation.name, identity, before: {}, after }));
}

/** A row that is updated, or deleted where `set` is null. */
interface KeyedChange {
  key: Key;
  set: DataRecord | null;
}

const valuesIn = (row: DataRecord, columns: Column[]) =>
  Object.fromEntries(columns.map((each) => [each.name, asMapped(each, row[each.name])]));

/** A row that does not exist is known only by its key. */
export async function touchedRows(
  database: Database,
  relation: Relation,
  rows: KeyedChange[],
): Promise<TouchedRecord[]> {
  const identity = { fields: matchKeys(relation) };
  const fields = identity.fields.flat();
  if (fields.length === 0) return [];
  const names = new Set([...fields, ...rows.flatMap(({ set }) => Object.keys(set ?? {}))]);
  const columns = relation.columns.filter(({ name }) => names.has(name));
  const found = await Array.fromAsync(readRows(database, relation, columns, rows));
  return rows.map(({ key, set }, position) => {
    const row = found[position];
    // An opt-out that the source gives later must still arrive, so a lifted one is not among the replaced values.
    const lifted = (name: string) =>
      set && Object.hasOwn(set, name) && liftsOptOut(relation.name, { [name]: set[name] });
    const known = columns.filter(({ name }) => fields.includes(name) || !lifted(name));
    const before = row ? valuesIn(row, known) : key;
    return { stream: relation.name, identity, before, after: set, position };
  });
}

/** A row that does not exist is not created, so nothing is replaced there. */
export async function* replacedRows(
  database: Database,
  relation: Relation,
  rows: KeyedChange[],
): AsyncIterable<Replacement> {
  const columnsOf = (changes: KeyedChange[]) =>
    relation.columns.filter(
      ({ name, generated }) => !generated && changes.some(({ set }) => !set || Object.hasOwn(set, name)),
    );
  let position = 0;
  for await (const row of readRows(database, relation, columnsOf(rows), rows)) {
    const change = rows[position++] as KeyedChange;
    yield row ? { before: valuesIn(row, columnsOf([change])), after: change.set } : { before: null, after: null };
  }
}

/** Gives each row in turn, or undefined where its key names none. It holds one page at a time. */
async function* readRows(database: Database, relation: Relation, columns: Column[], rows: KeyedChange[]) {
  const keys = await respell(
    database.read,
    relation,
    rows.map(({ key }) => key),
  );
  const readPage = pageReader(database);
  const list = columns.map((column) => reference(column)).join(", ");
  for (let start = 0; start < keys.length; ) {
    const part = keys.slice(start, start + ROWS_A_QUERY);
    const { records, tieNumbers, more } = await readPage({
      columns,
      tieNumber: "t.countersign_position",
      clauses(bind) {
        const selects = part.map(
          (key, index) => `select ${start + index} as countersign_position, ${list}
            from ${relation.from} t where ${hasKey(relation, key, bind)}`,
        );
        return `from (${selects.join(" union all ")}) t order by t.countersign_position`;
      },
      limit: part.length,
    });
    const found = new Map(records.map((record, index) => [Number(tieNumbers[index]), record]));
    const end = more ? Number(tieNumbers.at(-1)) + 1 : start + part.length;
    while (start < end) yield found.get(start++);
  }
}
