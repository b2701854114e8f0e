import { answer } from "../../errors.ts";
import type { Actor } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import type { Plan } from "../../state/plans.ts";
import type { Revision } from "../../state/schema/syncs.ts";
import { type DryRunRequest, dryRun } from "../plan/dry-run.ts";
import { type ReviewRequest, review } from "../plan/review.ts";
import { Runner } from "../run/runner.ts";
import { applyPlan, startRun } from "../run/start.ts";
import { explain, type Question } from "../status/explain.ts";
import { liveStatus } from "../status/live-status.ts";
import { type Control, control, destroy, erase } from "./control.ts";
import { type ObjectStorage, Store, type Trigger } from "./store.ts";

/** All that one instance of a sync's object can be asked. It needs nothing of workerd, so a simulation can run it. */
export function syncCalls(services: Services, storage: ObjectStorage, syncId: string) {
  const store = new Store(storage);
  const runner = new Runner(services, store, syncId);
  return {
    alarm: () => runner.alarm(),
    run: (trigger: Trigger, dueAt?: number) => answer(() => runner.exclusively(() => startRun(runner, trigger, dueAt))),
    applyPlan: (planId: string, by: Actor) => answer(() => runner.exclusively(() => applyPlan(runner, planId, by))),
    wake: () => answer(() => runner.exclusively(() => runner.wake())),
    /** With `wait`, first waits for that run to end. */
    liveStatus: (wait?: { runId: string; ms: number }) =>
      answer(async () => {
        if (wait) await runner.ended(wait.runId, wait.ms);
        return liveStatus(store, services.now());
      }),
    dryRun: (request: DryRunRequest) => answer(() => dryRun(services, store, syncId, request)),
    review: (plan: Plan, revision: Revision, request: ReviewRequest) =>
      answer(() => review(services, store, plan, revision, request)),
    control: (request: Control) => answer(() => runner.exclusively(() => control(runner, request))),
    explain: (question: Question) => answer(() => explain(services, store, syncId, question)),
    erase: (match: string) => answer(() => runner.exclusively(() => erase(runner, match))),
    destroy: () => answer(() => runner.exclusively(() => destroy(runner))),
  };
}

export type Calls = ReturnType<typeof syncCalls>;
