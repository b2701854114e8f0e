import { OperationError } from "../../errors.ts";

/**
 * - `account`: the key, its permissions or the account's state (401, 402, 403). Nothing was done; a person must act.
 * - `throttled`: nothing was done; try again after `retryAfterMs`.
 * - `unavailable`: no answer, or a 5xx. A write may or may not have landed.
 * - `refused`: the request itself was turned down, and nothing was done.
 * - `not_found`: refused because the thing named does not exist.
 */
export type ProviderErrorKind = "account" | "throttled" | "unavailable" | "refused" | "not_found";

export interface ProviderFault {
  kind: ProviderErrorKind;
  /** Our own reason code, in snake case. It is stored. */
  reason: string;
  /** Our own sentence, free of field values and of the provider's words. It is stored. */
  summary: string;
  next?: string;
  /** The provider's words. They go to the caller of this one request, and are never stored or logged. */
  detail?: string;
  status?: number;
  retryAfterMs?: number;
  /** For `throttled`: what a run says that it waits for, if that is not a rate limit. */
  waitingFor?: string;
}

const codes = {
  account: "provider_error",
  throttled: "rate_limited",
  unavailable: "provider_error",
  refused: "provider_error",
  not_found: "not_found",
} as const;

export class ProviderError extends OperationError {
  readonly fault: ProviderFault;

  constructor(connection: string, fault: ProviderFault) {
    const summary = `Connection "${connection}": ${fault.summary}`;
    super(codes[fault.kind], fault.detail ? `${summary} It said: ${fault.detail.slice(0, 500)}` : summary, fault.next);
    this.fault = { ...fault, summary };
  }
}

export function isFault(error: unknown, ...kinds: ProviderErrorKind[]): error is ProviderError {
  return error instanceof ProviderError && kinds.includes(error.fault.kind);
}

/** A fault that a retry cannot fix and that no record caused. A person must correct the connection or its data. */
export function misconfigured(reason: string, summary: string, next: string): ProviderFault {
  return { kind: "account", reason, summary, next };
}
