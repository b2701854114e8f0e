import type { PlanState } from "../../state/plans.ts";
import type { PlanDecision } from "../../state/schema/syncs.ts";
import { isRetired, newestRevision, type Sync } from "../../state/syncs.ts";
import { isoIf } from "../../time.ts";
import { listed } from "../../wording.ts";
import { statusOf } from "../plan/status.ts";
import type { ActiveRun } from "../run/state.ts";
import { planUrl } from "./present.ts";
import { isOpenPlan, type SyncStatus, type SyncSummary } from "./views.ts";

/** A run that neither makes progress nor waits on purpose for this long is stuck. */
export const SILENT_MS = 15 * 60_000;

export function isSilent(run: ActiveRun, now: number): boolean {
  return now - Math.max(run.progressAt ?? run.startedAt, run.wait?.until ?? 0) > SILENT_MS;
}

/** A sync's state in a word, and the one step that moves it on. `gated` are its newest plans that need a person. */
export function summarise(
  sync: Sync,
  gated: PlanState[],
  origin: string,
  now: number,
  active?: ActiveRun,
): SyncSummary {
  const { source, destination } = newestRevision(sync).definition;
  const plans = openPlansOf(gated, now);
  const [open] = plans;
  const rejection = draftRejection(sync, gated)?.decision;
  const status = statusOfSync(sync, now, active, { hasPlan: open !== undefined, isRejected: rejection !== undefined });
  // Without a live schedule, the only thing that can run is an approved plan that has not expired by then.
  const willRun =
    sync.live?.definition.schedule ||
    plans.some(({ plan, status }) => status === "approved" && (sync.nextRunAt ?? Infinity) < plan.expiresAt);
  return {
    name: sync.name,
    description: (sync.live ?? newestRevision(sync)).definition.description,
    status,
    source: `${source.connection}.${source.stream}`,
    destination: `${destination.connection}.${destination.stream}`,
    draft: sync.draft !== null,
    draftRejected: rejection && true,
    schedule: (sync.live ?? newestRevision(sync)).definition.schedule,
    nextRunAt: willRun && !sync.pausedBy ? isoIf(sync.nextRunAt) : undefined,
    syncedAt: isoIf(sync.syncedAt),
    rejected: sync.rejected || undefined,
    lostFields: sync.lostFields ?? undefined,
    planId: open?.plan.id,
    approvalUrl: open?.status === "pending" ? planUrl(origin, open.plan.id) : undefined,
    runId: sync.activeRunId ?? undefined,
    next: nextStep(sync, status, open?.status, rejection),
  };
}

/** Those of `gated` that can still be applied, now or once they are approved. */
export function openPlansOf(gated: PlanState[], now: number) {
  return gated
    .map((state) => ({ plan: state.plan, status: statusOf(state, now) }))
    .filter(({ status }) => isOpenPlan(status));
}

/** The plan through which a person rejected the sync's draft, if that is still their last word on it. */
export function draftRejection({ draft }: Sync, gated: PlanState[]) {
  const plan = gated.find((each) => each.plan.kind === "draft" && each.plan.revisionId === draft?.id)?.plan;
  return plan?.decision?.approved === false ? { planId: plan.id, decision: plan.decision } : undefined;
}

function statusOfSync(
  sync: Sync,
  now: number,
  active: ActiveRun | undefined,
  { hasPlan, isRejected }: { hasPlan: boolean; isRejected: boolean },
): SyncStatus {
  if (sync.pausedBy) return "paused";
  if (active && isSilent(active, now)) return "stalled";
  const catchingUp = sync.live !== null && sync.syncedAt === null;
  if (sync.activeRunId) return catchingUp ? "catching_up" : "running";
  if (isRetired(sync) && (!sync.draft || isRejected)) return "retired";
  if (!sync.live) return isRejected ? "draft_rejected" : "waiting";
  if (sync.health === "healthy" && (hasPlan || (sync.draft && !isRejected))) return "waiting";
  return sync.health === "healthy" && catchingUp ? "catching_up" : sync.health;
}

function nextStep(sync: Sync, status: SyncStatus, plan: string | undefined, rejection?: PlanDecision | null): string {
  if (status === "paused" && sync.pausedBy?.through === "undo")
    return "An undo paused it. Apply a corrected or reverted definition, or correct the source and have a person resume it.";
  if (status === "paused")
    return sync.pausedBy?.kind === "person"
      ? "A person paused it, and resumes it on its page."
      : "Resume it with syncs.control.";
  if (status === "stalled" && sync.activeRunId) return "Cancel the run with syncs.control, then call syncs.run.";
  if (sync.activeRunId) return "Wait for runId with state.get.";
  if (plan === "pending") return "A person must approve the plan at approvalUrl. Then call syncs.apply with planId.";
  if (plan) return "The plan is approved. Call syncs.apply with planId.";
  if (sync.draft) {
    const note = rejection?.note ? ` Their note: ${rejection.note}` : "";
    const step = rejection
      ? `A person rejected the draft, so change it, or drop it with syncs.control and discard_draft.${note}`
      : "Plan the draft with syncs.dryRun, for a person to approve.";
    if (!sync.live && sync.lastRunId) return `A change to one of its connections voided its approval. ${step}`;
    if (status === "failing" || status === "stalled")
      return `The live revision fails: see lastRun.error in syncs.get. ${step}`;
    // A rejected draft asks for nothing, so what the live revision needs comes first.
    if (!rejection || status === "healthy" || status === "draft_rejected" || status === "retired") return step;
  }
  if (status === "retired")
    return `Nothing. It has run once${sync.rejected > 0 ? ", and syncs.explain lists the records that were rejected" : ""}.`;
  if (status === "waiting" || (status === "degraded" && sync.holds.length > 0))
    return `Changes are held. Plan them again with syncs.dryRun and held: "${sync.holds[0] ?? "deletes"}".`;
  if (status === "catching_up") return "Part of the source is not delivered yet. Call syncs.run.";
  if (status === "degraded" && sync.lostFields)
    return `Records that were read back ${sync.lostFields.length > 0 ? `differ from what was sent in ${listed(sync.lostFields)}` : "are missing"}. Find why the destination changes them, then repair them with syncs.dryRun and audit.`;
  if (status === "degraded") return "Many records are rejected. syncs.explain lists them, each with its reason.";
  if (status !== "healthy") return "Fix the cause in lastRun.error (see syncs.get), then call syncs.run.";
  return sync.nextRunAt === null ? "Nothing. It has no schedule, so syncs.run delivers new changes." : "Nothing.";
}
