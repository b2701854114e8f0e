import { OperationError } from "../../errors.ts";
import type { Selection } from "../contract/source.ts";
import { columnsFor, isUnique, type Relation, requireColumn } from "./catalog.ts";
import { type Column, reference } from "./columns.ts";
import { filterOf } from "./conditions.ts";
import { lookbacks } from "./lookback.ts";
import { isOrderable } from "./pages.ts";
import type { Fingerprinting } from "./row-hash.ts";
import { allOf, type Bind } from "./statement.ts";

/** A selection in the terms of its relation. */
export interface Selected {
  relation: Relation;
  /** The columns of the key, of which there is usually one. */
  keys: Column[];
  /** A constraint keeps any two rows from sharing a key. */
  unique: boolean;
  cursor?: Column;
  columns: Column[];
  /** `where` and `since`. */
  conditions(bind: Bind): string;
  filtered: boolean;
  /** Set if it was asked for, and one column identifies every row. */
  fingerprint?: Fingerprinting;
}

/** Throws `invalid_input` if the selection cannot work, also when the table has changed since the sync was saved. */
export function select(relation: Relation, selection: Selection): Selected {
  const names = selection.keyFields ?? [selection.key];
  const keys = names.map((name) => requireColumn(relation, name, "source.key"));
  const key = keys.find((column) => !isOrderable(column));
  if (key) {
    const message = `source.key: "${key.name}" is of type ${key.declared}, which cannot identify a record.`;
    throw new OperationError("invalid_input", message, "Name a unique column of numbers, text or UUIDs.");
  }
  const cursor = selection.cursorField ? cursorColumn(relation, selection.cursorField) : undefined;
  const { since, timezone } = selection;
  if (since && !(cursor && lookbacks[cursor.kind]?.present)) {
    const message = "startFrom: without a time or date as cursorField, nothing says when a row last changed.";
    throw new OperationError("invalid_input", message, "Name such a cursorField, or leave startFrom out.");
  }
  const filter = filterOf(relation, selection.where);
  const fields = [...names, ...(cursor ? [cursor.name] : []), ...selection.fields];
  const unique = isUnique(relation, names) && !relation.hasChildren;
  const { fingerprint } = selection;
  const without = cursor && fingerprint?.withoutCursor ? [...keys, cursor] : keys;
  return {
    relation,
    keys,
    unique,
    fingerprint:
      fingerprint && unique && keys.length === 1 && keys[0]?.notNull ? { seed: fingerprint.seed, without } : undefined,
    cursor,
    columns: columnsFor(relation, fields, "source"),
    conditions: (bind) => allOf([filter.sql(bind), cursor && since && changedSince(cursor, since, timezone, bind)]),
    filtered: filter.filtered,
  };
}

/** The condition that a row lacks a part of its key. Undefined if none can. */
export function lacksKey({ keys }: Selected): string | undefined {
  return keys.flatMap((column) => (column.notNull ? [] : `${reference(column)} is null`)).join(" or ") || undefined;
}

function cursorColumn(relation: Relation, name: string): Column {
  const column = requireColumn(relation, name, "source.cursorField");
  if (!column.array && lookbacks[column.kind] && column.type !== "money") return column;
  throw new OperationError(
    "invalid_input",
    `source.cursorField: "${name}" is of type ${column.declared}, not a timestamp, a date or a rising number.`,
    "Name the column that records the last change, or leave cursorField out to read everything on each run.",
  );
}

function changedSince(cursor: Column, since: string, timezone: string | undefined, bind: Bind): string {
  const instant = bind(since, "timestamptz");
  if (cursor.kind === "instant") return `${reference(cursor)} >= ${instant}`;
  const zone = timezone ? bind(timezone) : "current_setting('TimeZone')";
  return `${reference(cursor)} >= (${instant} at time zone ${zone})::${cursor.type}`;
}
