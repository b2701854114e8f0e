import type { Store } from "../object/store.ts";
import type { Row } from "./row.ts";
import { asLists, COLUMNS, decode, encode, type Stored } from "./storage.ts";
import { type StoredKey, storedKey } from "./stored-key.ts";

export const LIST = "(select value from json_each(?))";

/** The rows that are in no page, a stored row each: the rejected, the waiting, and those that have left the source. */
export class Table {
  readonly store: Store;
  /** How often the whole ledger was scanned, which a slice must bound. */
  scans = 0;

  constructor(store: Store) {
    this.store = store;
  }

  /** Ids ready to be bound. Empty if none can be in the table, as when each is a number beyond its highest key. */
  listsOf(ids: string[]): string[] {
    const highest = ids.length === 0 ? null : this.store.value<StoredKey | null>("select max(key) from ledger");
    if (highest === null) return [];
    const isPossible = (key: StoredKey) => typeof highest !== "number" || (typeof key === "number" && key <= highest);
    return asLists(ids.map(storedKey).filter(isPossible));
  }

  find(ids: string[]): Row[] {
    return this.listsOf(ids).flatMap((list) => this.select(`key in ${LIST}`, list));
  }

  select(where: string, ...values: SqlStorageValue[]): Row[] {
    return this.store.rows<Stored>(`select ${COLUMNS} from ledger where ${where}`, ...values).map(decode);
  }

  put(rows: Row[]): void {
    const values = COLUMNS.map((_, index) => `value ->> ${index}`);
    const query = `insert or replace into ledger (${COLUMNS}) select ${values} from jsonb_each(?)`;
    for (const list of asLists(rows.map(encode))) this.store.write(query, list);
  }

  remove(ids: string[]): void {
    for (const list of this.listsOf(ids)) this.store.write(`delete from ledger where key in ${LIST}`, list);
  }
}
