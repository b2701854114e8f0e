// Stored state as callers see it, each with the step that follows.

import { presentActor } from "../../security/caller.ts";
import { noCounts } from "../../state/counts.ts";
import type { Cursor } from "../../state/cursors.ts";
import type { PlanState } from "../../state/plans.ts";
import type { Run } from "../../state/runs.ts";
import { isHoldKind, type Revert } from "../../state/schema/syncs.ts";
import { revisionById } from "../../state/syncs.ts";
import { iso, isoIf } from "../../time.ts";
import { decisionOn, PLAN_AGAIN, refusalOf, statusOf } from "../plan/status.ts";
import type { ActiveRun } from "../run/state.ts";
import { type Mask, maskCursor } from "./masking.ts";
import type { PlanView, RunView } from "./views.ts";

export function planUrl(origin: string, planId: string): string {
  return `${origin}/plans/${planId}`;
}

export function presentCursor({ id, scope, value, version, movedAt }: Cursor, mask: Mask | undefined) {
  return { id, scope, value: maskCursor(value, mask), version, movedAt: iso(movedAt) };
}

const APPLY = "Call syncs.apply with planId.";
const STILL_HELD =
  "A person rejected it, so its changes stay held. Correct the source, or ask again with syncs.dryRun and held.";
const planSteps: Record<PlanView["status"], string> = {
  pending: "A person must approve it at approvalUrl. Then call syncs.apply with planId.",
  approved: APPLY,
  ready: APPLY,
  applied: "Its run is runId.",
  rejected: "A person rejected it. Change the sync, or discard the draft with syncs.control.",
  stale: PLAN_AGAIN,
  expired: PLAN_AGAIN,
  clean: "Nothing is to be changed.",
};

/** Adds the way to clear what only later revisions wrote, if a revert leaves any of that. */
export function withOffer(next: string, revert: Revert | undefined): string {
  const offer = "To also clear the fields in revert.clearable, call syncs.save with name, revert and clear.";
  return revert?.clearable ? `${next} ${offer}` : next;
}

export function presentPlan(state: PlanState, origin: string, now: number): PlanView {
  const { plan, sync } = state;
  const { records: _, resolution: __, overlaps: ___, audit, ...facts } = plan.facts;
  const status = statusOf(state, now);
  const decision = decisionOn(state);
  const refusal = status === "stale" ? (refusalOf(state, now)?.toJSON() ?? plan.refusal ?? undefined) : undefined;
  const revert = plan.kind === "draft" ? revisionById(sync, plan.revisionId)?.revert : undefined;
  const rejected = isHoldKind(plan.kind)
    ? STILL_HELD
    : plan.kind === "draft"
      ? planSteps.rejected
      : "A person rejected it.";
  const rest = audit?.next
    ? " The source goes on: the next audit continues from here, unless this plan is still open."
    : "";
  const step = (status === "rejected" ? rejected : planSteps[status]) + rest;
  return {
    planId: plan.id,
    sync: sync.name,
    kind: plan.kind,
    status,
    revert,
    ...facts,
    asOf: isoIf(facts.asOf),
    counts: { ...noCounts(), ...facts.counts },
    reason: plan.reason ?? undefined,
    refusal,
    replacedBy: status === "stale" ? plan.successor?.id : undefined,
    createdBy: presentActor(plan.createdBy),
    createdAt: iso(plan.createdAt),
    expiresAt: iso(plan.expiresAt),
    decision: decision
      ? {
          by: presentActor(decision.by),
          at: iso(decision.at),
          note: decision.note,
          allow: decision.allow && true,
          undoDays: decision.undoDays,
        }
      : undefined,
    runId: plan.runId ?? undefined,
    approvalUrl: status === "pending" ? planUrl(origin, plan.id) : undefined,
    next: refusal?.next ?? (status === "pending" ? withOffer(step, revert) : step),
  };
}

/** `active` is the object's own record of the run, which is ahead of D1 while it runs. */
export function presentRun(run: Run, sync: string, origin: string, active?: ActiveRun): RunView {
  const live = run.status === "running" && active?.id === run.id ? active : undefined;
  return {
    runId: run.id,
    sync,
    status: run.status,
    counts: { ...noCounts(), ...(live?.counts ?? run.counts) },
    planId: run.planId ?? undefined,
    startedBy: presentActor(run.startedBy),
    startedAt: iso(run.startedAt),
    endedAt: isoIf(run.endedAt),
    progress: live && {
      read: live.read,
      total: live.total,
      waitingFor: live.wait?.reason,
      waitingUntil: live.wait?.queuedAt === undefined ? isoIf(live.wait?.until) : undefined,
    },
    error: run.error ?? undefined,
    undoUntil: isoIf(run.undoUntil),
    readBack: run.readBack ?? undefined,
    heldPlanId: run.heldPlanId ?? undefined,
    approvalUrl: run.heldPlanId ? planUrl(origin, run.heldPlanId) : undefined,
    next: nextAfter(run),
  };
}

function nextAfter({ status, counts, planId, readBack }: Run): string | undefined {
  if (status === "running") return "It goes on by itself. Wait for it with state.get, runId and waitSeconds.";
  if (status === "awaiting_approval")
    return "Some of its changes wait for a person at approvalUrl. Then call syncs.apply with heldPlanId.";
  if (status !== "succeeded") {
    const spent = planId
      ? " Its plan is spent: applying it again only returns this run. To finish an undo or an audit, plan that again instead."
      : "";
    return `${status === "failed" ? "Fix the cause in error, then call" : "Call"} syncs.run to deliver the rest.${spent}`;
  }
  if (readBack && readBack.asSent < readBack.checked)
    return "Some records did not arrive as they were sent: see readBack. syncs.dryRun with audit lists them all.";
  if (counts.rejected > 0) return "syncs.explain lists the rejected records.";
  return counts.deferred > 0 ? "The next run delivers the deferred records." : undefined;
}
