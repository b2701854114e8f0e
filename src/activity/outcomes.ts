// One scale for what came of a proposal, a plan and a run.
import type { PlanView } from "../engine/status/views.ts";
import type { Standing } from "../proposals/standing.ts";
import type { Run } from "../state/runs.ts";
import type { Outcome } from "./views.ts";

export const proposalOutcomes: Record<Standing, Outcome> = {
  pending: "waiting",
  approved: "waiting",
  not_sent: "waiting",
  applying: "running",
  applied: "done",
  partial: "partial",
  unfinished: "partial",
  failed: "failed",
  unanswered: "unknown",
  unknown: "unknown",
  rejected: "rejected",
  withdrawn: "dropped",
  expired: "dropped",
};

/** For a plan with no run. An applied plan has the outcome of its run. */
export const planOutcomes: Record<PlanView["status"], Outcome> = {
  pending: "waiting",
  approved: "waiting",
  ready: "waiting",
  applied: "done",
  clean: "done",
  rejected: "rejected",
  stale: "dropped",
  expired: "dropped",
};

/** The counts of a run that stand for a change at the destination. */
export const WRITES = ["insert", "update", "delete", "leave"] as const;

export function runOutcome({ status, counts }: Run): Outcome {
  if (status === "running" || status === "failed") return status;
  if (status === "cancelled") return WRITES.some((op) => counts[op] > 0) ? "partial" : "dropped";
  return status === "awaiting_approval" || counts.rejected + counts.failed + counts.deferred > 0 ? "partial" : "done";
}
