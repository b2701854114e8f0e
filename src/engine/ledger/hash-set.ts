import { digestOf } from "../../records/digest.ts";

/** A 53-bit hash of a key or a match value, for the sets below. */
export function hashOf(value: string | number): number {
  // A number that is a key is never 0, and is its own hash.
  return typeof value === "number" ? value : digestOf(value, 0);
}

/** A hash of 30 bits, never 0, for where a false match costs only time. The runtime need not allocate a number this small. */
export function shortHashOf(value: string | number): number {
  let hash = typeof value === "number" ? value ^ (value / 2 ** 32) : value.length;
  if (typeof value === "string") {
    const last = value.length - 1;
    for (let at = 0; at < last; at += 2) {
      hash = Math.imul(hash ^ (value.charCodeAt(at) | (value.charCodeAt(at + 1) << 16)), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    if (last % 2 === 0) hash ^= value.charCodeAt(last);
  }
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash >>> 2 || 1;
}

/**
 * A set of hashes. In workerd a `Set` takes about 700 ns to hash each new string, as long as mapping a record takes.
 * The table is built only once a question falls within the range of the members, which rising keys never do.
 */
export class HashSet {
  /** How many were added, repeats included. */
  size = 0;
  #least = Infinity;
  #most = -Infinity;
  #unplaced: number[] = [];
  #slots = new Float64Array(0);
  readonly #expected: number;
  /** A bit for the low end of each hash. It answers most questions about a set of known size from the nearest cache. */
  readonly #filter: Int32Array;

  constructor(expected = 0) {
    this.#expected = expected;
    this.#filter = new Int32Array(2 ** Math.ceil(Math.log2(expected + 1)));
  }

  add(hash: number): void {
    this.size++;
    (this.#filter[(hash >>> 5) & (this.#filter.length - 1)] as number) |= 1 << hash;
    if (hash < this.#least) this.#least = hash;
    if (hash > this.#most) this.#most = hash;
    if (this.size * 3 <= this.#slots.length) this.#slots[this.#slotOf(hash)] = hash;
    else this.#unplaced.push(hash);
  }

  has(hash: number): boolean {
    if (hash < this.#least || hash > this.#most) return false;
    if (((this.#filter[(hash >>> 5) & (this.#filter.length - 1)] as number) & (1 << hash)) === 0) return false;
    if (this.#unplaced.length > 0) this.#grow();
    return this.#slots[this.#slotOf(hash)] !== 0;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Float64Array(2 ** Math.ceil(Math.log2(3 * Math.max(this.size + 1, this.#expected))));
    for (let at = 0; at < old.length; at++) {
      const hash = old[at] as number;
      if (hash !== 0) this.#slots[this.#slotOf(hash)] = hash;
    }
    for (const hash of this.#unplaced) this.#slots[this.#slotOf(hash)] = hash;
    this.#unplaced = [];
  }

  /** The slot that holds `hash`, or the empty one where it belongs. */
  #slotOf(hash: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let slot = (Math.imul(hash | 0, 0x9e3779b1) >>> 8) & mask;
    while (slots[slot] !== 0 && slots[slot] !== hash) slot = (slot + 1) & mask;
    return slot;
  }
}
