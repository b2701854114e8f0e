import { OperationError } from "../../errors.ts";
import { joinKey, keyName, splitKey } from "../../records/keys.ts";
import { checkWhere } from "../../records/names.ts";
import type { DataRecord } from "../../records/values.ts";
import { conditionsIn } from "../../records/where.ts";
import { isFault } from "../contract/provider-error.ts";
import type { Selection, Source } from "../contract/source.ts";
import type { Listing, Relation } from "./catalog.ts";
import { listReader } from "./column-lists.ts";
import { type Column, fieldOf, fits, reference } from "./columns.ts";
import { type Position, START } from "./cursor.ts";
import type { Database } from "./database.ts";
import { fingerprintReader } from "./fingerprints.ts";
import { type FindRelation, splitAtJoins } from "./join-plan.ts";
import { joinedPages } from "./joined-pages.ts";
import { readAfter } from "./keyset.ts";
import { LOOKUP_BYTES, orderBy, pageReader } from "./pages.ts";
import type { Policies } from "./policies.ts";
import { scan } from "./scan.ts";
import { lacksKey, type Selected, select } from "./selected.ts";
import { arrayOf, type Bind, statement } from "./statement.ts";

/** A larger table's size is taken from the planner. */
const COUNTED_ROWS = 200_000;
/** How many rows beyond one for each key a lookup asks for at once, where keys can repeat. */
const LOOKUP_REPEATS = 1000;

export function createSource(
  database: Database,
  listing: Listing,
  relation: () => Promise<Relation>,
  policies: Policies,
  find: FindRelation,
): Source {
  const readLists = listReader(database);
  const readOwn = pageReader(database);
  const pagesOf = async (selection: Selection) => joinedPages(readOwn, find, await relation(), selection, true);
  const selectedBy = async (selection: Selection) => select(await relation(), selection);
  return {
    defaults: { key: listing.primaryKey.length === 1 ? listing.primaryKey[0] : undefined },
    searchable: true,
    compositeKeys: true,
    incremental: (selection) => selection.cursorField !== undefined,
    uniqueKeys: async (selection) => (await selectedBy(selection)).unique,
    start: () => START,
    sent: () => database.sent(),

    async scan(selection, cursor, limit) {
      const { readPage } = await pagesOf(selection);
      const page = await scan(database, readPage, await selectedBy(selection), cursor, limit);
      await policies.requireRows();
      return page;
    },

    async scanFingerprints(selection, cursor, limit) {
      const selected = await selectedBy(selection);
      if (!selected.fingerprint) return undefined;
      let [keys, fingerprints]: [string[], number[]] = [[], []];
      const reader = fingerprintReader(readLists, selected.keys[0] as Column, (...page) => {
        [keys, fingerprints] = page;
      });
      const { readPage } = await joinedPages(reader, find, selected.relation, selection, true);
      const page = await scan(database, readPage, selected, cursor, limit);
      await policies.requireRows();
      return { keys, fingerprints, cursor: page.cursor, done: page.done };
    },

    async check(selection) {
      const selected = await selectedBy(selection);
      const { own } = splitAtJoins(selected.relation, selection.where, selection.with ?? []);
      checkWhere(conditionsIn(own), selected.relation.columns.map(fieldOf), "source.where");
      const warnings = [
        await policies.warning(),
        await checkKey(database, selected),
        await checkOrder(database, selected),
        ...(await pagesOf(selection)).warnings,
      ];
      if (selection.since && !selection.timezone && selected.cursor?.kind !== "instant") {
        warnings.push(
          `"${selection.cursorField}" has no time zone, so startFrom is compared in the database's. ` +
            "If the application writes another, set the sync's timezone to it.",
        );
      }
      return warnings.filter((warning) => warning !== undefined);
    },

    async lookup(selection, keys) {
      const { relation, keys: order, unique, columns, conditions, filtered, fingerprint } = await selectedBy(selection);
      const { readPage } = await pagesOf(selection);
      const where = (bind: Bind) => `${hasKey(order, keys, bind)} and ${conditions(bind)}`;
      const limit = unique ? keys.length : keys.length + LOOKUP_REPEATS;
      const records: DataRecord[] = [];
      let position: Position = {};
      for (let bytes = 0; bytes < LOOKUP_BYTES; ) {
        const page = await readAfter(
          readPage,
          { relation, columns, where, order, unique, limit, fingerprint },
          position,
        );
        records.push(...page.records);
        await policies.requireRows();
        if (!page.more) return { records, filtered };
        position = page.positionAfter(page.records.length - 1);
        bytes += page.bytes;
      }
      // The last key may have more rows, and is given whole or not at all.
      if (position.ties) records.splice(-position.ties);
      const found = new Set(
        records.map((record) =>
          selection.keyFields ? joinKey(record, selection.keyFields) : String(record[selection.key]),
        ),
      );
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

function hasKey(columns: Column[], keys: string[], bind: Bind): string {
  const possible = keys
    .map((key) => (columns.length > 1 ? splitKey(key) : [key]))
    .filter(
      (parts) => parts.length === columns.length && columns.every((column, index) => fits(column, parts[index] ?? "")),
    );
  const lists = columns.map(({ type }, index) =>
    bind(arrayOf(possible.map((parts) => parts[index] ?? "")), `${type}[]`),
  );
  const names = columns.map((column) => reference(column)).join(", ");
  return columns.length > 1
    ? `(${names}) in (select * from unnest(${lists.join(", ")}))`
    : `${names} = any(${lists[0]})`;
}

async function unlessSlow<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isFault(error, "unavailable") && error.fault.reason === "timeout") return undefined;
    throw error;
  }
}

/** If no constraint makes the key unique, this checks that it is unique in the current rows. */
async function checkKey(database: Database, selected: Selected): Promise<string | undefined> {
  const { relation, keys, unique, conditions } = selected;
  const keyless = lacksKey(selected);
  if (unique && !keyless) return undefined;
  const key = { name: keyName(keys.map(({ name }) => name)), notNull: !keyless };
  const value = keys.map((column) => reference(column)).join(", ");
  const asked = statement(
    (
      bind,
    ) => `select exists (select from ${relation.from} t where ${conditions(bind)} and (${keyless ?? "false"})) as nulls,
      exists (select from ${relation.from} t where ${conditions(bind)} and not (${keyless ?? "false"})
        group by ${value} having count(*) > 1) as repeats`,
  );
  const [found] =
    (await unlessSlow(database.read<{ nulls: boolean; repeats: boolean }>(asked, { timeoutMs: 10_000 }))) ?? [];
  if (found?.nulls || found?.repeats) {
    const fault = found.repeats ? "has the same value in several rows" : "is null in some rows";
    const next =
      "Name a column, or a list of them, that is unique and never null, or make one in a view or a named query.";
    throw new OperationError("invalid_input", `source.key: "${key.name}" ${fault} of "${relation.name}".`, next);
  }
  if (found && relation.kind !== "table") return undefined;
  const lacking = [!unique && "unique", !key.notNull && "from being null"].filter(Boolean).join(", or ");
  const risks = [!unique && "repeated", !key.notNull && "null"].filter(Boolean).join(" or ");
  return `No constraint keeps "${key.name}" ${lacking}. Rows whose key is ${risks} are counted as rejected.`;
}

/** With sorting forbidden, the planner still sorts only if no index gives the order. */
async function checkOrder(database: Database, selected: Selected): Promise<string | undefined> {
  const { relation, keys, cursor } = selected;
  const order = [...new Set(cursor ? [cursor, ...keys] : keys)];
  const plan = await database.read<Record<string, string>>(
    {
      text: `explain (costs off) select from ${relation.from} t ${orderBy(order)} limit 1`,
      values: [],
    },
    { settings: ["enable_sort = off"] },
  );
  if (!plan.some((line) => /^\s*(->\s+)?Sort$/.test(line["QUERY PLAN"] ?? ""))) return undefined;
  const names = order.map(({ name }) => name).join(", ");
  const where = relation.kind === "table" ? "" : " on the table behind it";
  return `No index gives "${relation.name}" in the order (${names}), so each page sorts all rows. If there are many, create one${where}.`;
}
