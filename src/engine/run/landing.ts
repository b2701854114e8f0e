import type { Outcome } from "../../connectors/destination.ts";
import { ProviderError } from "../../connectors/provider-error.ts";
import { OperationError } from "../../errors.ts";
import type { Flight, Item, Verdict } from "../ledger/flights.ts";
import { storedKey } from "../ledger/stored-key.ts";
import type { Entry } from "../weigh.ts";
import type { Slice } from "./slice.ts";

/** `ticket`: accepted, with outcomes to come. `unclean`: some record is not settled, so the cursor stays behind it. */
export type Landing = "clean" | "ticket" | "unclean";

export function worse(one: Landing, other: Landing): Landing {
  return one === "unclean" || other === "clean" ? one : other;
}

/** Marks entries as in flight. The mark is stored before the request leaves. */
export function takeOff(slice: Slice, entries: Entry[]): Flight {
  const items: Item[] = [];
  const add = ({ key, match, digest, row, sequence, sequel, reason }: Entry, counts: Item[5]) => {
    const item: Item = [storedKey(key), match, digest, row?.ordinal ?? slice.newOrdinal(), sequence, counts];
    if (sequel || reason) item[6] = { ...sequel, reason };
    items.push(item);
  };
  for (const entry of entries) {
    add(entry, (entry.exists ?? entry.known) ? "update" : "insert");
    if (entry.riders) for (const rider of entry.riders) add(rider, "skipped");
  }
  return slice.owner.commit(() => slice.flights.note(items, slice.services.now()));
}

/**
 * Commits a flight with one verdict for all its records, or an outcome for each of `matches`. One that was delivered
 * whole shares the commit of the next request's mark, since each commit waits for the disk.
 */
export function land(slice: Slice, flight: Flight, result: Verdict | { matches: string[]; outcomes: Outcome[] }): void {
  const byMatch =
    "status" in result ? undefined : new Map(result.matches.map((match, index) => [match, result.outcomes[index]]));
  const verdictOf = (match: string): Verdict =>
    "status" in result ? result : (byMatch?.get(match) ?? { status: "unsure" });
  slice.soon((run, state) => {
    slice.flights.land(flight, verdictOf, state, run.counts);
    if (flight.items.some(([, match]) => ["ok", "rejected"].includes(verdictOf(match).status))) slice.progress(run);
  });
  if (!("status" in result && result.status === "ok")) slice.catchUp();
}

export function recordsFailed(connection: string, reason: string): ProviderError {
  const summary = `it did not take some records (${reason}).`;
  return new ProviderError(connection, { kind: "unavailable", reason, summary, next: "Run the sync again." });
}

export function rejectionHolds(): OperationError {
  const message = 'A record was rejected, and onRejected is "hold", so the cursor waits for it.';
  return new OperationError(
    "conflict",
    message,
    "See syncs.explain, correct the record or the mapping, and run the sync again.",
  );
}
