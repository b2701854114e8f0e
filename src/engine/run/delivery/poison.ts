import type { ProviderError } from "../../../connectors/contract/provider-error.ts";
import type { Entry } from "../../diff/diff.ts";

/** A record that fails this often alone, while others go through, is rejected. */
export const TRIES_ALONE = 3;
/** Failures in a row after which the destination itself counts as down. A time-out costs 30 s, so it counts more. */
const MAX_STRIKES = 24;
const TIMEOUT_STRIKES = 8;

interface Suspect {
  entry: Entry;
  /** The number of the request with which its batch began. */
  since: number;
  error: ProviderError;
}

/** The evidence that tells records which make a destination fail from a destination that fails everything. */
export class PoisonDetector {
  readonly all: Suspect[] = [];
  /** The failure of a suspect that could not be judged, since no other record went through. */
  unproven: ProviderError | undefined;
  #requests = 0;
  #lastSuccess = 0;
  #strikes = 0;

  /** The number that the next request gets. */
  get next(): number {
    return this.#requests + 1;
  }

  number(): number {
    return ++this.#requests;
  }

  wentThrough(request: number): void {
    this.#lastSuccess = Math.max(this.#lastSuccess, request);
    this.#strikes = 0;
  }

  /** Counts a failure, and gives whether the search is still worth going on with. */
  strike({ fault }: ProviderError): boolean {
    this.#strikes += fault.reason === "timeout" ? TIMEOUT_STRIKES : 1;
    return this.#strikes < MAX_STRIKES;
  }

  /** Other records went through after every suspect was first sent, so this is no outage. */
  get othersWentThrough(): boolean {
    return this.all.every(({ since }) => since <= this.#lastSuccess);
  }
}
