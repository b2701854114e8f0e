import { z } from "zod";
import { callSyncObject } from "../../engine/object/client.ts";
import { followRun } from "../../engine/object/follow.ts";
import { presentPlan } from "../../engine/status/present.ts";
import { startView } from "../../engine/status/views.ts";
import { actorOf } from "../../security/caller.ts";
import { requirePlan } from "../../state/plans.ts";
import { isRetired, revisionById } from "../../state/syncs.ts";
import { defineOperation } from "../operation.ts";
import { afterApply } from "./after-apply.ts";
import { DEFAULT_WAIT_SECONDS, stateId, waitSeconds } from "./inputs.ts";

const PAUSED =
  "The sync is paused, since it would write the same again. Apply a corrected or reverted definition, or correct the source and have a person resume it.";
const GOES_ON = "The sync goes on by itself to the end of its source. syncs.get says retired once it is through.";

export const syncsApply = defineOperation({
  id: "syncs.apply",
  title: "Apply a plan",
  description:
    "Writes what a plan holds, once: a repeat returns the same run. Refuses if the source has drifted. Waits 20 s by default.",
  needs: "write",
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: true },
  input: z.strictObject({ planId: stateId, waitSeconds }),
  output: startView,
  async handler({ planId, waitSeconds: seconds = DEFAULT_WAIT_SECONDS }, context) {
    const { services, caller, origin } = context;
    const state = await requirePlan(services, caller, planId);
    const { sync } = state;
    const runId =
      state.plan.runId ??
      (await callSyncObject(services, sync.id, (object) => object.applyPlan(planId, actorOf(caller)))).runId;
    if (!runId) {
      const { approvalUrl, next } = presentPlan(state, origin, services.now());
      return { status: "awaiting_approval" as const, sync: sync.name, planId, approvalUrl, next };
    }
    const deadline = services.now() + seconds * 1000;
    const run = await followRun(context, sync, runId, seconds);
    if (run.status === "succeeded" && state.plan.kind === "undo" && !isRetired(sync)) return { ...run, next: PAUSED };
    if (state.plan.kind === "undo" || state.plan.kind === "audit") return run;
    if (run.status === "succeeded" && revisionById(sync, state.plan.revisionId)?.definition.once)
      return seconds > 0 ? afterApply(context, sync, run, deadline) : { ...run, next: GOES_ON };
    const hasMore = run.status === "succeeded" && state.plan.facts.more;
    return hasMore
      ? { ...run, next: "The source goes on past this plan. syncs.run or the schedule delivers the rest." }
      : run;
  },
});
