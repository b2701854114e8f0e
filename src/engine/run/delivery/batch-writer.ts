import type { Outcome } from "../../../connectors/contract/destination.ts";
import { isFault } from "../../../connectors/contract/provider-error.ts";
import { createMutex } from "../../../mutex.ts";
import { type Entry, formerMatches } from "../../diff/diff.ts";
import type { PendingWrite } from "../../ledger/pending-writes.ts";
import { noteUnsent } from "../notes.ts";
import { prepare } from "../prepare.ts";
import type { Slice } from "../slice.ts";
import { type BatchStatus, recordIntent, recordOutcome, recordsFailed, rejectionHolds, worse } from "./outcomes.ts";
import { type PoisonDetector, TRIES_ALONE } from "./poison.ts";

const KEEPS_FAILING = "keeps_failing";
const RETRY_MS = 250;

/** `since` is the request with which the batch began, and `alone` how often its one record has failed by itself. */
interface Trail {
  since: number;
  alone: number;
}

const isSend = ({ step }: Entry) => step === "send";
/** It was parked for making the destination fail, and has not changed since. */
const isPoison = ({ row, digest }: Entry) => row?.reason === KEEPS_FAILING && row.digest === digest;
const isSingle = (entry: Entry) => entry.again || formerMatches(entry).length > 0;
const failedBefore = ({ row, digest }: Entry) => row?.doubt && row.digest === digest;

/** Sends batches and lands their outcomes in the ledger. It tells a record at fault from a destination at fault. */
export class BatchWriter {
  readonly #slice: Slice;
  readonly #suspects: PoisonDetector;
  #failure: unknown;
  readonly #mutex = createMutex();

  constructor(slice: Slice) {
    this.#slice = slice;
    this.#suspects = slice.suspects;
  }

  get stopped(): boolean {
    return this.#failure !== undefined;
  }

  /** Never throws: a failure stops the writer, and is thrown once everything in flight has landed. */
  async deliver(entries: Entry[]): Promise<BatchStatus> {
    try {
      const unsent = entries.filter((entry) => !isSend(entry) && entry.step !== "none");
      noteUnsent(this.#slice, unsent);
      const sends = entries.filter((entry) => isSend(entry) && !isPoison(entry));
      // What failed in an earlier slice is compared with all that has gone through in this one.
      const since = sends.every(failedBefore) ? 1 : this.#suspects.next;
      const poison = entries.filter((entry) => isSend(entry) && isPoison(entry));
      let landing = await this.#attempt(sends, { since, alone: 0 });
      // A quiet sync has no others to compare these with, so one more failure parks each again.
      for (const entry of poison) {
        const last = { since, alone: TRIES_ALONE - 1 };
        landing = this.stopped ? "unclean" : worse(landing, await this.#attempt([entry], last));
      }
      return unsent.some(({ step }) => step === "reject") ? worse(landing, this.#rejected()) : landing;
    } catch (error) {
      return this.#fail(error);
    }
  }

  /** Gives each suspect its last try, now that it is known whether others went through. */
  async judgeSuspects(): Promise<void> {
    const { othersWentThrough, all } = this.#suspects;
    if (!this.stopped && !othersWentThrough) this.#suspects.unproven = all[0]?.error;
    for (const { entry, since, error } of all.splice(0)) {
      if (this.stopped || !othersWentThrough) this.#fail(error, 1);
      else await this.#again([entry], { since, alone: TRIES_ALONE - 1 }).catch((thrown) => this.#fail(thrown));
    }
  }

  throwFailure(): void {
    if (this.stopped) throw this.#failure;
  }

  #fail(error: unknown, records = 0): BatchStatus {
    this.#failure ??= error;
    this.#slice.failed += records;
    return "unclean";
  }

  #rejected(): BatchStatus {
    return this.#slice.pipeline.settings.onRejected === "hold" ? this.#fail(rejectionHolds()) : "clean";
  }

  async #attempt(entries: Entry[], trail: Trail): Promise<BatchStatus> {
    if (entries.length === 0) return "clean";
    // Split before the lookup, so that a rename follows its check for an opt-out within seconds.
    const { singles } = this.#slice.pipeline.destination.batch;
    if (singles && entries.filter(isSingle).length > singles)
      return this.#halves(entries, (half) => this.#attempt(half, trail));
    if (!(await this.#prepareInTurn(entries))) return "unclean";
    const skipped = entries
      .filter(({ step }) => step === "skip")
      .flatMap((entry) => [entry, ...(entry.superseded ?? [])]);
    noteUnsent(
      this.#slice,
      skipped.map((entry) => ({ ...entry, step: "skip" })),
    );
    return this.#send(skipped.length === 0 ? entries : entries.filter(isSend), trail);
  }

  /**
   * A lookup can be a scan of the whole account, so only one runs at a time. False if the slice is spent, which is
   * asked before and not after: a slice that paid for a lookup and sent nothing would repeat for ever.
   */
  #prepareInTurn(entries: Entry[]): Promise<boolean> {
    const slice = this.#slice;
    return this.#mutex(() => !slice.spent("hard") && prepare(slice, entries).then(() => true));
  }

  /** A failed try has changed the entries' ledger rows, and perhaps the destination. */
  #again(entries: Entry[], trail: Trail): Promise<BatchStatus> {
    return this.#attempt(this.#refreshed(entries), trail);
  }

  #refreshed(entries: Entry[]): Entry[] {
    const rows = new Map(this.#slice.ledger.find(entries.map(({ key }) => key)).map((row) => [row.key, row]));
    return entries.map((entry) => ({ ...entry, row: rows.get(entry.key) }));
  }

  async #send(entries: Entry[], trail: Trail): Promise<BatchStatus> {
    const slice = this.#slice;
    if (entries.length === 0) return "clean";
    const flight = recordIntent(slice, entries);
    const request = this.#suspects.number();
    let reply: Outcome[] | { jobId: string };
    try {
      reply = await slice.pipeline.destination.write(slice.pipeline.target, entries);
    } catch (error) {
      if (!isFault(error, "refused")) {
        recordOutcome(slice, flight, {
          status: isFault(error, "account", "throttled", "not_found") ? "unsent" : "unsure",
        });
        return this.#failed(entries, error, { ...trail, alone: entries.length === 1 ? trail.alone + 1 : 0 });
      }
      if (entries.length > 1) {
        slice.owner.commit(() => slice.flights.drop(flight));
        return this.#halves(entries, async (half) => (slice.spent("hard") ? "unclean" : this.#send(half, trail)));
      }
      reply = [{ status: "rejected", reason: error.fault.reason }];
    }
    if (!Array.isArray(reply) || reply.some(({ status }) => status === "ok")) this.#suspects.wentThrough(request);
    if (Array.isArray(reply)) return this.#answered(entries, flight, reply, trail);
    const { jobId } = reply;
    slice.commit(() => slice.flights.recordJob(flight, jobId));
    return "jobId";
  }

  async #answered(entries: Entry[], flight: PendingWrite, outcomes: Outcome[], trail: Trail): Promise<BatchStatus> {
    const slice = this.#slice;
    if (outcomes.length !== entries.length) throw new Error("A write must give one outcome for each record.");
    const plain = outcomes.every((outcome) => outcome.status === "ok" && outcome.created === undefined);
    recordOutcome(slice, flight, plain ? { status: "ok" } : { matches: entries.map(({ match }) => match), outcomes });

    const rejected = entries.some(({ reason }, index) => reason || outcomes[index]?.status === "rejected");
    const landing = rejected ? this.#rejected() : "clean";
    const cause = outcomes.find((outcome) => outcome.status === "failed");
    if (!cause) return landing;
    // A first `again` is no failure: the next slice sends that record by another route.
    const isAgain = (outcome: Outcome | undefined, entry: Entry) =>
      outcome?.status === "failed" && outcome.again && !entry.again;
    const failed = entries.filter(
      (entry, index) => outcomes[index]?.status === "failed" && !isAgain(outcomes[index], entry),
    );
    const error = recordsFailed(slice.pipeline.to.name, cause.reason);
    const retried =
      failed.length === 0
        ? "clean"
        : await this.#failed(failed, error, { ...trail, alone: entries.length === 1 ? trail.alone + 1 : 0 });
    return entries.some((entry, index) => isAgain(outcomes[index], entry)) ? "unclean" : worse(landing, retried);
  }

  /**
   * A run that keeps failing turns careful, and splits what fails to learn whether one record is the cause. A record
   * that is alone in its request is a suspect from the start, while there are still others to compare it with.
   */
  async #failed(entries: Entry[], error: unknown, trail: Trail): Promise<BatchStatus> {
    const slice = this.#slice;
    if (!isFault(error, "unavailable") || this.stopped) return this.#fail(error, entries.length);
    if (trail.alone === TRIES_ALONE) {
      noteUnsent(
        slice,
        this.#refreshed(entries).map((entry) => ({ ...entry, step: "reject", reason: KEEPS_FAILING })),
      );
      slice.commit((run) => slice.progress(run));
      return this.#rejected();
    }
    const searches = slice.run.careful || (entries.length === 1 && error.fault.reason !== "timeout");
    if (!searches || !this.#suspects.strike(error)) return this.#fail(error, entries.length);
    if (entries.length > 1) return this.#halves(entries, (half) => this.#again(half, trail));
    if (trail.alone < TRIES_ALONE - 1) {
      await slice.services.sleep(RETRY_MS);
      return this.#again(entries, trail);
    }
    this.#suspects.all.push({ entry: entries[0] as Entry, since: trail.since, error });
    return "unclean";
  }

  async #halves(entries: Entry[], send: (half: Entry[]) => Promise<BatchStatus>): Promise<BatchStatus> {
    const middle = Math.ceil(entries.length / 2);
    const first = await send(entries.slice(0, middle));
    return worse(
      first,
      this.stopped ? this.#fail(undefined, entries.length - middle) : await send(entries.slice(middle)),
    );
  }
}
