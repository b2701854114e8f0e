import { digestOf } from "./digest.ts";

/** A set of keys at 16 bytes each, as 53-bit hashes. It can claim a key that it lacks, but never miss one. */
export class KeySet {
  size = 0;
  #slots = new Float64Array(256);

  add(key: string): void {
    if (++this.size * 2 > this.#slots.length) {
      const old = this.#slots;
      this.#slots = new Float64Array(old.length * 2);
      for (const hash of old) if (hash !== 0) this.#slots[this.#slotOf(hash)] = hash;
    }
    const hash = digestOf(key, 0);
    this.#slots[this.#slotOf(hash)] = hash;
  }

  has(key: string): boolean {
    return this.size > 0 && this.#slots[this.#slotOf(digestOf(key, 0))] !== 0;
  }

  /** The slot that holds `hash`, or the empty one where it belongs. */
  #slotOf(hash: number): number {
    const mask = this.#slots.length - 1;
    let slot = hash & mask;
    while (this.#slots[slot] !== 0 && this.#slots[slot] !== hash) slot = (slot + 1) & mask;
    return slot;
  }
}
