import { OperationError } from "../../errors.ts";
import { matchName } from "../../records/compound-match.ts";
import { type Destination, NO_MATCH, type Outcome, type Target } from "../contract/destination.ts";
import { keepingOptOuts, optOutsIn, optOutWarning } from "../shared/consent.ts";
import { append } from "./append.ts";
import { isUnique, type Listing, type Relation } from "./catalog.ts";
import { type Column, fieldOf } from "./columns.ts";
import type { Database, Run } from "./database.ts";
import { findExisting } from "./existing.ts";
import { DROPPED, POLICED } from "./incoming.ts";
import { hasStoredKey, ignoresCase, matchColumns, storedKeys } from "./matching.ts";
import { isOrderable, pageReader } from "./pages.ts";
import { columnProvisioner, tableProvisioner } from "./provisioner.ts";
import { findReferenced } from "./referenced.ts";
import { arrayOf, quote, statement } from "./statement.ts";
import { storedForm } from "./stored-form.ts";
import { upsert } from "./upsert.ts";

/** From this size on, a scan for each batch is worth a warning. */
const LARGE_TABLE_ROWS = 50_000;

/** One bad row rolls back its whole transaction. The write then throws `refused`, and the engine bisects the batch. */
export function createDestination(
  database: Database,
  listing: Listing,
  relation: () => Promise<Relation>,
): Destination {
  const readPage = pageReader(database);
  const shared = {
    batch: { records: 1000, bytes: 2_000_000 },
    provisioner: columnProvisioner(database, listing),
    // None is marked as required, because an update needs none of them.
    fields: async () =>
      (await relation()).columns
        .filter(({ generated }) => !generated)
        .map((column) => ({
          ...fieldOf(column),
          asStored: storedForm(column),
          ...((column.notNull || column.hasDefault) && { needsValue: true }),
          ...(column.hasDefault && { hasDefault: true }),
        })),
  };
  const keyless: Destination = {
    ...shared,
    keyless: true,
    write: (target, records) => append(database, relation, target, records),
  };

  return {
    ...shared,
    matchingOn: (field) => (field === NO_MATCH ? keyless : undefined),
    defaultMatchOn: listing.primaryKey,
    matchesSeveral: true,
    renames: true,
    lookupBeforeInsert: true,
    check: async (target) => check(await relation(), target),
    lookup: async (target, matches, maxRequests) =>
      findExisting(readPage, await relation(), target, matches, maxRequests),
    optOutsIn,
    asWritten: ({ alwaysWritten = [] }, { values }, existing) =>
      existing ? keepingOptOuts(values, existing.values, alwaysWritten) : values,
    async write(target, records) {
      const table = await relation();
      return database.write((run) => upsert(run, table, target, records));
    },
    async remove(target, matches) {
      const table = await relation();
      return database.write((run) => remove(run, table, matchColumns(table, target), matches));
    },
    async referenced(target, matches) {
      const table = await relation();
      return findReferenced(database, table, matchColumns(table, target), matches);
    },
  };
}

/** A table that is yet to be created. It can be planned for, and is written only once it is listed like any other. */
export function newTable(database: Database, name: string): Destination {
  const listing: Listing = { name, from: quote(name), kind: "table", derived: false, primaryKey: [], writable: true };
  return {
    ...createDestination(database, listing, () => Promise.reject(new Error("The table has not been created."))),
    // It is created with a key.
    matchingOn: undefined,
    provisioner: tableProvisioner(database, name),
    fields: async () => [],
    check: async (target) => [optOutWarning(target)].filter((warning) => warning !== false),
  };
}

/** If two rows differ only in an address's case, someone else may have written one of them, so neither is deleted. */
async function remove(run: Run, relation: Relation, key: Column[], matches: string[]): Promise<Outcome[]> {
  const stored = await storedKeys(run, relation, key, matches);
  const single = [...stored.values()].filter((keys) => keys.length === 1).flat();
  const deletion = statement(
    (bind) => `delete from ${relation.from} t using unnest(${bind(arrayOf(single), "text[]")}) p(stored)
      where ${hasStoredKey(key)}`,
  );
  const deleted = single.length > 0 ? (await run(deletion)).count : 0;
  // A row that was not deleted here may have been deleted by someone else meanwhile.
  const left = deleted < single.length ? await storedKeys(run, relation, key, matches) : undefined;
  return matches.map((match) => {
    const [, duplicate] = stored.get(match) ?? [];
    if (duplicate !== undefined)
      return { status: "rejected", reason: `duplicate:${matchName(key.map(({ name }) => name))}` };
    if (!left?.has(match)) return { status: "ok" };
    return relation.policed ? POLICED : DROPPED;
  });
}

function requireIdentifying(relation: Relation, key: Column[], matchOn: string): void {
  const identifies = (names: string[]) =>
    isUnique(relation, names) && relation.columns.every((each) => !names.includes(each.name) || isOrderable(each));
  if (identifies(key.map(({ name }) => name))) return;
  const others = relation.uniqueKeys
    .filter((names) => identifies(names) && !names.some((name) => relation.hides?.(name)))
    .map((names) => (names[1] ? JSON.stringify(names) : names[0]));
  const choice = others.length > 0 ? `, or match on ${[...new Set(others)].join(" or ")}` : "";
  throw new OperationError(
    "invalid_input",
    `destination.matchOn: no unique index keeps "${matchOn}" unique in "${relation.name}".`,
    `Create one on ${key.length > 1 ? "those columns" : "that column alone"}${choice}.`,
  );
}

function check(relation: Relation, target: Target): string[] {
  const columns = matchColumns(relation, target);
  requireIdentifying(relation, columns, target.matchOn);
  const key = columns[0] as Column;
  const needed = relation.columns
    .filter(({ name, notNull, hasDefault }) => notNull && !hasDefault && !target.fields.includes(name))
    .map(({ name }) => (relation.hides?.(name) ? "a hidden column" : name));
  const scans = key.kind === "text" && !ignoresCase(relation, key) && relation.estimatedRows >= LARGE_TABLE_ROWS;
  return [
    optOutWarning(target),
    needed.length > 0 &&
      !target.updatesOnly &&
      `Nothing maps to ${needed.join(", ")}, which a new row needs. Existing rows are updated; new ones will be ` +
        "rejected, or left out with the mode update_only.",
    scans &&
      `If "${key.name}" holds email addresses, each batch scans the table to match them without regard to case. ` +
        `To spare that: create index on ${relation.from} (lower(${quote(key.name)})).`,
  ].filter((warning) => warning !== false);
}
