import { z } from "zod";
import type { DataRecord } from "../../records/values.ts";
import { plural } from "../../wording.ts";
import { type Action, defineAction } from "../contract/action.ts";
import type { Host } from "../contract/connector.ts";
import { isFault } from "../contract/provider-error.ts";
import { liftsOptOut } from "../shared/consent.ts";
import { type Relation, withHidden } from "./catalog.ts";
import { type Column, decoderOf, output } from "./columns.ts";
import type { Database, Run } from "./database.ts";
import { assignments, incoming, insertion, PLACE } from "./incoming.ts";
import { hasKey, type Key, keyColumns, labelOf, respell, writableColumns } from "./keyed-rows.ts";
import { cascades, previewRows, SHOWN_ROWS } from "./previews.ts";
import { type Bind, statement } from "./statement.ts";
import { insertedRows, replacedRows, touchedRows } from "./touched.ts";

const STATEMENT_ROWS = 100;

const filled = (record: object) => Object.keys(record).length > 0;
const table = z.string().min(1).max(200);
const values = z.record(z.string(), z.unknown()).refine(filled, "name at least one column");
const key = z
  .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
  .refine(filled, "name the columns of a unique key")
  .describe('The columns of a unique key, such as {"id": 7}');
const list = <T extends z.ZodType>(item: T) => z.array(item).min(1).max(1000);

export function createActions(
  database: Database,
  host: Host,
  tableNamed: (name: string) => Promise<Relation>,
): Record<string, Action> {
  /** Only a failure during commit leaves the outcome unknown. Any earlier failure has written nothing. */
  async function atOnce<T>(name: string, work: (run: Run, relation: Relation) => Promise<T>): Promise<T> {
    let committing = false;
    try {
      const relation = await tableNamed(name);
      return await database.write(async (run) => {
        const result = await work(run, relation);
        committing = true;
        return result;
      });
    } catch (error) {
      if (committing || !isFault(error, "unavailable")) throw error;
      const summary = "the database could not be reached or did not finish in time, and nothing was changed.";
      throw host.error({ ...error.fault, kind: "account", summary });
    }
  }

  const insert = defineAction({
    description: "Inserts rows into a table, all or none. A column that is left out gets its default.",
    input: z.strictObject({ table, rows: list(values) }),
    risk: "medium",
    repeat: "never",
    stream: (input) => input.table,
    summary: (input) => `Insert ${plural(input.rows.length, "row")} into the table ${input.table}`,
    async check(input) {
      const relation = await tableNamed(input.table);
      for (const [index, row] of input.rows.entries()) writableColumns(relation, row, `input.rows.${index}`);
    },
    items: "rows",
    preview: async ({ rows }) => ({
      changes: rows.slice(0, SHOWN_ROWS).map((after, index) => ({ label: `Row ${index + 1}`, before: null, after })),
      omitted: Math.max(0, rows.length - SHOWN_ROWS),
    }),
    touches: async (input) => insertedRows(withHidden(await tableNamed(input.table)), input.rows),
    run: (input) =>
      atOnce(input.table, async (run, relation) => {
        const primary = relation.columns.filter(({ name }) => relation.primaryKey.includes(name));
        const list = primary.map((column) => `${output(column)}::text`).join(", ");
        const returning = list && `returning to_json(array[${list}]) as key`;
        const reply = { inserted: 0, keys: [] as DataRecord[] };
        for (const rows of consecutive(input.rows, (row, [first]) => sameFields(row, first))) {
          const columns = writableColumns(relation, rows[0], "input.rows");
          const inserted = await run<{ key: string[] }>(
            statement(
              (bind) =>
                `${insertion(relation.from, columns, incoming(columns, JSON.stringify(rows), bind))} ${returning}`,
            ),
          );
          reply.inserted += inserted.count;
          reply.keys.push(...inserted.map((row) => recordOf(primary, row.key)));
        }
        return { reply };
      }),
  });

  const update = defineAction({
    description: "Sets columns of rows that are named by a unique key, in one transaction. Null clears a column.",
    input: z.strictObject({ table, rows: list(z.strictObject({ key, set: values })) }),
    risk: "medium",
    repeat: "always",
    hazards: (input) => (input.rows.some(({ set }) => liftsOptOut(input.table, set)) ? ["lifts_opt_out"] : []),
    stream: (input) => input.table,
    summary: (input) => `Update ${plural(input.rows.length, "row")} of the table ${input.table}`,
    async check(input) {
      const relation = await tableNamed(input.table);
      for (const [index, row] of input.rows.entries()) {
        keyColumns(relation, row.key, `input.rows.${index}.key`);
        writableColumns(relation, row.set, `input.rows.${index}.set`);
      }
    },
    async preview(input) {
      const relation = await tableNamed(input.table);
      const rows = input.rows.map(({ key, set }) => ({
        key,
        columns: writableColumns(relation, set, "set"),
        after: set,
      }));
      return previewRows(database, relation, rows);
    },
    items: "rows",
    async *replaces(input) {
      yield* replacedRows(database, await tableNamed(input.table), input.rows);
    },
    touches: async (input) => touchedRows(database, withHidden(await tableNamed(input.table)), input.rows),
    run: (input) =>
      atOnce(input.table, async (run, relation) => {
        const keys = await respell(
          run,
          relation,
          input.rows.map((row) => row.key),
        );
        const all = input.rows.map(({ key, set }, position) => ({ key: keys[position] ?? key, set, position }));
        const unique = withHidden(relation).uniqueKeys.flat();
        // Rows share a statement only where their order cannot matter.
        const groups = consecutive(
          all,
          ({ key, set }, group) =>
            sameFields(set, group[0].set) &&
            sameFields(key, group[0].key) &&
            !unique.some((name) => Object.hasOwn(set, name)) &&
            group.every((other) => labelOf(other.key) !== labelOf(key)),
        );
        let updated = 0;
        const failedPositions: number[] = [];
        for (const rows of groups) {
          const columns = writableColumns(relation, rows[0].set, "input.rows");
          const changed = await run<{ place: number }>(
            statement((bind) => {
              const pairs = rows.map(
                ({ key }, index) => `(r.${PLACE} = ${index + 1} and ${hasKey(relation, key, bind)})`,
              );
              return `update ${relation.from} t set ${assignments(columns)}
                from ${incoming(columns, JSON.stringify(rows.map(({ set }) => set)), bind)} r
                where ${pairs.join(" or ")} returning r.${PLACE}::int as place`;
            }),
          );
          const places = new Set(changed.map(({ place }) => place));
          updated += changed.count;
          failedPositions.push(...rows.flatMap(({ position }, index) => (places.has(index + 1) ? [] : position)));
        }
        return { reply: { updated, notFound: failedPositions.length }, failedPositions };
      }),
  });

  const remove = defineAction({
    description: "Deletes rows that are named by a unique key, in one transaction.",
    input: z.strictObject({ table, keys: list(key) }),
    risk: "high",
    repeat: "always",
    hazards: () => ["deletes"],
    stream: (input) => input.table,
    summary: (input) => `Delete ${plural(input.keys.length, "row")} from the table ${input.table}`,
    async check(input) {
      const relation = await tableNamed(input.table);
      for (const [index, each] of input.keys.entries()) keyColumns(relation, each, `input.keys.${index}`);
    },
    async preview(input) {
      const relation = await tableNamed(input.table);
      const rows = input.keys.map((each) => ({ key: each, columns: relation.columns, after: null }));
      const preview = await previewRows(database, relation, rows);
      return { ...preview, notes: [...(await cascades(database, relation)), ...(preview.notes ?? [])] };
    },
    items: "keys",
    async *replaces(input) {
      yield* replacedRows(database, await tableNamed(input.table), deletesOf(input.keys));
    },
    touches: async (input) => touchedRows(database, withHidden(await tableNamed(input.table)), deletesOf(input.keys)),
    run: (input) =>
      atOnce(input.table, async (run, relation) => {
        const keys = await respell(run, relation, input.keys);
        const named = (bind: Bind) => keys.map((each) => hasKey(relation, each, bind)).join(" or ");
        const { count: deleted } = await run(
          statement((bind) => `delete from ${relation.from} t where ${named(bind)}`),
        );
        return { reply: { deleted, notFound: input.keys.length - deleted } };
      }),
  });

  return { insert, update, delete: remove };
}

const deletesOf = (keys: Key[]) => keys.map((each) => ({ key: each, set: null }));

function recordOf(columns: Column[], texts: string[]): DataRecord {
  const decode = (column: Column, text = "") =>
    column.kind === "integer" ? +text : (decoderOf(column)?.(text) ?? text);
  return Object.fromEntries(columns.map((column, index) => [column.name, decode(column, texts[index])]));
}

const sameFields = (one: object, other: object) =>
  JSON.stringify(Object.keys(one)) === JSON.stringify(Object.keys(other));

/** Each statement costs a round trip, so neighbours that can share one are grouped. */
function consecutive<T>(items: T[], joins: (item: T, group: [T, ...T[]]) => boolean): [T, ...T[]][] {
  const groups: [T, ...T[]][] = [];
  for (const item of items) {
    const last = groups.at(-1);
    if (last && last.length < STATEMENT_ROWS && joins(item, last)) last.push(item);
    else groups.push([item]);
  }
  return groups;
}
