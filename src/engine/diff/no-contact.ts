// An event needs its contact at the destination, which another sync may bring a little later.
import { NO_CONTACT } from "../../connectors/contract/destination.ts";
import { DAY_MS } from "../../time.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import type { Row } from "../ledger/row.ts";
import { type Candidate, isSendable } from "./candidates.ts";

/** The match values of the events that are yet to be sent, and whose contact the destination lacks. */
export async function withoutContact({ destination }: Pipeline, candidates: Candidate[], maxRequests = Infinity) {
  if (!destination.withoutContact) return undefined;
  const unsent = candidates.filter((each) => isSendable(each) && each.row?.neverConfirmed !== false);
  return destination.withoutContact(
    unsent.map(({ record }) => record),
    maxRequests,
  );
}

/** Whether a rejected event is tried again, as it is until the sync has been up to date for a day past its first try. */
export function awaitsContact({ reason, firstSentAt = Infinity }: Row, syncedAt: number | null): boolean {
  return reason === NO_CONTACT && firstSentAt > (syncedAt ?? 0) - DAY_MS;
}
