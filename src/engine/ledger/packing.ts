// An earlier format kept every row in the table. Its plain rows move to pages a part at a time, while all else goes on.
import { END_OF_PACKING } from "../object/migrations.ts";
import type { Store } from "../object/store.ts";
import { Ledger } from "./ledger.ts";
import { isPlain } from "./page.ts";
import { type StoredKey, storedKey } from "./stored-key.ts";
import { Table } from "./table.ts";

const [ROWS_AT_ONCE, ROWS_IN_A_SLICE] = [10_000, 100_000];

const positionOf = (store: Store) => store.value<StoredKey | null>("select packed_to from ledger_layout");

export const needsPacking = (store: Store) => positionOf(store) !== null;

export function packSome(store: Store): void {
  const [ledger, table] = [new Ledger(store), new Table(store)];
  for (let count = 0; count < ROWS_IN_A_SLICE && needsPacking(store); count += ROWS_AT_ONCE) {
    store.change(() => {
      const rows = table.select("key > ? order by key limit ?", positionOf(store), ROWS_AT_ONCE);
      const last = rows.at(-1);
      ledger.put(rows.filter(isPlain));
      if (last) store.write("update ledger_layout set packed_to = ?", storedKey(last.id));
      else store.write(END_OF_PACKING);
    });
  }
  store.change(() => ledger.rest());
}
