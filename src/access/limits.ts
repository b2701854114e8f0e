import ipaddr from "ipaddr.js";
import type { Env } from "../env.ts";
import { OperationError } from "../errors.ts";

export const MAX_BODY_BYTES = 2_000_000;
const REQUESTS_PER_MINUTE = 12_000;
/** Bounds the memory that a flood of made-up tokens can take. */
const MAX_COUNTERS = 50_000;

export class RateLimited extends OperationError {
  readonly seconds: number;

  constructor(message: string, waitMs: number) {
    const seconds = Math.max(1, Math.ceil(waitMs / 1000));
    const wait = seconds > 90 ? `${Math.ceil(seconds / 60)} minutes` : `${seconds} seconds`;
    super("rate_limited", message, `Try again in ${wait}.`);
    this.seconds = seconds;
  }
}

/** Cloudflare sets this header, and a client cannot. One IPv6 customer has a whole /64, so that is one address. */
export function addressOf(request: Request): string {
  const address = request.headers.get("cf-connecting-ip") ?? "unknown";
  return ipaddr.IPv6.isValid(address) ? ipaddr.IPv6.parse(address).parts.slice(0, 4).join(":") : address;
}

let minute = { until: 0, counts: new Map<string, number>() };

/**
 * Counts a request in this isolate's memory, so that a flood is refused before it reaches D1. An address may send
 * twice what a token may, so one runaway agent does not shut out the person beside it.
 */
export function admitRequest(request: Request, env: Env, now: number): void {
  const until = now - (now % 60_000) + 60_000;
  if (until !== minute.until || minute.counts.size > MAX_COUNTERS) minute = { until, counts: new Map() };
  const limit = Number(env.REQUESTS_PER_MINUTE) || REQUESTS_PER_MINUTE;
  const count = (who: string, key: string, most: number) => {
    const sent = minute.counts.get(key) ?? 0;
    if (sent >= most) throw new RateLimited(`This ${who} has sent ${most} requests in a minute.`, until - now);
    minute.counts.set(key, sent + 1);
  };
  const token = request.headers.get("authorization");
  if (token) count("token", `token ${token.slice(-40)}`, limit);
  count("address", addressOf(request), 2 * limit);
}
