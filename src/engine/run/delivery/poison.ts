import type { ProviderError } from "../../../connectors/contract/provider-error.ts";

/** A record that fails this often in a request of its own, while others go through, is rejected as poison. */
export const TRIES_ALONE = 3;
/** Failed requests in a row after which the destination itself counts as down. A time-out costs 30 s, so it counts more. */
const MAX_FAILURES = 24;
const TIMEOUT_WEIGHT = 8;

/** The evidence that tells a poison record, which makes the destination fail, from a destination that is down. */
export class PoisonDetector {
  /** The failure of a record that could not be judged, because no other record went through. */
  undecided: ProviderError | undefined;
  #requests = 0;
  #lastSuccess = 0;
  #failures = 0;

  /** The number that the next request gets. */
  get nextRequest(): number {
    return this.#requests + 1;
  }

  numberRequest(): number {
    return ++this.#requests;
  }

  recordSuccess(request: number): void {
    this.#lastSuccess = Math.max(this.#lastSuccess, request);
    this.#failures = 0;
  }

  /** Gives whether it is still worth looking for a poison record. */
  recordFailure({ fault }: ProviderError): boolean {
    this.#failures += fault.reason === "timeout" ? TIMEOUT_WEIGHT : 1;
    return this.#failures < MAX_FAILURES;
  }

  /** Whether the request with this number, or a later one, went through. If so, the destination is not down. */
  succeededSince(request: number): boolean {
    return request <= this.#lastSuccess;
  }
}
