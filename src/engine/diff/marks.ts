import { isObject } from "../../records/json.ts";
import { type DataRecord, valueAt } from "../../records/values.ts";
import type { Pipeline } from "../definition/pipeline.ts";

const [FIELD, LIST] = ["field:", "list:"];

/**
 * What a sync has put on a destination record is a set of marks: the fields in which it delivered a value, and the
 * lists that it joined. A set is stored as bits, whose names the sync's state lists. No value is stored.
 */
export class Marks {
  /** Every field that the mapping writes. */
  readonly mapped: bigint;
  /** The fields whose entry says `ifNull: "clear"`, and those that a null never clears. */
  readonly alwaysCleared: bigint;
  readonly neverCleared: bigint;
  /** The fields that are mapped to a constant null. Their clears were approved with the mapping, so no guard counts them. */
  readonly constantNull: bigint;
  /** The fields that are written only to a new record, and those that are written only where there is no value. */
  readonly onCreate: bigint;
  readonly ifEmpty: bigint;
  /** Names the fields whose rules change what a write does. It is empty where all have the default rules. */
  readonly rulesText: string;
  /** The lists that the sync puts its records on now. */
  readonly lists: bigint;
  /** The marks of a record that gives every field and joins every list, as most do. */
  readonly whole: bigint;
  /** The lists that a row from before marks were kept is taken to be on. */
  readonly inherited: bigint;
  readonly #names: string[];
  readonly #fields: { path: string; bit: bigint; read: (values: DataRecord) => unknown }[];
  /** An empty text clears a field where the destination has typed fields. Elsewhere it is a value like any other. */
  readonly #emptyIsBlank: boolean;

  /** Adds the names that are new to `names`. */
  constructor(names: string[], { revision, lists, destination }: Pipeline, inheritedLists: string[]) {
    this.#names = names;
    this.#emptyIsBlank = destination.lookup !== undefined;
    const { matchOn, matchFields = [matchOn] } = revision;
    const entries = Object.entries(revision.definition.mapping).filter(([path]) => !matchFields.includes(path));
    this.#fields = entries.map(([path]) => ({ path, bit: this.#bitOf(FIELD + path), read: readerOf(path) }));
    const having = (key: "ifNull" | "write" | "value", rule: string | null) =>
      this.#setOf(
        FIELD,
        entries.filter(([, entry]) => isObject(entry) && entry[key] === rule).map(([path]) => path),
      );
    this.mapped = this.#setOf(
      FIELD,
      entries.map(([path]) => path),
    );
    this.alwaysCleared = having("ifNull", "clear");
    this.constantNull = having("value", null);
    this.onCreate = having("write", "on_create");
    this.ifEmpty = having("write", "if_empty");
    this.neverCleared = having("ifNull", "skip") | this.onCreate | this.ifEmpty;
    const ruled = [this.alwaysCleared, this.onCreate, this.ifEmpty].map((set) => this.fieldsIn(set).sort());
    this.rulesText = ruled.flat().length === 0 ? "" : JSON.stringify(ruled);
    this.lists = this.ofLists(lists);
    this.whole = this.mapped | this.lists;
    this.inherited = this.ofLists(inheritedLists);
  }

  /** The mapped fields that a record gives no value for: `blank` ones would clear it, and `missing` ones leave it. */
  gapsIn(values: DataRecord): { blank: bigint; missing: bigint } | undefined {
    let gaps: { blank: bigint; missing: bigint } | undefined;
    for (const { bit, read } of this.#fields) {
      const value = read(values);
      if (value != null && (value !== "" || !this.#emptyIsBlank)) continue;
      gaps ??= { blank: 0n, missing: 0n };
      gaps[value === undefined ? "missing" : "blank"] |= bit;
    }
    return gaps;
  }

  /** Whether what is written depends on what the destination holds. */
  get needsLookup(): boolean {
    return (this.onCreate | this.ifEmpty) !== 0n;
  }

  /** The fields that the `write` rules keep from a destination record with these values. */
  keptIn(present: DataRecord): bigint {
    if (this.ifEmpty === 0n) return this.onCreate;
    const { blank = 0n, missing = 0n } = this.gapsIn(present) ?? {};
    return this.onCreate | (this.ifEmpty & ~blank & ~missing);
  }

  ofLists(ids: string[]): bigint {
    return this.#setOf(LIST, ids);
  }

  /** The mapped fields for which `test` holds. */
  ofFields(test: (path: string) => boolean): bigint {
    return this.#fields.reduce((set, { path, bit }) => (test(path) ? set | bit : set), 0n);
  }

  listsIn(set: bigint): string[] {
    return this.#namesIn(LIST, set);
  }

  fieldsIn(set: bigint): string[] {
    return this.#namesIn(FIELD, set);
  }

  /** A copy of `values` without the fields in `set`. */
  without(values: DataRecord, set: bigint): DataRecord {
    return this.#fields.reduce((rest, { path, bit }) => (set & bit ? omit(rest, path) : rest), values);
  }

  #bitOf(name: string): bigint {
    const known = this.#names.indexOf(name);
    return 1n << BigInt(known < 0 ? this.#names.push(name) - 1 : known);
  }

  #setOf(prefix: string, names: string[]): bigint {
    return names.reduce((set, name) => set | this.#bitOf(prefix + name), 0n);
  }

  #namesIn(prefix: string, set: bigint): string[] {
    const found = this.#names.filter((name, index) => name.startsWith(prefix) && (set >> BigInt(index)) & 1n);
    return found.map((name) => name.slice(prefix.length));
  }
}

/** Each record passes through here for each field, so the two usual shapes of a path get a reader of their own. */
function readerOf(path: string): (values: DataRecord) => unknown {
  const [parent = "", child, ...deeper] = path.split(".");
  if (child === undefined) return (values) => values[path];
  if (deeper.length > 0) return (values) => valueAt(values, path);
  return (values) => {
    const nested = values[parent] as DataRecord | undefined;
    return nested ? nested[child] : values[path];
  };
}

function omit(values: DataRecord, path: string): DataRecord {
  const dot = Object.hasOwn(values, path) ? -1 : path.indexOf(".");
  const { [dot < 0 ? path : path.slice(0, dot)]: part, ...rest } = values;
  if (dot < 0) return rest;
  return isObject(part) ? { ...values, [path.slice(0, dot)]: omit(part, path.slice(dot + 1)) } : values;
}
