import type { Store } from "../object/store.ts";

/** 8 million records a row, well inside a row's size limit. */
const PART_BYTES = 1 << 20;

/**
 * The ledger rows that a pass has met, one bit for each ordinal, so that meeting a record writes nothing. Bits that
 * a crash loses only cost a lookup, since absence is always confirmed by key.
 */
export class Seen {
  /** Rows from this ordinal on are newer than the pass, and count as seen. */
  readonly ordinals: number;
  readonly #store: Store;
  readonly #bits: Uint8Array;
  #changed = false;

  constructor(store: Store, ordinals: number) {
    this.#store = store;
    this.ordinals = ordinals;
    this.#bits = new Uint8Array(Math.ceil(ordinals / 8));
    for (const [part, bits] of store.rows<[number, ArrayBuffer]>("select part, bits from seen")) {
      // While a dry run was reading, a longer pass can have replaced the one that it knows of.
      const room = this.#bits.subarray(part * PART_BYTES);
      room.set(new Uint8Array(bits).subarray(0, room.length));
    }
  }

  add(ordinal: number): void {
    if (ordinal >= this.ordinals) return;
    this.#bits[ordinal >>> 3] = (this.#bits[ordinal >>> 3] as number) | (1 << (ordinal & 7));
    this.#changed = true;
  }

  has(ordinal: number): boolean {
    return ordinal >= this.ordinals || ((this.#bits[ordinal >>> 3] as number) & (1 << (ordinal & 7))) !== 0;
  }

  /** `first` and `count` are multiples of 8. */
  hasAll(first: number, count: number): boolean {
    return this.#bits.subarray(first >>> 3, (first + count) >>> 3).every((byte) => byte === 0xff);
  }

  save(): void {
    for (let part = 0; this.#changed && part * PART_BYTES < this.#bits.length; part++) {
      const bits = this.#bits.slice(part * PART_BYTES, (part + 1) * PART_BYTES);
      this.#store.write("insert or replace into seen values (?, ?)", part, bits.buffer);
    }
    this.#changed = false;
  }
}
