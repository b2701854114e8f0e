import { OperationError } from "../../errors.ts";
import type { Actor } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { insertPlan, type NewPlan, newPlan } from "../../state/plans.ts";
import type { AuditPosition, HoldKind } from "../../state/schema/syncs.ts";
import { newestRevision, requireUnretired } from "../../state/syncs.ts";
import { planAudit } from "../audit/plan.ts";
import { ignoredConsent } from "../definition/consent.ts";
import { findOverlaps } from "../definition/overlaps.ts";
import { wasOld } from "../diff/appending.ts";
import { type Change, opOf, type RecordChange } from "../diff/change.ts";
import { type DiffContext, loadSnapshot, type Snapshot, withDiffContext } from "../diff/context.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Store } from "../object/store.ts";
import { sourceSize } from "../source/reader.ts";
import { holdNames } from "../status/announce.ts";
import type { ChangeView } from "../status/views.ts";
import { planUndo } from "../undo/plan.ts";
import { baselinesOf, MOST_WITH_BASELINES } from "./baselines.ts";
import { changeView } from "./change-view.ts";
import { packContents, planDigest } from "./contents.ts";
import { PlanDigests } from "./digests.ts";
import { foreseeHolds } from "./foresee.ts";
import { heldCounts, planHeld } from "./held.ts";
import { findingsOf, plannedIdsOf, predict } from "./predict.ts";
import { setupFacts } from "./provision.ts";
import { readWindow } from "./window.ts";

const SAMPLE = 3;

type Planned = { plan: NewPlan; sample: ChangeView[] };

export interface DryRunRequest {
  by: Actor;
  reason?: string;
  limit?: number;
  scope?: string;
  /** Plans the held changes of this kind instead. */
  held?: HoldKind;
  /** Plans the undo of this run instead. */
  undo?: string;
  /** Audits the destination instead, from the start or from where an earlier audit ended. */
  audit?: { from?: AuditPosition };
}

/** Plans the next window. Its one write is the plan's row. */
export async function dryRun(services: Services, store: Store, syncId: string, request: DryRunRequest) {
  const snapshot = await loadSnapshot(services, syncId);
  const { sync } = snapshot;
  const isAboutLive = request.held ?? request.undo ?? request.audit;
  if (request.audit || (!sync.draft && !isAboutLive)) requireUnretired(sync);
  const { plan, sample } = isAboutLive
    ? await planForLive(services, store, snapshot, request)
    : await withDiffContext(services, store, snapshot, newestRevision(sync), (context) =>
        planWindow(services, context, snapshot, request),
      );
  if (!(await insertPlan(services, { ...plan, reason: request.reason || null })))
    throw new OperationError("plan_rejected", "A person rejected this draft.", "Change the sync, and plan again.");
  return { planId: plan.id, sample };
}

function planForLive(services: Services, store: Store, snapshot: Snapshot, request: DryRunRequest): Promise<Planned> {
  const { id: syncId, live } = snapshot.sync;
  const { held, undo, audit, limit, by } = request;
  const ledger = new Ledger(store);
  if (held && (!live || heldCounts(ledger)[held] === 0))
    throw new OperationError("conflict", `This sync holds no ${holdNames[held]}.`, "Plan its next window instead.");
  if (!live) throw new OperationError("conflict", "This sync is not live.", "Plan its draft, and have that approved.");
  return withDiffContext(services, store, snapshot, live, async (context) => {
    const origin = { syncId, revisionId: live.id, planHours: context.pipeline.settings.planHours, by };
    if (held) return { plan: planHeld(services, context, ledger, held, origin), sample: [] };
    return undo
      ? planUndo(services, store, context, origin, undo)
      : planAudit(services, context, origin, live.starts, { from: audit?.from, limit });
  });
}

async function planWindow(
  services: Services,
  context: DiffContext,
  { sync, cursors, connections }: Snapshot,
  request: DryRunRequest,
): Promise<Planned> {
  const { pipeline, state } = context;
  const revision = newestRevision(sync);
  const isDraft = revision === sync.draft;
  const isCut = pipeline.settings.once && (request.limit ?? 0) > MOST_WITH_BASELINES;
  const bounds = isCut ? { ...request, limit: MOST_WITH_BASELINES } : request;
  const window = await readWindow(context, revision, isDraft ? [] : cursors, bounds, services.now);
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
  const sideEffects = writes ? pipeline.destination.sideEffects?.(pipeline.target, mostInserts) : undefined;
  const facts = {
    ...findings,
    willHold: unlessEmpty(foreseen),
    sideEffects: unlessEmpty([...(isDraft ? ignoredConsent(pipeline) : []), ...(sideEffects ?? [])]),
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
  const baselines = pipeline.settings.once ? baselinesOf(prediction.records, prediction.before) : [];
  const digests = new PlanDigests(state).pack(changes, baselines);
  const entries = packContents(state, digests, plannedIdsOf(prediction));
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
