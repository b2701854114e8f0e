import type { SourcePage } from "../../../connectors/contract/source.ts";
import type { KeyCheck } from "../../diff/key-check.ts";
import { mapRecords } from "../../diff/record.ts";
import { hashOf } from "../../ledger/hash-set.ts";
import { storedKey } from "../../ledger/stored-key.ts";
import type { Slice } from "../slice.ts";
import type { Checkpoint } from "../state.ts";
import { Batch } from "./batch.ts";
import { type BatchStatus, BatchWriter, MAX_REQUESTS } from "./batch-writer.ts";
import { diffBatch } from "./changes.ts";
import { CursorFollower, merge } from "./checkpoints.ts";
import { learnFingerprints, learnMarks } from "./unsent.ts";

/** So many more batches are made ready, to leave as soon as an answer comes. */
const READY_AHEAD = 6;
/** In characters of JSON. The values behind them take a few times as much, and objects can share an isolate. */
const MAX_BYTES_IN_FLIGHT = 6 * 2 ** 20;
/**
 * A request's body leaves only while no code runs. So where a destination is slow to take large batches, the run pauses
 * after each answer, until the request that took its place has left.
 */
const PACE = { records: 100, replyMs: 25, pauseMs: 3 };

/** `passed` counts the rows before `records` that their fingerprints showed to be unchanged. */
export type Page = Pick<SourcePage, "records"> & Partial<SourcePage> & { passed?: Tally };
type Tally = Pick<Checkpoint, "read" | "unchanged">;

/**
 * Gathers changed records into batches and keeps several in flight, never two for one source key or one destination
 * record. The cursor follows the longest prefix of clean batches.
 */
export class Batcher {
  readonly #slice: Slice;
  readonly #keys: KeyCheck;
  readonly #scope: string | undefined;
  readonly #writer: BatchWriter;
  readonly #follower: CursorFollower;
  #open: Batch;
  /** Sent, in order, and not yet passed by the cursor. */
  readonly #queue: Batch[] = [];
  /** Sent, and not clean yet. */
  #busy: Batch[] = [];
  #bytesInFlight = 0;
  readonly #inFlight = new Set<Promise<void>>();
  #fastestMs: number | undefined;
  #jobs = 0;
  /** Once the prefix holds a job, its checkpoints gather here, and the cursor takes them when the jobs are done. */
  #afterJobs: { checkpoint?: Checkpoint } | undefined;
  /** The key hashes of the records that were sent, and lie past the last checkpoint that was sent. */
  #pastCheckpoint: number[];
  #blocked = false;
  /** The rows that were read since the last checkpoint, in earlier pages. */
  #uncounted: Tally = { read: 0, unchanged: 0 };
  /** The share of the last page's records that a read of their fingerprints would have passed over. */
  knownShare = 0;

  /** Without a scope it moves no cursor. */
  constructor(slice: Slice, keys: KeyCheck, scope?: string) {
    this.#slice = slice;
    this.#keys = keys;
    this.#scope = scope;
    this.#open = new Batch(slice.pipeline);
    const { phase } = slice.run;
    this.#pastCheckpoint = (phase.name === "scanning" && phase.counted) || [];
    this.#writer = new BatchWriter(slice);
    this.#follower = new CursorFollower(slice);
  }

  /**
   * Delivers pages until they end or the slice is spent, and waits for all that is in flight. True if every page was
   * read and is through. Throws what failed.
   */
  async deliver<T>(pages: AsyncIterable<T> | Iterable<T>, toPage: (item: T) => Page): Promise<boolean> {
    let cut = false;
    try {
      for await (const item of pages) {
        const page = toPage(item);
        await this.#take(page);
        cut = this.#stopped || (!page.done && this.#slice.spent("soft"));
        if (cut) break;
      }
    } catch (error) {
      await this.#close().catch(() => {});
      throw error;
    }
    return (await this.#close()) && !cut;
  }

  /** Whether the ledger may be behind for a key. Undefined if it is for none. */
  inFlight(): ((key: string) => boolean) | undefined {
    const batches = [this.#open, ...this.#busy].filter(({ keys }) => keys.size > 0);
    if (batches.length === 0) return undefined;
    return (key) => {
      const hash = hashOf(storedKey(key));
      return batches.some(({ keys }) => keys.has(hash));
    };
  }

  /** Whether it takes no more. What it did not send is read again by the next slice. */
  get #stopped(): boolean {
    return this.#blocked || this.#writer.stopped || this.#follower.broken;
  }

  async #take(page: Page): Promise<void> {
    const slice = this.#slice;
    const { destination } = slice.pipeline;
    const jsonOnly = destination.jsonOnly && !destination.lookup && !slice.erased && !slice.overrides;
    const records = mapRecords(slice, page.records, jsonOnly);
    // The ledger is behind for a key that is in flight, and would call a change back to its old values unchanged.
    const isFree = () =>
      ![this.#open, ...this.#busy].some(
        ({ keys }) =>
          keys.size > 0 && records.some((record) => keys.has(record.keyHash) && !this.#keys.isDuplicate(record)),
      );
    if (!isFree() && !((await this.#flush()) && (await this.#until(isFree)))) return;
    const candidates = await this.#keys.candidatesOf(records);
    slice.used.records += records.length;
    learnMarks(
      slice,
      candidates.filter(({ lacksMarks }) => lacksMarks),
    );
    const unknown = candidates.filter(({ lacksFingerprint }) => lacksFingerprint);
    learnFingerprints(slice, unknown);

    // The earlier reading of a record that came twice needs nothing.
    let passed = -this.#uncounted.read - (page.passed?.read ?? 0);
    let unchanged = this.#uncounted.unchanged + (page.passed?.unchanged ?? 0) + records.length - candidates.length;
    let known = -unknown.length;
    const mark = (upTo: number, cursor: string | undefined, done = false) => {
      if (this.#scope === undefined || cursor === undefined) return;
      const checkpoint = { scope: this.#scope, cursor, done, read: upTo - passed, unchanged };
      this.#open.checkpoint = merge(this.#open.checkpoint, checkpoint);
      this.#open.beforeCheckpoint = this.#open.candidates.length;
      [passed, unchanged] = [upTo, 0];
    };
    for (const candidate of candidates) {
      const { index, json } = candidate.record;
      slice.used.bytes += json.length;
      if (candidate.ordinal !== undefined) slice.seen?.add(candidate.ordinal);
      if (candidate.unchanged) {
        if (candidate.record.fingerprint !== 0 && !candidate.row) known++;
        if (candidate.sequence < slice.run.firstSequence && slice.countsOnce(candidate.record)) unchanged++;
        continue;
      }
      // Only a scan reports the rows that share a key. A retry meets them again beside the row that it asked for.
      if (candidate.unkeyed && this.#scope === undefined) continue;
      if (this.#open.add(candidate, this.#busy)) continue;
      if (index > Math.max(0, passed)) mark(index, page.cursorAfter?.(index - 1));
      if (!((await this.#flush()) && (await this.#until(() => this.#open.add(candidate, this.#busy))))) return;
    }
    mark(records.length, page.cursor, page.done);
    this.#uncounted = { read: records.length - passed, unchanged };
    this.knownShare = known / (records.length || 1);
    if (this.#open.sendable >= destination.batch.records) await this.#flush();
  }

  async #close(): Promise<boolean> {
    await this.#flush();
    await Promise.all(this.#inFlight);
    const failure = await this.#writer.close().then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
    const { phase } = this.#slice.run;
    if (phase.name === "scanning") {
      phase.ahead = this.#afterJobs?.checkpoint;
      phase.counted = failure ? undefined : this.#pastCheckpoint;
    }
    await this.#follower.close();
    if (failure) throw failure.error;
    return !this.#stopped && this.#busy.length === 0;
  }

  /** Waits until `ready`, or stops if nothing that is in flight can make it so. */
  async #until(ready: () => boolean): Promise<boolean> {
    while (!this.#stopped) {
      if (ready()) return true;
      if (this.#inFlight.size === 0) this.#blocked = true;
      else await Promise.race(this.#inFlight).then(() => this.#pace());
    }
    return false;
  }

  async #flush(): Promise<boolean> {
    const slice = this.#slice;
    const batch = this.#open;
    // A batch that rests on a lookup must not wait, and one of events would count as possibly sent after a crash.
    const { lookup, keyless } = slice.pipeline.destination;
    const hasRoom = () =>
      this.#inFlight.size + this.#jobs < MAX_REQUESTS + (lookup || keyless ? 0 : READY_AHEAD) &&
      (this.#inFlight.size === 0 || this.#bytesInFlight + batch.bytes <= MAX_BYTES_IN_FLIGHT);
    if (batch.candidates.length > 0 && slice.spent("hard")) this.#blocked = true;
    if (batch.candidates.length > 0 ? !(await this.#until(hasRoom)) : this.#stopped) return false;
    this.#open = new Batch(slice.pipeline, batch.candidates.length);
    this.#queue.push(batch);
    if (batch.checkpoint) this.#pastCheckpoint = [];
    for (const { record } of this.#scope === undefined ? [] : batch.candidates.slice(batch.beforeCheckpoint))
      this.#pastCheckpoint.push(record.keyHash);
    this.#busy.push(batch);
    this.#bytesInFlight += batch.bytes;
    const { now } = slice.services;
    const sentAt = now();
    const written = this.#writer.write(batch.candidates, (some) => diffBatch(slice, some, batch.sharesMatch));
    const request = written.then((status) => {
      if (batch.sendable >= PACE.records) this.#fastestMs = Math.min(this.#fastestMs ?? Infinity, now() - sentAt);
      this.#inFlight.delete(request);
      this.#finished(batch, status);
    });
    this.#inFlight.add(request);
    return true;
  }

  async #pace(): Promise<void> {
    if ((this.#fastestMs ?? 0) < PACE.replyMs) return;
    for (let waiting = Infinity; this.#inFlight.size < waiting && this.#inFlight.size > MAX_REQUESTS - 1; ) {
      waiting = this.#inFlight.size;
      await this.#slice.services.sleep(PACE.pauseMs);
    }
  }

  #finished(batch: Batch, status: BatchStatus): void {
    if (status === "clean") this.#busy = this.#busy.filter((each) => each !== batch);
    if (status === "job") this.#jobs++;
    this.#bytesInFlight -= batch.bytes;
    Object.assign(batch, { status, candidates: [] });
    while (this.#queue[0]?.status === "clean" || this.#queue[0]?.status === "job") {
      const first = this.#queue.shift() as Batch;
      if (first.status === "job") this.#afterJobs ??= {};
      if (this.#afterJobs) this.#afterJobs.checkpoint = merge(this.#afterJobs.checkpoint, first.checkpoint);
      else this.#follower.follow(first.checkpoint);
    }
  }
}
