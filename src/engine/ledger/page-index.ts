import type { Store } from "../object/store.ts";
import { ALL_HASHES, EntryList, sortEntries } from "./entries.ts";
import { shortHashOf } from "./hash-set.ts";
import { PAGE_SLOTS, type Page, pageOf } from "./page.ts";
import { addRun, type SortedRun, searchRuns } from "./runs.ts";
import { type StoredKey, storedKey } from "./stored-key.ts";

interface Catalog {
  runs: SortedRun[];
  /** The runs have every record with a lower ordinal. The others are the tail, which is indexed in memory. */
  indexedTo: number;
  /** No record in the runs has a key that is a higher number. */
  highestKey: number;
}

/** How many entries the tail may have during a run, and between runs. Each record has two. */
const TAIL_ENTRIES = { running: 2 ** 18, resting: 2 ** 13 };

/** The first bit keeps keys and match values in different chunks, since a run mostly asks for keys alone. */
const hashOfKey = (key: StoredKey) => shortHashOf(key) << 1;
const hashOfMatch = (matchHash: number) => (matchHash << 1) + 2 ** 31;
const numberOf = (key: StoredKey) => (typeof key === "number" ? key : 0);

export interface IndexReader {
  ofKey(key: StoredKey): number[];
  ofMatch(match: string): number[];
}

const NOTHING: number[] = [];

/**
 * Finds the ordinals of the plain records that may have a key or a match value. It never misses one. It can name a slot
 * that holds something else by now, so the caller checks each against its page.
 */
export class PageIndex {
  readonly #store: Store;
  readonly #pagesFrom: (id: number) => Iterable<Page>;
  #tail: { from: number; to: number; highestKey: number; list: EntryList } | undefined;

  constructor(store: Store, pagesFrom: (id: number) => Iterable<Page>) {
    this.#store = store;
    this.#pagesFrom = pagesFrom;
  }

  /** It serves until the next write. */
  reader(): IndexReader {
    const catalog = this.#catalog();
    const tail = this.#tailOf(catalog);
    const highestKey = Math.max(catalog.highestKey, tail.highestKey);
    const inRuns = searchRuns(this.#store, catalog.runs);
    const find = (hash: number) => {
      const found: number[] = [];
      tail.list.find(hash, found);
      inRuns(hash, found);
      return found.length < 2 ? found : [...new Set(found)].sort((a, b) => a - b);
    };
    return {
      // A first load in the order of its keys asks only for numbers past the highest.
      ofKey: (key) => (numberOf(key) > highestKey ? NOTHING : find(hashOfKey(key))),
      ofMatch: (match) => find(hashOfMatch(shortHashOf(match))),
    };
  }

  /** Runs `write`, which calls `add` for each slot that it gives a key or another match value. */
  update(write: (add: (ordinal: number, key: StoredKey, matchHash: number) => void) => void): void {
    const catalog = this.#catalog();
    const { indexedTo } = catalog;
    const tail = this.#tailOf(catalog);
    const earlier = new EntryList();
    write((ordinal, key, matchHash) => {
      const list = ordinal < indexedTo ? earlier : tail.list;
      list.add(hashOfKey(key), ordinal);
      list.add(hashOfMatch(matchHash), ordinal);
      tail.highestKey = Math.max(tail.highestKey, numberOf(key));
      tail.to = Math.max(tail.to, ordinal + 1);
    });
    if (tail.list.size >= TAIL_ENTRIES.running) this.#storeTail(catalog, earlier);
    else if (earlier.size > 0) this.#storeRun({ ...catalog, highestKey: tail.highestKey }, [earlier]);
  }

  /** Stores a long tail, so that the next reader need not index it again. */
  rest(): void {
    if ((this.#tail?.list.size ?? 0) >= TAIL_ENTRIES.resting) this.#storeTail(this.#catalog(), new EntryList());
  }

  clear(): void {
    this.#store.write("delete from ledger_index");
    this.#save({ ...this.#catalog(), runs: [], indexedTo: 0, highestKey: 0 });
    this.#tail = undefined;
  }

  #storeTail(catalog: Catalog, earlier: EntryList): void {
    const { to, highestKey, list } = this.#tailOf(catalog);
    this.#storeRun({ ...catalog, indexedTo: to, highestKey }, [list, earlier]);
    this.#tail = undefined;
  }

  #storeRun(catalog: Catalog, lists: EntryList[]): void {
    const entries = sortEntries(
      lists.map((list) => list.entries),
      ALL_HASHES,
    );
    const isLive = () => {
      const pages = new Set<number>(JSON.parse(this.#store.value("select json_group_array(id) from ledger_pages")));
      return (ordinal: number) => pages.has(pageOf(ordinal));
    };
    this.#save({ ...catalog, runs: addRun(this.#store, catalog.runs, entries, isLive) });
  }

  /** It is read from the pages once, and again if a transaction that stored it was undone. */
  #tailOf({ indexedTo, highestKey }: Catalog) {
    if (this.#tail?.from === indexedTo) return this.#tail;
    const tail = { from: indexedTo, to: indexedTo, highestKey, list: new EntryList() };
    for (const page of this.#pagesFrom(pageOf(indexedTo))) {
      for (let slot = Math.max(0, indexedTo - page.ordinal(0)); slot < PAGE_SLOTS; slot++) {
        if (page.isEmpty(slot)) continue;
        const key = storedKey(page.key(slot));
        tail.list.add(hashOfKey(key), page.ordinal(slot));
        tail.list.add(hashOfMatch(shortHashOf(page.match(slot))), page.ordinal(slot));
        tail.highestKey = Math.max(tail.highestKey, numberOf(key));
        tail.to = page.ordinal(slot) + 1;
      }
    }
    this.#tail = tail;
    return tail;
  }

  #catalog(): Catalog {
    return JSON.parse(this.#store.value("select catalog from ledger_layout"));
  }

  #save(catalog: Catalog): void {
    this.#store.write("update ledger_layout set catalog = ?", JSON.stringify(catalog));
  }
}
