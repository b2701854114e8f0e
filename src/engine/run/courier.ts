import type { Outcome } from "../../connectors/destination.ts";
import { isFault, ProviderError } from "../../connectors/provider-error.ts";
import { OperationError } from "../../errors.ts";
import type { Flight, Item, Verdict } from "../ledger/flights.ts";
import type { Entry } from "../weigh.ts";
import { noteUnsent } from "./notes.ts";
import { prepare } from "./prepare.ts";
import type { Slice } from "./slice.ts";

/** `ticket`: accepted, with outcomes to come. `unclean`: some record is not settled, so the cursor stays behind it. */
export type Landing = "clean" | "ticket" | "unclean";

/** Failures in a row, while searching for a record at fault, after which the destination itself counts as down. */
const MAX_STRIKES = 24;
const TIMEOUT_STRIKES = 8;

const worse = (a: Landing, b: Landing): Landing => (a === "unclean" || b === "clean" ? a : b);

export function recordsFailed(connection: string, reason: string): ProviderError {
  const summary = `it did not take some records (${reason}).`;
  return new ProviderError(connection, { kind: "unavailable", reason, summary, next: "Run the sync again." });
}

export function rejectionHolds(): OperationError {
  const next = "See syncs.explain, correct the record or the mapping, and run the sync again.";
  return new OperationError(
    "conflict",
    'A record was rejected, and onRejected is "hold", so the cursor waits for it.',
    next,
  );
}

/** Sends batches and lands their outcomes in the ledger. It tells a record at fault from a destination at fault. */
export class Courier {
  readonly #slice: Slice;
  #failure: unknown;
  #requests = 0;
  /** The number of the latest request that went through. */
  #lastSuccess = 0;
  #strikes = 0;
  /** Records that failed alone, with the request at which their batch began. */
  readonly #suspects: { entry: Entry; since: number; error: unknown }[] = [];

  constructor(slice: Slice) {
    this.#slice = slice;
  }

  get stopped(): boolean {
    return this.#failure !== undefined;
  }

  throwFailure(): void {
    if (this.stopped) throw this.#failure;
  }

  /** Never throws: a failure stops the courier, and is thrown once everything in flight has landed. */
  async deliver(entries: Entry[]): Promise<Landing> {
    try {
      const unsent = entries.filter(({ step }) => step !== "send" && step !== "none");
      noteUnsent(this.#slice, unsent);
      const sends =
        unsent.length === 0 && entries.every(({ step }) => step === "send")
          ? entries
          : entries.filter(({ step }) => step === "send");
      const landing = await this.#attempt(sends, this.#requests + 1, 0);
      return unsent.some(({ step }) => step === "reject") ? worse(landing, this.#rejected()) : landing;
    } catch (error) {
      return this.#fail(error);
    }
  }

  /** A record that has failed alone twice gets a third try. If others went through meanwhile, that one rejects it. */
  async judgeSuspects(): Promise<void> {
    for (const { entry, since, error } of this.#suspects) {
      if (this.stopped || this.#lastSuccess < since) {
        this.#slice.failed++;
        this.#fail(error);
      } else await this.#attempt(this.#refreshed([entry]), since, 2).catch((thrown) => this.#fail(thrown));
    }
  }

  #fail(error: unknown): Landing {
    this.#failure ??= error;
    return "unclean";
  }

  #rejected(): Landing {
    return this.#slice.pipeline.settings.onRejected === "hold" ? this.#fail(rejectionHolds()) : "clean";
  }

  async #attempt(entries: Entry[], since: number, failedAlone: number): Promise<Landing> {
    await prepare(this.#slice, entries);
    const skipped = entries.filter(({ step }) => step === "skip");
    if (skipped.length === 0) return this.#send(entries, since, failedAlone);
    const riders = skipped.flatMap((entry) => entry.riders ?? []).map((rider): Entry => ({ ...rider, step: "skip" }));
    noteUnsent(this.#slice, [...skipped, ...riders]);
    return this.#send(
      entries.filter(({ step }) => step === "send"),
      since,
      failedAlone,
    );
  }

  async #send(entries: Entry[], since: number, failedAlone: number): Promise<Landing> {
    if (entries.length === 0) return "clean";
    const slice = this.#slice;
    if (slice.spent("hard")) return "unclean";
    const { destination, target, to } = slice.pipeline;
    const flight = slice.owner.commit(() => slice.flights.note(this.#items(entries), slice.services.now()));
    const request = ++this.#requests;
    let reply: Outcome[] | { ticket: string };
    try {
      reply = await destination.write(target, entries);
    } catch (error) {
      if (!isFault(error, "refused")) {
        this.#land(flight, () => ({
          status: isFault(error, "account", "throttled", "not_found") ? "unsent" : "unsure",
        }));
        return this.#failed(entries, error, since, failedAlone);
      }
      if (entries.length > 1) {
        slice.owner.commit(() => slice.flights.drop(flight));
        return this.#halves(entries, (half) => this.#send(half, since, 0));
      }
      reply = [{ status: "rejected", reason: error.fault.reason }];
    }
    if (!Array.isArray(reply)) {
      const { ticket } = reply;
      slice.commit(() => slice.flights.keepTicket(flight, ticket));
      return "ticket";
    }

    const outcomes = reply;
    if (outcomes.length !== entries.length) throw new Error("A write must give one outcome for each record.");
    if (outcomes.some(({ status }) => status === "ok"))
      [this.#lastSuccess, this.#strikes] = [Math.max(this.#lastSuccess, request), 0];
    this.#land(
      flight,
      verdictsOf(
        entries.map(({ match }) => match),
        outcomes,
      ),
    );
    if (outcomes.every(({ status }) => status === "ok") && entries.every(({ reason }) => !reason)) return "clean";

    const failed = entries.filter((entry, index) => hasFailed(outcomes[index] as Outcome, entry.again));
    const rejected = entries.some(({ reason }, index) => reason || outcomes[index]?.status === "rejected");
    const cause = outcomes.find((outcome) => outcome.status === "failed");
    let landing: Landing = rejected ? this.#rejected() : "clean";
    if (cause && failed.length < outcomes.filter(({ status }) => status === "failed").length) landing = "unclean";
    if (!cause || failed.length === 0) return landing;
    return worse(
      landing,
      await this.#failed(failed, recordsFailed(to.name, cause.reason), since, entries.length > 1 ? -1 : failedAlone),
    );
  }

  /** A run that keeps failing turns careful: it splits what fails, to learn whether one record is the cause. */
  async #failed(entries: Entry[], error: unknown, since: number, failedAlone: number): Promise<Landing> {
    const slice = this.#slice;
    const searching = slice.run.careful && isFault(error, "unavailable") && !this.stopped;
    if (searching && failedAlone === 2) {
      noteUnsent(
        slice,
        this.#refreshed(entries).map((entry) => ({ ...entry, step: "reject", reason: "keeps_failing" })),
      );
      slice.commit((run) => slice.progress(run));
      return this.#rejected();
    }
    if (searching) this.#strikes += error.fault.reason === "timeout" ? TIMEOUT_STRIKES : 1;
    if (!searching || this.#strikes >= MAX_STRIKES) {
      slice.failed += entries.length;
      return this.#fail(error);
    }
    if (entries.length > 1) return this.#halves(entries, (half) => this.#attempt(this.#refreshed(half), since, 0));
    if (failedAlone < 1) return this.#attempt(this.#refreshed(entries), since, failedAlone + 1);
    this.#suspects.push({ entry: entries[0] as Entry, since, error });
    return "unclean";
  }

  async #halves(entries: Entry[], send: (half: Entry[]) => Promise<Landing>): Promise<Landing> {
    const middle = Math.ceil(entries.length / 2);
    const first = await send(entries.slice(0, middle));
    if (!this.stopped) return worse(first, await send(entries.slice(middle)));
    this.#slice.failed += entries.length - middle;
    return "unclean";
  }

  /** A failed try has changed the entries' ledger rows. */
  #refreshed(entries: Entry[]): Entry[] {
    const rows = new Map(this.#slice.ledger.find(entries.map(({ key }) => key)).map((row) => [row.key, row]));
    return entries.map((entry) => ({ ...entry, row: rows.get(entry.key) }));
  }

  #items(entries: Entry[]): Item[] {
    const items: Item[] = [];
    const add = ({ key, match, digest, row, sequence, sequel, reason }: Entry, counts: Item[5]) => {
      const item: Item = [key, match, digest, row?.ordinal ?? this.#slice.newOrdinal(), sequence, counts];
      if (sequel || reason) item[6] = { ...sequel, reason };
      items.push(item);
    };
    for (const entry of entries) {
      add(entry, (entry.exists ?? entry.known) ? "update" : "insert");
      if (entry.riders) for (const rider of entry.riders) add(rider, "skipped");
    }
    return items;
  }

  #land(flight: Flight, verdictOf: (match: string) => Verdict): void {
    landFlight(this.#slice, flight, verdictOf);
  }
}

/** A first `again` is no failure: the next slice sends the record by another route. */
function hasFailed(outcome: Outcome, triedAgain: boolean | undefined): boolean {
  return outcome.status === "failed" && (!outcome.again || triedAgain === true);
}

const OK: Verdict = { status: "ok" };

export function verdictsOf(matches: string[], outcomes: Outcome[]): (match: string) => Verdict {
  if (outcomes.every((outcome) => outcome.status === "ok" && outcome.created === undefined)) return () => OK;
  const byMatch = new Map(matches.map((match, index) => [match, outcomes[index]]));
  return (match) => byMatch.get(match) ?? { status: "unsure" };
}

export function landFlight(slice: Slice, flight: Flight, verdictOf: (match: string) => Verdict): void {
  slice.commit((run, state) => {
    slice.flights.land(flight, verdictOf, state, run.counts);
    if (flight.items.some(([, match]) => ["ok", "rejected"].includes(verdictOf(match).status))) slice.progress(run);
  });
}
