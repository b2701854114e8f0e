// What a run's end says about its sync's health.
import type { Services } from "../../services.ts";
import type { RunStatus } from "../../state/counts.ts";
import { requirePlan } from "../../state/plans.ts";
import type { closeRun } from "../../state/runs.ts";
import type { Sync } from "../../state/syncs.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { REJECTED } from "../ledger/row.ts";
import type { SyncState } from "../object/store.ts";
import type { OpenHold } from "./held-plan.ts";
import type { ActiveRun } from "./state.ts";

const STALLED_AFTER = 3;
const DEGRADED_PAST = { share: 0.1, records: 5 };

/** Also notes in `state` whether the sync is degraded. */
export async function healthAfter(
  services: Services,
  sync: Sync,
  state: SyncState,
  ledger: Ledger,
  status: Exclude<RunStatus, "running">,
  held: OpenHold[],
): Promise<Parameters<typeof closeRun>[3]> {
  const run = state.run as ActiveRun;
  const rejected = ledger.count(...REJECTED);
  if (status === "cancelled") return { rejected };
  if (status === "failed") {
    // Reading as far as the same failure again is no progress.
    const stuckRuns = run.counts.insert + run.counts.update + run.counts.delete === 0 ? sync.stuckRuns + 1 : 0;
    return { rejected, stuckRuns, health: stuckRuns >= STALLED_AFTER ? "stalled" : "failing" };
  }
  state.degradedWith = degradedWith(state.degradedWith, run, rejected);
  const holds = held.map(({ kind }) => kind);
  const lostFields = state.readBack?.fields ?? null;
  const health = state.degradedWith !== undefined || lostFields ? "degraded" : holds.length > 0 ? "waiting" : "healthy";
  // The webhook hears of each new hold, even while another waits.
  const isNew = ({ kind, followsRejection }: OpenHold) => followsRejection || !sync.holds.includes(kind);
  const isNews = sync.announced === health && (sync.holds.length > 0 || health === "degraded") && held.some(isNew);
  const well = {
    rejected,
    holds,
    lostFields,
    stuckRuns: 0,
    health,
    ...(isNews && { announced: "healthy" as const }),
  } as const;
  if (!run.plan) return { ...well, syncedAt: run.startedAt };
  // An apply leaves out whatever changed after its plan was made.
  if (!run.plan.reachesEnd) return well;
  return { ...well, syncedAt: (await requirePlan(services, null, run.plan.id)).plan.createdAt };
}

/** A quiet run mends nothing, so a sync stays degraded until half of those records are through or a full pass goes well. */
function degradedWith(
  before: number | undefined,
  { counts, isFullPass }: ActiveRun,
  standing: number,
): number | undefined {
  const { insert, update, rejected, skipped, unchanged } = counts;
  const total = insert + update + counts.delete + counts.leave + rejected + skipped + (isFullPass ? unchanged : 0);
  const isOver = rejected > DEGRADED_PAST.share * total && (rejected > DEGRADED_PAST.records || rejected === total);
  if (isOver && standing > 0) return Math.max(before ?? 0, standing);
  return before !== undefined && !isFullPass && 2 * standing > before ? before : undefined;
}
