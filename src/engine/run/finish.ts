import type { PublicError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import type { RunStatus } from "../../state/counts.ts";
import { requirePlan } from "../../state/plans.ts";
import { closeRun, runById } from "../../state/runs.ts";
import { type Sync, syncById } from "../../state/syncs.ts";
import { loadSnapshot } from "../diff/context.ts";
import { Ledger } from "../ledger/ledger.ts";
import { recordAbandoned } from "../ledger/outcomes.ts";
import type { Owner } from "../object/lease.ts";
import type { Store, SyncState } from "../object/store.ts";
import { loadPlannedIds } from "../plan/contents.ts";
import { shortfallsOf } from "../plan/receipt.ts";
import { announce } from "../status/announce.ts";
import { saveInto } from "./slice.ts";
import type { ActiveRun } from "./state.ts";

const STALLED_AFTER = 3;

export interface Ending {
  status: Exclude<RunStatus, "running">;
  error?: PublicError;
  heldPlanId?: string;
  /** The state as the run's last slice left it, where that is newer than what is stored. */
  state?: SyncState;
}

/** Records a run's end in D1, then gives up the lease. A crash in between only repeats this. */
export async function finish(
  { services, store, syncId }: { services: Services; store: Store; syncId: string },
  owner: Owner,
  { status, error, heldPlanId, ...ending }: Ending,
): Promise<void> {
  const sync = await syncById(services, syncId);
  const { run } = ending.state ?? store.read();
  const known = run ?? (await runById(services, sync.activeRunId ?? ""));
  if (!known) return owner.release();
  const counts = { ...known.counts, deferred: Math.max(known.counts.deferred, run?.plan?.drifted ?? 0) };
  const health = run ? await healthAfter(services, sync, run, status) : {};
  if (run) await writeReceipt(services, store, syncId, owner, run, status);
  const end = { id: known.id, status, counts, error: error ?? null, heldPlanId: heldPlanId ?? null };
  store.rowsWritten += await closeRun(services, { syncId, epoch: owner.epoch }, end, health);
  owner.release((state) => {
    if (ending.state) saveInto(state, ending.state);
    const tally = { counts: { ...counts }, newOrdinal: () => state.nextOrdinal++ };
    if (status === "cancelled") recordAbandoned(new Ledger(store), tally);
    state.run = undefined;
  });
  const facts = {
    sync: sync.name,
    run: known.id,
    plan: run?.plan?.id,
    caller: run?.by.id,
    outcome: status,
    code: error?.code,
  };
  services.log({
    event: "run",
    ...facts,
    ...counts,
    ms: services.now() - known.startedAt,
    rowsWritten: store.rowsWritten,
  });
  await announce(services, { ...sync, ...health });
}

/** Names the records for which an apply did less than its plan said. */
async function writeReceipt(
  services: Services,
  store: Store,
  syncId: string,
  owner: Owner,
  run: ActiveRun,
  status: Ending["status"],
) {
  const { plan, counts, firstSequence } = run;
  if (!plan || counts.insert + counts.update + counts.delete === plan.writes) return;
  const ids = await loadPlannedIds(services, store.read(), plan.id);
  if (!ids) return;
  const { erased } = await loadSnapshot(services, syncId);
  const complete = status === "succeeded" || status === "awaiting_approval";
  const ledger = new Ledger(store);
  owner.commit(() =>
    ledger.receipts.add(run.id, shortfallsOf(ledger, ids, { firstSequence, complete, erased }), services.now()),
  );
}

/** What the run's end says about the sync's health. */
async function healthAfter(
  services: Services,
  sync: Sync,
  run: ActiveRun,
  status: Ending["status"],
): Promise<Partial<Pick<Sync, "health" | "stuckRuns" | "syncedAt">>> {
  if (status === "cancelled") return {};
  if (status === "failed") {
    // Reading as far as the same failure again is no progress.
    const stuckRuns = run.counts.insert + run.counts.update + run.counts.delete === 0 ? sync.stuckRuns + 1 : 0;
    return { stuckRuns, health: stuckRuns >= STALLED_AFTER ? "stalled" : "failing" };
  }
  const well = { stuckRuns: 0, health: status === "succeeded" ? "healthy" : "waiting" } as const;
  if (!run.plan) return { ...well, syncedAt: run.startedAt };
  // An apply leaves out whatever changed after its plan was made.
  if (!run.plan.reachesEnd) return well;
  return { ...well, syncedAt: (await requirePlan(services, null, run.plan.id)).plan.createdAt };
}
