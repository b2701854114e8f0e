// A draft goes live only through the apply of an approved plan that passes its checks.
import { holdKinds } from "../../../src/state/schema/syncs.ts";
import { approvalsOf, decisionsOf, whyEnded, whyUnapproved } from "../model/approvals.ts";
import { contentOf, isMappable } from "../model/rows.ts";
import { isOpen } from "../model/sync.ts";
import { servedBy } from "../model/traffic.ts";
import { DRIFT_TOLERANCE, tagOf } from "../setup.ts";

export function watchGate(history, sync) {
  const { verdict } = history;
  sync.traffic.onEffect.push(({ values }) => {
    const wasLive = !values || sync.revisions.some(({ tag }) => tag === values[sync.name]);
    verdict.check("draftNeedsApply", wasLive, `revision ${values?.[sync.name]} was written before it was live`);
  });
  return (runs) => {
    for (const revision of sync.revisions) checkGoingLive(history, sync, revision, runs);
    for (const run of runs.filter(({ plan }) => plan)) checkDrift(history, sync, run);
    checkRanOnce(history, sync, runs);
    checkRejectedDrafts(history, sync);
    if ([...sync.plans.values()].some((plan) => wasTriedInVain(sync, plan))) verdict.exercise("draftNeedsApply");
  };
}

function checkGoingLive({ verdict, faults }, sync, { tag, at }, runs) {
  const { plan, startedAt } = runs.findLast((run) => run.startedAt <= at) ?? {};
  const fault =
    plan?.view.kind === "draft" && (plan.tag ?? tag) === tag
      ? (whyUnapproved(sync, plan, at) ?? whyEnded(sync, plan, at, faults.earliestStart(startedAt)))
      : "no plan of it was applied";
  verdict.check("draftNeedsApply", !fault, `revision ${tag} went live, though ${fault}`);
}

/** A draft's plan was approved and never applied, although a caller asked for a run or an apply after that. */
function wasTriedInVain(sync, plan) {
  const approval = approvalsOf(sync, plan).find(({ result }) => result);
  if (plan.view.kind !== "draft" || !approval || sync.runs.some((run) => run.plan === plan.view.planId)) return false;
  const nextSave = sync.calls.find(({ id, startedAt }) => id === "syncs.save" && startedAt > approval.endedAt);
  return sync.calls.some(
    ({ id, startedAt }) =>
      ["syncs.run", "syncs.apply"].includes(id) &&
      startedAt >= approval.endedAt &&
      startedAt < (nextSave?.startedAt ?? Infinity),
  );
}

/** A planned row that the source did not serve again, just before the apply's run began, has drifted. */
function checkDrift({ verdict, faults }, { source, traffic }, { plan: { rows, view, dryRun }, startedAt }) {
  if (!rows) return;
  const from = Math.max(dryRun.endedAt, faults.earliestStart(startedAt));
  const checks = traffic.requests.filter(
    ({ at, call }) => from <= at && at <= startedAt && call?.id !== "plans.review",
  );
  const served = new Set(servedBy(checks).map(contentOf));
  // The values of a row that is rejected anyway do not matter.
  const drifted = rows.filter(
    (row) => isMappable(row) && !source.sharedKeys.has(row.id) && !served.has(contentOf(row)),
  );
  if (drifted.length > 0) verdict.exercise("driftIsBounded");
  const message = `${view.planId} was applied after ${drifted.length} of its ${rows.length} rows had changed`;
  verdict.check("driftIsBounded", drifted.length <= DRIFT_TOLERANCE * rows.length, message);
}

function checkRanOnce({ verdict }, sync, runs) {
  const applies = sync.calls.filter(({ id, result }) => id === "syncs.apply" && result?.runId);
  const named = [
    ...runs.filter(({ planId }) => planId),
    ...applies.map(({ input, result }) => ({ ...result, ...input })),
  ];
  for (const [planId, group] of Map.groupBy(named, ({ planId }) => planId)) {
    if (group.length > 2) verdict.exercise("planRunsOnce");
    verdict.check("planRunsOnce", new Set(group.map(({ runId }) => runId)).size === 1, `${planId} ran twice`);
  }
}

/** Until something is saved or discarded, the draft that a person rejected is still the draft. */
function checkRejectedDrafts({ verdict }, sync) {
  const changes = sync.calls.filter(({ id, input }) => id === "syncs.save" || input.action === "discard_draft");
  for (const rejection of decisionsOf(sync, "reject").filter(({ result }) => result?.kind === "draft")) {
    const { tag, dryRun } = sync.plans.get(rejection.input.planId);
    // A save that began before that of the rejected draft can land after it.
    const isLaterSave = ({ input, endedAt }) =>
      tagOf(input) > (tag ?? 0) || (tagOf(input) !== tag && endedAt >= dryRun?.startedAt);
    const isLater = ({ input, result, endedAt }) =>
      input.mapping ? isLaterSave({ input, endedAt }) : !result || endedAt >= (dryRun?.startedAt ?? 0);
    const until = changes.find((call) => !call.refused && isLater(call))?.startedAt ?? Infinity;
    for (const { id, input, startedAt, endedAt, result } of sync.calls) {
      if (id !== "syncs.dryRun" || input.held || startedAt <= rejection.endedAt || endedAt >= until) continue;
      verdict.exercise("rejectionHolds");
      verdict.check("rejectionHolds", !result, `a token made ${result?.planId} of a draft that was rejected`);
    }
  }
}

/** A sync has at most one open request of each kind. */
export function watchRequests({ verdict, world }, sync) {
  sync.on.plansListed.push(() => {
    for (const kind of ["draft", ...holdKinds]) {
      const plans = sync.listed.filter(({ view }) => view.kind === kind);
      const unspent = plans.filter(({ view }) => !view.runId && Date.parse(view.expiresAt) > world.timeline.now());
      if (unspent.length > 1 && unspent.some(isOpen)) verdict.exercise("oneOpenRequest");
      const open = plans.filter(isOpen).length;
      verdict.check("oneOpenRequest", open <= 1, `${open} ${kind} plans were open at once`);
    }
  });
}
