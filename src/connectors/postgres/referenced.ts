import type { Relation } from "./catalog.ts";
import type { Column } from "./columns.ts";
import type { Database } from "./database.ts";
import { MATCH, matching } from "./matching.ts";
import { quote, statement } from "./statement.ts";

/** A foreign key that points at the table. Its names are quoted. */
interface ForeignKey {
  table: string;
  columns: { from: string; to: string }[];
  /** Whether this user sees all rows of the table that has the key. */
  isReadable: boolean;
}

/** Those of `matches` whose row another row refers to. Where that cannot be seen, all of them. */
export async function findReferenced(
  database: Database,
  relation: Relation,
  key: Column[],
  matches: string[],
): Promise<string[]> {
  const foreignKeys = await database.read<ForeignKey>(
    statement(
      (bind) => `select k.conrelid::regclass::text as table,
          has_table_privilege(k.conrelid, 'select') and has_schema_privilege(k.connamespace, 'usage')
            and has_table_privilege(k.confrelid, 'select') and not row_security_active(k.conrelid) as "isReadable",
          (select json_agg(json_build_object('from', quote_ident(own.attname), 'to', quote_ident(other.attname)))
            from unnest(k.conkey, k.confkey) pair(own, other)
            join pg_attribute own on (own.attrelid, own.attnum) = (k.conrelid, pair.own)
            join pg_attribute other on (other.attrelid, other.attnum) = (k.confrelid, pair.other)) as columns
        from pg_constraint k where k.confrelid = ${bind(relation.oid ?? "0", "oid")} and k.conparentid = 0`,
    ),
  );
  if (foreignKeys.some(({ isReadable }) => !isReadable)) return matches;
  const found: string[] = [];
  for (const { table, columns } of foreignKeys) {
    const list = columns.map(({ to }, index) => `t.${to} as c${index}`);
    const joined = columns.map(({ from }, index) => `r.${from} = t.c${index}`).join(" and ");
    const rows = await database.read<{ [MATCH]: string }>(
      statement(
        (bind) => `select ${quote(MATCH)} from ${matching(relation, key, matches, list, bind)} t
          where exists (select from ${table} r where ${joined})`,
      ),
    );
    found.push(...rows.map((row) => row[MATCH]));
  }
  return found;
}
