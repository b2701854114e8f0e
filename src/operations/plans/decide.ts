import { z } from "zod";
import { nextRunAt } from "../../engine/definition/schedule.ts";
import { shareOf } from "../../engine/diff/guards.ts";
import { decisionOn, refusalOf, statusOf } from "../../engine/plan/status.ts";
import { presentPlan } from "../../engine/status/present.ts";
import { planView } from "../../engine/status/views.ts";
import { OperationError } from "../../errors.ts";
import { actorOf } from "../../security/caller.ts";
import { auditEntry } from "../../state/audit.ts";
import { decidePlan, requirePlan } from "../../state/plans.ts";
import type { GuardKind } from "../../state/schema/syncs.ts";
import { UNDO_DAYS } from "../../state/undo-sets.ts";
import { defineOperation } from "../operation.ts";
import { stateId } from "../syncs/inputs.ts";

export const plansDecide = defineOperation({
  id: "plans.decide",
  title: "Decide on a plan",
  description:
    "Records a person's decision on the digest that they saw. Applying a draft's approved plan also allows all later runs. Until then, revoke takes an approval back.",
  needs: "decide",
  mcp: false,
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: false },
  input: z.strictObject({
    planId: stateId,
    digest: z.string().max(200),
    decision: z.enum(["approve", "reject", "revoke"]),
    /** With the approval of held changes: raise their guard, so that the same needs nobody from now on. */
    allow: z.boolean().optional(),
    /** With an approval: keep the values that its apply overwrites or deletes for this many days. */
    undoDays: z.int().min(1).max(UNDO_DAYS.most).optional(),
    note: z.string().max(1000).optional(),
  }),
  output: planView,
  async handler({ planId, digest, decision, note, allow, undoDays }, { services, caller, origin }) {
    const now = services.now();
    const before = await requirePlan(services, caller, planId);
    const { plan, sync } = before;
    const [planDigest, spared] = digest.split(".");
    if (planDigest !== plan.digest)
      throw new OperationError("conflict", "This is not the plan that was shown.", "Open its page again.");
    const status = statusOf(before, now);
    const approved = decision === "approve";
    // A plan that drifted can still be applied if the data changes back, so its approval can still be taken back.
    const isOpen = approved ? status === "pending" : !plan.runId && !refusalOf(before, now);
    const startsAt = approved && plan.kind === "draft" && sync.draft ? nextRunAt(sync.draft.definition, now) : null;
    const { hold } = plan.facts;
    if (allow && !(approved && hold))
      throw new OperationError("invalid_input", "allow: only the approval of held changes takes it.", "Leave it out.");
    const allowance = allow && hold ? { guard: shareOf[plan.kind as GuardKind], share: hold.allows } : undefined;
    const made =
      decision === "revoke"
        ? null
        : {
            approved,
            by: actorOf(caller),
            at: now,
            note: note || undefined,
            allow: allowance,
            spared,
            undoDays: approved ? undoDays : undefined,
          };
    const changed = isOpen && (await decidePlan(services, plan, made, startsAt));
    if (changed && plan.decision)
      await auditEntry(services, caller, "plans.revoke", sync.name, `Took back the approval of ${planId}.`);

    const after = await requirePlan(services, caller, planId);
    // A second click on the same button is no fault, and neither is approving what needs nobody.
    const asWished =
      decision === "revoke" ? !after.plan.decision && !after.plan.runId : decisionOn(after)?.approved === approved;
    if (asWished || (approved && status === "ready")) return presentPlan(after, origin, now);
    if (after.plan.runId)
      throw new OperationError("conflict", "This plan has already been applied.", "To stop the sync, pause it.");
    if (decisionOn(after)?.approved === false)
      throw new OperationError("conflict", "This plan has already been rejected.", "Open its page to see how.");
    const {
      code = "conflict",
      message = "This plan needs no decision.",
      next = "To stop the sync, pause it.",
    } = refusalOf(after, now) ?? after.plan.refusal ?? {};
    throw new OperationError(code, message, next);
  },
});
