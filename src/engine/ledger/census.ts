// What the guards count.
import { HashSet, hashOf } from "./hash-set.ts";
import type { Pages } from "./pages.ts";
import { type Guarded, IN_SOURCE, type RowState } from "./row.ts";
import { inMembership, inStates } from "./storage.ts";
import type { StoredKey } from "./stored-key.ts";
import type { Table } from "./table.ts";

const DESTINATION_KEYS = "json_each(coalesce(destination_keys, json_array(match)))";
const WRITTEN = "destination_keys is not '[]'";

export interface GuardedGroup {
  state: "queued" | "withheld";
  guarded: Guarded;
  count: number;
}

export class Census {
  readonly #table: Table;
  readonly #pages: Pages;

  constructor(table: Table, pages: Pages) {
    this.#table = table;
    this.#pages = pages;
  }

  /** How many destination records the rows in these states stand for. */
  destinationRecords(...states: RowState[]): number {
    return this.#distinct(inStates(states));
  }

  /** How many destination records wait to be deleted, without those that the guard has counted already. */
  deleting(): number {
    return this.#distinct(`${inStates(["gone", "held"])} and guarded is null`);
  }

  /** How many destination records are to leave the lists, or wait to. */
  leaving(...memberships: ("leaving" | "held")[]): number {
    return this.#distinct(inMembership(memberships));
  }

  /**
   * How many of the destination records that the sync had at `time` it still has. With `listed`, only those that are
   * on its lists. A record that has left the source counts until it is deleted or has left the lists.
   */
  size(time: number, listed: boolean): number {
    const present = listed
      ? `((${inStates(IN_SOURCE)} and membership < 2) or membership in (2, 3))`
      : inStates([...IN_SOURCE, "gone", "held"]);
    const query = `select count(*) from ledger where ${present} and ${WRITTEN} and coalesce(first_sent_at, 0) <= ?`;
    return this.#pages.countSentBy(time) + this.#table.store.value<number>(query, time);
  }

  /** Whether the source still has any record that the sync had written at `time`, under any match value. */
  keepsAny(time: number): boolean {
    const query = `select exists (select 1 from ledger where ${inStates(IN_SOURCE)} and ${WRITTEN} and coalesce(first_sent_at, 0) <= ?)`;
    return this.#pages.anySentBy(time) || Boolean(this.#table.store.value(query, time));
  }

  /** How many destination records the sync has first written since `time`. A new key for a known one does not count. */
  growth(time: number): number {
    this.#table.scans++;
    const [recent, known] = [new HashSet(), new HashSet()];
    for (const hash of this.#matchesSent(">", time)) if (!recent.has(hash)) recent.add(hash);
    for (const hash of recent.size > 0 ? this.#matchesSent("<=", time) : [])
      if (recent.has(hash) && !known.has(hash)) known.add(hash);
    return recent.size - known.size;
  }

  /** The queued and withheld rows, by what the guards count them as. */
  guarded(): GuardedGroup[] {
    return (["queued", "withheld"] as const).flatMap((state) => {
      const query = `select guarded, count(*) from ledger where ${inStates([state])} group by guarded`;
      return this.#table.store
        .rows<[string, number]>(query)
        .map(([text, count]) => ({ state, guarded: JSON.parse(text), count }));
    });
  }

  /** The hashes of the match values of the rows that were first written after `time`, or else of all the others. */
  *#matchesSent(operator: ">" | "<=", time: number): Generator<number> {
    const isAfter = operator === ">";
    for (const page of this.#pages.where(`${isAfter ? "newest" : "oldest"} ${operator} ?`, time))
      for (const slot of page.slots())
        if ((page.firstSentAt(slot) ?? 0) > time === isAfter) yield hashOf(page.match(slot));
    const query = `select key, match from ledger where key > ? and ${WRITTEN} and coalesce(first_sent_at, 0) ${operator} ?
      order by key limit 20000`;
    const read = (after: StoredKey) => this.#table.store.rows<[StoredKey, string | null]>(query, after, time);
    for (let rows = read(0); rows.length > 0; rows = read(rows.at(-1)?.[0] as StoredKey))
      for (const [, match] of rows) yield hashOf(match ?? "");
  }

  #distinct(where: string): number {
    return this.#table.store.value(
      `select count(distinct at.value) from ledger, ${DESTINATION_KEYS} as at where ${where}`,
    );
  }
}
