import type { Outcome } from "../../../connectors/contract/destination.ts";
import { isFault, type ProviderError } from "../../../connectors/contract/provider-error.ts";
import { bisect } from "../../../connectors/shared/bisect.ts";
import { createMutex, createSemaphore } from "../../../mutex.ts";
import { formerMatches, isSendable } from "../../diff/candidates.ts";
import { type Change, opOf } from "../../diff/change.ts";
import type { Subject } from "../../diff/diff.ts";
import { matchesOf } from "../../ledger/outcomes.ts";
import type { PendingWrite } from "../../ledger/pending-writes.ts";
import { advance, type Row } from "../../ledger/row.ts";
import type { Slice } from "../slice.ts";
import { type Keeper, keeperOf } from "./keeper.ts";
import { isForbidden, TRIES_ALONE } from "./poison.ts";
import { commitOutcome, mayHaveArrived, recordIntent, recordsFailed, rejectionStopsRun, send } from "./requests.ts";
import { isSent, recordUnsent, type Sent } from "./unsent.ts";

const RETRY_MS = 250;
/** A Worker can wait for six answers at a time. */
export const MAX_REQUESTS = 6;

/** `job`: accepted, with outcomes to come. `unclean`: some record is not through, so the cursor stays behind it. */
export type BatchStatus = "clean" | "job" | "unclean";

function worse(one: BatchStatus, other: BatchStatus): BatchStatus {
  return one === "unclean" || other === "clean" ? one : other;
}

/** What is known about the part of a batch that is being tried. */
interface Attempt {
  /** Diffs records just before they are sent. */
  diff(subjects: Subject[]): Promise<Change[]>;
  /** The number of the request with which the batch began. */
  since: number;
  /** How often its one record has failed in a request of its own. */
  failedAlone: number;
}

/** The subject's ledger row, if that is about the same values. */
function sameRow(subject: Subject): Row | undefined {
  if (!("record" in subject)) return subject;
  return subject.row?.digest === subject.record.digest ? subject.row : undefined;
}

const subjectOf = (change: Sent): Subject => ("candidate" in change ? change.candidate : change.row);
const idOf = (subject: Subject) => ("record" in subject ? subject.record.key : subject.id);
const mayBePoison = (error: unknown): error is ProviderError => isFault(error, "unavailable") || isForbidden(error);
const isPoison = (subject: Subject) => sameRow(subject)?.route === "isolated";
const isFirstTry = (subject: Subject) =>
  !sameRow(subject)?.unconfirmed && (!("record" in subject) || isSendable(subject));
const takesOwnRequest = (subject: Subject) =>
  "record" in subject && (subject.row?.route === "direct" || formerMatches(subject).length > 0);

/** Sends the writes, deletes and list removals of a run. It tells a record that is at fault from a destination that is. */
export class BatchWriter {
  readonly #slice: Slice;
  readonly #keep: Keeper | undefined;
  readonly #mutex = createMutex();
  readonly #inTurn = createSemaphore(MAX_REQUESTS);
  /** Records that failed alone. Their last try waits until it is known whether others go through. */
  readonly #undecided: { change: Sent; attempt: Attempt; error: ProviderError }[] = [];
  #failure: unknown;

  constructor(slice: Slice) {
    this.#slice = slice;
    this.#keep = keeperOf(slice);
  }

  get stopped(): boolean {
    return this.#failure !== undefined;
  }

  /** Never throws. A failure stops the writer, and `close` throws it. */
  async write<S extends Subject>(subjects: S[], diff: (subjects: S[]) => Promise<Change[]>): Promise<BatchStatus> {
    try {
      const poison = subjects.filter(isPoison);
      const rest = poison.length === 0 ? subjects : subjects.filter((subject) => !isPoison(subject));
      // What failed in an earlier slice is compared with all that has gone through in this one.
      const since = rest.some(isFirstTry) ? this.#slice.poison.nextRequest : 1;
      const attempt = { diff: diff as Attempt["diff"], since, failedAlone: 0 };
      let status = await this.#attempt(rest, attempt);
      // A quiet sync has no others to compare a known poison record with, so one more failure rejects it again.
      for (const subject of poison)
        status = this.stopped
          ? "unclean"
          : worse(status, await this.#attempt([subject], { ...attempt, failedAlone: TRIES_ALONE - 1 }));
      return status;
    } catch (error) {
      return this.#fail(error);
    }
  }

  /** Call it once no write is under way. It gives the undecided records their last try, then throws what failed. */
  async close(): Promise<void> {
    const { poison } = this.#slice;
    const destinationWorks = this.#undecided.every(({ attempt }) => poison.succeededSince(attempt.since));
    if (!this.stopped && !destinationWorks) poison.undecided = this.#undecided[0]?.error;
    for (const { change, attempt, error } of this.#undecided.splice(0)) {
      if (this.stopped || !destinationWorks) this.#fail(error, 1);
      else await this.#retry([change], attempt).catch((thrown) => this.#fail(thrown));
    }
    this.#judgeRefusals();
    if (this.stopped) throw this.#failure;
  }

  async #attempt(subjects: Subject[], attempt: Attempt): Promise<BatchStatus> {
    const slice = this.#slice;
    if (subjects.length === 0) return "clean";
    // Split before the lookup, so that a rename follows its check for an opt-out within seconds.
    const { singles } = slice.pipeline.destination.batch;
    if (singles && subjects.filter(takesOwnRequest).length > singles)
      return this.#bisect(subjects, (half) => this.#attempt(half, attempt));
    // A lookup can be a scan of the whole account, so only one runs at a time. The slice's limit is checked before it
    // and not after, since a slice that paid for a lookup and sent nothing would repeat for ever.
    const changes = await this.#mutex(async () => {
      const decided = slice.spent("hard") ? undefined : await attempt.diff(subjects);
      await this.#keep?.(decided?.filter(isSent) ?? []);
      return decided;
    });
    if (!changes) return "unclean";
    if (changes.every(isSent)) return this.#send(changes, attempt);
    recordUnsent(slice, changes);
    const status = await this.#send(changes.filter(isSent), attempt);
    return changes.some(({ action }) => action === "reject") ? worse(status, this.#rejected()) : status;
  }

  /** A failed try has changed the records' ledger rows, and perhaps the destination, so they are diffed again. */
  #retry(changes: Sent[], attempt: Attempt): Promise<BatchStatus> {
    const subjects = changes.map(subjectOf);
    const rows = this.#slice.ledger.find(subjects.map(idOf));
    const current = subjects.flatMap((each): Subject[] =>
      "record" in each ? [{ ...each, row: rows.get(each.record.key) }] : [rows.get(each.id) ?? []].flat(),
    );
    return this.#attempt(current, attempt);
  }

  async #send(changes: Sent[], earlier: Attempt): Promise<BatchStatus> {
    const slice = this.#slice;
    if (changes.length === 0) return "clean";
    const attempt = { ...earlier, failedAlone: changes.length === 1 ? earlier.failedAlone + 1 : 0 };
    const write = recordIntent(slice, changes);
    const request = slice.poison.numberRequest();
    let reply: Awaited<ReturnType<typeof send>> | undefined;
    const wasStopped = this.stopped;
    // The run can have ended while this request waited for its turn.
    const mayLeave = () => this.stopped === wasStopped && slice.owner.holds();
    try {
      reply = await this.#inTurn(async () => (mayLeave() ? send(slice, write, changes) : undefined));
    } catch (error) {
      if (!isFault(error, "refused")) {
        const isInDoubt = slice.pipeline.destination.keyless && isFault(error, "unavailable");
        if (!isInDoubt && mayBePoison(error) && this.#isLastTry(attempt))
          return this.#rejectAsPoison(write, isForbidden(error) ? "forbidden_record" : "keeps_failing");
        const status = isFault(error, "account", "throttled", "not_found") ? "unsent" : "unanswered";
        commitOutcome(slice, write, () => ({ status }));
        return this.#failed(changes, isInDoubt ? mayHaveArrived(error) : error, attempt);
      }
      if (changes.length > 1) {
        slice.commit(() => slice.ledger.pending.close(write));
        if (!this.#countRefusal(changes, error.fault.reason, false)) return "unclean";
        return this.#bisect(changes, async (half) => (slice.spent("hard") ? "unclean" : this.#send(half, earlier)));
      }
      reply = matchesOf(write).map(() => ({ status: "rejected", reason: error.fault.reason }));
    }
    if (!reply) {
      slice.commit(() => slice.ledger.pending.close(write));
      return "unclean";
    }
    if (!Array.isArray(reply) || reply.some(({ status }) => status === "ok")) slice.poison.recordSuccess(request);
    if (Array.isArray(reply)) return this.#answered(changes, write, reply, attempt);
    const { jobId } = reply;
    slice.commit(() => slice.ledger.pending.recordJob(write, jobId));
    return "job";
  }

  async #answered(changes: Sent[], write: PendingWrite, outcomes: Outcome[], attempt: Attempt): Promise<BatchStatus> {
    const slice = this.#slice;
    const cause = outcomes.find((outcome) => outcome.status === "failed");
    const byMatch = cause && new Map(matchesOf(write).map((match, position) => [match, outcomes[position]]));
    const failureOf = (change: Sent) =>
      (change.action === "write" ? [change.match] : change.matches)
        .map((match) => byMatch?.get(match))
        .find((each) => each?.status === "failed");
    // A first `again` is no failure: the next slice sends that record by another route.
    const isRerouted = (change: Sent) => change.action === "write" && !change.again && failureOf(change)?.again;
    const failed = cause ? changes.filter((change) => failureOf(change) && !isRerouted(change)) : [];
    if (failed.length > 0 && this.#isLastTry(attempt)) return this.#rejectAsPoison(write, "keeps_failing");

    commitOutcome(slice, write, (position) => outcomes[position] as Outcome);
    const [first] = outcomes;
    const refusesAll =
      first?.status === "rejected" &&
      outcomes.every((each) => each.status === "rejected" && each.reason === first.reason);
    if (refusesAll && !this.#countRefusal(changes, first.reason, true)) return "unclean";
    const rejected =
      write.kind === "upsert" &&
      changes.some((change, at) => opOf(change) === "rejected" || outcomes[at]?.status === "rejected");
    const status = rejected ? this.#rejected() : "clean";
    if (!cause) return status;
    const retried =
      failed.length === 0
        ? "clean"
        : await this.#failed(failed, recordsFailed(slice.pipeline.to.name, cause.reason), attempt);
    return changes.some(isRerouted) ? "unclean" : worse(status, retried);
  }

  /**
   * After two failed slices a run bisects the batches that fail, to find poison records. A record that is alone in
   * its request is tried again from the start, while there are still others to compare it with.
   */
  async #failed(changes: Sent[], error: unknown, attempt: Attempt): Promise<BatchStatus> {
    const { run, poison, services } = this.#slice;
    if (!mayBePoison(error) || this.stopped) return this.#fail(error, changes.length);
    const isolates =
      run.attempts.isolating || isForbidden(error) || (changes.length === 1 && error.fault.reason !== "timeout");
    if (!isolates || !poison.recordFailure(error)) return this.#fail(error, changes.length);
    if (changes.length > 1) return this.#bisect(changes, (half) => this.#retry(half, attempt));
    if (attempt.failedAlone < TRIES_ALONE - 1 || poison.proven) {
      await services.sleep(RETRY_MS);
      return this.#retry(changes, attempt);
    }
    this.#undecided.push({ change: changes[0] as Sent, attempt, error });
    return "unclean";
  }

  /** Gives whether to go on. Records that were refused before, with the same values, say nothing about the destination. */
  #countRefusal(changes: Sent[], reason: string, wereRejected: boolean): boolean {
    const { poison, pipeline } = this.#slice;
    const fresh = changes.map(subjectOf).filter((subject) => sameRow(subject)?.route !== "refused");
    if (fresh.length === 0 || poison.recordRefusal(pipeline.to.name, reason, wereRejected ? fresh.map(idOf) : []))
      return true;
    this.#fail(poison.exhausted);
    return false;
  }

  /** Takes back the rejections that were the destination's fault, so that the next run sends those records again. */
  #judgeRefusals(): void {
    const slice = this.#slice;
    const { counts, ledger } = slice;
    const verdict = slice.poison.judgeRefusals(
      slice.pipeline.to.name,
      counts.insert + counts.update + counts.delete + counts.leave > 0,
    );
    if (!verdict) return;
    const rows = [...ledger.find(verdict.ids).values()].filter(
      ({ state }) => state === "rejected" || state === "delete_rejected",
    );
    slice.commit(() => {
      ledger.put(rows.map((row) => advance(row, row.state === "rejected" ? "retry" : "retryDelete")));
      counts.rejected -= verdict.ids.length;
    });
    this.#fail(verdict.error, verdict.ids.length);
  }

  #isLastTry({ failedAlone }: Attempt): boolean {
    return failedAlone === TRIES_ALONE && !this.stopped;
  }

  #rejectAsPoison(write: PendingWrite, reason: string): BatchStatus {
    commitOutcome(this.#slice, write, () => ({ status: "poison", reason }));
    return write.kind === "upsert" ? this.#rejected() : "clean";
  }

  #rejected(): BatchStatus {
    return this.#slice.pipeline.settings.onRejected === "hold" ? this.#fail(rejectionStopsRun()) : "clean";
  }

  #fail(error: unknown, records = 0): BatchStatus {
    this.#failure ??= error;
    // Records that only wait for the destination have not failed.
    if (!isFault(error ?? this.#failure, "throttled")) this.#slice.counts.failed += records;
    return "unclean";
  }

  async #bisect<T>(items: T[], each: (half: T[]) => Promise<BatchStatus>): Promise<BatchStatus> {
    return worse(
      ...(await bisect(items, async (half) => (this.stopped ? this.#fail(undefined, half.length) : each(half)))),
    );
  }
}
