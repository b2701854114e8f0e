import type { PublicError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import type { RunStatus } from "../../state/counts.ts";
import { closeRun, runById } from "../../state/runs.ts";
import { syncById } from "../../state/syncs.ts";
import { loadSnapshot } from "../diff/context.ts";
import { Ledger } from "../ledger/ledger.ts";
import { recordAbandoned } from "../ledger/outcomes.ts";
import type { Owner } from "../object/lease.ts";
import type { Store, SyncState } from "../object/store.ts";
import { loadPlannedIds } from "../plan/contents.ts";
import { shortfallsOf } from "../plan/receipt.ts";
import { announce } from "../status/announce.ts";
import { healthAfter } from "./health.ts";
import type { OpenHold } from "./held-plan.ts";
import { restOfOnce } from "./once.ts";
import { saveInto } from "./slice.ts";
import type { ActiveRun } from "./state.ts";

export interface Ending {
  status: Exclude<RunStatus, "running">;
  error?: PublicError;
  held?: OpenHold[];
  /** The state as the run's last slice left it, where that is newer than what is stored. */
  state?: SyncState;
}

/** Records a run's end in D1, then gives up the lease. A crash in between only repeats this. */
export async function finish(
  { services, store, syncId }: { services: Services; store: Store; syncId: string },
  owner: Owner,
  { status, error, held = [], ...ending }: Ending,
): Promise<void> {
  const sync = await syncById(services, syncId);
  const last = ending.state ?? store.read();
  const { run } = last;
  const known = run ?? (await runById(services, sync.activeRunId ?? ""));
  if (!known) return owner.release();
  const counts = { ...known.counts, deferred: Math.max(known.counts.deferred, run?.plan?.drifted ?? 0) };
  const rest =
    run && status === "succeeded" && run.plan?.kind !== "undo" ? restOfOnce(sync, last, new Ledger(store)) : undefined;
  const learned = run ? await healthAfter(services, sync, last, new Ledger(store), status, held) : {};
  // Having reached the end of its source is what retires such a sync.
  const health = rest || (sync.live?.definition.once && held.length > 0) ? { ...learned, syncedAt: null } : learned;
  if (run) await writeReceipt(services, store, syncId, owner, run, status);
  const end = {
    id: known.id,
    status,
    counts,
    error: error ?? null,
    heldPlanId: held[0]?.planId ?? null,
    readBack: run?.readBack ?? null,
  };
  store.rowsWritten += await closeRun(services, { syncId, epoch: owner.epoch }, end, health);
  owner.release((state) => {
    if (ending.state) saveInto(state, ending.state);
    const tally = { counts: { ...counts }, newOrdinal: () => state.nextOrdinal++ };
    if (status === "cancelled") recordAbandoned(new Ledger(store), tally);
    state.run = undefined;
    state.followUp = rest ?? state.followUp;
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
  await announce(services, { ...sync, ...health, activeRunId: null });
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
  // An undo writes its receipt as it goes.
  if (!plan || plan.kind === "undo" || counts.insert + counts.update + counts.delete + counts.leave === plan.writes)
    return;
  const ids = await loadPlannedIds(services, store.read(), plan.id);
  if (!ids) return;
  const { erased } = await loadSnapshot(services, syncId);
  const complete = status === "succeeded" || status === "awaiting_approval";
  const ledger = new Ledger(store);
  owner.commit(() => {
    // The ledger does not show which records an audit spared, so those were noted as they were met.
    const spared = ledger.receipts.of(run.id).filter(({ reason }) => reason === "edited_since_audit");
    const others = shortfallsOf(ledger, ids, { firstSequence, complete, erased });
    ledger.receipts.add(run.id, [...spared, ...others], services.now());
  });
}
