import type { Store } from "../object/store.ts";
import { shortHashOf } from "./hash-set.ts";
import { fitsSlot, PAGE_SLOTS, Page, pageOf, slotOf } from "./page.ts";
import { PageIndex } from "./page-index.ts";
import type { Upsert } from "./pending-writes.ts";
import type { Row } from "./row.ts";
import { storedKey } from "./stored-key.ts";

type StoredPage = [id: number, slots: ArrayBuffer, text: string];
const SELECT = "select id, slots, text from ledger_pages";
const PAGES_AT_ONCE = 32;
/** How many slots past the last record that was found are tried before the index is asked. */
const NEARBY = 4;

/** The ledger's plain rows, packed in the order in which they arrived. A full pass mostly meets them in that order. */
export class Pages {
  readonly #store: Store;
  readonly #index: PageIndex;
  /** The ordinal after the last one that was found. */
  #expected = 0;

  constructor(store: Store) {
    this.#store = store;
    this.#index = new PageIndex(store, (id) => this.where("id >= ?", id));
  }

  /** Calls `found` for each of `keys` that a page has. It must not write. */
  locate(keys: string[], found: (index: number, page: Page, slot: number) => void): void {
    if (keys.length === 0) return;
    const index = this.#index.reader();
    const pageAt = this.#pageReader();
    const isAt = (ordinal: number, at: number) => {
      const page = pageAt(ordinal);
      if (!page.holds(slotOf(ordinal), keys[at] as string)) return false;
      found(at, page, slotOf(ordinal));
      this.#expected = ordinal + 1;
      return true;
    };
    for (let at = 0; at < keys.length; at++) {
      let isFound = false;
      for (let step = 0; step < NEARBY && !isFound; step++) isFound = isAt(this.#expected + step, at);
      if (!isFound) for (const ordinal of index.ofKey(storedKey(keys[at] as string))) if (isAt(ordinal, at)) break;
    }
  }

  withMatches(matches: string[]): Row[] {
    if (matches.length === 0) return [];
    const index = this.#index.reader();
    const pageAt = this.#pageReader();
    const slots = matches.flatMap((match) => index.ofMatch(match).map((ordinal) => ({ match, ordinal })));
    return slots
      .sort((a, b) => a.ordinal - b.ordinal)
      .flatMap(({ match, ordinal }) => {
        const [page, slot] = [pageAt(ordinal), slotOf(ordinal)];
        return !page.isEmpty(slot) && page.match(slot) === match ? page.row(slot) : [];
      });
  }

  /** The pages that meet a condition on their stored row, in order. */
  *where(condition: string, ...values: SqlStorageValue[]): Generator<Page> {
    const query = `${SELECT} where ${condition} and id > ? order by id limit ${PAGES_AT_ONCE}`;
    for (let after = -1; ; ) {
      const stored = this.#store.rows<StoredPage>(query, ...values, after);
      for (const each of stored) yield new Page(...each);
      if (stored.length < PAGES_AT_ONCE) return;
      after = stored.at(-1)?.[0] as number;
    }
  }

  *rowsWhere(condition: string, ...values: SqlStorageValue[]): Generator<Row> {
    for (const page of this.where(condition, ...values)) for (const slot of page.slots()) yield page.row(slot);
  }

  /** An empty page if there is none. */
  read(id: number): Page {
    const [stored] = this.#store.rows<StoredPage>(`${SELECT} where id = ?`, id);
    return stored ? new Page(...stored) : new Page(id);
  }

  /** Empties the slots of `ordinals`, and stores `rows`, which are plain. Gives those whose slot another key has. */
  replace(ordinals: number[], rows: Row[]): Row[] {
    const left: Row[] = [];
    const kept = new Set(rows.map(({ ordinal }) => ordinal));
    const changes = [...ordinals.filter((each) => !kept.has(each)).map((ordinal) => ({ ordinal, row: undefined }))];
    if (changes.length + rows.length === 0) return left;
    this.#index.update((add) =>
      this.#edit<{ ordinal: number; row?: Row }>(
        [...changes, ...rows.map((row) => ({ ordinal: row.ordinal, row }))],
        ({ ordinal }) => ordinal,
        (page, slot, { row }) => {
          if (!row) return page.clear(slot);
          if (!page.isEmpty(slot) && !page.holds(slot, row.id)) return void left.push(row);
          if (page.isEmpty(slot) || page.match(slot) !== row.match)
            add(row.ordinal, storedKey(row.id), shortHashOf(row.match as string));
          page.put(row);
        },
      ),
    );
    return left;
  }

  /** Makes the transition `deliver` for records that the table does not have. Gives those that no slot can take. */
  deliver(items: Upsert[], sentAt: number): Upsert[] {
    const left: Upsert[] = [];
    if (items.length === 0) return left;
    this.#index.update((add) =>
      this.#edit(
        items,
        ({ ordinal }) => ordinal,
        (page, slot, item) => {
          const { key, match } = item;
          const isNew = page.isEmpty(slot);
          const marks = item.marks ?? "";
          if (!(isNew || page.holds(slot, key)) || !fitsSlot(key, match, marks)) return void left.push(item);
          if (isNew || page.match(slot) !== match) add(item.ordinal, storedKey(key), item.matchHash);
          page.deliver(slot, key, match, marks, item.origin, sentAt);
          page.setVersion(slot, item.digest, item.sequence, item.fingerprint);
        },
      ),
    );
    return left;
  }

  /** Notes the fingerprints of source rows that are delivered as they are. */
  setFingerprints(records: { ordinal: number; digest: number; fingerprint: number }[]): void {
    this.#edit(
      records,
      ({ ordinal }) => ordinal,
      (page, slot, { digest, fingerprint }) => {
        if (page.digest(slot) === digest) page.setVersion(slot, digest, page.sequence(slot), fingerprint);
      },
    );
  }

  /** How many records were first written by `time`, or at a time that is not known. */
  countSentBy(time: number): number {
    let count = this.#store.value<number>("select coalesce(sum(count), 0) from ledger_pages where newest <= ?", time);
    for (const page of this.where("oldest <= ? and newest > ?", time, time))
      for (const slot of page.slots()) if ((page.firstSentAt(slot) ?? 0) <= time) count++;
    return count;
  }

  anySentBy(time: number): boolean {
    return Boolean(this.#store.value("select exists (select 1 from ledger_pages where oldest <= ?)", time));
  }

  rest(): void {
    this.#index.rest();
  }

  clear(): void {
    this.#store.write("delete from ledger_pages");
    this.#index.clear();
  }

  /** Reads and writes each page that `items` touch once. */
  #edit<Item>(
    items: Item[],
    ordinalOf: (item: Item) => number,
    change: (page: Page, slot: number, item: Item) => void,
  ) {
    const isSorted = items.every((item, at) => at === 0 || ordinalOf(items[at - 1] as Item) <= ordinalOf(item));
    let page: Page | undefined;
    for (const item of isSorted ? items : items.toSorted((a, b) => ordinalOf(a) - ordinalOf(b))) {
      const ordinal = ordinalOf(item);
      if (page?.id !== pageOf(ordinal)) {
        if (page) this.#save(page);
        page = this.read(pageOf(ordinal));
      }
      change(page, slotOf(ordinal), item);
    }
    if (page) this.#save(page);
  }

  #save(page: Page): void {
    const stored = page.stored();
    // An update, unlike a replace, writes only those parts of the file that change.
    const upsert = `insert into ledger_pages values (?, ?, ?, ?, ?, ?) on conflict do update set
      count = ?2, oldest = ?3, newest = ?4, slots = ?5, text = ?6`;
    if (stored[1] > 0) this.#store.write(upsert, ...stored);
    else this.#store.write("delete from ledger_pages where id = ?", page.id);
  }

  /** Keeps the last few pages that it has read. */
  #pageReader(): (ordinal: number) => Page {
    const recent = new Map<number, Page>();
    let last: Page | undefined;
    return (ordinal) => {
      const id = Math.floor(ordinal / PAGE_SLOTS);
      if (last?.id === id) return last;
      last = recent.get(id) ?? this.read(id);
      if (recent.size === PAGES_AT_ONCE) recent.clear();
      recent.set(id, last);
      return last;
    };
  }
}
