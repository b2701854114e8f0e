import { digestOf } from "./digest.ts";

/** Stands for a key or a match value where taking two for one costs only a wait. */
export function hashOf(value: string | number): number {
  // A number that is a key is never 0, and is its own hash.
  return typeof value === "number" ? value : digestOf(value, 0);
}

/** A set of hashes. In workerd a `Set` takes about 700 ns to hash each new string, as long as mapping a record takes. */
export class HashSet {
  size = 0;
  #slots: Float64Array;

  constructor(expected = 0) {
    this.#slots = new Float64Array(2 ** Math.ceil(Math.log2(2 * expected + 4)));
  }

  add(hash: number): void {
    const slot = this.#slotOf(hash);
    if (this.#slots[slot] !== 0) return;
    this.#slots[slot] = hash;
    if (++this.size * 2 <= this.#slots.length) return;
    const old = this.#slots;
    this.#slots = new Float64Array(old.length * 2);
    for (let at = 0; at < old.length; at++) {
      const each = old[at] as number;
      if (each !== 0) this.#slots[this.#slotOf(each)] = each;
    }
  }

  has(hash: number): boolean {
    return this.#slots[this.#slotOf(hash)] !== 0;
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
