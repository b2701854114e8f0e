import { z } from "zod";
import { overlapWarning } from "../../engine/definition/overlaps.ts";
import { callSyncObject } from "../../engine/object/client.ts";
import { rejectionError, statusOf } from "../../engine/plan/status.ts";
import { announcePlan } from "../../engine/status/announce.ts";
import { draftRejection } from "../../engine/status/health.ts";
import { maskOf, maskRecord } from "../../engine/status/masking.ts";
import { presentPlan } from "../../engine/status/present.ts";
import { changeView, planView } from "../../engine/status/views.ts";
import { invalidInput } from "../../errors.ts";
import { actorOf, may } from "../../security/caller.ts";
import { gatedPlans, type PlanState, requirePlan } from "../../state/plans.ts";
import { type AuditPosition, holdKinds } from "../../state/schema/syncs.ts";
import { requireSync, revisionById } from "../../state/syncs.ts";
import { DAY_MS } from "../../time.ts";
import { defineOperation } from "../operation.ts";
import { shortenedChange } from "./bounded.ts";
import { stateId, syncName } from "./inputs.ts";

const SAMPLE_CHARACTERS = 2500;

export const syncsDryRun = defineOperation({
  id: "syncs.dryRun",
  title: "Plan a sync",
  description:
    "Plans the next window of a sync (its draft, if any) and writes to neither system. The plan lasts an hour; a draft's needs a person at approvalUrl.",
  needs: "write",
  hints: { readOnly: false, destructive: false, idempotent: false, openWorld: true },
  input: z.strictObject({
    sync: syncName,
    scope: syncName.optional(),
    limit: z.int().min(1).max(50_000).optional().describe("Default 10000"),
    reason: z.string().max(1000).optional().describe("For the approver"),
    held: z.enum(holdKinds).optional().describe("Plan these held changes instead"),
    undo: stateId.optional().describe("Plan the undo of this run"),
    audit: z.boolean().optional().describe("Plan the repair of edits made at the destination"),
    deletes: z.boolean().optional().describe("Same as held: deletes"),
  }),
  output: planView.extend({ warnings: z.array(z.string()).optional(), sample: z.array(changeView) }),
  async handler({ sync: name, deletes, audit, ...given }, { services, caller, origin }) {
    const held = given.held ?? (deletes ? ("deletes" as const) : undefined);
    const instead = [held, given.undo, audit].filter(Boolean).length;
    if (instead > 1) throw invalidInput("undo", "a plan is for one of held, undo and audit.", "Give one of them.");
    const sync = await requireSync(services, caller, name);
    const earlier = sync.draft || instead > 0 ? await gatedPlans(services, sync) : [];
    const request = { ...given, held, audit: audit ? { from: auditFrom(earlier, services.now()) } : undefined };
    const rejection = instead === 0 && draftRejection(sync, earlier);
    // Whoever may decide may also change their mind.
    if (rejection && !may(caller, "decide")) throw rejectionError(rejection.decision);
    const { planId, sample } = await callSyncObject(services, sync.id, (object) =>
      object.dryRun({ ...request, by: actorOf(caller) }),
    );
    const state = await requirePlan(services, caller, planId);
    const view = presentPlan(state, origin, services.now());
    const replaced = earlier.find(
      (each) => each.plan.kind === view.kind && statusOf(each, services.now()) === "pending",
    );
    if (view.status === "pending") await announcePlan(services, state, replaced?.plan);
    const mask = await maskOf(services, revisionById(state.sync, state.plan.revisionId) ?? sync.live);
    const warnings = state.plan.facts.overlaps?.map((each) => overlapWarning(each, caller));
    return {
      ...view,
      warnings,
      sample: sample.map((change) => shortenedChange(maskRecord(change, mask), SAMPLE_CHARACTERS)),
    };
  },
});

/** An audit goes on where the last one of the past day ended. If that was never decided, it looks at the same part again. */
function auditFrom(gated: PlanState[], now: number): AuditPosition | undefined {
  const last = gated.find(({ plan, sync }) => plan.kind === "audit" && plan.revisionId === sync.live?.id);
  if (!last || now - last.plan.createdAt > DAY_MS) return undefined;
  const { from, next } = last.plan.facts.audit ?? {};
  return ["applied", "rejected", "clean"].includes(statusOf(last, now)) ? next : from;
}
