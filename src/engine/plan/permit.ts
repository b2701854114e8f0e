// An apply diffs each record as any run does, and then does no more than its plan says.
import { type Candidate, maySupersede } from "../diff/candidates.ts";
import type { AbsenceChange, ListChange, RecordChange } from "../diff/change.ts";
import { type PlanDigests, type Planned, plannedOf, signedOf } from "./digests.ts";

const isWrite = (planned: Planned | undefined) => planned === "insert" || planned === "update" || planned === "rename";

export const plansWrite = (plan: PlanDigests, { record }: Candidate) => isWrite(plan.of(record));

/** Gives `change` if the plan covers it, and otherwise a change that writes nothing to the destination. */
export function permit(plan: PlanDigests, change: RecordChange): RecordChange {
  const { candidate } = change;
  if (candidate.unchanged || candidate.erased || candidate.unkeyed) return change;
  const planned = plan.of(candidate.record);
  if (planned === undefined) return { action: "defer", candidate, reason: "source_changed" };
  if (planned === plannedOf(change)) return change;
  const plannedWrite = isWrite(planned);
  const deferred = { action: "defer", candidate, reason: "destination_changed" } as const;
  if (change.action !== "write") return change.action === "skip" && plannedWrite ? deferred : change;

  // The plan saw its whole window and asked the destination about every record. One batch of a run knows less.
  if (planned === "supersede" && maySupersede(candidate)) return { action: "supersede", candidate, by: null };
  if (planned === "unchanged" && !change.verified && !candidate.row)
    return { action: "adopt", candidate, marks: change.marks };
  // After an unanswered request, the destination may show the planned write as already made.
  const sameWrite = (!change.verified && planned !== "rename") || candidate.row?.unconfirmed;
  if (plannedWrite && sameWrite && !change.renameFrom)
    return {
      ...change,
      op: planned === "insert" ? "insert" : "update",
      origin: planned === "update" && change.origin === "unknown" && !change.heirOf ? "found" : change.origin,
    };
  return deferred;
}

/** Whether an apply may carry out `change`. Keeping a record, or its place on the lists, writes nothing to the destination. */
export function permitsRemoval(plan: PlanDigests, change: AbsenceChange | ListChange): boolean {
  return change.action === "keep" || change.action === "stay" || plan.of(signedOf(change)) === change.action;
}
