import { OperationError } from "../../errors.ts";
import type { Actor } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { insertPlan, type NewPlan, newPlan } from "../../state/plans.ts";
import type { HoldKind } from "../../state/schema/syncs.ts";
import { newestRevision, requireUnretired } from "../../state/syncs.ts";
import { findOverlaps } from "../definition/overlaps.ts";
import { wasOld } from "../diff/appending.ts";
import { type Change, opOf, type RecordChange } from "../diff/change.ts";
import { type DiffContext, loadSnapshot, type Snapshot, withDiffContext } from "../diff/context.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Store } from "../object/store.ts";
import { sourceSize } from "../source/reader.ts";
import { holdNames } from "../status/announce.ts";
import type { ChangeView } from "../status/views.ts";
import { changeView } from "./change-view.ts";
import { packContents, planDigest } from "./contents.ts";
import { PlanDigests } from "./digests.ts";
import { foreseeHolds } from "./foresee.ts";
import { heldCounts, planHeld } from "./held.ts";
import { findingsOf, plannedIdsOf, predict } from "./predict.ts";
import { setupFacts } from "./provision.ts";
import { readWindow } from "./window.ts";

const SAMPLE = 3;

export interface DryRunRequest {
  by: Actor;
  reason?: string;
  limit?: number;
  scope?: string;
  /** Plans the held changes of this kind instead. */
  held?: HoldKind;
}

/** Plans the next window. Its one write is the plan's row. */
export async function dryRun(services: Services, store: Store, syncId: string, request: DryRunRequest) {
  const snapshot = await loadSnapshot(services, syncId);
  if (!snapshot.sync.draft && !request.held) requireUnretired(snapshot.sync);
  const { plan, sample } = request.held
    ? { plan: await planAgain(services, store, snapshot, request.held, request.by), sample: [] }
    : await withDiffContext(services, store, snapshot, newestRevision(snapshot.sync), (context) =>
        planWindow(services, context, snapshot, request),
      );
  if (!(await insertPlan(services, { ...plan, reason: request.reason || null })))
    throw new OperationError("plan_rejected", "A person rejected this draft.", "Change the sync, and plan again.");
  return { planId: plan.id, sample };
}

function planAgain(services: Services, store: Store, snapshot: Snapshot, kind: HoldKind, by: Actor): Promise<NewPlan> {
  const { id: syncId, live } = snapshot.sync;
  const ledger = new Ledger(store);
  if (!live || heldCounts(ledger)[kind] === 0)
    throw new OperationError("conflict", `This sync holds no ${holdNames[kind]}.`, "Plan its next window instead.");
  return withDiffContext(services, store, snapshot, live, async (context) =>
    planHeld(services, context, ledger, kind, {
      syncId,
      revisionId: live.id,
      planHours: context.pipeline.settings.planHours,
      by,
    }),
  );
}

async function planWindow(
  services: Services,
  context: DiffContext,
  { sync, cursors, connections }: Snapshot,
  request: DryRunRequest,
): Promise<{ plan: NewPlan; sample: ChangeView[] }> {
  const { pipeline, state } = context;
  const revision = newestRevision(sync);
  const isDraft = revision === sync.draft;
  const window = await readWindow(context, revision, isDraft ? [] : cursors, request, services.now);
  const prediction = await predict(context, window);
  const changes = [...prediction.records, ...prediction.absences, ...prediction.leaves];

  const records = window.candidates.length;
  const size = !isDraft ? undefined : window.wholeSource ? records : await sourceSize(pipeline);
  const { scope, limit, by } = request;
  const isOldEvent = (change: RecordChange) =>
    change.action === "write" && wasOld(change.candidate.record, pipeline, services.now());
  const foreseen = isDraft ? [] : foreseeHolds(context, prediction, sync.syncedAt === null, services.now());
  const findings = findingsOf(prediction, pipeline.destination.keyless);
  const { insert, update } = findings.counts;
  // The approval of a draft also covers the records that its plan did not read.
  const mostInserts = isDraft && !window.wholeSource ? (size ?? Infinity) : insert;
  const writes = isDraft || insert + update > 0;
  const facts = {
    ...findings,
    willHold: unlessEmpty(foreseen),
    sideEffects: writes ? unlessEmpty(pipeline.destination.sideEffects?.(pipeline.target, mostInserts)) : undefined,
    overlaps: isDraft ? unlessEmpty(await findOverlaps(services, connections, pipeline)) : undefined,
    unblocked: prediction.unblocked || undefined,
    oldEvents: prediction.records.filter(isOldEvent).length || undefined,
    records,
    scope,
    limit,
    more: window.more,
    sourceSize: size,
    asOf: pipeline.model.asOf,
    ...(isDraft && setupFacts(pipeline)),
  };
  const origin = { syncId: sync.id, revisionId: revision.id, planHours: pipeline.settings.planHours, by };
  const plan = newPlan(services, isDraft ? "draft" : "window", origin, window.windows, facts);
  const entries = packContents(state, new PlanDigests(state).pack(changes), plannedIdsOf(prediction));
  return {
    plan: { ...plan, entries, digest: planDigest(state, plan, entries) },
    sample: sampleOf(changes).map((change) => changeView(pipeline, change, prediction.before)),
  };
}

const unlessEmpty = <T>(items: T[] = []) => (items.length > 0 ? items : undefined);

/** One change of each kind says more than the first three would. */
function sampleOf(changes: Change[]): Change[] {
  const kinds = Map.groupBy(changes, opOf);
  kinds.delete("unchanged");
  return [0, 1].flatMap((rank) => [...kinds.values()].flatMap((group) => group[rank] ?? [])).slice(0, SAMPLE);
}
