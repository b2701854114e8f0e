import { z } from "zod";
import { nextRunAt } from "../../engine/definition/schedule.ts";
import { refusalOf, statusOf } from "../../engine/plan/status.ts";
import { presentPlan } from "../../engine/status/present.ts";
import { planView } from "../../engine/status/views.ts";
import { OperationError } from "../../errors.ts";
import { actorOf } from "../../security/caller.ts";
import { decidePlan, requirePlan } from "../../state/plans.ts";
import { defineOperation } from "../operation.ts";
import { stateId } from "../syncs/inputs.ts";

export const plansDecide = defineOperation({
  id: "plans.decide",
  title: "Approve or reject a plan",
  description:
    "Records a person's decision on the digest that they saw. Approving a draft's plan also allows all later runs of that draft.",
  needs: "decide",
  mcp: false,
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: false },
  input: z.strictObject({
    planId: stateId,
    digest: z.string(),
    decision: z.enum(["approve", "reject"]),
    note: z.string().max(1000).optional(),
  }),
  output: planView,
  async handler({ planId, digest, decision, note }, { services, caller, origin }) {
    const now = services.now();
    const approved = decision === "approve";
    const before = await requirePlan(services, caller, planId);
    const { plan, sync } = before;
    if (digest !== plan.digest)
      throw new OperationError("conflict", "This is not the plan that was shown.", "Open its page again.");
    const status = statusOf(before, now);
    if (status === "pending") {
      const startsAt = plan.kind === "draft" && sync.draft ? nextRunAt(sync.draft.definition, now) : null;
      await decidePlan(services, plan, { approved, by: actorOf(caller), at: now, note: note || undefined }, startsAt);
    }
    const after = await requirePlan(services, caller, planId);
    // A second click on the same button is no fault, and neither is approving what needs nobody.
    if (after.plan.decision?.approved === approved || (approved && status === "ready"))
      return presentPlan(after, origin, now);
    if (after.plan.decision || after.plan.runId)
      throw new OperationError("conflict", "This plan has already been decided.", "Open its page to see how.");
    throw (
      refusalOf(after, now) ??
      new OperationError("conflict", "This plan needs no decision.", "To stop the sync, pause it.")
    );
  },
});
