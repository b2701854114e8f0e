// Checks a plan against the source as it is now.

import { OperationError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import type { Plan } from "../../state/plans.ts";
import { isHoldKind, type Revision } from "../../state/schema/syncs.ts";
import { revisionById } from "../../state/syncs.ts";
import { number } from "../../wording.ts";
import type { Candidate } from "../diff/candidates.ts";
import { type DiffContext, loadSnapshot, withDiffContext } from "../diff/context.ts";
import { Winners } from "../diff/key-check.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Store } from "../object/store.ts";
import { loadDigests } from "./contents.ts";
import type { PlanDigests, Planned } from "./digests.ts";
import { coversHeld } from "./held.ts";
import { diffHeldRemovals, type Spared } from "./held-removals.ts";
import { requireSameSetup } from "./provision.ts";
import { PLAN_AGAIN } from "./status.ts";
import { readCandidates } from "./window.ts";

/** A plan with deletes must reach the end of the source again, past the records that were added since. */
const SLACK_FOR_DELETES = 1000;

export interface Drift {
  /** Where an apply starts in each scope, and how many rows it reads there. */
  windows: Record<string, { cursor: string; left: number }>;
  /** How many of the window's records changed, left it or came into it. */
  drifted: number;
  /** So many that an apply is refused. */
  exceeded: boolean;
  /** The held rows that the approver was shown as staying. The apply must not remove them, whatever happens meanwhile. */
  spared?: Spared;
}

/**
 * Reads a plan's window again and compares it with the digests. A window ends with the last record that the plan
 * holds, so what follows is new and is no drift. `onRecord` gets each record, with what the plan says of its values.
 */
export async function measureDrift(
  context: DiffContext,
  plan: Plan,
  digests: PlanDigests,
  onRecord?: (candidate: Candidate, planned: Planned | undefined) => void,
): Promise<Drift> {
  requireSameSetup(context.pipeline, plan);
  const { driftTolerance } = context.pipeline.settings;
  const needsEnd =
    !plan.facts.more && plan.facts.counts.delete + (plan.facts.counts.leave ?? 0) + (plan.facts.spared ?? 0) > 0;
  const matched = new Set<string>();
  const windows: Drift["windows"] = {};
  const winners = new Winners();
  let added = 0;
  for (const { scope, from, records } of plan.windows) {
    const slack = Math.max(Math.ceil(records * driftTolerance), needsEnd ? SLACK_FOR_DELETES : 0);
    let [read, length, found, addedSinceLast] = [0, 0, 0, 0];
    for await (const { page, candidates } of readCandidates(context, scope, from, records + slack, winners)) {
      for (const candidate of candidates) {
        const { record } = candidate;
        const planned = digests.of(record);
        onRecord?.(candidate, planned);
        if (planned) {
          matched.add(record.key);
          [length, found, added, addedSinceLast] = [read + record.index + 1, found + 1, added + addedSinceLast, 0];
        } else if (!digests.ofKey(record.key)) addedSinceLast++;
      }
      read += page.records.length;
      if (page.done && needsEnd) length = read;
      if (found >= records && !needsEnd) break;
    }
    windows[scope] = { cursor: from, left: length };
  }
  const drifted = Math.max(0, plan.facts.records - matched.size) + added;
  return { windows, drifted, exceeded: drifted > driftTolerance * plan.facts.records };
}

/** Throws `drift_exceeded` unless the plan can still be applied. Writes nothing. */
export async function checkDrift(services: Services, store: Store, plan: Plan): Promise<Drift> {
  if (isHoldKind(plan.kind)) return checkHeld(services, store, plan);
  const [snapshot, digests] = await Promise.all([
    loadSnapshot(services, plan.syncId),
    loadDigests(services, store.read(), plan),
  ]);
  // These two decide about each record again as they write it.
  if (plan.kind === "undo" || plan.kind === "audit") return { windows: {}, drifted: 0, exceeded: false };
  const revision = revisionById(snapshot.sync, plan.revisionId);
  if (!revision) throw new OperationError("sync_changed", "The sync changed after the plan was made.", PLAN_AGAIN);
  return withDiffContext(services, store, snapshot, { ...revision, asOf: plan.facts.asOf }, async (context) => {
    const drift = await measureDrift(context, plan, digests);
    if (!drift.exceeded) return drift;
    const { records } = plan.facts;
    const allowed = Math.floor(context.pipeline.settings.driftTolerance * records);
    const message = `${number(drift.drifted)} of the plan's ${number(records)} records changed since it was made, and at most ${number(allowed)} may.`;
    throw new OperationError("drift_exceeded", message, PLAN_AGAIN);
  });
}

async function checkHeld(services: Services, store: Store, plan: Plan): Promise<Drift> {
  const { kind, decision } = plan;
  const next = `Plan them again with syncs.dryRun and held: "${kind}".`;
  const refusal = new OperationError("drift_exceeded", "The held changes are no longer those that were planned.", next);
  if (!coversHeld(plan, new Ledger(store), store.read())) throw refusal;
  const undrifted = { windows: {}, drifted: 0, exceeded: false };
  if (!decision?.spared || (kind !== "deletes" && kind !== "leaves")) return undrifted;
  const snapshot = await loadSnapshot(services, plan.syncId);
  const { spared, sparedHash } = await withDiffContext(
    services,
    store,
    snapshot,
    snapshot.sync.live as Revision,
    (context) => diffHeldRemovals(context, snapshot, kind),
  );
  if (sparedHash !== decision.spared) throw refusal;
  return { ...undrifted, spared };
}
