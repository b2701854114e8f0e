import type { Services } from "../../services.ts";
import type { RunCounts } from "../../state/counts.ts";
import { byScope, type Cursor } from "../../state/cursors.ts";
import { type GuardKind, isGuardKind } from "../../state/schema/syncs.ts";
import type { Fence } from "../../state/syncs.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import type { DiffContext } from "../diff/context.ts";
import type { Erased } from "../diff/erasures.ts";
import { type Activity, tally } from "../diff/guards.ts";
import { searchFor } from "../diff/in-source.ts";
import { Winners } from "../diff/key-check.ts";
import type { MappedRecord } from "../diff/record.ts";
import { HashSet, hashOf } from "../ledger/hash-set.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Seen } from "../ledger/seen.ts";
import { storedKey } from "../ledger/stored-key.ts";
import type { Owner } from "../object/lease.ts";
import type { Store, SyncState } from "../object/store.ts";
import type { PlanDigests } from "../plan/digests.ts";
import { PoisonDetector } from "./delivery/poison.ts";
import { type ActiveRun, isApproved, readsToEnd } from "./state.ts";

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

/** Ordinals and sequence numbers are reserved this many at a time, so that handing one out seldom changes the state. */
const RESERVE = 20_000;

export interface SliceSetting
  extends Pick<DiffContext, "marks" | "overrides" | "otherSyncs" | "syncedAt" | "undoDays"> {
  state: SyncState;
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

/** Saves a run's copy of the state. The lease and the triggers belong to the object, which changes them meanwhile. */
export function saveInto(stored: SyncState, state: SyncState): void {
  const { lease, followUp, lastDueAt } = stored;
  Object.assign(stored, state, { lease, followUp, lastDueAt });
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
  readonly marks: DiffContext["marks"];
  readonly overrides: DiffContext["overrides"];
  readonly otherSyncs: DiffContext["otherSyncs"];
  readonly searchAhead: DiffContext["searchAhead"];
  readonly syncedAt: number | null;
  readonly undoDays: number | undefined;
  /** A slice begins by making the ledger's rejected rows due if its revision is new. */
  readonly isNewRevision = false;
  /** The slice's own copy. It is changed in place, and every commit saves it. */
  state: SyncState;
  seen: Seen | undefined;
  /** For an apply: the only changes that may be made. */
  planned: PlanDigests | undefined;
  /** For an apply that must not overwrite a later edit: what the destination held when it was planned. */
  baselines: PlanDigests | undefined;
  readonly used = { records: 0, bytes: 0, cursorWrites: 0 };
  readonly winners = new Winners();
  readonly poison = new PoisonDetector();
  /** The next ordinal and the next sequence number. The state holds the end of what is reserved. */
  readonly next: { ordinal: number; sequence: number };
  /** The sizes of the sync that the guards have asked for, each of which is a scan of the ledger. */
  readonly sizes = new Map<GuardKind, number>();
  readonly #counted = new HashSet();
  readonly #signal: AbortSignal;
  readonly #startedAt: number;

  constructor(setting: SliceSetting) {
    this.services = setting.services;
    this.store = setting.store;
    this.owner = setting.owner;
    this.fence = setting.fence;
    this.pipeline = setting.pipeline;
    this.erased = setting.erased;
    this.starts = setting.starts;
    this.cursors = byScope(setting.cursors);
    this.ledger = new Ledger(this.store);
    this.marks = setting.marks;
    this.overrides = setting.overrides;
    this.otherSyncs = setting.otherSyncs;
    this.syncedAt = setting.syncedAt;
    this.undoDays = setting.undoDays;
    this.state = setting.state;
    this.searchAhead = searchFor(this, this.cursors, readsToEnd(this.run));
    this.next = { ordinal: this.state.nextOrdinal, sequence: this.state.nextSequence };
    const { phase } = this.run;
    if (phase.name === "scanning") for (const hash of phase.counted ?? []) this.#counted.add(hash);
    this.#signal = setting.signal;
    this.#startedAt = this.services.now();
  }

  get run(): ActiveRun {
    return this.state.run as ActiveRun;
  }

  get isFirstLoad(): boolean {
    return this.syncedAt === null;
  }

  get counts(): RunCounts {
    return this.run.counts;
  }

  get now(): number {
    return this.services.now();
  }

  newOrdinal(): number {
    if (this.next.ordinal >= this.state.nextOrdinal) this.state.nextOrdinal = this.next.ordinal + RESERVE;
    return this.next.ordinal++;
  }

  newSequence(): number {
    if (this.next.sequence >= this.state.nextSequence) this.state.nextSequence = this.next.sequence + RESERVE;
    return this.next.sequence++;
  }

  /** What a person approved does not count against the day's allowance. */
  onRemoval(activity: Activity): void {
    if (!isGuardKind(activity) || !isApproved(this.run)) tally(this, activity);
  }

  /** Notes that a record is counted, and gives whether it had yet to be. One that several scopes select is read for each. */
  countsOnce({ keyHash }: MappedRecord): boolean {
    if (this.#counted.has(keyHash)) return false;
    if (this.pipeline.selections.size > 1) this.#counted.add(keyHash);
    return true;
  }

  hasCounted(key: string): boolean {
    return this.#counted.size > 0 && this.#counted.has(hashOf(storedKey(key)));
  }

  /** Gives back what was reserved and not used. */
  releaseReserve(): void {
    Object.assign(this.state, { nextOrdinal: this.next.ordinal, nextSequence: this.next.sequence });
  }

  /** The one way in which a run stores anything in its object: `edit` and the state, together, while it has the lease. */
  commit<T>(edit?: () => T): T {
    try {
      return this.owner.commit((stored) => {
        const result = edit?.();
        saveInto(stored, this.state);
        return result as T;
      });
    } catch (error) {
      // The transaction was undone, so whatever `edit` did to the copy must not be saved later.
      if (this.owner.holds()) this.state = { ...this.store.read(), names: this.state.names };
      throw error;
    }
  }

  /** The run has moved a cursor or finished with a record, so its retry policy starts afresh. */
  madeProgress(): void {
    this.run.progressAt = this.services.now();
    Object.assign(this.run.attempts, { failures: 0, crashes: 0, waits: 0 });
  }

  spent(level: "soft" | "hard"): boolean {
    const { from, to, model } = this.pipeline;
    const limit = SLICE[level];
    // The next slice would read the related streams again, so this one goes on for twice as long as that took.
    const ms = this.services.now() - this.#startedAt - (level === "soft" ? 3 * model.loadingMs : 0);
    if (this.#signal.aborted || from.subrequests() + to.subrequests() >= limit.subrequests) return true;
    if (ms >= limit.ms || this.ledger.scans * this.next.ordinal >= limit.scanned) return true;
    return level === "soft" && (this.used.records >= SLICE.soft.records || this.used.bytes >= SLICE.soft.bytes);
  }
}
