import type { Outcome } from "../../../connectors/contract/destination.ts";
import { HOUR_MS } from "../../../time.ts";
import type { Slice } from "../slice.ts";
import { reach } from "./checkpoints.ts";
import { recordOutcome, recordsFailed, rejectionHolds } from "./outcomes.ts";

/** After this long a write that the provider never finished counts as unanswered, and is sent again. */
const TICKET_HOURS = 6;

/**
 * Learns the outcomes of writes that the provider finishes later. The cursor passes them only when all are known and
 * none failed. False while any is open.
 */
export async function pollJobs(slice: Slice): Promise<boolean> {
  const { destination, target, to, settings } = slice.pipeline;
  const open = slice.flights.open();
  const jobs = open.map(({ jobId, items }) => ({
    jobId: jobId as string,
    matches: [...new Set(items.map(([, match]) => match))],
  }));
  const overdue = ({ sentAt }: { sentAt: number }) => slice.services.now() - sentAt > TICKET_HOURS * HOUR_MS;
  // A provider that can no longer be asked about a write must not hold the sync for good.
  const unlessOverdue = (error: unknown) => (open.every(overdue) ? undefined : Promise.reject(error));
  const answers = jobs.length > 0 ? await destination.pollJobs?.(target, jobs).catch(unlessOverdue) : [];

  let failure: unknown;
  let pending = false;
  for (const [index, flight] of open.entries()) {
    const matches = jobs[index]?.matches ?? [];
    const outcomes =
      answers?.[index] ??
      (overdue(flight) ? matches.map((): Outcome => ({ status: "failed", reason: "never_finished" })) : null);
    pending ||= !outcomes;
    if (!outcomes) continue;
    const failed = outcomes.filter((outcome) => outcome.status === "failed");
    const held =
      settings.onRejected === "hold" &&
      (outcomes.some(({ status }) => status === "rejected") || flight.items.some((item) => item[6]?.reason));
    const lost = failed.filter(({ again }) => !again);
    if (failed.length > 0 || held) slice.later((run) => Object.assign(run, { ahead: undefined }));
    recordOutcome(slice, flight, { matches, outcomes });
    slice.failed += lost.length;
    failure ??= lost[0] ? recordsFailed(to.name, lost[0].reason) : held ? rejectionHolds() : undefined;
  }
  if (failure) throw failure;
  if (pending) return false;

  const { ahead } = slice.run;
  if (ahead) {
    await reach(slice, ahead);
    slice.commit((run) => Object.assign(run, { ahead: undefined }));
  }
  return true;
}
