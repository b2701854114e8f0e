import { z } from "zod";
import { OperationError } from "../../errors.ts";
import { HOUR_MS } from "../../time.ts";
import type { StripeApi } from "./api.ts";

/** Stripe keeps an idempotency key for at least 24 hours. */
export const WHILE_KEY_LASTS = { withinMs: 23 * HOUR_MS };

export function idWith(...prefixes: string[]) {
  return z.string().regex(new RegExp(`^(${prefixes.join("|")})_\\w{1,250}$`), `an id starts with ${prefixes[0]}_`);
}

export async function requireObject<T>(api: StripeApi, stream: string, id: string): Promise<T> {
  const found = await api.find<T>(`/v1/${stream}/${id}`);
  if (found) return found;
  throw new OperationError("invalid_input", `Stripe has no ${id}.`, `Find its id with stripe.read on "${stream}".`);
}
