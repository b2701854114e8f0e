import { OperationError } from "../../errors.ts";
import { errorFacts } from "../../log.ts";
import { createMutex } from "../../mutex.ts";
import type { Actor } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { noCounts } from "../../state/counts.ts";
import { claimRun } from "../../state/runs.ts";
import type { Revision } from "../../state/schema/syncs.ts";
import { revisionById, type Sync, syncById } from "../../state/syncs.ts";
import { nextRunAt } from "../definition/schedule.ts";
import { needsPacking, packSome } from "../ledger/packing.ts";
import { LEASE_MS, LeaseLost, Owner } from "../object/lease.ts";
import type { Store } from "../object/store.ts";
import { type Ending, finish } from "./finish.ts";
import { afterError, afterOpenJobs, afterTakeover } from "./retry-policy.ts";
import { runSlice, type SliceEnd } from "./run-slice.ts";
import type { ActiveRun, Trigger } from "./state.ts";

/** How long requests in flight get to finish before a slice that must end is left behind. */
const DRAIN_MS = 2000;
const RETRY_ALARM_MS = 5000;

export interface Start extends Trigger {
  revision: Revision;
  plan?: ActiveRun["plan"];
  dueAt?: number;
}

/**
 * Carries a sync's runs from alarm to alarm. All that matters is in storage: what is kept here only says whether
 * this instance is still the one that took the lease.
 */
export class Runner {
  readonly services: Services;
  readonly store: Store;
  readonly syncId: string;
  /** Starting, ending and controlling a run each span several requests to D1, so only one happens at a time. */
  readonly exclusively = createMutex();
  readonly #startRun: (trigger: Trigger) => Promise<{ runId?: string }>;
  #owner: Owner | undefined;
  #slice: { stop: AbortController; over: Promise<unknown>; leave(): void } | undefined;
  readonly #waiters = new Set<() => void>();

  /** `startRun` starts the run that follows another. */
  constructor(
    services: Services,
    store: Store,
    syncId: string,
    startRun: (trigger: Trigger) => Promise<{ runId?: string }>,
  ) {
    this.#startRun = startRun;
    this.services = services;
    this.store = store;
    this.syncId = syncId;
  }

  takeLease({ epoch }: Sync, by: Actor, seize = false): Owner {
    return new Owner(this.store, this.services.now, { holder: by.name, above: epoch, seize });
  }

  /** Stores the run and its alarm before D1 hears of it, so that a crash in between is resumed and not lost. */
  async begin(owner: Owner, { revision, dueAt, ...start }: Start): Promise<string> {
    const id = this.services.newId("run");
    this.store.rowsWritten = 1;
    owner.commit((state) => {
      const counts = { ...noCounts(), failed: 0, deferred: 0 };
      const total = start.plan && Object.values(start.plan.windows).reduce((sum, { left }) => sum + left, 0);
      state.run = {
        ...start,
        phase: { name: "starting" },
        counts,
        total,
        read: 0,
        attempts: { failures: 0, waits: 0, crashes: 0, isolating: false },
        id,
        revisionId: revision.id,
        isScheduled: dueAt !== undefined,
        startedAt: this.services.now(),
        firstSequence: state.nextSequence,
      };
      state.lastDueAt = dueAt ?? state.lastDueAt;
      if (!start.plan) state.followUp = undefined;
    });
    await this.store.setAlarm(this.services.now());
    if (await this.#claim(owner, revision)) return id;
    owner.release((state) => Object.assign(state, { run: undefined }));
    throw new OperationError("sync_changed", "The sync changed just as its run was starting.", "Try again.");
  }

  /** Makes sure that this instance owns the stored run, under a new token and epoch if it did not. Gives its id. */
  async resume(): Promise<string | undefined> {
    const sync = this.#owner?.holds() ? undefined : await syncById(this.services, this.syncId);
    const { run } = this.store.read();
    if (!run || !sync) return run?.id;
    const owner = this.takeLease(sync, run.by, true);
    const error = owner.commit((state) => afterTakeover(state.run as ActiveRun));
    const revision = revisionById(sync, run.revisionId);
    if (error) await this.#finish(owner, { status: "failed", error });
    else if (!revision || !(await this.#claim(owner, revision))) await this.#finish(owner, { status: "cancelled" });
    return run.id;
  }

  /** Never throws, since the platform gives up on an alarm after six tries. */
  async alarm(): Promise<void> {
    try {
      const owner = await this.exclusively(() => this.#ownerIfDue());
      if (!owner) return;
      const result = await this.#runSlice(owner);
      await this.exclusively(() => this.#after(owner, result));
    } catch (error) {
      this.services.log({ event: "alarm", sync: this.syncId, ...errorFacts(error) });
      if (error instanceof OperationError && error.code === "not_found") await this.store.destroy();
      else await this.store.setAlarm(this.services.now() + RETRY_ALARM_MS);
    }
  }

  /** Arms the alarm again if it was lost, and ends a run of which only D1 still knows. */
  async wake(): Promise<void> {
    const { run, followUp } = this.store.read();
    if (run || followUp) {
      if (!this.#slice && (await this.store.getAlarm()) === null) await this.store.setAlarm(this.services.now());
      return;
    }
    const sync = await syncById(this.services, this.syncId);
    if (sync.activeRunId)
      await this.#finish(this.takeLease(sync, { kind: "schedule", id: "cron", name: "cron" }), { status: "cancelled" });
  }

  /** Starts the run that was to follow the last one now, if its alarm has not done so yet. */
  async startFollowUp(): Promise<void> {
    const { run, followUp } = this.store.read();
    if (!run && followUp) await this.#follow(followUp);
  }

  /** Ends the slice in progress, if any. The run goes on with the next alarm. */
  async interrupt(): Promise<void> {
    const slice = this.#slice;
    if (!slice) return;
    slice.stop.abort();
    const drained = await Promise.race([slice.over.then(() => true), this.services.sleep(DRAIN_MS)]);
    if (drained) return;
    // Without the lease it can commit nothing more.
    this.store.change((state) => Object.assign(state.lease ?? {}, { token: "" }));
    slice.leave();
  }

  /** Cancels the run in progress, and the one that was to follow it. */
  async cancel(by: Actor): Promise<void> {
    await this.interrupt();
    this.store.change((state) => Object.assign(state, { followUp: undefined }));
    const sync = await syncById(this.services, this.syncId);
    if (this.store.read().run || sync.activeRunId)
      await this.#finish(this.takeLease(sync, by, true), { status: "cancelled" });
  }

  /** Resolves when that run is over, or after `ms`. */
  async ended(runId: string, ms: number): Promise<void> {
    if (ms <= 0 || this.store.read().run?.id !== runId) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, ms);
    this.#waiters.add(resolve);
    await promise;
    clearTimeout(timer);
    this.#waiters.delete(resolve);
  }

  async #claim(owner: Owner, revision: Revision): Promise<boolean> {
    const { id, counts, by, startedAt, plan } = this.store.read().run as ActiveRun;
    const claim = {
      id,
      counts,
      startedBy: by,
      startedAt,
      revision,
      plan,
      nextRunAt: nextRunAt(revision.definition, this.services.now()),
    };
    const rows = await claimRun(this.services, { syncId: this.syncId, epoch: owner.epoch }, claim);
    this.store.rowsWritten += rows;
    this.#owner = rows > 0 ? owner : undefined;
    return rows > 0;
  }

  async #ownerIfDue(): Promise<Owner | undefined> {
    const { run, followUp } = this.store.read();
    if (run?.wait && run.wait.until > this.services.now()) await this.store.setAlarm(run.wait.until);
    else if (run) return (await this.resume()) && this.#owner?.holds() ? this.#owner : undefined;
    else if (followUp) await this.#follow(followUp);
    else await this.#pack();
    return undefined;
  }

  async #pack(): Promise<void> {
    packSome(this.store);
    if (needsPacking(this.store)) await this.store.setAlarm(this.services.now());
  }

  async #follow(trigger: Trigger): Promise<void> {
    const started = await this.#startRun(trigger).catch((error) => {
      if (!(error instanceof OperationError)) throw error;
    });
    if (!started?.runId) this.store.change((state) => Object.assign(state, { followUp: undefined }));
  }

  async #runSlice(owner: Owner): Promise<SliceEnd | { error: unknown }> {
    const stop = new AbortController();
    const left = Promise.withResolvers<{ error: unknown }>();
    const setting = {
      services: this.services,
      store: this.store,
      owner,
      fence: { syncId: this.syncId, epoch: owner.epoch },
    };
    const over = runSlice({ ...setting, signal: stop.signal }).catch((error: unknown) => ({ error }));
    this.#slice = { stop, over, leave: () => left.resolve({ error: new LeaseLost() }) };
    const result = await Promise.race([over, left.promise]);
    this.#slice = undefined;
    return result;
  }

  async #after(owner: Owner, result: SliceEnd | { error: unknown }): Promise<void> {
    const now = this.services.now();
    if (!owner.holds() || ("error" in result && result.error instanceof LeaseLost)) {
      if (this.#owner === owner) this.#owner = undefined;
      if (this.store.read().run) await this.store.setAlarm(now);
      return;
    }
    if ("next" in result && result.next === "more") return this.store.setAlarm(now);
    if ("next" in result && result.next === "done") {
      return this.#finish(owner, { ...result, status: result.held.length > 0 ? "awaiting_approval" : "succeeded" });
    }
    if ("error" in result) this.services.log({ event: "slice", sync: this.syncId, ...errorFacts(result.error) });
    const reaction = owner.commit(({ run, lease }) => {
      const active = run as ActiveRun;
      const next = "error" in result ? afterError(active, result.error, now) : afterOpenJobs(active);
      if ("error" in next) return next;
      active.wait = { reason: next.reason, until: now + next.waitMs };
      Object.assign(lease ?? {}, { expiresAt: active.wait.until + LEASE_MS });
      return next;
    });
    if ("error" in reaction) await this.#finish(owner, { status: "failed", error: reaction.error });
    else await this.store.setAlarm(now + reaction.waitMs);
  }

  async #finish(owner: Owner, ending: Ending): Promise<void> {
    await finish(this, owner, ending);
    for (const resolve of this.#waiters) resolve();
    if (this.store.read().followUp || needsPacking(this.store)) await this.store.setAlarm(this.services.now());
  }
}
