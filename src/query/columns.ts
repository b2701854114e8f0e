import { type DataRecord, type FieldType, valueAt } from "../records/values.ts";
import { isBlank } from "./compare.ts";
import type { Side } from "./side.ts";

/** A record of `from`, with the values that `Columns.joinedReaders` read from one of its matches, in that order. */
export interface Row {
  left: DataRecord;
  right?: unknown[];
}

export interface Column {
  /** As the question spells it. */
  name: string;
  type: FieldType | undefined;
  of(row: Row): unknown;
}

/** Resolves the names in a question, and so learns which fields each side has to give. */
export class Columns {
  /** These read the values that are needed from each joined record. */
  readonly joinedReaders: ((record: DataRecord) => unknown)[] = [];
  readonly #left: Side;
  readonly #right: Side | undefined;
  readonly #withoutValue = new Set<string>();

  /** `right` is absent where rows have no joined fields, as after an anti join. */
  constructor(left: Side, right: Side | undefined) {
    this.#left = left;
    this.#right = right;
  }

  /** A plain name means the field of `from` where both sides have it. `path` names it in errors. */
  find(name: string, path: string): Column {
    const [side, field] = this.#locate(name);
    const { type, read } = this.field(side, field, path);
    if (side === this.#left) return { name, type, of: ({ left }) => read(left) };
    const index = this.joinedReaders.push(read) - 1;
    return { name, type, of: ({ right }) => right?.[index] };
  }

  field(side: Side, field: string, path: string) {
    const type = side.use(field, path);
    // Nothing else can catch a mistyped name in a stream without a schema, or inside a nested value.
    const label = `${side.label}.${field}`;
    let seen = type !== undefined;
    const read = (record: DataRecord) => {
      const value = valueAt(record, field);
      if (seen) return value;
      seen = !isBlank(value);
      this.#withoutValue[seen ? "delete" : "add"](label);
      return value;
    };
    return { type, read };
  }

  /** Shows every field of a row, with the joined record under `join`. */
  all(): (row: Row) => DataRecord {
    this.#left.useAll();
    if (!this.#right) return ({ left }) => left;
    this.#right.useAll();
    const index = this.joinedReaders.push((record) => record) - 1;
    return ({ left, right }) => ({ ...left, join: right?.[index] ?? null });
  }

  /** `more` are the labels of other fields that had no value. */
  warnings(more: string[]): string[] {
    return [...new Set([...more, ...this.#withoutValue])].map(
      (label) => `No record has a value in ${label}. Check that name.`,
    );
  }

  #locate(name: string): [Side, string] {
    const [left, right] = [this.#left, this.#right];
    if (left.declares(name)) return [left, name];
    const prefixed = (side: Side | undefined, prefixes: (string | undefined)[]): [Side, string] | undefined => {
      const prefix = prefixes.find((each) => each && name.startsWith(`${each}.`));
      return side && prefix ? [side, name.slice(prefix.length + 1)] : undefined;
    };
    const located =
      prefixed(right, ["join"]) ??
      prefixed(left, ["from", left.streamName]) ??
      prefixed(right, [right?.streamName]) ??
      prefixed(left, [left.connection]) ??
      prefixed(right, [right?.connection]);
    return located ?? [right?.declares(name) && left.hasSchema ? right : left, name];
  }
}
