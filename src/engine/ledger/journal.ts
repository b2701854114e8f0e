import type { Store } from "../object/store.ts";
import { HashSet, hashOf } from "./hash-set.ts";
import type { StoredKey } from "./stored-key.ts";

/**
 * How many delivered records may wait. Each can dirty a page of its own in a large ledger, and one transaction
 * should not write much over 128 MB.
 */
const MOST_WAITING = { small: 200_000, large: 30_000 };
const LARGE_LEDGER = 1_500_000;

/**
 * PendingWrites that were delivered whole, and are not in the ledger's table yet. Writing each at once would rewrite a page
 * for every record whose key is out of order, as random keys and scattered changes are. Folding many together, in key
 * order, writes each page once.
 */
export class Journal {
  readonly #store: Store;
  /** Known only to the one who lands flights, and only after a first fold. Anyone else must fold before reading. */
  #waiting: HashSet | undefined;
  /** Each flight's keys are rising numbers, so sorting them would gain little. */
  #inRuns = true;

  constructor(store: Store) {
    this.#store = store;
  }

  add(flight: number, keys: StoredKey[], ledgerSize: number): void {
    if (!this.#waiting) this.compact();
    this.#waiting ??= new HashSet();
    this.#store.write("update flights set delivered = 1 where id = ?", flight);
    // They count for this run, whenever they are folded.
    this.#store.rowsWritten += keys.length + 1;
    for (const key of keys) this.#waiting.add(hashOf(key));
    this.#inRuns &&= keys.every((key, index) => typeof key === "number" && key > Number(keys[index - 1] ?? 0));
    if (this.#waiting.size >= MOST_WAITING[ledgerSize < LARGE_LEDGER ? "small" : "large"]) this.compact();
  }

  /** Makes the table current for `keys`. So a key never waits twice, and the order of a fold does not matter. */
  compactFor(keys: StoredKey[]): void {
    const waiting = this.#waiting;
    if (!waiting || (waiting.size > 0 && keys.some((key) => waiting.has(hashOf(key))))) this.compact();
  }

  compact(): void {
    if (this.#waiting?.size === 0) return;
    const order = this.#waiting && this.#inRuns ? "" : "order by 1";
    this.#waiting &&= new HashSet();
    this.#inRuns = true;
    if (this.isEmpty()) return;
    this.#store.rows(
      `insert into ledger (key, match, digest, ordinal, sequence)
       select item.value ->> 0, item.value ->> 1, item.value ->> 2, item.value ->> 3, item.value ->> 4
       from flights, jsonb_each(flights.items) as item where delivered ${order}
       on conflict do update set match = excluded.match, digest = excluded.digest, sequence = excluded.sequence,
         state = 0, fresh = 0, reason = null, placed = null`,
    );
    this.#store.rows("delete from flights where delivered");
  }

  isEmpty(): boolean {
    return !this.#store.value("select exists (select 1 from flights where delivered)");
  }
}
