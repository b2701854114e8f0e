// The two forms of an answer: records, or groups with their aggregates.
import { OperationError, suggest } from "../errors.ts";
import type { DataRecord, FieldType } from "../records/values.ts";
import { type Tally, tallyMaker } from "./aggregates.ts";
import { type Bounds, bytesOf } from "./bounds.ts";
import type { Columns, Row } from "./columns.ts";
import { identityOf, isBlank, rankOf } from "./compare.ts";
import type { Question } from "./question.ts";
import { ranking } from "./ranking.ts";

const DEFAULT_LIMIT = 100;
const TALLY_BYTES = 400;

export interface Shape {
  add(row: Row): void;
  /** No later row can change the answer. */
  settled(): boolean;
  finish(): { rows: DataRecord[]; more: boolean };
}

export function shapeOf(question: Question, columns: Columns, bounds: Bounds): Shape {
  return (question.groupBy?.length || question.aggregate?.length ? groups : records)(question, columns, bounds);
}

const signOf = (direction: string | undefined) => (direction === "desc" ? (-1 as const) : (1 as const));

function records({ fields, orderBy = [], limit = DEFAULT_LIMIT }: Question, columns: Columns, bounds: Bounds): Shape {
  const shown = fields?.map((name) => columns.find(name, "fields"));
  const show = shown
    ? (row: Row) => Object.fromEntries(shown.map(({ name, of }) => [name, of(row) ?? null]))
    : columns.all();
  const orders = orderBy.map(({ field, direction }) => {
    const { of, type } = columns.find(field, "orderBy");
    return { rank: (row: Row) => rankOf(of(row), type), sign: signOf(direction) };
  });
  const top = ranking(orders, limit, show, bounds);
  return {
    add: top.add,
    settled: () => orders.length === 0 && top.overflows(),
    finish: () => ({ rows: top.rows(), more: top.overflows() }),
  };
}

function groups(question: Question, columns: Columns, bounds: Bounds): Shape {
  const { groupBy = [], aggregate = [], orderBy = [], limit = DEFAULT_LIMIT } = question;
  const keys = groupBy.map((name) => columns.find(name, "groupBy"));
  const outputs: { name: string; type: FieldType | undefined }[] = [...keys];
  const makers = aggregate.map((each, index) => {
    const path = `aggregate.${index}`;
    if (outputs.some(({ name }) => name === each.as)) {
      throw new OperationError("invalid_input", `${path}.as: "${each.as}" is used twice.`, "Choose another name.");
    }
    const counted = each.field === undefined || (each.fn === "count" && each.field === "*");
    const column = counted ? undefined : columns.find(each.field ?? "", `${path}.field`);
    outputs.push({ name: each.as, type: each.fn === "min" || each.fn === "max" ? column?.type : "number" });
    return tallyMaker(each, column, path);
  });
  const names = outputs.map(({ name }) => name);
  const indexOf = (name: string, path: string) => {
    if (names.includes(name)) return names.indexOf(name);
    const message = `${path}: "${name}" is neither in groupBy nor the name of an aggregate.`;
    throw new OperationError("invalid_input", message, suggest(name, names));
  };
  const shown = (question.fields ?? names).map((name) => [name, indexOf(name, "fields")] as const);
  const orders = [...orderBy, ...groupBy.map((field) => ({ field, direction: "asc" }))].map(({ field, direction }) => {
    const index = indexOf(field, "orderBy");
    return { rank: (values: unknown[]) => rankOf(values[index], outputs[index]?.type), sign: signOf(direction) };
  });

  const found = new Map<string, { values: unknown[]; tallies: Tally[] }>();
  function groupOf(values: unknown[]) {
    const key = JSON.stringify(values.map((value, index) => value !== null && identityOf(value, keys[index]?.type)));
    const known = found.get(key);
    if (known) return known;
    const next = "Group by a field with fewer different values, or narrow it with where.";
    bounds.hold(bytesOf(key) + bytesOf(values) + makers.length * TALLY_BYTES, next);
    const group = { values, tallies: makers.map((make) => make()) };
    found.set(key, group);
    return group;
  }
  // With nothing to group by there is one row, even if there are no records.
  const only = keys.length === 0 ? groupOf([]) : undefined;

  return {
    add(row) {
      const { tallies } = only ?? groupOf(keys.map(({ of }) => (isBlank(of(row)) ? null : of(row))));
      for (const tally of tallies) tally.add(row);
    },
    settled: () => false,
    finish() {
      const show = (values: unknown[]) => Object.fromEntries(shown.map(([name, index]) => [name, values[index]]));
      const top = ranking(orders, limit, show, bounds);
      for (const { values, tallies } of found.values()) top.add([...values, ...tallies.map((tally) => tally.result())]);
      return { rows: top.rows(), more: top.overflows() };
    },
  };
}
