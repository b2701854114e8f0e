import { OperationError } from "../errors.ts";
import type { Reservation } from "../memory/reservation.ts";
import { MB } from "../memory/size.ts";
import type { Clock } from "../renewal.ts";
import { number, plural } from "../wording.ts";
import type { PlannedRelation } from "./planned.ts";

const MAX_RECORDS = 1_000_000;
const MAX_PAGES = 1_000;
/** Many clients give up after a minute. */
export const SECONDS = { usual: 50, most: 120 };
/** A quarter of an isolate's memory, which other requests share. */
const MAX_MEMORY_BYTES = 32 * MB;
/** The clock stands still while a join multiplies rows, so they are counted. */
const MAX_ROWS = 3_000_000;

const NARROW = "Narrow it with a where that the provider can apply, such as a range of dates or ids, and ask in parts.";

/** One read of a stream, from its first page to its last. */
export interface Reading {
  /** Waits until the isolate has room for what is kept, and for `pageBytes` of pages beside it. */
  beforePage(pageBytes: number): Promise<void>;
  afterPage(records: number): void;
  end(): void;
}

/** Counts what the Worker reads and keeps for a query or a sync, and throws when that passes a bound. */
export interface Meter {
  /** `byKey` says that it reads only the records of some keys. */
  begin(source: string, byKey: boolean): Reading;
  /** Records that `bytes` more are in memory, or fewer if it is negative. Past the bound it throws `OutOfRoom`. */
  allocate(bytes: number, next: string): void;
  /** The related stream has records, and none of them has this field of the relation's `on`. */
  lacksKey(relation: PlannedRelation, field: string): void;
}

export class OutOfRoom extends OperationError {
  constructor(message: string, next: string) {
    super("limit_exceeded", message, next);
  }
}

/** What one query has used. Passing any bound ends it with `limit_exceeded`, so no partial number is ever given. */
export class Bounds implements Meter {
  scanned = 0;
  /** The labels of the fields of `on` that no record had. */
  readonly withoutKey: string[] = [];
  readonly #clock: Clock;
  readonly #reservation: Reservation;
  readonly #seconds: number;
  readonly #deadline: number;
  #pages = 0;
  #records = 0;
  #memoryBytes = 0;
  #rows = 0;
  #source: string | undefined;

  constructor(services: Clock & { reservation: Reservation }, seconds: number) {
    this.#clock = services;
    this.#reservation = services.reservation;
    this.#seconds = seconds;
    // The wait for memory counts, since the client has been waiting too.
    this.#deadline = services.reservation.since + seconds * 1000;
  }

  /** Gives what `work` gives, unless the time is up first, as when a provider is slow to answer one request. */
  async inTime<T>(work: Promise<T>): Promise<T> {
    const ended = new AbortController();
    const timeUp = this.#clock.sleep(this.#deadline - this.#clock.now(), ended.signal).then(() => this.#refuseAsLate());
    try {
      return await Promise.race([work, timeUp]);
    } finally {
      ended.abort();
    }
  }

  /** A little more than is left, so that the query's own refusal comes before a provider's timeout. */
  timeLeft(): number {
    return Math.max(0, this.#deadline - this.#clock.now()) + 1000;
  }

  /** Reads by key follow the pages of their parent, so only time bounds them. */
  begin(source: string, byKey: boolean): Reading {
    return {
      beforePage: async (pageBytes) => {
        this.#source = source;
        if (!byKey && ++this.#pages > MAX_PAGES)
          refuse(`needs more than ${number(MAX_PAGES)} requests, and was still reading ${source}`, NARROW);
        if (this.#clock.now() > this.#deadline) this.#refuseAsLate();
        this.#reservation.shrink(this, this.#memoryBytes);
        await this.#reservation.reserve(source, pageBytes);
      },
      afterPage: (records) => {
        this.scanned += records;
        if (!byKey) this.#records += records;
        if (this.#records > MAX_RECORDS)
          refuse(`reads more than ${number(MAX_RECORDS)} records, and was still reading ${source}`, NARROW);
      },
      end: () => this.#reservation.shrink(source),
    };
  }

  lacksKey({ from }: PlannedRelation, field: string): void {
    this.withoutKey.push(`${from.label}.${field}`);
  }

  countRow(): void {
    if (++this.#rows > MAX_ROWS)
      refuse(`joins into more than ${number(MAX_ROWS)} rows`, "Join on a field that is unique on one side.");
  }

  allocate(bytes: number, next: string): void {
    this.#memoryBytes += bytes;
    if (bytes > 0 && this.#memoryBytes > MAX_MEMORY_BYTES)
      throw new OutOfRoom(`This query would hold more than ${MAX_MEMORY_BYTES / MB} MB.`, next);
  }

  #refuseAsLate(): never {
    const doing = this.#source ? `reading ${this.#source}` : "waiting for a provider";
    const longer =
      this.#seconds < SECONDS.most ? ` If your client waits longer, raise waitSeconds, up to ${SECONDS.most}.` : "";
    refuse(`takes more than ${plural(this.#seconds, "second")}, and was still ${doing}`, NARROW + longer);
  }
}

function refuse(what: string, next: string): never {
  throw new OperationError("limit_exceeded", `This query ${what}.`, next);
}
