import type { RateLimit } from "../contract/http.ts";

/** One connection's rate limiter, shared by all its syncs, reads and proposals. */
export interface RateLimiter {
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

/** About as long as a request takes to reach a provider, so no pause could have stopped those sent within it. */
const CLEAR_MS = 20;

/** Spares the call to a limiter for a class with no limit, if it has just said that nothing is paused. */
export function sparing(limiter: RateLimiter, now: () => number): RateLimiter {
  const clearAt = new Map<string, number>();
  let blocks = 0;
  return {
    async take(bucket, limit) {
      const [askedAt, blocksBefore] = [now(), blocks];
      if (!limit && Math.abs(askedAt - (clearAt.get(bucket) ?? 0)) < CLEAR_MS) return 0;
      const wait = await limiter.take(bucket, limit);
      if (wait === 0 && blocks === blocksBefore) clearAt.set(bucket, askedAt);
      return wait;
    },
    block(bucket, ms) {
      blocks++;
      clearAt.delete(bucket);
      return limiter.block(bucket, ms);
    },
  };
}
