import { OperationError } from "../../errors.ts";
import { checkWhere } from "../../records/names.ts";
import type { DataRecord } from "../../records/values.ts";
import { isFault } from "../contract/provider-error.ts";
import type { Selection, Source } from "../contract/source.ts";
import { isUnique, type Listing, type Relation } from "./catalog.ts";
import { fieldOf, fits, reference } from "./columns.ts";
import { START } from "./cursor.ts";
import type { Database } from "./database.ts";
import { after, LOOKUP_BYTES, orderBy, pageReader, positionOf } from "./pages.ts";
import { scan } from "./scan.ts";
import { type Selected, select } from "./selected.ts";
import { allOf, arrayOf, statement } from "./statement.ts";

/** A larger table's size is taken from the planner. */
const COUNTED_ROWS = 200_000;

export function createSource(database: Database, listing: Listing, relation: () => Promise<Relation>): Source {
  const readPage = pageReader(database);
  const selectedBy = async (selection: Selection) => select(await relation(), selection);
  return {
    defaults: { key: listing.primaryKey.length === 1 ? listing.primaryKey[0] : undefined },
    incremental: (selection) => selection.cursorField !== undefined,
    start: () => START,
    scan: async (selection, cursor, limit) => scan(database, readPage, await selectedBy(selection), cursor, limit),

    async check(selection) {
      const selected = await selectedBy(selection);
      checkWhere(selection.where, selected.relation.columns.map(fieldOf), "source.where");
      const warnings = [await checkKey(database, selected), await checkOrder(database, selected)];
      if (selection.since && !selection.timezone && selected.cursor?.kind !== "instant") {
        warnings.push(
          `"${selection.cursorField}" has no time zone, so startFrom is compared in the database's. ` +
            "If the application writes another, set the sync's timezone to it.",
        );
      }
      return warnings.filter((warning) => warning !== undefined);
    },

    async lookup(selection, keys) {
      const { relation, key, columns, conditions, filtered } = await selectedBy(selection);
      const list = arrayOf(keys.filter((each) => fits(key, each)));
      const records: DataRecord[] = [];
      for (let bytes = 0; bytes < LOOKUP_BYTES; ) {
        const page = await readPage({
          columns,
          limit: keys.length,
          clauses: (bind) =>
            `from ${relation.from} t where ${allOf([
              `${reference(key)} = any(${bind(list, `${key.type}[]`)})`,
              conditions(bind),
              records.length > 0 && after([key], positionOf([key], records.at(-1)), bind),
            ])} ${orderBy([key])}`,
        });
        records.push(...page.records);
        if (!page.more) return { records, filtered };
        bytes += page.bytes;
      }
      const found = new Set(records.map((record) => String(record[key.name])));
      return { records, filtered, unknown: keys.filter((each) => !found.has(each)) };
    },

    async count(selection) {
      const { relation, conditions, filtered } = await selectedBy(selection);
      const whole = selection.where.length === 0 && !selection.since;
      if (whole && relation.estimatedRows > COUNTED_ROWS) return Math.round(relation.estimatedRows);
      if (!filtered) return undefined;
      const asked = statement((bind) => `select count(*)::float8 from ${relation.from} t where ${conditions(bind)}`);
      return (await unlessSlow(database.read<{ count: number }>(asked, { timeoutMs: 2000 })))?.[0]?.count;
    },
  };
}

async function unlessSlow<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isFault(error, "unavailable") && error.fault.reason === "timeout") return undefined;
    throw error;
  }
}

/** Where no constraint vouches for the key, today's rows must. */
async function checkKey(database: Database, { relation, key, conditions }: Selected): Promise<string | undefined> {
  const unique = isUnique(relation, [key.name]);
  if (unique && key.notNull) return undefined;
  const value = reference(key);
  const asked = statement(
    (bind) => `select exists (select from ${relation.from} t where ${value} is null) as nulls,
      exists (select from ${relation.from} t where ${conditions(bind)} group by ${value} having count(*) > 1) as repeats`,
  );
  const [found] =
    (await unlessSlow(database.read<{ nulls: boolean; repeats: boolean }>(asked, { timeoutMs: 10_000 }))) ?? [];
  if (found?.nulls || found?.repeats) {
    const fault = found.repeats ? "has the same value in several rows" : "is null in some rows";
    const next = "Name a column that is unique and never null, or make one in a view or a named query.";
    throw new OperationError("invalid_input", `source.key: "${key.name}" ${fault} of "${relation.name}".`, next);
  }
  if (found && relation.kind !== "table") return undefined;
  return `No constraint keeps "${key.name}" unique and not null. Rows that share it count as one, and a row without it is not read.`;
}

/** With sorting forbidden, the planner still sorts only if no index gives the order. */
async function checkOrder(database: Database, selected: Selected): Promise<string | undefined> {
  const { relation, key, cursor } = selected;
  const order = [...new Set(cursor ? [cursor, key] : [key])];
  const plan = await database.read<Record<string, string>>(
    {
      text: `explain (costs off) select ${reference(key)} from ${relation.from} t ${orderBy(order)} limit 1`,
      values: [],
    },
    { settings: ["enable_sort = off"] },
  );
  if (!plan.some((line) => /^\s*(->\s+)?Sort$/.test(line["QUERY PLAN"] ?? ""))) return undefined;
  const names = order.map(({ name }) => name).join(", ");
  const where = relation.kind === "table" ? "" : " on the table behind it";
  return `No index gives "${relation.name}" in the order (${names}), so each page sorts all rows. If there are many, create one${where}.`;
}
