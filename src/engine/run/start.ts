import { OperationError } from "../../errors.ts";
import { withReservation } from "../../memory/reservation.ts";
import { notify } from "../../notifications.ts";
import type { Actor } from "../../security/caller.ts";
import { gatedPlans, type PlanState, refusePlan, requirePlan } from "../../state/plans.ts";
import { isHoldKind, type Revision } from "../../state/schema/syncs.ts";
import { isRetired, requireUnretired, revisionById, type Sync, syncById } from "../../state/syncs.ts";
import { recreates } from "../definition/missing-fields.ts";
import { Ledger } from "../ledger/ledger.ts";
import { checkDrift, type Drift } from "../plan/drift.ts";
import { unholdSpared } from "../plan/held-removals.ts";
import { provision } from "../plan/provision.ts";
import { isClean, PLAN_AGAIN, refusalOf, statusOf } from "../plan/status.ts";
import type { Runner } from "./runner.ts";
import type { AppliedPlan, Trigger } from "./state.ts";

export interface Started {
  /** Absent while a person has yet to approve. */
  runId?: string;
  /** A run was under way, and another will follow it. */
  queued?: boolean;
  /** An approved draft could not be applied just now, so its schedule is to try again. */
  tryLater?: boolean;
}

function requireUnpaused({ pausedBy, name }: Sync): void {
  if (!pausedBy) return;
  const next = pausedBy.kind === "person" ? "A person resumes it on its page." : "Resume it with syncs.control.";
  throw new OperationError("conflict", `The sync "${name}" was paused by ${pausedBy.name}.`, next);
}

/**
 * Starts a run of the live revision. A plan that a person has approved is applied first, and the run follows it.
 * `dueAt` is the scheduled time, which is acted on once.
 */
export async function startRun(runner: Runner, trigger: Trigger, dueAt?: number): Promise<Started> {
  const { services, store } = runner;
  const sync = await syncById(services, runner.syncId);
  requireUnpaused(sync);
  const { run, lastDueAt } = store.read();
  if (dueAt !== undefined && dueAt === lastDueAt) return {};
  const followUp = () =>
    store.change((state) => {
      state.followUp = { by: trigger.by, full: trigger.full || state.followUp?.full };
      state.lastDueAt = dueAt ?? state.lastDueAt;
    });
  if (run) {
    followUp();
    await runner.wake();
    return { runId: run.id, queued: true };
  }

  const planId = await approvedPlan(runner, sync);
  const applied = planId ? await applyPlan(runner, planId, trigger.by).catch(asRefusal) : undefined;
  if (applied && !(applied instanceof OperationError) && applied.runId) {
    followUp();
    return applied;
  }
  if (!applied && dueAt === undefined && !sync.draft) requireUnretired(sync);
  // The draft's schedule may have caused this tick, and that starts no live revision which has none.
  if (sync.live && !isRetired(sync) && (dueAt === undefined || sync.live.definition.schedule))
    return {
      runId: await runner.begin(runner.takeLease(sync, trigger.by), { ...trigger, revision: sync.live, dueAt }),
    };
  if (applied instanceof OperationError && trigger.by.kind !== "schedule") throw applied;
  return { tryLater: applied !== undefined };
}

async function approvedPlan({ services, store }: Runner, sync: Sync): Promise<string | undefined> {
  if (!sync.draft && store.read().hasHeld === false) return undefined;
  // An undo or an audit is applied only by name, since whoever starts a run does not mean that.
  const isDue = (state: PlanState) =>
    (state.plan.kind === "draft" || isHoldKind(state.plan.kind)) && statusOf(state, services.now()) === "approved";
  return (await gatedPlans(services, sync)).find(isDue)?.plan.id;
}

function asRefusal(error: unknown): OperationError {
  if (error instanceof OperationError) return error;
  throw error;
}

/** Starts a plan's one run, or names the run that it already started. It is the only way for a draft to go live. */
export async function applyPlan(runner: Runner, planId: string, by: Actor): Promise<Started> {
  const { services, store } = runner;
  const state = await requirePlan(services, null, planId);
  const { plan, sync } = state;
  const { run } = store.read();
  // The object can be ahead of D1 after a crash.
  if (!plan.runId && run?.plan?.id === planId) return { runId: await runner.resume() };
  if (plan.runId) return { runId: plan.runId };
  const refusal = refusalOf(state, services.now());
  if (refusal) throw refusal;
  if (isClean(plan)) throw new OperationError("conflict", "This plan has nothing to change.", "Nothing is to be done.");
  if (plan.kind !== "window" && !plan.decision) {
    if (plan.refusal) throw new OperationError(plan.refusal.code, plan.refusal.message, plan.refusal.next);
    return {};
  }
  const endsPause = plan.kind === "draft" && sync.pausedBy?.through === "undo";
  if (plan.kind !== "undo" && !endsPause) requireUnpaused(sync);
  if (plan.kind === "window") requireUnretired(sync);

  const owner = runner.takeLease(sync, by);
  const prepare = async () => {
    const applied = await check(runner, state, by);
    if (recreates(plan.facts.creates, sync.live))
      owner.commit((stored) => Object.assign(stored, { resendBefore: stored.nextSequence }));
    await provision(services, state);
    return applied;
  };
  const { spared, ...checked } = await prepare().catch((error) => {
    if (owner.holds()) owner.release();
    throw error;
  });
  const revision = revisionById(sync, plan.revisionId) as Revision;
  // The ledger must know the options of the revision that the draft replaces, even if that has not run since an upgrade.
  owner.commit((stored) => {
    stored.options ??= sync.live?.definition.destination.options;
    if (plan.kind === "draft")
      stored.firstLoadUndo = checked.undoDays ? { revisionId: revision.id, days: checked.undoDays } : undefined;
    if (spared) unholdSpared[plan.kind as keyof typeof unholdSpared](new Ledger(store), spared);
  });
  return runner.begin(owner, { by, revision, plan: checked }).then(
    (runId) => ({ runId }),
    async (error) => {
      const { code, message } = asRefusal(error);
      throw (
        refusalOf(await requirePlan(services, null, planId), services.now()) ??
        new OperationError(code, message, PLAN_AGAIN)
      );
    },
  );
}

/** A plan that a person approved remembers that it drifted, so that nobody goes on waiting for it. */
async function check(
  { services, store }: Runner,
  { plan, sync }: PlanState,
  by: Actor,
): Promise<AppliedPlan & Pick<Drift, "spared">> {
  const { windows, drifted, spared } = await withReservation(services, "call", (charged) =>
    checkDrift(charged, store, plan),
  ).catch(async (error) => {
    const refusal = asRefusal(error);
    const isNews =
      refusal.code === "drift_exceeded" && plan.decision && (await refusePlan(services, plan.id, refusal.toJSON()));
    const text = `An approved plan of the sync "${sync.name}" was not applied, because the data has changed since.`;
    if (isNews && by.kind === "schedule")
      await notify(services, { kind: "sync", subject: sync.id, text, path: `/plans/${plan.id}` });
    throw refusal;
  });
  const { counts, more, scope, sourceSize, asOf } = plan.facts;
  return {
    id: plan.id,
    kind: plan.kind,
    windows,
    drifted,
    spared,
    versions: plan.windows.map((window) => [window.scope, window.version]),
    writes: counts.insert + counts.update + counts.delete + (counts.leave ?? 0),
    reachesEnd: plan.windows.length > 0 && !more && !scope,
    sourceSize,
    asOf,
    undoDays: plan.decision?.undoDays,
    undoes: plan.facts.undoes,
    auditedBelow: plan.facts.audit?.sequence,
  };
}
