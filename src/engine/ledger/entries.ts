// The entries of the ledger's index: pairs of a 32-bit hash and an ordinal, one after another in a `Uint32Array`.

export const ALL_HASHES: [number, number] = [0, 2 ** 32];

export const entryCount = (entries: Uint32Array) => entries.length >>> 1;

/** Sorted by hash and then by ordinal, without repeats. The hashes are spread evenly over their range, so one pass nearly sorts them. */
export function sortEntries(
  parts: Uint32Array[],
  [least, end]: [from: number, to: number],
  keeps?: (ordinal: number) => boolean,
): Uint32Array<ArrayBuffer> {
  const count = parts.reduce((sum, part) => sum + entryCount(part), 0);
  const scale = count / (end - least);
  const starts = new Uint32Array(count + 1);
  for (const part of parts)
    for (let at = 0; at < part.length; at += 2)
      (starts[((((part[at] as number) - least) * scale) | 0) + 1] as number)++;
  for (let bucket = 0; bucket < count; bucket++) (starts[bucket + 1] as number) += starts[bucket] as number;
  const entries = new Uint32Array(2 * count);
  for (const part of parts)
    for (let at = 0; at < part.length; at += 2) {
      const place = 2 * (starts[(((part[at] as number) - least) * scale) | 0] as number)++;
      entries[place] = part[at] as number;
      entries[place + 1] = part[at + 1] as number;
    }

  let length = 0;
  for (let from = 0; from < entries.length; from += 2) {
    const hash = entries[from] as number;
    const ordinal = entries[from + 1] as number;
    let place = length;
    while (place > 0 && ((entries[place - 2] as number) - hash || (entries[place - 1] as number) - ordinal) > 0)
      place -= 2;
    if ((place > 0 && entries[place - 2] === hash && entries[place - 1] === ordinal) || keeps?.(ordinal) === false)
      continue;
    for (let at = length - 1; at >= place; at--) entries[at + 2] = entries[at] as number;
    entries[place] = hash;
    entries[place + 1] = ordinal;
    length += 2;
  }
  return entries.subarray(0, length);
}

/** The place of the first of the sorted entries whose hash is at least `hash`. `share` guesses how far along that is. */
export function lowerBound(entries: Uint32Array, hash: number, share: number): number {
  let at = 2 * Math.floor(share * entryCount(entries));
  while (at < entries.length && (entries[at] as number) < hash) at += 2;
  while (at > 0 && (entries[at - 2] as number) >= hash) at -= 2;
  return at;
}

/** Entries in the order in which they were added. The chains that find them are made only once one is asked for. */
export class EntryList {
  size = 0;
  #entries = new Uint32Array(64);
  #heads = new Int32Array(0);
  #links = new Int32Array(0);
  #chained = 0;

  get entries(): Uint32Array {
    return this.#entries.subarray(0, 2 * this.size);
  }

  add(hash: number, ordinal: number): void {
    if (2 * this.size === this.#entries.length) {
      const grown = new Uint32Array(2 * this.#entries.length);
      grown.set(this.#entries);
      this.#entries = grown;
    }
    this.#entries[2 * this.size] = hash;
    this.#entries[2 * this.size++ + 1] = ordinal;
  }

  /** Adds the ordinals that have `hash` to `found`. */
  find(hash: number, found: number[]): void {
    const capacity = entryCount(this.#entries);
    if (this.#heads.length < capacity)
      [this.#heads, this.#links, this.#chained] = [new Int32Array(capacity), new Int32Array(capacity), 0];
    const [entries, heads, links] = [this.#entries, this.#heads, this.#links];
    for (; this.#chained < this.size; this.#chained++) {
      const head = ((entries[2 * this.#chained] as number) >>> 1) & (capacity - 1);
      links[this.#chained] = heads[head] as number;
      heads[head] = this.#chained + 1;
    }
    for (let link = heads[(hash >>> 1) & (capacity - 1)] as number; link > 0; link = links[link - 1] as number)
      if (entries[2 * link - 2] === hash) found.push(entries[2 * link - 1] as number);
  }
}
