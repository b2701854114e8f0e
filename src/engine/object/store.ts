import { randomBytes } from "node:crypto";
import type { AuditPosition } from "../../state/schema/syncs.ts";
import type { ActiveRun, Pass, Trigger } from "../run/state.ts";
import { migrations } from "./migrations.ts";

export type ObjectStorage = Pick<DurableObjectStorage, "transactionSync" | "getAlarm" | "setAlarm" | "deleteAll"> & {
  sql: Pick<SqlStorage, "exec">;
};

export interface Lease {
  /** Never leaves the object. */
  token: string;
  holder: string;
  expiresAt: number;
}

/** All that a sync's object knows beside its ledger. One row, so that a commit writes one row. */
export interface SyncState {
  seed: number;
  /** The key of the digests in plans. It is never in D1. */
  planKey: string;
  epoch: number;
  lease?: Lease;
  /** What the ledger is about: accounts, streams, key and match field. */
  ledgerId?: string;
  revisionId?: string;
  nextOrdinal: number;
  nextSequence: number;
  /** Rows with a lower sequence number are sent whatever their digest. */
  resendBefore: number;
  run?: ActiveRun;
  followUp?: Trigger;
  /** The last scheduled time that was acted on, since ticks repeat. */
  lastDueAt?: number;
  pass?: Pass;
  fullPassAt?: number;
  /** What the guards have counted, by the hour. See `diff/guards.ts`. */
  activity: [hour: number, counts: Record<string, number>][];
  /** When the first load of the last approved draft ended, and when a person last approved a growth. */
  loadedAt?: number;
  grownAt?: number;
  /** The destination's options as the ledger last saw them. */
  options?: Record<string, unknown>;
  /** The fields and lists that the bits of a row's marks stand for, and the lists of the rows that have no marks. */
  names?: string[];
  inheritedLists?: string[];
  /** The revision for which the rows that had left the source earlier were last checked against its lists. */
  listsCheckedFor?: string;
  /** The cursor from which the source has yet to be read for rows that have left the filter. */
  exitFrom?: string;
  /** Set by `reset_cursor`, after which a key may mean another person. `until` is the end of the pass that followed. */
  distrust?: { until?: number };
  /** For a sync that runs once: how many runs have followed its apply. */
  passes?: number;
  /** The last look at the source before the changes of address that are held, or were last held. */
  renamesHeldAfter?: number;
  /** False if the last run held no change, which spares the next one a look at the plans. */
  hasHeld?: boolean;
  /** The approver of this revision asked for the old values of its first load to be kept. */
  firstLoadUndo?: { revisionId: string; days: number };
  /** Set while records that were read back differ from what was sent. */
  readBack?: { fields: string[]; ordinals: number[] };
  /** When the schedule last audited a part of the source, and where it goes on if that was not the last. */
  audit?: { revisionId: string; at: number; next?: AuditPosition };
  /** How many records stood rejected when the sync became degraded. */
  degradedWith?: number;
}

/** The SQLite storage of one sync's object. */
export class Store {
  readonly #storage: ObjectStorage;
  #ready = false;
  /** Counted for the run's log line, since rows are what a run costs. */
  rowsWritten = 0;

  constructor(storage: ObjectStorage) {
    this.#storage = storage;
  }

  /** Read anew each time, so that an owner that was replaced sees it. */
  read(): SyncState {
    return JSON.parse(this.value<string>("select value from state"));
  }

  /** Runs `edit` and saves the state in one transaction. A throw undoes both. */
  change<T>(edit: (state: SyncState) => T): T {
    this.#prepare();
    return this.#storage.transactionSync(() => {
      const before = this.value<string>("select value from state");
      const state: SyncState = JSON.parse(before);
      const result = edit(state);
      const after = JSON.stringify(state);
      if (after !== before) this.write("update state set value = ?", after);
      return result;
    });
  }

  rows<Row extends SqlStorageValue[]>(query: string, ...values: SqlStorageValue[]): Row[] {
    this.#prepare();
    return [...this.#storage.sql.exec(query, ...values).raw<Row>()];
  }

  value<T extends SqlStorageValue>(query: string, ...values: SqlStorageValue[]): T {
    return this.rows<[T]>(query, ...values)[0]?.[0] as T;
  }

  write(query: string, ...values: SqlStorageValue[]): void {
    this.#prepare();
    this.rowsWritten += this.#storage.sql.exec(query, ...values).rowsWritten;
  }

  async setAlarm(at: number): Promise<void> {
    this.rowsWritten++;
    await this.#storage.setAlarm(at);
  }

  getAlarm(): Promise<number | null> {
    return this.#storage.getAlarm();
  }

  async destroy(): Promise<void> {
    await this.#storage.deleteAll();
    this.#ready = false;
  }

  #prepare(): void {
    if (this.#ready) return;
    const { sql } = this.#storage;
    this.#storage.transactionSync(() => {
      sql.exec("create table if not exists state (layout integer not null, value text not null)");
      const had = [...sql.exec("select layout from state").raw<[number]>()][0]?.[0];
      if (had === undefined) sql.exec("insert into state values (0, ?)", JSON.stringify(emptyState()));
      if (had !== undefined && had >= migrations.length) return;
      for (const migrate of migrations.slice(had))
        migrate((query, ...values) => [...sql.exec(query, ...values).raw<never>()]);
      sql.exec("update state set layout = ?", migrations.length);
    });
    this.#ready = true;
  }
}

function emptyState(): SyncState {
  return {
    seed: randomBytes(4).readInt32LE(),
    planKey: randomBytes(32).toString("base64"),
    epoch: 0,
    nextOrdinal: 0,
    nextSequence: 1,
    resendBefore: 0,
    activity: [],
  };
}
