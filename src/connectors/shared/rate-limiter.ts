import type { RateLimit } from "../contract/http.ts";

/** One connection's rate limiter, shared by all its syncs, reads and proposals. */
export interface RateLimiter {
  /** Takes one request from the limit and returns 0, or takes nothing and returns the milliseconds to wait. */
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

/**
 * A request takes about this long to reach a provider, so a pause could not have stopped one that was sent within this
 * time.
 */
const CLEAR_MS = 20;

/**
 * Skips the call to the limiter for a class with no limit, if the limiter has just reported that the class is not
 * paused.
 */
export function skipRedundantTakes(limiter: RateLimiter, now: () => number): RateLimiter {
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
