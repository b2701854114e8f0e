import type { Outcome } from "../../../connectors/contract/destination.ts";
import { HOUR_MS } from "../../../time.ts";
import { matchesOf } from "../../ledger/outcomes.ts";
import type { PendingWrite } from "../../ledger/pending-writes.ts";
import type { Slice } from "../slice.ts";
import { reach } from "./checkpoints.ts";
import { commitOutcome, recordsFailed, rejectionStopsRun } from "./requests.ts";

/** After this long a write that the provider never finished counts as unanswered, and is sent again. */
const JOB_HOURS = 6;

/**
 * Learns the outcomes of writes that the provider finishes later. The cursor passes them only when all are known and
 * none failed. False while any is open.
 */
export async function pollJobs(slice: Slice): Promise<boolean> {
  const { destination, target, to, settings } = slice.pipeline;
  const { phase } = slice.run;
  const open = slice.ledger.pending.open();
  const jobs = open.map((write) => ({ jobId: write.jobId as string, matches: matchesOf(write) }));
  const overdue = ({ sentAt }: PendingWrite) => slice.services.now() - sentAt > JOB_HOURS * HOUR_MS;
  // A provider that can no longer be asked about a write must not block the sync for good.
  const unlessOverdue = (error: unknown) => (open.every(overdue) ? undefined : Promise.reject(error));
  const answers = jobs.length > 0 ? await destination.pollJobs?.(target, jobs).catch(unlessOverdue) : [];

  let failure: unknown;
  let waiting = false;
  for (const [index, write] of open.entries()) {
    const neverFinished = () => write.items.map((): Outcome => ({ status: "failed", reason: "never_finished" }));
    const outcomes = answers?.[index] ?? (overdue(write) ? neverFinished() : null);
    waiting ||= !outcomes;
    if (!outcomes) continue;
    const failed = outcomes.filter((outcome) => outcome.status === "failed");
    const lost = failed.filter(({ again }) => !again);
    const rejected =
      outcomes.some(({ status }) => status === "rejected") ||
      (write.kind === "upsert" && write.items.some((item) => item?.afterWrite?.reason));
    const stops = rejected && settings.onRejected === "hold";
    if (phase.name === "scanning" && (failed.length > 0 || stops)) phase.ahead = undefined;
    slice.counts.failed += lost.length;
    commitOutcome(slice, write, (position) => outcomes[position] ?? { status: "unanswered" });
    failure ??= lost[0] ? recordsFailed(to.name, lost[0].reason) : stops ? rejectionStopsRun() : undefined;
  }
  if (failure) throw failure;
  if (waiting) return false;

  if (phase.name === "scanning" && phase.ahead) {
    await reach(slice, phase.ahead);
    phase.ahead = undefined;
    slice.commit();
  }
  return true;
}
