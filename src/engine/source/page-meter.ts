import type { Selection } from "../../connectors/contract/source.ts";
import type { Reservation } from "../../memory/reservation.ts";
import { bytesOf, bytesOfMany, MB, SAMPLE_EVERY } from "../../memory/size.ts";
import type { DataRecord } from "../../records/values.ts";
import type { Mapper } from "../mapping/compile.ts";

/** What the records that are handed on together may take once they are mapped. The last of them may pass it. */
const PART_BYTES = 4 * MB;
/** A record's key, digest, candidate and change, beside its values and their JSON. */
const BOOKKEEPING_BYTES = 300;
/** Those in flight, and the one that is being filled. */
const BATCHES_KEPT = 7;

/**
 * Charges what a pipeline reads to its reservation, and cuts pages into parts that are safe to map at once. A
 * connector bounds its pages, but a mapping can make a page thousands of times larger.
 */
export class PageMeter {
  /** The pipeline's mapper. It takes over what was mapped here to be measured, so no record is mapped twice. */
  readonly mapper: Mapper;
  readonly #map: Mapper["map"];
  readonly #measured = new WeakMap<DataRecord, ReturnType<Mapper["map"]>>();
  readonly #reservation: Reservation | undefined;
  readonly #pageBytes: number;
  readonly #mostKept: number;
  readonly #read = { records: 0, bytes: 0 };

  /** `pageBytes` is the source connector's, and `batchRecords` the size of the destination's batches. */
  constructor(
    mapper: Mapper,
    reservation: Reservation | undefined,
    sizes: { pageBytes?: number; batchRecords: number },
  ) {
    this.#map = mapper.map;
    this.#reservation = reservation;
    this.#pageBytes = sizes.pageBytes ?? 0;
    // A plan keeps its whole window.
    this.#mostKept = reservation?.kind === "call" ? Infinity : BATCHES_KEPT * sizes.batchRecords;
    const map = (record: DataRecord) => {
      const mapped = this.#measured.get(record);
      this.#measured.delete(record);
      return mapped ?? mapper.map(record);
    };
    this.mapper = mapper.mayInflate ? { ...mapper, map } : mapper;
  }

  /** Waits for room for a page of unknown size. `reader` stands for one series of pages. */
  async beforePage(reader: object): Promise<void> {
    await this.#reservation?.reserve(reader, this.#pageBytes);
  }

  /** Waits for room for `records`, and for as much again if a page is to be read ahead. */
  async afterPage(reader: object, records: DataRecord[], readsAhead: boolean): Promise<void> {
    const mapping = this.mapper.mayInflate && records.length > 0 ? PART_BYTES : 0;
    await this.#reservation?.reserve(reader, bytesOfMany(records) * (readsAhead ? 2 : 1) + mapping);
  }

  /** The records that were read so far are no longer held. */
  forget(): void {
    Object.assign(this.#read, { records: 0, bytes: 0 });
  }

  close(reader: object): void {
    this.#reservation?.shrink(reader);
  }

  /** Gives where the part of `records` that begins at `start` ends, once there is room to map it. */
  async endOfPart(selection: Selection, records: DataRecord[], start: number): Promise<number> {
    const { sourceFields, mayInflate } = this.mapper;
    // Records that are read with fewer fields are not for mapping.
    if (!sourceFields.every((name) => selection.fields.includes(name))) return records.length;
    let [end, bytes, each] = [start, 0, 0];
    for (; end < records.length && bytes < PART_BYTES; end++) {
      // Where a record's mapped size follows its own, a sample is enough.
      if (mayInflate || (end - start) % SAMPLE_EVERY === 0) each = this.#measure(records[end] as DataRecord);
      bytes += each;
    }
    const read = this.#read;
    read.records += end - start;
    read.bytes += 2 * bytes + BOOKKEEPING_BYTES * (end - start);
    const share = Math.min(1, (this.#mostKept + end - start) / (read.records || 1));
    await this.#reservation?.reserve(this, read.bytes * share);
    return end;
  }

  #measure(record: DataRecord): number {
    const mapped = this.#map(record);
    if (this.mapper.mayInflate) this.#measured.set(record, mapped);
    return bytesOf(mapped);
  }
}
