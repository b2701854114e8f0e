import { answer } from "../../errors.ts";
import type { WorkKind } from "../../memory/budget.ts";
import { withReservation } from "../../memory/reservation.ts";
import type { Actor } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import type { Plan } from "../../state/plans.ts";
import type { Revision } from "../../state/schema/syncs.ts";
import { Ledger } from "../ledger/ledger.ts";
import { IN_SOURCE } from "../ledger/row.ts";
import { type DryRunRequest, dryRun } from "../plan/dry-run.ts";
import type { ReviewRequest } from "../plan/listing.ts";
import { listShortfalls } from "../plan/receipt.ts";
import { review } from "../plan/review.ts";
import { Runner } from "../run/runner.ts";
import { applyPlan, startRun } from "../run/start.ts";
import type { Trigger } from "../run/state.ts";
import { deliveries, expectDeletes } from "../status/deliveries.ts";
import { explain, type FaultsRequest, listFaults, type Question } from "../status/explain.ts";
import { liveStatus } from "../status/live-status.ts";
import { KeptValues } from "../undo/kept-values.ts";
import { type Control, control, destroy, erase, keptUntil } from "./control.ts";
import { type ObjectStorage, Store } from "./store.ts";

/** All that one instance of a sync's object can be asked. It needs nothing of workerd, so a simulation can run it. */
export function syncCalls(services: Services, storage: ObjectStorage, syncId: string) {
  const store = new Store(storage);
  const runner: Runner = new Runner(services, store, syncId, (trigger) => startRun(runner, trigger));
  /** For a call that reads the source. */
  const reading = <T>(kind: WorkKind, work: (charged: Services) => Promise<T>) =>
    answer(() => withReservation(services, kind, work));
  return {
    alarm: () => runner.alarm(),
    run: (trigger: Trigger, dueAt?: number) => answer(() => runner.exclusively(() => startRun(runner, trigger, dueAt))),
    applyPlan: (planId: string, by: Actor) => answer(() => runner.exclusively(() => applyPlan(runner, planId, by))),
    wake: () => answer(() => runner.exclusively(() => runner.wake())),
    startFollowUp: () => answer(() => runner.exclusively(() => runner.startFollowUp())),
    receipt: (runId: string, request: Omit<ReviewRequest, "op">) =>
      answer(async () => listShortfalls(new Ledger(store).receipts.of(runId), request)),
    /** With `wait`, first waits for that run to end. */
    liveStatus: (wait?: { runId: string; ms: number }) =>
      answer(async () => {
        if (wait) await runner.ended(wait.runId, wait.ms);
        return liveStatus(store, services.now());
      }),
    dryRun: (request: DryRunRequest) => reading("call", (charged) => dryRun(charged, store, syncId, request)),
    review: (plan: Plan, revision: Revision, request: ReviewRequest) =>
      reading("call", (charged) => review(charged, store, plan, revision, request)),
    control: (request: Control) => answer(() => runner.exclusively(() => control(runner, request))),
    explain: (question: Question) => reading("call", (charged) => explain(charged, store, syncId, question)),
    deliveries: (matches: string[], matchOn: string) =>
      reading("nested", (charged) => deliveries(charged, store, syncId, matches, matchOn)),
    expectDeletes: (matches: string[]) => answer(async () => expectDeletes(store, matches)),
    listFaults: (request: FaultsRequest) => answer(async () => listFaults(store, request)),
    /** How many of these match values stand for a record that is in the source and that the sync has written. */
    countDelivered: (matches: string[]) =>
      answer(
        async () =>
          [...new Ledger(store).holders(matches)].filter(([match, rows]) =>
            rows.some((row) => IN_SOURCE.includes(row.state) && row.destinationKeys.includes(match)),
          ).length,
      ),
    erase: (match: string) => answer(() => runner.exclusively(() => erase(runner, match))),
    keptUntil: (match: string) => answer(() => keptUntil(runner, match)),
    expireKept: (now: number) => answer(async () => KeptValues.expire(store, now)),
    destroy: () => answer(() => runner.exclusively(() => destroy(runner))),
  };
}

export type Calls = ReturnType<typeof syncCalls>;
