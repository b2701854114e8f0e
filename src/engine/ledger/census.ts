// What the guards count. Each figure is one statement over the ledger's table.
import { type Guarded, IN_SOURCE, type RowState } from "./row.ts";
import { inMembership, inStates } from "./storage.ts";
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

  constructor(table: Table) {
    this.#table = table;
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
    this.#table.beforeScan();
    const query = `select count(*) from ledger where ${present} and ${WRITTEN} and coalesce(first_sent_at, 0) <= ?`;
    return this.#table.store.value(query, time);
  }

  /** Whether the source still has any record that the sync had written at `time`, under any match value. */
  keepsAny(time: number): boolean {
    this.#table.journal.compact();
    const query = `select exists (select 1 from ledger where ${inStates(IN_SOURCE)} and ${WRITTEN} and coalesce(first_sent_at, 0) <= ?)`;
    return Boolean(this.#table.store.value(query, time));
  }

  /** How many destination records the sync has first written since `time`. A new key for a known one does not count. */
  growth(time: number): number {
    this.#table.beforeScan();
    return this.#table.store.value(
      `select count(*) from (select 1 from ledger where ${WRITTEN} group by match having min(coalesce(first_sent_at, 0)) > ?)`,
      time,
    );
  }

  /** The queued and withheld rows, by what the guards count them as. */
  guarded(): GuardedGroup[] {
    return (["queued", "withheld"] as const).flatMap((state) => {
      if (!this.#table.hasAnyIn([state])) return [];
      const query = `select guarded, count(*) from ledger where ${inStates([state])} group by guarded`;
      return this.#table.store
        .rows<[string, number]>(query)
        .map(([text, count]) => ({ state, guarded: JSON.parse(text), count }));
    });
  }

  #distinct(where: string): number {
    if (!this.#table.hasAny(where)) return 0;
    return this.#table.store.value(
      `select count(distinct at.value) from ledger, ${DESTINATION_KEYS} as at where ${where}`,
    );
  }
}
