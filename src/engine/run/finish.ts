import type { PublicError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import type { RunStatus } from "../../state/counts.ts";
import { requirePlan } from "../../state/plans.ts";
import { closeRun, runById } from "../../state/runs.ts";
import { type Sync, syncById } from "../../state/syncs.ts";
import { Ledger } from "../ledger/ledger.ts";
import { PendingWrites } from "../ledger/pending-writes.ts";
import type { Owner } from "../object/lease.ts";
import type { ActiveRun } from "../object/store.ts";
import { announce } from "../status/announce.ts";
import type { Runner } from "./runner.ts";

const STALLED_AFTER = 3;

export interface Ending {
  status: Exclude<RunStatus, "running">;
  error?: PublicError;
  heldPlanId?: string;
  /** The run as its last slice left it, where that is newer than what is stored. */
  run?: ActiveRun;
}

/** Records a run's end in D1, then gives up the lease. A crash in between only repeats this. */
export async function finish(
  { services, store, syncId }: Runner,
  owner: Owner,
  { status, error, heldPlanId, ...ending }: Ending,
): Promise<void> {
  const sync = await syncById(services, syncId);
  const run = ending.run ?? store.read().run;
  const known = run ?? (await runById(services, sync.activeRunId ?? ""));
  if (!known) return owner.release();
  const counts = { ...known.counts, deferred: Math.max(known.counts.deferred, run?.plan?.drifted ?? 0) };
  const learned = run ? await learn(services, sync, run, status) : {};
  const end = { id: known.id, status, counts, error: error ?? null, heldPlanId: heldPlanId ?? null };
  store.rowsWritten += await closeRun(services, { syncId, epoch: owner.epoch }, end, learned);
  owner.release((state) => {
    if (status === "cancelled") new PendingWrites(store, new Ledger(store)).recover(state, { ...counts });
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
  await announce(services, { ...sync, ...learned });
}

async function learn(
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
