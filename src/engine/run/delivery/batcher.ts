import type { SourcePage } from "../../../connectors/contract/source.ts";
import { diff, mapRecords } from "../../diff/diff.ts";
import type { Checkpoint } from "../../object/store.ts";
import type { Slice } from "../slice.ts";
import { Batch } from "./batch.ts";
import { BatchWriter } from "./batch-writer.ts";
import { CursorFollower, merge } from "./checkpoints.ts";
import type { BatchStatus } from "./outcomes.ts";

const MAX_IN_FLIGHT = 6;
/** In characters of JSON. The values behind them take a few times as much, and objects can share an isolate. */
const MAX_BYTES_IN_FLIGHT = 6 * 2 ** 20;
/**
 * A request leaves only once no code is ready to run. Without a pause after each large one, six are prepared, leave
 * together and return together, and the work never overlaps a slow destination's waiting time.
 */
const PACE = { records: 100, replyMs: 25, pauseMs: 2 };

type Page = Pick<SourcePage, "records"> & Partial<SourcePage>;

/**
 * Gathers changed records into batches and keeps several in flight, never two for one source key or one destination
 * record. The cursor follows the longest prefix of clean batches.
 */
export class Batcher {
  readonly #slice: Slice;
  readonly #scope: string | undefined;
  readonly #writer: BatchWriter;
  readonly #follower: CursorFollower;
  #open: Batch;
  /** Sent, in order, and not yet passed by the cursor. */
  readonly #queue: Batch[] = [];
  /** Sent, and not clean yet. */
  #busy: Batch[] = [];
  #bytesInFlight = 0;
  readonly #flying = new Set<Promise<void>>();
  #fastestMs: number | undefined;
  #jobs = 0;
  #ahead: Checkpoint | undefined;
  #behindJob = false;
  #stopped = false;

  /** Without a scope it moves no cursor. */
  constructor(slice: Slice, scope?: string) {
    this.#slice = slice;
    this.#scope = scope;
    this.#open = new Batch(slice.pipeline);
    this.#writer = new BatchWriter(slice);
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
    return this.#stopped || this.#writer.stopped || this.#follower.broken;
  }

  async #take(page: Page): Promise<void> {
    const slice = this.#slice;
    const entries = mapRecords(slice, page.records);
    // The ledger is behind for a key that is on its way, and would call a change back to its old values unchanged.
    const isFree = () =>
      ![this.#open, ...this.#busy].some(
        ({ keys }) => keys.size > 0 && entries.some(({ keyHash }) => keys.has(keyHash)),
      );
    if (!isFree() && !((await this.#flush()) && (await this.#until(isFree)))) return;
    slice.catchUp();
    diff(slice, entries);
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
      if (this.#open.add(entry, this.#busy)) continue;
      if (entry.index > passed) mark(entry.index, page.cursorAfter?.(entry.index - 1));
      if (!((await this.#flush()) && (await this.#until(() => this.#open.add(entry, this.#busy))))) return;
    }
    mark(page.records.length, page.cursor, page.done);
    if (this.#open.sends >= slice.pipeline.destination.batch.records) await this.#flush();
  }

  async #close(): Promise<boolean> {
    await this.#flush();
    const catchUp = () => this.#slice.owner.holds() && this.#slice.catchUp();
    while (this.#flying.size > 0) await Promise.race(this.#flying).then(catchUp);
    await this.#writer.judgeSuspects();
    catchUp();
    const ahead = this.#ahead;
    if (ahead) this.#slice.commit((run) => Object.assign(run, { ahead }));
    await this.#follower.close();
    this.#writer.throwFailure();
    return !this.stopped && this.#busy.length === 0;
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
      this.#flying.size + this.#jobs < MAX_IN_FLIGHT &&
      (this.#flying.size === 0 || this.#bytesInFlight + batch.bytes <= MAX_BYTES_IN_FLIGHT);
    if (batch.entries.length > 0 && this.#slice.spent("hard")) this.#stopped = true;
    if (batch.entries.length > 0 ? !(await this.#until(hasRoom)) : this.stopped) return false;
    this.#open = new Batch(this.#slice.pipeline, batch.entries.length);
    this.#queue.push(batch);
    this.#busy.push(batch);
    this.#bytesInFlight += batch.bytes;
    const { now, sleep } = this.#slice.services;
    const sentAt = now();
    const flight = this.#writer.deliver(batch.entries).then((landing) => {
      if (batch.sends > 0) this.#fastestMs = Math.min(this.#fastestMs ?? Infinity, now() - sentAt);
      this.#flying.delete(flight);
      this.#landed(batch, landing);
    });
    this.#flying.add(flight);
    if (batch.sends >= PACE.records && (this.#fastestMs ?? 0) >= PACE.replyMs) await sleep(PACE.pauseMs);
    return true;
  }

  #landed(batch: Batch, landing: BatchStatus): void {
    if (landing === "clean") this.#busy = this.#busy.filter((each) => each !== batch);
    if (landing === "jobId") this.#jobs++;
    this.#bytesInFlight -= batch.bytes;
    Object.assign(batch, { landing, entries: [] });
    while (this.#queue[0]?.landing === "clean" || this.#queue[0]?.landing === "jobId") {
      const first = this.#queue.shift() as Batch;
      this.#behindJob ||= first.landing === "jobId";
      if (this.#behindJob) this.#ahead = merge(this.#ahead, first.checkpoint);
      else this.#follower.follow(first.checkpoint);
    }
  }
}
