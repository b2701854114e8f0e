/** A provider's limit for one class of requests. */
export interface RateLimit {
  requests: number;
  perMs: number;
}

/** One connection's rate budget, shared by all its syncs, reads and proposals. */
export interface Budget {
  /** Spends one request and gives 0, or spends nothing and gives the milliseconds to wait. */
  take(bucket: string, limit?: RateLimit): Promise<number>;
  /** The provider asked for no request of this class in the next `ms`. */
  block(bucket: string, ms: number): Promise<void>;
}

export interface BucketState {
  blockedUntil: number;
  /** When the requests of the current window were sent, oldest first. */
  sent: number[];
}

/** A sliding window, which stays within a limit however the provider aligns its own. Changes `state`. */
export function takeFrom(state: BucketState, limit: RateLimit | undefined, now: number): number {
  if (state.blockedUntil > now) return state.blockedUntil - now;
  if (!limit) return 0;
  state.sent = state.sent.filter((at) => at > now - limit.perMs && at <= now);
  const oldest = state.sent[state.sent.length - limit.requests];
  if (oldest !== undefined) return oldest + limit.perMs - now;
  state.sent.push(now);
  return 0;
}
