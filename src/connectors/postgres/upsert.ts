import type { Outcome, Target, WriteRecord } from "../contract/destination.ts";
import { type Relation, requireColumn } from "./catalog.ts";
import { type Column, reference } from "./columns.ts";
import type { Run } from "./database.ts";
import { assignments, differs, incoming, insertion, PLACE } from "./incoming.ts";
import { storedKeys } from "./matching.ts";
import { arrayOf, type Bind, statement } from "./statement.ts";

/** Records that one statement can write, since they have the same fields and need the same step. */
interface Group {
  relation: Relation;
  key: Column;
  columns: Column[];
  records: WriteRecord[];
  rows(bind: Bind): string;
}

/**
 * Inserts and updates are separate statements: `ON CONFLICT` would test an existing row's record against the NOT NULL
 * columns that it does not map, and spend a sequence's numbers. No statement runs that has no row to change, so not
 * even a statement-level trigger fires for nothing.
 */
export async function upsert(run: Run, relation: Relation, target: Target, records: WriteRecord[]): Promise<Outcome[]> {
  const key = requireColumn(relation, target.matchOn, "destination.matchOn");
  const mapped = target.fields.map((name) => requireColumn(relation, name, "mapping"));
  const matches = records.flatMap(({ match, renameFrom }) => (renameFrom ? [match, renameFrom] : [match]));
  const stored = await storedKeys(run, relation, key, matches);
  const keysOf = ({ match, renameFrom }: WriteRecord) => stored.get(match) ?? stored.get(renameFrom ?? match);
  const stepOf = (record: WriteRecord) => (stored.has(record.match) ? "update" : keysOf(record) ? "rename" : "insert");
  const columnsOf = ({ values }: WriteRecord) => mapped.filter(({ name }) => values[name] !== undefined);

  const unwritten = new Set<WriteRecord>();
  const groups = Map.groupBy(records, (each) =>
    JSON.stringify([stepOf(each), columnsOf(each).map(({ name }) => name)]),
  );
  for (const alike of groups.values()) {
    const first = alike[0] as WriteRecord;
    const step = stepOf(first);
    // An update leaves the key out, so an address keeps its stored spelling.
    const columns = columnsOf(first).filter((column) => column !== key || step !== "update");
    if (columns.length === 0) continue;
    const json = `[${alike.map((record) => record.json).join(",")}]`;
    const rows = (bind: Bind) => incoming(columns, json, bind, target.timezone);
    const group = { relation, key, columns, records: alike, rows };
    for (const record of step === "insert" ? await insert(run, group) : await update(run, group, keysOf)) {
      unwritten.add(record);
    }
  }
  return records.map((record) =>
    unwritten.has(record) ? { status: "failed", reason: "not_written" } : { status: "ok", created: !keysOf(record) },
  );
}

/** Gives the records that a trigger dropped. One that only sent them to another partition also reports no row. */
async function insert(run: Run, { relation, key, columns, records, rows }: Group): Promise<WriteRecord[]> {
  const { count } = await run(statement((bind) => insertion(relation.from, columns, rows(bind))));
  if (count === records.length) return [];
  const matches = records.map(({ match }) => match);
  const stored = await storedKeys(run, relation, key, matches);
  return records.filter(({ match }) => !stored.has(match));
}

/** Gives the records whose row was deleted meanwhile, or that a trigger or a row policy kept from it. */
async function update(
  run: Run,
  { relation, key, columns, records, rows }: Group,
  keysOf: (record: WriteRecord) => string[] | undefined,
): Promise<WriteRecord[]> {
  type Pair = { place: number; stored: string };
  const joined = (pairs: Pair[], bind: Bind) =>
    `${rows(bind)} r join unnest(${bind(arrayOf(pairs.map(({ place }) => place)), "int[]")},
      ${bind(arrayOf(pairs.map(({ stored }) => stored)), "text[]")}) p(place, stored) on p.place = r.${PLACE}`;
  const sameKey = `${reference(key)} = p.stored::${key.type}`;

  const all = records.flatMap((record, index) => keysOf(record)?.map((stored) => ({ place: index + 1, stored })) ?? []);
  const changing = await run<Pair>(
    statement(
      (bind) => `select p.* from ${joined(all, bind)} left join ${relation.from} t on ${sameKey}
        where ${reference(key)} is null or ${differs(columns)}`,
    ),
  );
  if (changing.length === 0) return [];
  const changed = await run<Pair>(
    statement(
      (bind) => `update ${relation.from} t set ${assignments(columns)} from ${joined(changing, bind)}
        where ${sameKey} returning p.stored`,
    ),
  );
  const written = new Set(changed.map(({ stored }) => stored));
  return changing.flatMap(({ place, stored }) => (written.has(stored) ? [] : (records[place - 1] ?? [])));
}
