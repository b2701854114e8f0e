// One relation that the Worker joins. It asks for the keys that it needs while they are few, and otherwise reads the
// related stream once and keeps it.
import { isFault } from "../connectors/contract/provider-error.ts";
import type { KeyedRead, Pair } from "../connectors/contract/query.ts";
import { chunks } from "../connectors/shared/chunks.ts";
import { memoise } from "../connectors/shared/memoise.ts";
import { OperationError } from "../errors.ts";
import { type DataRecord, UNREADABLE, valueAt } from "../records/values.ts";
import type { Condition } from "../records/where.ts";
import { type Meter, OutOfRoom } from "./bounds.ts";
import { decimalOf, identityOf, isBlank, lacks } from "./compare.ts";
import { PackedRows } from "./packed-rows.ts";
import type { PlannedRelation } from "./planned.ts";
import { type ValueMaker, valueMaker } from "./relation-value.ts";

const READS_AT_ONCE = 4;
/** The value of a key that has more rows than this is worked out once. */
const MANY_ROWS = 100;
/** A stream that takes this many keys in one read can be joined by key however large it is. */
const BULK_VALUES = 100;

/** The related stream's records that pass its filter: all of them, or at least those that meet `key`. */
export type ReadRelated = (key?: Condition) => AsyncIterable<DataRecord[]>;

/** The values of one relation for some parent records. */
export interface Values {
  /** `bytes` is the size of the JSON that the value was made from. */
  of(parent: DataRecord): { value: unknown; bytes: number };
  /** Gives back the memory that was taken for these parents alone. */
  release(): void;
}

/**
 * - `by_key`: it reads by key, until that has taken as many reads as the stream advises.
 * - `whole`: it reads the whole stream, once.
 * - `by_key_only`: the whole stream did not fit in memory.
 */
type Strategy = "by_key" | "whole" | "by_key_only";

export class WorkerJoin {
  readonly relation: PlannedRelation;
  readonly #read: ReadRelated;
  readonly #meter: Meter;
  readonly #maker: ValueMaker;
  #strategy: Strategy = "by_key";
  #keyedReads = 0;

  constructor(relation: PlannedRelation, read: ReadRelated, meter: Meter) {
    this.relation = relation;
    this.#read = read;
    this.#meter = meter;
    this.#maker = valueMaker(relation);
  }

  async valuesFor(parents: DataRecord[]): Promise<Values> {
    const keyed = await this.#keyed();
    const keys = new Set(parents.flatMap((parent) => this.#keyOf(parent, "parent") ?? []));
    if (keys.size === 0) return this.#valuesIn(this.#table());
    const found = keyed && this.#strategy !== "whole" ? await this.#byKey(keyed, parents, keys) : undefined;
    if (found) return this.#valuesIn(found);
    this.#strategy = "whole";
    try {
      return { ...(await this.#whole()), release() {} };
    } catch (error) {
      if (!(error instanceof OutOfRoom) || !keyed || keyed.values < BULK_VALUES) throw error;
      this.#strategy = "by_key_only";
      return this.valuesFor(parents);
    }
  }

  readonly #keyed = memoise(async (): Promise<(KeyedRead & { pair: Pair }) | undefined> => {
    const { from, on } = this.relation;
    const found = await Promise.all(on.map((pair) => from.stream.keyedRead?.(pair.related, pair.type)));
    const usable = found.flatMap((read, index) => (read ? { ...read, pair: on[index] as Pair } : []));
    return usable.find(({ reads }) => usable.every((other) => other.reads <= reads));
  });

  readonly #whole = memoise(() =>
    this.#filling(async (rows) => {
      let lacking: string[] | undefined;
      for await (const records of this.#read()) {
        this.#add(rows, records);
        if (records.length > 0) lacking = this.#lacking(records, lacking);
      }
      if (lacking?.[0]) this.#meter.lacksKey(this.relation, lacking[0]);
      return this.#valuesIn(rows);
    }),
  );

  /** Those fields of `on` that neither a schema nor any of `records` has. */
  #lacking(records: DataRecord[], among = this.relation.on.map(({ related }) => related)): string[] {
    return among.filter((field) => !this.relation.from.typeOfOwn(field) && lacks(records, field));
  }

  /** Undefined if the whole stream is to be read instead. */
  async #byKey({ pair, values, reads }: KeyedRead & { pair: Pair }, parents: DataRecord[], keys: Set<string>) {
    const isNumber = this.relation.from.typeOfOwn(pair.related) === "number";
    const wanted = parents
      .map((parent) => valueAt(parent, pair.parent))
      .filter((value) => !isBlank(value) && (!isNumber || decimalOf(value)))
      .map((value) => identityOf(value, pair.type));
    const waiting = chunks([...new Set(wanted)], values);
    const mayGoOn = (further: number) => this.#strategy === "by_key_only" || this.#keyedReads + further <= reads;
    if (!mayGoOn(waiting.length)) return undefined;

    /** False if it gives up, for the whole stream to be read. */
    const readInto = async (rows: PackedRows, some: string[]) => {
      const asked = new Set(some);
      // A provider may give more than was asked for, and another read may be asking for those records.
      const isAsked = (record: DataRecord) =>
        asked.has(identityOf(valueAt(record, pair.related), pair.type)) &&
        keys.has(this.#keyOf(record, "related") ?? "");
      const test = values === 1 ? { op: "eq" as const, value: some[0] } : { op: "in" as const, value: some };
      for await (const records of this.#read({ field: pair.related, ...test, asKey: true })) {
        // Only the whole stream can tell whether the field is gone, or is missing from just these records.
        if (!mayGoOn(1) || (this.#strategy === "by_key" && this.#lacking(records).length > 0)) return false;
        this.#keyedReads++;
        this.#add(rows, records.filter(isAsked));
      }
      return true;
    };
    const readAll = async (rows: PackedRows) => {
      for (const round of chunks(waiting, READS_AT_ONCE)) {
        const ends = await Promise.allSettled(round.map((some) => readInto(rows, some)));
        for (const end of ends) {
          if (end.status === "fulfilled" && end.value) continue;
          if (end.status === "rejected" && !this.#mayReadWholeAfter(end.reason)) throw end.reason;
          this.#release(rows);
          return undefined;
        }
      }
      return rows;
    };
    return this.#filling(readAll);
  }

  /** Some providers refuse a key that they do not know, which says nothing about the others. */
  #mayReadWholeAfter(error: unknown): boolean {
    return this.#strategy !== "by_key_only" && isFault(error, "refused", "not_found");
  }

  #keyOf(record: DataRecord, side: "parent" | "related"): string | undefined {
    const parts: string[] = [];
    for (const pair of this.relation.on) {
      const value = valueAt(record, pair[side]);
      if (isBlank(value)) return undefined;
      parts.push(identityOf(value, pair.type));
    }
    return parts.length === 1 ? parts[0] : JSON.stringify(parts);
  }

  #add(rows: PackedRows, records: DataRecord[]): void {
    for (const record of records) {
      if (UNREADABLE in record) {
        const message = `${this.relation.from.path}: a record of ${this.relation.from.label} cannot be read whole (${record[UNREADABLE]}).`;
        throw new OperationError("provider_error", message, "Correct that record at its source.");
      }
      const key = this.#keyOf(record, "related");
      if (key !== undefined) rows.add(key, this.#maker.pack(record));
    }
  }

  #table(): PackedRows {
    const { path, label } = this.relation.from;
    const next = `The records of ${label} are kept in memory. Narrow them with ${path}.where, use fewer of their fields, or start from that stream instead.`;
    return new PackedRows((bytes) => this.#meter.allocate(bytes, next));
  }

  async #filling<T>(fill: (rows: PackedRows) => Promise<T>): Promise<T> {
    const rows = this.#table();
    try {
      return await fill(rows);
    } catch (error) {
      this.#release(rows);
      throw error;
    }
  }

  #release(rows: PackedRows): void {
    this.#meter.allocate(-rows.bytes, "");
  }

  #valuesIn(rows: PackedRows): Values {
    const { kind } = this.relation.value;
    const known = new Map<string | undefined, ReturnType<Values["of"]>>();
    return {
      of: (parent) => {
        const key = this.#keyOf(parent, "parent");
        const earlier = known.get(key);
        if (earlier) return earlier;
        const addresses = key === undefined ? [] : rows.find(key);
        const kept = kind === "list" ? addresses : kind === "first" ? addresses.slice(0, 1) : [];
        const bytes = kept.reduce((sum, address) => sum + rows.sizeAt(address), 0);
        const made = { value: this.#maker.valueOf(rows, addresses), bytes };
        if (addresses.length > MANY_ROWS && (kind === "totals" || kind === "first")) known.set(key, made);
        return made;
      },
      release: () => this.#release(rows),
    };
  }
}
