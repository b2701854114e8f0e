import { OperationError } from "../../errors.ts";
import type { Actor } from "../../security/caller.ts";
import { gatedPlans, requirePlan } from "../../state/plans.ts";
import type { Revision } from "../../state/schema/syncs.ts";
import { revisionById, runnableRevision, type Sync, syncById } from "../../state/syncs.ts";
import { Ledger, State } from "../ledger/ledger.ts";
import type { Trigger } from "../object/store.ts";
import { PLAN_AGAIN, refusalOf, statusOf } from "../plan/status.ts";
import { verify } from "../plan/verify.ts";
import type { Runner } from "./runner.ts";

/** `runId` is absent while a person has yet to approve. `queued`: a run was under way, and another will follow it. */
export interface Started {
  runId?: string;
  queued?: boolean;
}

function requireUnpaused({ pausedBy, name }: Sync): void {
  if (!pausedBy) return;
  const next = pausedBy.kind === "person" ? "A person resumes it on its page." : "Resume it with syncs.control.";
  throw new OperationError("conflict", `The sync "${name}" was paused by ${pausedBy.name}.`, next);
}

/** Starts a run of whatever is approved. `dueAt` is the scheduled time, which is acted on once. */
export async function startRun(runner: Runner, trigger: Trigger, dueAt?: number): Promise<Started> {
  const { services, store } = runner;
  const sync = await syncById(services, runner.syncId);
  requireUnpaused(sync);
  const revision = runnableRevision(sync);
  const { run, lastDueAt } = store.read();
  if (!revision || (dueAt !== undefined && dueAt === lastDueAt)) return {};
  const followUp = (again: Trigger) =>
    store.change((state) => {
      state.followUp = { by: again.by, full: again.full || state.followUp?.full };
      state.lastDueAt = dueAt ?? state.lastDueAt;
    });
  if (run) {
    followUp(trigger);
    await runner.wake();
    return { runId: run.id, queued: true };
  }

  // A plan that a person approved goes first, so that whoever applies it later gets its run, not a refusal.
  const planId = await approvedPlan(runner, sync, trigger);
  const applied = planId && (await applyPlan(runner, planId, trigger.by).catch(unlessRefused));
  if (applied) {
    followUp(trigger);
    return applied;
  }
  return { runId: await runner.begin(runner.takeLease(sync, trigger.by), { ...trigger, revision, dueAt }) };
}

async function approvedPlan({ services, store }: Runner, sync: Sync, { by }: Trigger): Promise<string | undefined> {
  if (sync.draft?.approvedPlan) return by.kind === "schedule" ? sync.draft.approvedPlan : undefined;
  if (new Ledger(store).count(State.held) === 0) return undefined;
  const plans = await gatedPlans(services, sync);
  return plans.find((state) => state.plan.kind === "deletes" && statusOf(state, services.now()) === "approved")?.plan
    .id;
}

function unlessRefused(error: unknown): undefined {
  if (error instanceof OperationError) return undefined;
  throw error;
}

/** Starts a plan's one run, or names the run that it already started. A refusal writes nothing. */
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
  if (statusOf(state, services.now()) === "pending") return {};
  requireUnpaused(sync);

  const owner = runner.takeLease(sync, by);
  const checked = await verify(services, store, plan).catch((error) => {
    if (owner.holds()) owner.release();
    throw error;
  });
  const revision = revisionById(sync, plan.revisionId) as Revision;
  try {
    return { runId: await runner.begin(owner, { by, revision, plan: checked }) };
  } catch (error) {
    if (!(error instanceof OperationError)) throw error;
    throw (
      refusalOf(await requirePlan(services, null, planId), services.now()) ??
      new OperationError(error.code, error.message, PLAN_AGAIN)
    );
  }
}
