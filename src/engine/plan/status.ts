import { OperationError } from "../../errors.ts";
import type { Plan, PlanState } from "../../state/plans.ts";
import type { PlanDecision } from "../../state/schema/syncs.ts";
import type { PlanView } from "../status/views.ts";

export const PLAN_AGAIN = "Make a new plan with syncs.dryRun.";

/** The decision that is in force for a plan. The rejection of a draft also covers its earlier plans. */
export function decisionOn({ plan }: PlanState): PlanDecision | null {
  const { successor } = plan;
  const covers = plan.kind === "draft" && !plan.runId && successor?.revisionId === plan.revisionId;
  return covers && successor.decision?.approved === false ? successor.decision : plan.decision;
}

export function rejectionError({ note }: PlanDecision): OperationError {
  const message = `A person rejected this plan.${note ? ` Their note: ${note}` : ""}`;
  return new OperationError("plan_rejected", message, "Change the sync, and plan again.");
}

/** Why an unspent plan can no longer be applied, as far as D1 alone can tell. */
export function refusalOf(state: PlanState, now: number): OperationError | undefined {
  const { plan, sync, cursors } = state;
  const decision = decisionOn(state);
  if (decision && !decision.approved) return rejectionError(decision);
  if (plan.expiresAt <= now) {
    const message = `The plan expired at ${new Date(plan.expiresAt).toISOString()}.`;
    return new OperationError("plan_expired", message, PLAN_AGAIN);
  }
  const isLive = sync.live?.id === plan.revisionId;
  if (!isLive && sync.draft?.id !== plan.revisionId) {
    const message = "The sync or one of its connections changed after the plan was made.";
    return new OperationError("sync_changed", message, PLAN_AGAIN);
  }
  if (plan.successor) {
    const next = `Use the newer one, ${plan.successor.id}.`;
    return new OperationError("sync_changed", "A newer plan has replaced this one.", next);
  }
  const moved = plan.windows.some(({ scope, version }) =>
    version === null ? isLive : cursors.find((cursor) => cursor.scope === scope)?.version !== version,
  );
  return moved
    ? new OperationError("cursor_moved", "A run has moved the cursor since the plan was made.", PLAN_AGAIN)
    : undefined;
}

/** An undo or an audit that has found nothing to change. */
export function isClean({ kind, facts: { counts } }: Plan): boolean {
  return (kind === "undo" || kind === "audit") && counts.insert + counts.update + counts.delete + counts.leave === 0;
}

export function statusOf(state: PlanState, now: number): PlanView["status"] {
  const { plan } = state;
  if (plan.runId) return "applied";
  if (isClean(plan)) return "clean";
  const code = refusalOf(state, now)?.code;
  if (code) return code === "plan_rejected" ? "rejected" : code === "plan_expired" ? "expired" : "stale";
  if (plan.refusal) return "stale";
  if (plan.kind === "window") return "ready";
  return plan.decision ? "approved" : "pending";
}
