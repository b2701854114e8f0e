import { OperationError } from "../../errors.ts";
import type { Plan, PlanState } from "../../state/plans.ts";
import type { PlanView } from "../status/views.ts";
import type { PlanEntries } from "./entries.ts";

export const PLAN_AGAIN = "Make a new plan with syncs.dryRun.";

/** Why an unspent plan can no longer be applied, as far as D1 alone can tell. */
export function refusalOf({ plan, sync, cursors }: PlanState, now: number): OperationError | undefined {
  const { decision } = plan;
  if (decision && !decision.approved) {
    const note = decision.note ? ` Their note: ${decision.note}` : "";
    return new OperationError(
      "plan_rejected",
      `A person rejected this plan.${note}`,
      "Change the sync, and plan again.",
    );
  }
  if (plan.expiresAt <= now) {
    return new OperationError(
      "plan_expired",
      `The plan expired at ${new Date(plan.expiresAt).toISOString()}.`,
      PLAN_AGAIN,
    );
  }
  const isLive = sync.live?.id === plan.revisionId;
  if (!isLive && sync.draft?.id !== plan.revisionId) {
    return new OperationError(
      "sync_changed",
      "The sync or one of its connections changed after the plan was made.",
      PLAN_AGAIN,
    );
  }
  const moved = plan.windows.some(({ scope, version }) =>
    version === null ? isLive : cursors.find((cursor) => cursor.scope === scope)?.version !== version,
  );
  return moved
    ? new OperationError("cursor_moved", "A run has moved the cursor since the plan was made.", PLAN_AGAIN)
    : undefined;
}

export function statusOf(state: PlanState, now: number): PlanView["status"] {
  const { plan, sync } = state;
  if (plan.runId) return "applied";
  const code = refusalOf(state, now)?.code;
  if (code) return code === "plan_rejected" ? "rejected" : code === "plan_expired" ? "expired" : "stale";
  if (plan.decision) return "approved";
  // An approval is of the draft, so a later plan of the same draft needs nobody.
  return plan.kind === "window" || (plan.kind === "draft" && sync.draft?.approvedPlan) ? "ready" : "pending";
}

/** Binds a decision to everything that an apply acts on. `content` is the packed entries, or the held keys. */
export function planDigest(
  entries: PlanEntries,
  plan: Pick<Plan, "id" | "revisionId" | "windows" | "facts">,
  content: string,
): string {
  return entries.sign(`${JSON.stringify([plan.id, plan.revisionId, plan.windows, plan.facts])}${content}`);
}
