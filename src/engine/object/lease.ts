import { OperationError } from "../../errors.ts";
import type { Lease, Store, SyncState } from "./store.ts";

export const LEASE_MS = 15 * 60_000;

/** The owner was replaced, or its time ran out. Whatever it was doing is now someone else's. */
export class LeaseLost extends Error {}

function leaseHeld({ holder, expiresAt }: Lease): OperationError {
  const until = new Date(expiresAt).toISOString();
  const next = "Wait for it to end, or stop it with syncs.control and the action cancel.";
  return new OperationError("lease_held", `The sync's lease is held by ${holder}, until ${until} at the latest.`, next);
}

interface LeaseRequest {
  holder: string;
  /** The epoch that D1 has seen. The new one is higher even if the object has lost its own. */
  above: number;
  /** Takes the lease from its owner: for the object itself, when it resumes or cancels. */
  seize?: boolean;
}

/** One holding of a sync's exclusive lease. Every change that a run makes in the object goes through `commit`. */
export class Owner {
  readonly epoch: number;
  readonly #token = crypto.randomUUID();
  readonly #store: Store;
  readonly #now: () => number;

  /** Takes the lease, or throws `lease_held`. */
  constructor(store: Store, now: () => number, { holder, above, seize }: LeaseRequest) {
    this.#store = store;
    this.#now = now;
    this.epoch = store.change((state) => {
      // A lease without a run was left by a check that died, and nothing waits on it.
      if (state.lease && state.run && !seize) throw leaseHeld(state.lease);
      state.lease = { token: this.#token, holder, expiresAt: now() + LEASE_MS };
      state.epoch = Math.max(state.epoch, above) + 1;
      return state.epoch;
    });
  }

  holds(state: SyncState = this.#store.read()): boolean {
    return state.lease?.token === this.#token && state.lease.expiresAt > this.#now();
  }

  /** Changes the object's storage if this is still the owner, and renews the lease. */
  commit<T>(edit: (state: SyncState) => T): T {
    return this.#store.change((state) => {
      if (!state.lease || !this.holds(state)) throw new LeaseLost();
      // Renewing by the minute keeps a commit that changes nothing else from writing a row.
      if (state.lease.expiresAt < this.#now() + LEASE_MS - 60_000) state.lease.expiresAt = this.#now() + LEASE_MS;
      return edit(state);
    });
  }

  release(edit?: (state: SyncState) => void): void {
    this.commit((state) => {
      edit?.(state);
      state.lease = undefined;
    });
  }
}
