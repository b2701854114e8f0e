import type { HoldKind } from "../../state/schema/syncs.ts";
import { Ledger } from "../ledger/ledger.ts";
import { REJECTED } from "../ledger/row.ts";
import type { Store } from "../object/store.ts";
import { heldCounts } from "../plan/held.ts";
import type { ActiveRun } from "../run/state.ts";
import type { LeaseView } from "./views.ts";

/** What only a sync's object knows. Never the lease's token. */
export interface LiveStatus {
  lease: Omit<LeaseView, "id">;
  run: ActiveRun | undefined;
  /** How far the full pass in progress has read. */
  pass: { read: number; total?: number } | undefined;
  rejected: number;
  deferred: number;
  heldDeletes: number;
  /** For each kind of change that is held, how many records it concerns. */
  held: Partial<Record<HoldKind, number>> | undefined;
}

export function liveStatus(store: Store, now: number): LiveStatus {
  const { lease, epoch, run, pass } = store.read();
  const ledger = new Ledger(store);
  const holding = Object.entries(heldCounts(ledger)).filter(([, records]) => records > 0);
  const held = lease && lease.expiresAt > now ? lease : undefined;
  return {
    lease: {
      held: held !== undefined,
      epoch,
      holder: held?.holder,
      expiresAt: held && new Date(held.expiresAt).toISOString(),
    },
    run,
    pass: pass && { read: pass.read, total: pass.total },
    rejected: ledger.count(...REJECTED),
    deferred: ledger.count("due", "queued", "admitted"),
    heldDeletes: ledger.count("held"),
    held: holding.length > 0 ? Object.fromEntries(holding) : undefined,
  };
}
