// A record that no field identifies, such as an event, is added again by every write. Two kinds always need a person.
import { DAY_MS } from "../../time.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import type { Guarded } from "../ledger/row.ts";
import { type Candidate, isSendable } from "./candidates.ts";
import { admissionOf } from "./payload.ts";
import type { MappedRecord } from "./record.ts";

/** Whether an event was already over a day old at `time`. */
export function wasOld({ values }: MappedRecord, { destination: { eventTime } }: Pipeline, time: number): boolean {
  return eventTime !== undefined && Date.parse(String(values[eventTime])) < time - DAY_MS;
}

/** `syncedAt` is when the sync was last up to date. The approval of its first load covers the old events in that. */
export function heldOutright(candidate: Candidate, pipeline: Pipeline, syncedAt: number | null): Guarded | undefined {
  const { record, row } = candidate;
  if (!pipeline.destination.keyless || !isSendable(candidate) || row?.neverConfirmed === false) return undefined;
  // An approval is for one more try, and not for the try after that.
  if (row?.unconfirmed)
    return row.state === "admitted" && row.guarded?.kind === "repeats" ? undefined : { kind: "repeats" };
  // A plan does not count an event that has no contact, so no approval covers one whose contact came later.
  const asOf = syncedAt ?? (row?.destinationKeys.length === 0 ? row.firstSentAt : undefined);
  const isLate = asOf !== undefined && !admissionOf(candidate) && wasOld(record, pipeline, asOf);
  return isLate ? { kind: "backfill" } : undefined;
}
