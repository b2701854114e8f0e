import { DurableObject } from "cloudflare:workers";
import { type BucketState, type Budget, type RateLimit, takeFrom } from "../connectors/budget.ts";
import type { Env } from "../env.ts";

/** A window this short is over before an evicted object is back, so it is not worth a written row. */
const SHORT_WINDOW_MS = 10_000;

/** One for each connection: it holds the rate budget and what the connector remembers. */
export class ConnectionObject extends DurableObject<Env> implements Budget {
  readonly #buckets = new Map<string, BucketState>();

  async take(bucket: string, limit?: RateLimit): Promise<number> {
    const state = this.#bucket(bucket);
    const wait = takeFrom(state, limit, Date.now());
    if (wait === 0 && limit && limit.perMs > SHORT_WINDOW_MS) this.ctx.storage.kv.put(`bucket:${bucket}`, state);
    return wait;
  }

  async block(bucket: string, ms: number): Promise<void> {
    const state = this.#bucket(bucket);
    state.blockedUntil = Math.max(state.blockedUntil, Date.now() + ms);
    this.ctx.storage.kv.put(`bucket:${bucket}`, state);
  }

  async recall(name: string): Promise<string | undefined> {
    const kept = this.ctx.storage.kv.get<{ sealed: string; until: number }>(`memory:${name}`);
    return kept && kept.until > Date.now() ? kept.sealed : undefined;
  }

  async remember(name: string, sealed: string, ttlMs: number): Promise<void> {
    this.ctx.storage.kv.put(`memory:${name}`, { sealed, until: Date.now() + ttlMs });
  }

  async forget(): Promise<void> {
    this.#buckets.clear();
    await this.ctx.storage.deleteAll();
  }

  #bucket(name: string): BucketState {
    const state = this.#buckets.get(name) ??
      this.ctx.storage.kv.get<BucketState>(`bucket:${name}`) ?? { blockedUntil: 0, sent: [] };
    this.#buckets.set(name, state);
    return state;
  }
}
