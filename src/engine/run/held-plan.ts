import { gatedPlans, insertPlan, refusePlan } from "../../state/plans.ts";
import { syncById } from "../../state/syncs.ts";
import { LeaseLost } from "../object/lease.ts";
import { coversHeld, planHeld } from "../plan/held.ts";
import { statusOf } from "../plan/status.ts";
import { isOpenPlan } from "../status/views.ts";
import type { Slice } from "./slice.ts";

/**
 * Leaves the sync with one open plan for the deletes that it holds, or with none, and gives that plan's id. Nothing
 * waits on a set of deletes that a person has rejected.
 */
export async function requestHeldPlan({ services, ledger, state, fence, run, pipeline }: Slice) {
  if (pipeline.settings.mode !== "mirror") return undefined;
  const plans = await gatedPlans(services, await syncById(services, fence.syncId));
  const newest = plans.find(({ plan }) => plan.kind === "deletes");
  const status = newest && statusOf(newest, services.now());
  const open = newest && status && isOpenPlan(status) ? newest.plan.id : undefined;
  if (ledger.count("held") === 0) {
    const message = "The records that this plan would delete are back in the source.";
    if (open) await refusePlan(services, open, { code: "drift_exceeded", message });
    return undefined;
  }
  const covers = newest?.plan.revisionId === run.revisionId && coversHeld(newest.plan, ledger, state);
  if (covers && (open || status === "rejected")) return open;
  const origin = {
    syncId: fence.syncId,
    revisionId: run.revisionId,
    planHours: pipeline.settings.planHours,
    by: run.by,
  };
  const plan = planHeld(services, ledger, state, origin);
  if (!(await insertPlan(services, plan, fence))) throw new LeaseLost();
  return plan.id;
}
