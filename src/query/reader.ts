// Reads a planned stream a page at a time, with the value of each relation on each record.
import type { ReadRequest } from "../connectors/contract/connector.ts";
import { memoise } from "../connectors/shared/memoise.ts";
import { OperationError } from "../errors.ts";
import { bytesOfMany, MB } from "../memory/size.ts";
import { withMarksOf } from "../records/documents.ts";
import { type DataRecord, valueAt, WRITTEN } from "../records/values.ts";
import {
  byKey,
  type Condition,
  compileMayPass,
  compileWhere,
  conditionsIn,
  requiredConditions,
} from "../records/where.ts";
import type { Meter } from "./bounds.ts";
import { isBlank } from "./compare.ts";
import { ownFieldsUsed, type Placement, place, splitFilters } from "./placement.ts";
import type { PlannedRelation, PlannedStream } from "./planned.ts";
import { type Values, WorkerJoin } from "./worker-join.ts";

const USUAL_PAGE = 1_000;
/** The JSON of the related records in one part of a page. As objects they take several times as much. */
const PART_BYTES = MB;

export class StreamReader {
  readonly planned: PlannedStream;
  readonly #meter: Meter;
  readonly #joins = new Map<PlannedRelation, { join: WorkerJoin; reader: StreamReader }>();
  /** What a page takes: at first the most that the connector states, and then the size of the last one. */
  #pageBytes: number;
  /** The fields of `where` that are in no schema, and that have had no value in any record so far. */
  #unseen: string[] | undefined;

  /** Rows that are repeated for each match are made one at a time, so they never come inside a page. */
  readonly placement: () => Promise<Placement> = memoise(() =>
    place(this.planned, ({ value }) => value.kind !== "each"),
  );

  constructor(planned: PlannedStream, meter: Meter) {
    this.planned = planned;
    this.#meter = meter;
    this.#pageBytes = planned.connection.connector.pageBytes ?? 0;
  }

  /** A mistyped name in `where` would otherwise read as a count of none, or of all. */
  get withoutValue(): string[] {
    const below = [...this.#joins.values()].flatMap(({ reader }) => reader.withoutValue);
    return [...(this.#unseen ?? []).map((field) => `${this.planned.label}.${field}`), ...below];
  }

  /** The records that pass the filter. With `key`, the provider may leave out those that do not meet it. */
  async *pages(key?: Condition): AsyncGenerator<DataRecord[]> {
    const { planned } = this;
    const { joined } = await this.placement();
    const { before, after } = splitFilters(planned, planned.where, joined);
    const [fields, naming] = [planned.ownFields ?? [], byKey(planned.stream.idField)];
    const passesBefore = after.length > 0 ? compileMayPass(before, fields) : compileWhere(before, fields, naming);
    const passesAll = compileWhere(planned.where, fields, naming);
    const passesAfter = compileWhere(after, fields, naming);
    const takesAny = planned.connection.client.queries !== undefined;
    const any = before.filter((each) => "any" in each);
    const where = [...(key ? [key] : []), ...requiredConditions(before)];
    for await (const { records, filtered } of this.#read({ where, ...(takesAny && { any }) }, key !== undefined)) {
      if (!filtered) this.#noteValues(records);
      const isExact = filtered && (takesAny || any.length === 0);
      for await (const part of this.attach(isExact ? records : records.filter(passesBefore), joined))
        yield after.length > 0 ? part.filter(isExact ? passesAfter : passesAll) : part;
    }
  }

  /**
   * Gives `records` the values of `relations`, in parts that fit in memory. There is always one part. A record that
   * `isWanted` turns down is left as it is.
   */
  async *attach(records: DataRecord[], relations: PlannedRelation[], isWanted = (_: DataRecord) => true) {
    const wanted = new Set(relations.length > 0 ? records.filter(isWanted) : []);
    const found: [string, Values][] = [];
    try {
      for (const relation of relations)
        found.push([relation.name, await this.#joinOf(relation).valuesFor([...wanted])]);
      if (wanted.size === 0) {
        yield records;
        return;
      }
      let [part, bytes] = [[] as DataRecord[], 0];
      for (const record of records) {
        if (bytes >= PART_BYTES) {
          yield part;
          [part, bytes] = [[], 0];
        }
        // The page outlives its parts, so it must not keep their values.
        const copy: DataRecord & { [WRITTEN]?: DataRecord } = withMarksOf(record, { ...record });
        for (const [name, values] of wanted.has(record) ? found : []) {
          const made = values.of(record);
          copy[name] = made.value;
          if (copy[WRITTEN]) copy[WRITTEN] = { ...copy[WRITTEN], [name]: made.value };
          bytes += made.bytes;
        }
        part.push(copy);
      }
      yield part;
    } finally {
      for (const [, values] of found) values.release();
    }
  }

  #joinOf(relation: PlannedRelation): WorkerJoin {
    const known = this.#joins.get(relation);
    if (known) return known.join;
    const reader = new StreamReader(relation.from, this.#meter);
    const join = new WorkerJoin(relation, (key) => reader.pages(key), this.#meter);
    this.#joins.set(relation, { join, reader });
    return join;
  }

  #fieldsToAsk(): string[] | undefined {
    const { stream, ownFields, usesEveryField, used, relations } = this.planned;
    if (usesEveryField)
      return (
        stream.usualFields && [...new Set([...stream.usualFields, ...used])].filter((name) => !relations.has(name))
      );
    const fields = ownFieldsUsed(this.planned);
    // A bare count needs no field, but a provider has to be asked for one.
    const some = ownFields?.find(({ name }) => name === stream.idField) ?? ownFields?.[0];
    return fields.length > 0 ? fields : some && [some.name];
  }

  async *#read(filter: Pick<ReadRequest, "where" | "any">, isByKey: boolean) {
    const { stream, label } = this.planned;
    const { pushed } = await this.placement();
    const limit = stream.maxPageSize ?? USUAL_PAGE;
    const request = { ...filter, fields: this.#fieldsToAsk(), limit, ...(pushed.length > 0 && { with: pushed }) };
    const reading = this.#meter.begin(label, isByKey);
    const followed = new Set<string>();
    const read = async (page?: string) => {
      await reading.beforePage((page === undefined ? 1 : 2) * this.#pageBytes);
      return stream.read?.({ ...request, page });
    };
    try {
      for (let next = read(); ; ) {
        const { records = [], nextPage, filtered } = (await next) ?? {};
        reading.afterPage(records.length);
        this.#pageBytes = bytesOfMany(records);
        // A read that its first page did not complete will most likely need every page, so later pages are read ahead.
        const ahead = nextPage && followed.size > 0 && !followed.has(nextPage) ? read(nextPage) : undefined;
        ahead?.catch(() => {});
        yield { records, filtered };
        if (!nextPage) return;
        if (followed.has(nextPage)) {
          const message = `The pages of ${label} go round in a circle, so its records cannot be counted.`;
          throw new OperationError("provider_error", message, "Check the stream's paging in the connection's config.");
        }
        followed.add(nextPage);
        next = ahead ?? read(nextPage);
      }
    } finally {
      reading.end();
    }
  }

  #noteValues(records: DataRecord[]): void {
    if (records.length === 0) return;
    const { planned } = this;
    this.#unseen ??= conditionsIn(planned.where).flatMap(({ field }) =>
      planned.typeOfOwn(field) || planned.relationOf(field) ? [] : field,
    );
    this.#unseen = this.#unseen.filter((field) => records.every((record) => isBlank(valueAt(record, field))));
  }
}
