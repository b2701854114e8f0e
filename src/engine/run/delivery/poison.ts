import { isFault, ProviderError } from "../../../connectors/contract/provider-error.ts";

/** A record that fails this often in a request of its own, while others go through, is rejected as poison. */
export const TRIES_ALONE = 3;
/** Failed requests in a row after which the destination itself is taken to be at fault. A time-out costs 30 s, so it counts more. */
const MAX_FAILURES = { unproven: 24, proven: 400 };
const TIMEOUT_WEIGHT = 8;
/** The same for refusals with one reason, in requests and in records. A run that delivers nothing needs fewer. */
const MAX_REFUSED = { requests: 30, records: 100, recordsWithoutSuccess: 5 };

/** A 403 can be about one record, as a 5xx can. */
export const isForbidden = (error: unknown): boolean => isFault(error, "account") && error.fault.status === 403;

/** The evidence that tells records at fault from a destination at fault. One serves a whole slice. */
export class PoisonDetector {
  /** The failure of a record that could not be judged, because no other record went through. */
  undecided: ProviderError | undefined;
  /** The error with which a limit above was reached. A probe of records further on can still show that the destination works. */
  exhausted: ProviderError | undefined;
  successes = 0;
  #proven = false;
  #requests = 0;
  #lastSuccess = 0;
  #failures = 0;
  #refused = { reason: "", requests: 0, ids: [] as string[] };

  /** The number that the next request gets. */
  get nextRequest(): number {
    return this.#requests + 1;
  }

  get proven(): boolean {
    return this.#proven;
  }

  /** A probe has gone through after the failures, so until the slice ends they count against the records. */
  prove(): void {
    this.#proven = true;
    this.exhausted = undefined;
    this.recordSuccess(this.#requests);
  }

  numberRequest(): number {
    return ++this.#requests;
  }

  recordSuccess(request: number): void {
    this.successes++;
    this.#lastSuccess = Math.max(this.#lastSuccess, request);
    this.#failures = 0;
    if (!this.exhausted) this.#refused = { reason: "", requests: 0, ids: [] };
  }

  /** Gives whether it is still worth looking for a poison record. */
  recordFailure(error: ProviderError): boolean {
    this.#failures += error.fault.reason === "timeout" ? TIMEOUT_WEIGHT : 1;
    if (this.#failures < MAX_FAILURES[this.#proven ? "proven" : "unproven"]) return true;
    this.exhausted ??= error;
    return false;
  }

  /** Counts a request of which nothing was taken. `ids` are the records that were rejected for it. Gives whether to go on. */
  recordRefusal(connection: string, reason: string, ids: string[]): boolean {
    if (this.#proven) return true;
    if (reason !== this.#refused.reason && !this.exhausted) this.#refused = { reason, requests: 0, ids: [] };
    const refused = this.#refused;
    refused.requests++;
    refused.ids.push(...ids);
    if (refused.requests >= MAX_REFUSED.requests || refused.ids.length >= MAX_REFUSED.records)
      this.exhausted ??= refusesAll(connection, reason);
    return !this.exhausted;
  }

  /** If the destination is at fault for the refusals, gives the error and the records that are not to stay rejected. */
  judgeRefusals(connection: string, deliveredAny: boolean): { error: ProviderError; ids: string[] } | undefined {
    const { reason, ids } = this.#refused;
    if (!deliveredAny && ids.length > MAX_REFUSED.recordsWithoutSuccess)
      this.exhausted ??= refusesAll(connection, reason);
    return this.exhausted && isFault(this.exhausted, "refused")
      ? { error: this.exhausted, ids: ids.splice(0) }
      : undefined;
  }

  /** Whether the request with this number, or a later one, went through. If so, the destination is not down. */
  succeededSince(request: number): boolean {
    return this.#proven || request <= this.#lastSuccess;
  }
}

function refusesAll(connection: string, reason: string): ProviderError {
  const summary = `it refused every record that was sent, for one reason (${reason}). No record was set aside.`;
  const next = "Check the destination's rules against the mapping, then run the sync again.";
  return new ProviderError(connection, { kind: "refused", reason, summary, next });
}
