import type { Services } from "../../services.ts";
import type { Cursor } from "../../state/cursors.ts";
import type { Fence } from "../../state/syncs.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import type { DiffContext } from "../diff/diff.ts";
import type { Erased } from "../diff/erasures.ts";
import { Ledger } from "../ledger/ledger.ts";
import { PendingWrites } from "../ledger/pending-writes.ts";
import type { Seen } from "../ledger/seen.ts";
import type { Owner } from "../object/lease.ts";
import type { ActiveRun, Store, SyncState } from "../object/store.ts";
import type { PlanEntries } from "../plan/entries.ts";
import { PoisonDetector } from "./delivery/poison.ts";

/**
 * What one alarm may use. Production allows 10,000 subrequests, 1,000 D1 queries, 30 s of CPU and 15 minutes. The
 * clock stands still while code runs, so CPU is bounded by records, bytes and the ledger rows scanned. A slice ends
 * after the page that passes `soft`, and within a page at `hard`, which leaves room for what is under way.
 */
export const SLICE = {
  soft: { subrequests: 3000, records: 500_000, bytes: 128 * 2 ** 20, ms: 60_000, scanned: 30e6 },
  hard: { subrequests: 4500, ms: 10 * 60_000, scanned: 60e6 },
  cursorWrites: 600,
};

type Edit = (run: ActiveRun, state: SyncState) => void;

export interface SliceSetting {
  services: Services;
  store: Store;
  owner: Owner;
  fence: Fence;
  pipeline: Pipeline;
  erased: Erased | undefined;
  cursors: Cursor[];
  starts: Record<string, string>;
  /** Raised when someone waits for the slice to end. */
  signal: AbortSignal;
}

/** The part of a run that one alarm carries out: what it works with, and how much it has used. */
export class Slice implements DiffContext {
  readonly services: Services;
  readonly store: Store;
  readonly owner: Owner;
  readonly fence: Fence;
  readonly pipeline: Pipeline;
  readonly erased: Erased | undefined;
  readonly starts: Record<string, string>;
  readonly cursors: Map<string, Cursor>;
  readonly ledger: Ledger;
  readonly flights: PendingWrites;
  /** As of the last commit. */
  state: SyncState;
  seen: Seen | undefined;
  /** For an apply: the only records that may be written. */
  planned: PlanEntries | undefined;
  readonly used = { records: 0, bytes: 0, cursorWrites: 0 };
  readonly suspects = new PoisonDetector();
  /** The records that this slice failed to write. */
  failed = 0;
  readonly #signal: AbortSignal;
  readonly #startedAt: number;
  #nextOrdinal = 0;
  #nextSequence = 0;
  #later: Edit[] = [];
  #behind = false;

  constructor(setting: SliceSetting) {
    this.services = setting.services;
    this.store = setting.store;
    this.owner = setting.owner;
    this.fence = setting.fence;
    this.pipeline = setting.pipeline;
    this.erased = setting.erased;
    this.starts = setting.starts;
    this.cursors = new Map(setting.cursors.map((cursor) => [cursor.scope, cursor]));
    this.ledger = new Ledger(this.store);
    this.flights = new PendingWrites(this.store, this.ledger);
    this.state = this.store.read();
    this.#signal = setting.signal;
    this.#startedAt = this.services.now();
  }

  get run(): ActiveRun {
    return this.state.run as ActiveRun;
  }

  /** Valid after the first commit, which reads the counters. */
  newOrdinal(): number {
    return this.#nextOrdinal++;
  }

  newSequence(): number {
    return this.#nextSequence++;
  }

  /** One transaction, made only if the lease is still ours. */
  commit(edit?: Edit): void {
    this.state = this.owner.commit((state) => {
      state.nextOrdinal = Math.max(state.nextOrdinal, this.#nextOrdinal);
      state.nextSequence = Math.max(state.nextSequence, this.#nextSequence);
      for (const each of edit ? [...this.#later, edit] : this.#later) each(state.run as ActiveRun, state);
      return state;
    });
    this.#later = [];
    this.#behind = false;
    this.#nextOrdinal = this.state.nextOrdinal;
    this.#nextSequence = this.state.nextSequence;
  }

  /** An edit that can be lost without harm, and so rides with the next commit. */
  later(edit: Edit): void {
    this.#later.push(edit);
  }

  /** An edit of the ledger. Whoever next reads the ledger or moves a cursor must `catchUp` first. */
  soon(edit: Edit): void {
    this.later(edit);
    this.#behind = true;
  }

  catchUp(): void {
    if (this.#behind) this.commit();
  }

  /** The run as the next commit would leave it. */
  unsavedRun(): ActiveRun {
    const state = this.store.read();
    for (const edit of this.#later) edit(state.run as ActiveRun, state);
    return state.run as ActiveRun;
  }

  progress(run: ActiveRun): void {
    run.progressAt = this.services.now();
    run.failures = 0;
    run.crashes = 0;
    run.waits = 0;
  }

  spent(level: "soft" | "hard"): boolean {
    const { from, to } = this.pipeline;
    const limit = SLICE[level];
    if (this.#signal.aborted || from.subrequests() + to.subrequests() >= limit.subrequests) return true;
    if (
      this.services.now() - this.#startedAt >= limit.ms ||
      this.ledger.scans * this.state.nextOrdinal >= limit.scanned
    )
      return true;
    return level === "soft" && (this.used.records >= SLICE.soft.records || this.used.bytes >= SLICE.soft.bytes);
  }
}
