import type { Pipeline } from "../../definition/pipeline.ts";
import { type Entry, formerMatches } from "../../diff/diff.ts";
import { HashSet, hashOf } from "../../ledger/hash-set.ts";
import type { Checkpoint } from "../../object/store.ts";
import type { BatchStatus } from "./outcomes.ts";

const MAX_BYTES = 3 * 2 ** 20;
/** Its row in flight can be 2 MB, and a character takes up to three bytes. */
const MAX_NOTED_CHARACTERS = 640_000;
const NUMBERS_CHARACTERS = 32;
/** Entries that are only noted in the ledger share a batch with those that are sent. */
const MAX_UNSENT = 2000;
const NO_VALUES = {};

/** The entries of one request, and the source keys and destination records that they hold until it is clean. */
export class Batch {
  entries: Entry[] = [];
  readonly keys: HashSet;
  /** The match values that it writes or leaves. */
  readonly locks: HashSet;
  sends = 0;
  /** In characters of JSON. */
  bytes = 0;
  /** Where the cursor may go once this batch and all before it are clean. */
  checkpoint: Checkpoint | undefined;
  landing: BatchStatus | undefined;
  readonly #pipeline: Pipeline;
  #noted = 0;

  constructor(pipeline: Pipeline, expected = 0) {
    this.#pipeline = pipeline;
    this.keys = new HashSet(expected);
    this.locks = new HashSet(expected);
  }

  /** False if it is full, or if the entry touches a destination record that it or one of `others` holds. */
  add(entry: Entry, others: Batch[]): boolean {
    if (entry.step === "send") {
      const limit = this.#pipeline.destination.batch;
      const former = formerMatches(entry);
      const bytes = this.bytes + entry.json.length;
      let noted = this.#noted + entry.key.length + entry.match.length + NUMBERS_CHARACTERS;
      for (const match of former) noted += match.length + NUMBERS_CHARACTERS;
      const full =
        this.sends >= limit.records || bytes > Math.min(limit.bytes, MAX_BYTES) || noted > MAX_NOTED_CHARACTERS;
      if ((full && this.sends > 0) || !this.#lock(entry, former, others)) return false;
      if (this.#pipeline.destination.jsonOnly) entry.values = NO_VALUES;
      this.sends++;
      this.bytes = bytes;
      this.#noted = noted;
    } else {
      if (this.entries.length - this.sends >= MAX_UNSENT) return false;
      entry.values = NO_VALUES;
      entry.json = "";
    }
    this.entries.push(entry);
    this.keys.add(entry.keyHash);
    return true;
  }

  #lock(entry: Entry, former: string[], others: Batch[]): boolean {
    const own = hashOf(entry.match);
    for (const other of others) if (other.locks.has(own)) return false;
    if (former.length > 0 && former.some((match) => [this, ...others].some(({ locks }) => locks.has(hashOf(match)))))
      return false;
    if (this.locks.has(own)) {
      const rival = this.entries.findLast(({ step, match }) => step === "send" && match === entry.match);
      if (!rival || !this.#mayYield(entry) || !this.#mayYield(rival)) return false;
      supersede(rival, entry);
    }
    this.locks.add(own);
    for (const match of former) this.locks.add(hashOf(match));
    return true;
  }

  /** A rename and an opt-out must each be written, even where a later record then overwrites the rest. */
  #mayYield(entry: Entry): boolean {
    const optsOut = this.#pipeline.optOutFields.some((field) => entry.values[field] === true);
    return !optsOut && formerMatches(entry).length === 0;
  }
}

/** Of two records for one destination record, only the later change is sent. */
function supersede(one: Entry, other: Entry): void {
  const [earlier, later] = one.sequence < other.sequence ? [one, other] : [other, one];
  later.superseded = [...(later.superseded ?? []), ...(earlier.superseded ?? []), earlier];
  earlier.step = "none";
  earlier.superseded = undefined;
}
