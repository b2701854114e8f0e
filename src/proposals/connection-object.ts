import { DurableObject } from "cloudflare:workers";
import type { Caller } from "../access/caller.ts";
import { noteOptOuts, recallOptOuts } from "../connections/suppression-list.ts";
import type { OptOuts } from "../connectors/contract/connector.ts";
import { type BucketState, type RateLimit, type RateLimiter, takeFrom } from "../connectors/shared/rate-limiter.ts";
import type { Env } from "../env.ts";
import { type Answer, answer } from "../errors.ts";
import { errorFacts } from "../log.ts";
import { createMutex } from "../mutex.ts";
import { createServices, type Services } from "../services.ts";
import { abandonAttempts, applyQueue } from "./queue.ts";

/** A window this short is over before an evicted object is back, so it is not worth a written row. */
const SHORT_WINDOW_MS = 10_000;

interface ApplyRequest {
  caller: Caller;
  origin: string;
  connectionId: string;
  connection: string;
  upToId?: string;
}

/** One for each connection: it holds the rate limiter and what the connector remembers, and lets applies take turns. */
export class ConnectionObject extends DurableObject<Env> implements RateLimiter {
  readonly #buckets = new Map<string, BucketState>();
  readonly #mutex = createMutex();

  /** Answers in JSON, since RPC cannot type a provider's reply. */
  apply({ caller, origin, connectionId, connection, upToId }: ApplyRequest): Promise<Answer<string>> {
    const services = this.#services();
    const turn = this.#mutex(() =>
      answer(async () => {
        // It is this call's turn, so an attempt that is still open belongs to an instance that has been replaced.
        await abandonAttempts(services, connectionId);
        return JSON.stringify(await applyQueue({ services, caller, origin }, connection, upToId));
      }),
    );
    this.ctx.waitUntil(turn.catch((error) => services.log({ event: "apply", ...errorFacts(error) })));
    return turn;
  }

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

  async recallOptOuts(addresses: string[]): Promise<OptOuts> {
    return recallOptOuts(this.ctx.storage.kv, addresses);
  }

  async noteOptOuts(optOuts: OptOuts, how: "add" | "replace"): Promise<void> {
    noteOptOuts(this.ctx.storage.kv, optOuts, how);
  }

  async forget(): Promise<void> {
    this.#buckets.clear();
    await this.ctx.storage.deleteAll();
  }

  /** The budget is asked directly: each call that an object makes to itself counts against the depth of subrequests. */
  #services(): Services {
    const CONNECTION = { getByName: () => this } as unknown as Env["CONNECTION"];
    return createServices({ ...this.env, CONNECTION });
  }

  #bucket(name: string): BucketState {
    const state = this.#buckets.get(name) ??
      this.ctx.storage.kv.get<BucketState>(`bucket:${name}`) ?? { blockedUntil: 0, sent: [] };
    this.#buckets.set(name, state);
    return state;
  }
}
