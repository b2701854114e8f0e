import type { Pipeline } from "../../definition/pipeline.ts";
import { type Candidate, formerMatches, isSendable, maySupersede } from "../../diff/candidates.ts";
import { HashSet, shortHashOf } from "../../ledger/hash-set.ts";
import type { Checkpoint } from "../state.ts";
import type { BatchStatus } from "./batch-writer.ts";

const MAX_BYTES = 3 * 2 ** 20;
/** The stored row of a pending write can be 2 MB, and a character takes up to three bytes. */
const MAX_INTENT_CHARACTERS = 640_000;
const NUMBERS_CHARACTERS = 32;
/** Records that cannot be sent share a batch with those that can, so that the cursor passes them in order. */
const MAX_UNSENDABLE = 2000;

/** The records of one request. Until it is clean, no other batch may touch their keys or their match values. */
export class Batch {
  candidates: Candidate[] = [];
  readonly keys: HashSet;
  /** The match values that it writes to or moves away from. */
  readonly locks: HashSet;
  sendable = 0;
  /** In characters of JSON. */
  bytes = 0;
  /** Two of its records have one match value, so the diff lets the later supersede the earlier. */
  sharesMatch = false;
  /** Where the cursor may go once this batch and all before it are clean. */
  checkpoint: Checkpoint | undefined;
  /** How many of its candidates lie before that checkpoint. */
  beforeCheckpoint = 0;
  status: BatchStatus | undefined;
  readonly #limit: Pipeline["destination"]["batch"];
  #intentCharacters = 0;

  constructor({ destination }: Pipeline, expected = 0) {
    this.#limit = destination.batch;
    this.keys = new HashSet(expected);
    this.locks = new HashSet(expected);
  }

  /** False if it is full, or if the record touches a match value that this batch or one of `others` has locked. */
  add(candidate: Candidate, others: Batch[]): boolean {
    const { record } = candidate;
    if (isSendable(candidate)) {
      const former = formerMatches(candidate);
      const bytes = this.bytes + record.json.length;
      let characters = this.#intentCharacters + record.key.length + record.match.length + NUMBERS_CHARACTERS;
      for (const match of former) characters += match.length + NUMBERS_CHARACTERS;
      const full =
        this.sendable >= this.#limit.records ||
        bytes > Math.min(this.#limit.bytes, MAX_BYTES) ||
        characters > MAX_INTENT_CHARACTERS;
      if ((full && this.sendable > 0) || !this.#lock(candidate, former, others)) return false;
      this.sendable++;
      this.bytes = bytes;
      this.#intentCharacters = characters;
    } else {
      const bytes = this.bytes + record.size;
      if (this.candidates.length - this.sendable >= MAX_UNSENDABLE || (bytes > MAX_BYTES && this.bytes > 0))
        return false;
      this.bytes = bytes;
    }
    this.candidates.push(candidate);
    this.keys.add(record.keyHash);
    return true;
  }

  #lock(candidate: Candidate, former: string[], others: Batch[]): boolean {
    const { match, matchHash: own } = candidate.record;
    for (const other of others) if (other.locks.has(own)) return false;
    if (former.length > 0 && former.some((each) => [this, ...others].some(({ locks }) => locks.has(shortHashOf(each)))))
      return false;
    if (this.locks.has(own)) {
      const rival = this.candidates.findLast((each) => each.record.match === match && isSendable(each));
      if (!rival || !maySupersede(candidate) || !maySupersede(rival)) return false;
      this.sharesMatch = true;
    }
    this.locks.add(own);
    for (const each of former) this.locks.add(shortHashOf(each));
    return true;
  }
}
