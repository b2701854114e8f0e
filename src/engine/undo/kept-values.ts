import { parseExactly } from "../../records/json.ts";
import type { DataRecord } from "../../records/values.ts";
import { openBytes, sealBytes } from "../../security/sealed-bytes.ts";
import type { UndoSet } from "../../state/undo-sets.ts";
import { HashSet, hashOf } from "../ledger/hash-set.ts";
import type { Store } from "../object/store.ts";

/** What a run did to one destination record. Values are those of its match fields, and of the fields that changed. */
export interface Kept {
  /** The id of its ledger row. */
  id: string;
  match: string;
  /** Set if the run renamed it. */
  formerMatch?: string;
  /** Null if the run created it. For a record that the run deleted, every field that can be written. */
  before: DataRecord | null;
  /** Null if the run deleted it. It tells the run's values from a later edit. */
  after: DataRecord | null;
  joined?: string[];
  left?: string[];
  /** The marks that its row had before, in hexadecimal. */
  marks?: string;
}

/** A pack is opened whole, and a stored row can be 2 MB. */
const PACK = { records: 1000, characters: 2 ** 20, partBytes: 1_500_000 };

const without = (lists: string[] = [], others: string[] = []) => lists.filter((list) => !others.includes(list));

/** Two things that a run did to one record, as one. */
function merge(earlier: Kept, later: Kept): Kept {
  return {
    ...later,
    formerMatch: earlier.before ? (earlier.formerMatch ?? later.formerMatch) : undefined,
    before: earlier.before && { ...later.before, ...earlier.before },
    after: later.after && { ...earlier.after, ...later.after },
    joined: [...new Set([...without(earlier.joined, later.left), ...without(later.joined, earlier.left)])],
    left: [...new Set([...without(earlier.left, later.joined), ...without(later.left, earlier.joined)])],
    marks: earlier.marks,
  };
}

/** The values of one undo set, compressed and sealed in packs of many records. */
export class KeptValues {
  readonly #store: Store;
  readonly #set: UndoSet;

  constructor(store: Store, set: UndoSet) {
    this.#store = store;
    this.#set = set;
  }

  static expire(store: Store, now: number): void {
    store.write("delete from kept_values where expires_at <= ?", now);
  }

  add(records: Kept[]): void {
    let [pack, characters]: [string[], number] = [[], 0];
    for (const [index, record] of records.entries()) {
      const text = JSON.stringify(record);
      characters += text.length;
      if (pack.push(text) < PACK.records && characters < PACK.characters && index < records.length - 1) continue;
      this.#write(this.#store.value("select coalesce(max(id), 0) + 1 from kept_values"), pack);
      [pack, characters] = [[], 0];
    }
  }

  /** The records of each pack below `before`, the newest pack first. A record that is in several is given once, merged. */
  *newestFirst(before = Infinity): Generator<{ pack: number; records: Kept[] }> {
    const packs = this.#packs();
    const merged = this.#mergeRepeated(packs);
    for (const pack of packs.filter((each) => each < before).reverse()) {
      const records = this.#read(pack).flatMap((record, index) => {
        const place = `${pack}.${index}`;
        return merged.has(place) ? (merged.get(place) ?? []) : record;
      });
      yield { pack, records };
    }
  }

  has(names: (record: Kept) => boolean): boolean {
    return this.#packs().some((pack) => this.#read(pack).some(names));
  }

  erase(names: (record: Kept) => boolean): void {
    for (const pack of this.#packs()) {
      const records = this.#read(pack);
      const rest = records.filter((record) => !names(record));
      if (rest.length === records.length) continue;
      this.#store.write("delete from kept_values where id >= ?1 and pack = ?1", pack);
      if (rest.length > 0)
        this.#write(
          pack,
          rest.map((record) => JSON.stringify(record)),
        );
    }
  }

  /** For each place of a record that has several: what they come to if it is the last of them, and otherwise null. */
  #mergeRepeated(packs: number[]): Map<string, Kept | null> {
    const [met, repeated] = [new HashSet(), new HashSet()];
    const matchesOf = ({ match, formerMatch }: Kept) => (formerMatch === undefined ? [match] : [match, formerMatch]);
    for (const pack of packs)
      for (const hash of this.#read(pack).flatMap(matchesOf).map(hashOf)) (met.has(hash) ? repeated : met).add(hash);

    const merged = new Map<string, Kept | null>();
    const lastPlaces = new Map<string, string>();
    for (const pack of repeated.size > 0 ? packs : [])
      for (const [index, record] of this.#read(pack).entries()) {
        const matches = matchesOf(record);
        if (!matches.some((match) => repeated.has(hashOf(match)))) continue;
        const places = matches.flatMap((match) => lastPlaces.get(match) ?? []);
        const earlier = places.flatMap((place) => merged.get(place) ?? []);
        for (const place of places) merged.set(place, null);
        for (const match of matches) lastPlaces.delete(match);
        merged.set(`${pack}.${index}`, [...earlier.reverse(), record].reduce(merge));
        lastPlaces.set(record.match, `${pack}.${index}`);
      }
    return merged;
  }

  #packs(): number[] {
    const query = "select id from kept_values where set_id = ? and expires_at = ? and id = pack order by id";
    return this.#store.rows<[number]>(query, this.#set.id, this.#set.expiresAt).map(([id]) => id);
  }

  #read(pack: number): Kept[] {
    const query = "select sealed from kept_values where id >= ?1 and id < ?1 + 16 and pack = ?1 order by id";
    const parts = this.#store.rows<[ArrayBuffer]>(query, pack).map(([part]) => Buffer.from(part));
    return parts.length === 0 ? [] : (parseExactly(openBytes(this.#set.key, Buffer.concat(parts))) as Kept[]);
  }

  /** A pack is numbered by the first of its stored rows. Nearly every pack has just one. */
  #write(pack: number, records: string[]): void {
    const { id, key, expiresAt } = this.#set;
    const sealed = sealBytes(key, `[${records.join(",")}]`);
    for (let part = 0; part * PACK.partBytes < sealed.length; part++) {
      const { buffer } = Uint8Array.from(sealed.subarray(part * PACK.partBytes, (part + 1) * PACK.partBytes));
      this.#store.write("insert into kept_values values (?, ?, ?, ?, ?)", pack + part, pack, id, expiresAt, buffer);
    }
  }
}
