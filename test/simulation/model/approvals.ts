// Whether a plan could be applied at a given time, from what its callers asked and were told.

/** Calls overlap, so one counts as done only once it has been answered, and as possible as soon as it has begun. */
const doneBefore = (call, at) => call.result !== undefined && call.endedAt < at;

export const decisionsOf = (sync, decision) =>
  sync.calls.filter(({ id, input }) => id === "plans.decide" && input.decision === decision);

export const approvalsOf = (sync, { view }) =>
  decisionsOf(sync, "approve").filter(({ input }) => input.planId === view.planId);

/** Why no approval of this plan can have been in force at `at`. Undefined if one can. */
export function whyUnapproved(sync, plan, at) {
  const approvals = approvalsOf(sync, plan).filter(
    ({ startedAt, refused, endedAt }) => startedAt <= at && !(refused && endedAt < at),
  );
  if (approvals.length === 0) return "nobody approved it";
  // An approval whose answer was lost can still land at any time.
  const followsApprovals = (call) => approvals.every(({ result, endedAt }) => result && endedAt < call.startedAt);
  const done = (decision) => decisionsOf(sync, decision).filter((call) => doneBefore(call, at));
  if (done("revoke").some((call) => call.input.planId === plan.view.planId && followsApprovals(call)))
    return "its approval was taken back";
  // Only a person's own dry run reopens a rejected draft, and here only agents plan.
  const sameDraft = (other) => other.view.kind === "draft" && plan.view.kind === "draft" && other.tag === plan.tag;
  const rejected = done("reject").map(({ input }) => sync.plans.get(input.planId));
  if (rejected.some((other) => other === plan || sameDraft(other))) return "it was rejected";
  return undefined;
}

/**
 * Why this plan had ended by `at`, whatever was decided. `checkedAt` is the earliest that its apply can have begun.
 * A refusal for drift does not end it: the source can change back, and each apply's drift is judged by itself.
 */
export function whyEnded(sync, { view }, at, checkedAt) {
  if (Date.parse(view.expiresAt) < checkedAt) return "it had expired";
  const replaces = (other) =>
    other.view.kind === view.kind && other.view.createdAt > view.createdAt && other.seenAt < at;
  if (view.kind !== "window" && [...sync.plans.values()].some(replaces)) return "a newer plan had replaced it";
  return undefined;
}
