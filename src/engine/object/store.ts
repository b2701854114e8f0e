import { randomBytes } from "node:crypto";
import type { Actor } from "../../security/caller.ts";
import type { RunCounts } from "../../state/counts.ts";
import type { Lease } from "./lease.ts";

export type ObjectStorage = Pick<DurableObjectStorage, "transactionSync" | "getAlarm" | "setAlarm" | "deleteAll"> & {
  sql: Pick<SqlStorage, "exec">;
};

/** Where a scope stands once everything before it is settled. */
export interface Checkpoint {
  scope: string;
  cursor: string;
  /** The pass over this scope is complete. */
  done: boolean;
  /** The records since the checkpoint before, and how many of them needed nothing. */
  read: number;
  unchanged: number;
}

/** Where a search of a source without a lookup stands. `tally` is what the run had settled when it began. */
export interface SearchPlace {
  scope: number;
  cursor?: string;
  tally: number;
}

export interface Trigger {
  by: Actor;
  full?: boolean;
}

export interface ActiveRun extends Trigger {
  id: string;
  revisionId: string;
  startedAt: number;
  /** Ledger rows from this sequence number on were written by this run, and are not counted twice. */
  firstSequence: number;
  counts: RunCounts;
  /** For an apply: what is left of each scope's window, and how many records its check found drifted. */
  plan?: {
    id: string;
    windows: Record<string, { cursor: string; left: number }>;
    drifted: number;
    /** Each scope with the version of its cursor that the plan read. */
    versions: [string, number | null][];
    reachesEnd: boolean;
  };
  /** It has decided whether it is a full pass. */
  begun?: boolean;
  /** What it has finished: `scope:<name>` and `deletes`. */
  finished: string[];
  read: number;
  total?: number;
  /** Reached, but behind writes that the provider has yet to finish. */
  ahead?: Checkpoint;
  searches?: Partial<Record<"parked" | "absent", SearchPlace>>;
  /** Slices in a row that failed, died or waited without settling anything. */
  failures: number;
  crashes: number;
  waits: number;
  /** It looks for single records that make the destination fail. */
  careful?: boolean;
  /** When it last settled anything. */
  progressAt?: number;
  wait?: { reason: string; until: number };
}

/** A read of every scope from its starting point. It can span runs. */
export interface Pass {
  startedAt: number;
  /** Ledger rows with a lower ordinal are older than the pass, and absent unless it sees them. */
  ordinals: number;
  scopesDone: string[];
  /** The last ledger key that the search for absent records has passed. */
  sweptTo?: string;
}

/** All that a sync's object knows beside its ledger. One row, so that a commit writes one row. */
export interface SyncState {
  seed: number;
  /** Keys the digests of plans. It is never in D1. */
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
  /** Deletes that no person approved, by the hour: `[hour, count]`. */
  deletes: [number, number][];
}

/** Applied in order; `state.layout` counts those that an object has had. Released ones never change. */
const layouts = [
  `create table ledger (
     key primary key, match text, digest integer not null, ordinal integer not null, sequence integer not null,
     state integer not null default 0, doubt integer not null default 0, fresh integer not null default 0,
     reason text, placed text
   ) without rowid;
   create index ledger_unsettled on ledger (state, key) where state <> 0;
   create index ledger_doubted on ledger (key) where doubt <> 0;
   create table flights (
     id integer primary key, delivered integer not null default 0, ticket text, sent_at integer not null, items text not null
   );
   create table seen (part integer primary key, bits blob not null);`,
];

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
      for (const layout of layouts.slice(had)) sql.exec(`${layout} update state set layout = layout + 1`);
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
    deletes: [],
  };
}
