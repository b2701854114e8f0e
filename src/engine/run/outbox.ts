import type { SourcePage } from "../../connectors/source.ts";
import type { Checkpoint } from "../store.ts";
import { type Entry, formerMatches, mapRecords, weigh } from "../weigh.ts";
import { CursorFollower, merge } from "./checkpoints.ts";
import { Courier } from "./courier.ts";
import type { Landing } from "./landing.ts";
import type { Slice } from "./slice.ts";

const MAX_IN_FLIGHT = 6;
/** In characters of JSON. The values behind them take a few times as much, and objects can share an isolate. */
const MAX_BYTES_IN_FLIGHT = 6 * 2 ** 20;
const MAX_BATCH_BYTES = 3 * 2 ** 20;
/** A row can be 2 MB, and a character takes up to three bytes. */
const MAX_NOTED_CHARACTERS = 640_000;
const NUMBERS_CHARACTERS = 32;
/** Entries that are only noted in the ledger share a batch with those that are sent. */
const MAX_NOTES = 2000;

interface Batch {
  entries: Entry[];
  sends: number;
  bytes: number;
  /** About the size of its row while it is in flight. */
  noted: number;
  /** Where the cursor may go once this batch and all before it are clean. */
  checkpoint?: Checkpoint;
  landing?: Landing;
}

type Page = Pick<SourcePage, "records"> & Partial<SourcePage>;

const emptyBatch = (): Batch => ({ entries: [], sends: 0, bytes: 0, noted: 0 });

/**
 * Gathers changed records into batches and keeps several in flight, never two for one source key or one destination
 * record. The cursor follows the longest prefix of clean batches.
 */
export class Outbox {
  readonly #slice: Slice;
  readonly #scope: string | undefined;
  readonly #courier: Courier;
  readonly #follower: CursorFollower;
  #open = emptyBatch();
  /** Sent, in order, and not yet passed by the cursor. */
  readonly #queue: Batch[] = [];
  /** What the batches that are not clean yet hold: source keys, and the match values that they write or leave. */
  readonly #keys = new Set<string>();
  readonly #locks = new Map<string, Entry>();
  #bytesInFlight = 0;
  readonly #flying = new Set<Promise<void>>();
  #tickets = 0;
  #ahead: Checkpoint | undefined;
  #behindTicket = false;
  #stopped = false;

  /** Without a scope it moves no cursor. */
  constructor(slice: Slice, scope?: string) {
    this.#slice = slice;
    this.#scope = scope;
    this.#courier = new Courier(slice);
    this.#follower = new CursorFollower(slice);
  }

  /**
   * Delivers pages until they end or the slice is spent, and waits for all that is in flight. True if every page was
   * read and settled. Throws what failed.
   */
  async fill<T>(pages: AsyncIterable<T>, toPage: (item: T) => Page): Promise<boolean> {
    let cut = false;
    try {
      for await (const item of pages) {
        const page = toPage(item);
        await this.#take(page);
        cut = this.stopped || (!page.done && this.#slice.spent("soft"));
        if (cut) break;
      }
    } catch (error) {
      await this.#close().catch(() => {});
      throw error;
    }
    return (await this.#close()) && !cut;
  }

  /** Whether it takes no more. What it did not send is read again by the next slice. */
  get stopped(): boolean {
    return this.#stopped || this.#courier.stopped || this.#follower.broken;
  }

  async #take(page: Page): Promise<void> {
    const slice = this.#slice;
    const entries = mapRecords(slice, page.records);
    // The ledger is behind for a key that is on its way, and would call a change back to its old values unchanged.
    const isFree = () => this.#keys.size === 0 || !entries.some(({ key }) => this.#keys.has(key));
    if (!isFree() && !((await this.#flush()) && (await this.#until(isFree)))) return;
    weigh(slice, entries);
    slice.used.records += page.records.length;

    let [passed, unchanged] = [0, 0];
    const mark = (upTo: number, cursor: string | undefined, done = false) => {
      if (this.#scope === undefined || cursor === undefined) return;
      this.#open.checkpoint = merge(this.#open.checkpoint, {
        scope: this.#scope,
        cursor,
        done,
        read: upTo - passed,
        unchanged,
      });
      [passed, unchanged] = [upTo, 0];
    };
    for (const entry of entries) {
      slice.used.bytes += entry.json.length;
      if (entry.ordinal >= 0) slice.seen?.add(entry.ordinal);
      if (entry.step === "none") {
        if (entry.sequence < slice.run.firstSequence) unchanged++;
        continue;
      }
      slice.planned?.permit(entry);
      entry.sequence ||= slice.newSequence();
      if (this.#add(entry)) continue;
      if (entry.index > passed) mark(entry.index, page.cursorAfter?.(entry.index - 1));
      if (!((await this.#flush()) && (await this.#until(() => this.#add(entry))))) return;
    }
    mark(page.records.length, page.cursor, page.done);
    if (this.#open.sends >= slice.pipeline.destination.batch.records) await this.#flush();
  }

  async #close(): Promise<boolean> {
    await this.#flush();
    while (this.#flying.size > 0) await Promise.race(this.#flying);
    await this.#courier.judgeSuspects();
    const ahead = this.#ahead;
    if (ahead) this.#slice.commit((run) => Object.assign(run, { ahead }));
    await this.#follower.close();
    if (this.#slice.owner.holds()) this.#slice.ledger.journal.fold();
    this.#courier.throwFailure();
    return !this.stopped && this.#keys.size === 0;
  }

  /** False if the open batch is full, or a match value that the entry touches is on its way. */
  #add(entry: Entry): boolean {
    const batch = this.#open;
    if (entry.step === "send") {
      const limit = this.#slice.pipeline.destination.batch;
      const former = formerMatches(entry);
      const bytes = batch.bytes + entry.json.length;
      let noted = batch.noted + entry.key.length + entry.match.length + NUMBERS_CHARACTERS;
      for (const match of former) noted += match.length + NUMBERS_CHARACTERS;
      const full =
        batch.sends >= limit.records || bytes > Math.min(limit.bytes, MAX_BATCH_BYTES) || noted > MAX_NOTED_CHARACTERS;
      if ((full && batch.sends > 0) || !this.#lock(entry, former)) return false;
      batch.sends++;
      batch.bytes = bytes;
      batch.noted = noted;
    } else {
      if (batch.entries.length - batch.sends >= MAX_NOTES) return false;
      forgetValues(entry);
    }
    batch.entries.push(entry);
    this.#keys.add(entry.key);
    return true;
  }

  #lock(entry: Entry, former: string[]): boolean {
    for (const match of former) if (this.#locks.has(match)) return false;
    const rival = this.#locks.get(entry.match);
    if (rival && !(this.#open.entries.includes(rival) && this.#mayYield(entry) && this.#mayYield(rival))) return false;
    this.#locks.set(entry.match, rival ? supersede(rival, entry) : entry);
    for (const match of former) this.#locks.set(match, entry);
    return true;
  }

  #unlock(entry: Entry): void {
    this.#keys.delete(entry.key);
    if (this.#locks.get(entry.match) === entry) this.#locks.delete(entry.match);
    for (const match of formerMatches(entry)) if (this.#locks.get(match) === entry) this.#locks.delete(match);
  }

  /** A rename and an opt-out must each be written, even where a later record then overwrites the rest. */
  #mayYield(entry: Entry): boolean {
    const optsOut = this.#slice.pipeline.optOutFields.some((field) => entry.values[field] === true);
    return !optsOut && formerMatches(entry).length === 0;
  }

  /** Waits until `ready`, or stops if nothing that is in flight can make it so. */
  async #until(ready: () => boolean): Promise<boolean> {
    while (!this.stopped) {
      if (ready()) return true;
      if (this.#flying.size === 0) this.#stopped = true;
      else await Promise.race(this.#flying);
    }
    return false;
  }

  async #flush(): Promise<boolean> {
    const batch = this.#open;
    const hasRoom = () =>
      this.#flying.size + this.#tickets < MAX_IN_FLIGHT &&
      (this.#flying.size === 0 || this.#bytesInFlight + batch.bytes <= MAX_BYTES_IN_FLIGHT);
    if (batch.entries.length > 0 && this.#slice.spent("hard")) this.#stopped = true;
    if (batch.entries.length > 0 ? !(await this.#until(hasRoom)) : this.stopped) return false;
    this.#open = emptyBatch();
    this.#queue.push(batch);
    this.#bytesInFlight += batch.bytes;
    const flight = this.#courier.deliver(batch.entries).then((landing) => {
      this.#flying.delete(flight);
      this.#landed(batch, landing);
    });
    this.#flying.add(flight);
    return true;
  }

  #landed(batch: Batch, landing: Landing): void {
    if (landing === "clean") for (const entry of batch.entries) this.#unlock(entry);
    // An import can take minutes, and its keys stay locked for all that time.
    if (landing === "ticket") for (const entry of batch.entries) forgetValues(entry);
    if (landing === "ticket") this.#tickets++;
    this.#bytesInFlight -= batch.bytes;
    Object.assign(batch, { landing, entries: [] });
    while (this.#queue[0]?.landing === "clean" || this.#queue[0]?.landing === "ticket") {
      const first = this.#queue.shift() as Batch;
      this.#behindTicket ||= first.landing === "ticket";
      if (this.#behindTicket) this.#ahead = merge(this.#ahead, first.checkpoint);
      else this.#follower.follow(first.checkpoint);
    }
  }
}

const NO_VALUES = {};

function forgetValues(entry: Entry): void {
  entry.values = NO_VALUES;
  entry.json = "";
}

/** Of two records for one destination record, only the later change is sent. Gives that one. */
function supersede(one: Entry, other: Entry): Entry {
  const [earlier, later] = one.sequence < other.sequence ? [one, other] : [other, one];
  later.riders = [...(later.riders ?? []), ...(earlier.riders ?? []), earlier];
  Object.assign(earlier, { step: "none", riders: undefined });
  return later;
}
