import { DAY_MS } from "../../time.ts";
import type { Reply } from "../contract/http.ts";
import type { ProviderFault } from "../contract/provider-error.ts";

type Meaning = Pick<ProviderFault, "kind" | "reason" | "next"> & { says: string };

const meanings: Record<number, Meaning> = {
  401: {
    kind: "account",
    reason: "bad_credentials",
    says: "it did not accept the credentials",
    next: "Give the connection a valid key with connections.update.",
  },
  402: {
    kind: "account",
    reason: "payment_required",
    says: "the account has no credit",
    next: "Check the account's plan at the provider.",
  },
  403: {
    kind: "account",
    reason: "not_permitted",
    says: "the credentials may not do this",
    next: "Give the key this permission at the provider.",
  },
  404: { kind: "not_found", reason: "not_found", says: "it has no such record or address" },
  405: {
    kind: "account",
    reason: "wrong_method",
    says: "the address does not take this method",
    next: "Check the connection's paths and methods.",
  },
  429: { kind: "throttled", reason: "rate_limited", says: "it asks for fewer requests", next: "Try again shortly." },
};

const unavailable: Meaning = {
  kind: "unavailable",
  reason: "unavailable",
  says: "it is not available",
  next: "Try again shortly.",
};
const redirected: Meaning = {
  kind: "account",
  reason: "redirected",
  says: "it redirects to another address",
  next: "Give the connection the final address.",
};
const refused: Meaning = { kind: "refused", reason: "refused", says: "it refused the request" };

export const TOO_LARGE: ProviderFault = {
  kind: "unavailable",
  reason: "reply_too_large",
  summary: "its reply is over 24 MB.",
  next: "Ask for fewer records or fields at a time.",
};

export const BAD_REDIRECT: ProviderFault = {
  kind: "account",
  reason: "redirected",
  summary: "it redirects to an address that is not public HTTPS.",
  next: "Check the connection's address.",
};

/** What a reply's status means at any provider. */
export function faultOf({ status, text }: Reply): ProviderFault | undefined {
  if (status < 300) return undefined;
  const passing = status >= 500 || status === 408 || status === 423 || status === 425;
  const { says, ...meaning } = meanings[status] ?? (passing ? unavailable : status < 400 ? redirected : refused);
  return { ...meaning, summary: `${says} (HTTP ${status}).`, status, detail: text.slice(0, 2000) || undefined };
}

/** `Retry-After` is seconds or a date. */
export function retryAfterMs({ headers }: Reply, now: number): number | undefined {
  const value = headers.get("retry-after");
  if (!value) return undefined;
  const ms = Number.isNaN(Number(value)) ? Date.parse(value) - now : Number(value) * 1000;
  return ms > 0 ? Math.min(ms, DAY_MS) : undefined;
}
