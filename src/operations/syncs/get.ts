import { z } from "zod";
import { callSyncObject } from "../../engine/object/client.ts";
import { draftRejection, openPlansOf, summarise } from "../../engine/status/health.ts";
import { historyOf, historyView } from "../../engine/status/history.ts";
import type { LiveStatus } from "../../engine/status/live-status.ts";
import { maskOf } from "../../engine/status/masking.ts";
import { presentCursor, presentRun } from "../../engine/status/present.ts";
import { syncView } from "../../engine/status/views.ts";
import { answer } from "../../errors.ts";
import { presentActor } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { cursorsOf } from "../../state/cursors.ts";
import { standingPlans } from "../../state/history.ts";
import { requirePlan } from "../../state/plans.ts";
import { resolutionOf } from "../../state/resolution.ts";
import { runById } from "../../state/runs.ts";
import { newestRevision, requireSync, type Sync } from "../../state/syncs.ts";
import { defineOperation, readsState } from "../operation.ts";
import { syncName } from "./inputs.ts";

export const syncsGet = defineOperation({
  id: "syncs.get",
  title: "Get a sync",
  description: "One sync: status, definition, cursors, lease, last run with its progress or error, and the next step.",
  needs: "read",
  hints: readsState,
  input: z.strictObject({
    sync: syncName,
    history: z.boolean().optional().describe("List approved revisions"),
    before: z.int().min(1).optional(),
  }),
  output: syncView.extend(historyView.shape),
  async handler(input, { services, caller, origin }) {
    const sync = await requireSync(services, caller, input.sync);
    const [{ lease, run, pass, ...parked }, cursors, gated, lastRun, mask, history] = await Promise.all([
      callSyncObject(services, sync.id, (object) => object.liveStatus()),
      cursorsOf(services, sync.id),
      standingPlans(services, [sync]),
      sync.lastRunId ? runById(services, sync.lastRunId) : undefined,
      maskOf(services, sync.live ?? sync.draft),
      input.history || input.before ? historyOf(services, caller, sync, input.before) : undefined,
    ]);
    const summary = summarise(sync, gated, origin, services.now(), run);
    const rejection = draftRejection(sync, gated);
    const open = openPlansOf(gated, services.now()).map(({ plan }) => [plan.kind, plan.id]);
    return {
      ...summary,
      next: (summary.status === "healthy" && !rejection && leftOver(parked)) || summary.next,
      definition: newestRevision(sync).definition,
      live: sync.draft ? sync.live?.definition : undefined,
      resolution: sync.live ? resolutionOf(sync.live) : undefined,
      draftId: sync.draft?.id,
      draftSavedBy: sync.draft?.savedBy && presentActor(sync.draft.savedBy),
      draftRejection: rejection && {
        planId: rejection.planId,
        by: presentActor(rejection.decision.by),
        note: rejection.decision.note,
      },
      openPlans: open.length > 0 ? Object.fromEntries(open) : undefined,
      caughtUp: sync.live && sync.syncedAt === null ? await caughtUp(services, sync, pass) : undefined,
      pausedBy: sync.pausedBy ? presentActor(sync.pausedBy) : undefined,
      cursors: cursors.map((cursor) => presentCursor(cursor, mask)),
      lease: { id: sync.leaseId, ...lease },
      lastRun: lastRun ? presentRun(lastRun, sync.name, origin, run) : null,
      ...parked,
      ...history,
    };
  },
});

/** What a healthy sync has not delivered. */
function leftOver({ held, rejected }: Pick<LiveStatus, "held" | "rejected">): string | false {
  if (Object.keys(held ?? {}).length > 0)
    return "A person rejected the changes in held. Correct the source, or ask again with syncs.dryRun and held.";
  return rejected > 0 && "syncs.explain lists the rejected records. Each is tried again when it changes.";
}

/** A source with no cursor field is read from its start again after the apply, which must not look like a step back. */
async function caughtUp(services: Services, { live }: Sync, pass: LiveStatus["pass"]) {
  const found = await answer(() => requirePlan(services, null, live?.approvedPlan ?? ""));
  const plan = "value" in found ? found.value.plan : undefined;
  const apply = plan?.runId ? await runById(services, plan.runId) : undefined;
  const applied = plan && apply?.status === "succeeded" ? plan.facts.records : 0;
  return { read: Math.max(pass?.read ?? 0, applied), total: pass?.total };
}
