import { Ledger, State } from "../ledger/ledger.ts";
import type { ActiveRun, Store } from "../object/store.ts";
import type { LeaseView } from "./views.ts";

/** What only a sync's object knows. Never the lease's token. */
export interface LiveStatus {
  lease: Omit<LeaseView, "id">;
  run: ActiveRun | undefined;
  rejected: number;
  deferred: number;
  heldDeletes: number;
}

export function liveStatus(store: Store, now: number): LiveStatus {
  const { lease, epoch, run } = store.read();
  const ledger = new Ledger(store);
  const count = (state: State) => (run ? ledger.countRoughly(state) : ledger.count(state));
  const held = lease && lease.expiresAt > now ? lease : undefined;
  return {
    lease: {
      held: held !== undefined,
      epoch,
      holder: held?.holder,
      expiresAt: held && new Date(held.expiresAt).toISOString(),
    },
    run,
    rejected: count(State.rejected),
    deferred: count(State.due),
    heldDeletes: count(State.held),
  };
}
