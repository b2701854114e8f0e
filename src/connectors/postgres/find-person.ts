// Finds the rows that name a person, and those that belong to their rows by a foreign key.
import type { Person } from "../../records/person.ts";
import { PHONE_FIELD } from "../../records/phones.ts";
import type { DataRecord } from "../../records/values.ts";
import type { Search } from "../contract/people.ts";
import type { Relation } from "./catalog.ts";
import { type Column, output, reference } from "./columns.ts";
import { lowered } from "./conditions.ts";
import type { Database } from "./database.ts";
import { pageReader } from "./pages.ts";
import { hasRowForEachPerson, ownColumns } from "./person-columns.ts";
import { arrayOf, type Bind } from "./statement.ts";

/** From a customer to their orders, and from those to their lines. */
const LEVELS = 2;

export async function findPerson(
  database: Database,
  relations: Map<string, () => Promise<Relation>>,
  person: Person,
  search: Search,
): Promise<void> {
  const read = (relation: Relation, test: (bind: Bind) => string, limit: number) =>
    pageReader(database)({
      columns: relation.columns,
      clauses: (bind) => `from ${relation.from} t where ${test(bind)}`,
      limit,
    });
  const described: Relation[] = [];
  /** The person's own rows, by the oid of their table. */
  let parents = new Map<string | undefined, DataRecord[]>();

  for (const [name, describe] of relations) {
    const rows = await search.load(name, async (limit) => {
      const relation = await describe();
      described.push(relation);
      if (relation.policed) search.skip(name, "Row-level security may hide rows from this user.");
      const columns = relation.columns.filter((column) => canName(person, column));
      const test = (bind: Bind) => columns.map((column) => mayName(person, column, bind)).join(" or ");
      return columns.length > 0 ? read(relation, test, limit) : { records: [], more: false };
    });
    const relation = described.at(-1);
    if (relation?.name !== name || !relation.oid) continue;
    parents.set(
      relation.oid,
      rows.filter((row) => ownColumns(relation, person, row).length > 0),
    );
  }

  for (let level = 0; level < LEVELS; level++) {
    const children: typeof parents = new Map();
    // A row that stands for a person of its own is not theirs, even if it refers to them.
    for (const relation of described.filter((each) => !hasRowForEachPerson(each))) {
      for (const { from, table, to } of relation.foreignKeys) {
        const column = relation.columns.find(({ name }) => name === from);
        const keys = (parents.get(table) ?? []).flatMap((row) => (row[to] == null ? [] : String(row[to])));
        if (!column || keys.length === 0 || table === relation.oid) continue;
        const test = (bind: Bind) => `${reference(column)} = any(${bind(arrayOf(keys), `${column.type}[]`)})`;
        const rows = await search.load(
          relation.name,
          (limit) => read(relation, test, limit),
          () => true,
        );
        children.set(relation.oid, [...(children.get(relation.oid) ?? []), ...rows]);
      }
    }
    parents = children;
  }
}

function canName({ kind }: Person, column: Column): boolean {
  return column.kind === "text" || column.kind === "json" || (kind === "phone" && PHONE_FIELD.test(column.name));
}

/** It admits more than names the person, and the search decides. */
function mayName({ kind, value }: Person, column: Column, bind: Bind): string {
  const text = `(${output(column)})::text`;
  if (kind === "email") return `strpos(${lowered(text, [value], bind)}, ${bind(value)}) > 0`;
  return `strpos(translate(${text} collate "C", ' ().-', ''), ${bind(value.slice(1))}) > 0`;
}
