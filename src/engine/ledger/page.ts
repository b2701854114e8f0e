// One stored row of the ledger's plain records. A record's ordinal says which page has it, and in which slot.
import type { Row } from "./row.ts";
import { codeOfOrigin, decodeMarks, encodeMarks, originOf } from "./storage.ts";

/** More would write fewer rows in a first load, and more bytes for each single change. */
export const PAGE_SLOTS = 128;
export const pageOf = (ordinal: number) => Math.floor(ordinal / PAGE_SLOTS);
export const slotOf = (ordinal: number) => ordinal % PAGE_SLOTS;

/**
 * A slot has four doubles and two 32-bit words. The first word is where its key, match value and marks start in the
 * page's text. The second has their three lengths, and the flags.
 */
const [DOUBLES, WORDS] = [5, 10];
const [DIGEST, FINGERPRINT, SEQUENCE, FIRST_SENT] = [0, 1, 2, 3];
const [START, SHAPE] = [8, 9];
const [LONGEST_TEXT, LONGEST_MARKS] = [0x3ff, 0xff];
const [SKIPPED, NEVER_CONFIRMED, ORIGIN_SHIFT] = [1, 2, 2];

const keyLength = (shape: number) => shape & LONGEST_TEXT;
const matchLength = (shape: number) => (shape >>> 10) & LONGEST_TEXT;
const marksLength = (shape: number) => (shape >>> 20) & LONGEST_MARKS;
const textLength = (shape: number) => keyLength(shape) + matchLength(shape) + marksLength(shape);
const flagsOf = (shape: number) => shape >>> 28;

export const PACKED_STATES: Row["state"][] = ["delivered", "skipped"];

export const fitsSlot = (key: string, match: string, marks: string) =>
  key !== "" && key.length <= LONGEST_TEXT && match.length <= LONGEST_TEXT && marks.length <= LONGEST_MARKS;

const marksText = ({ marks }: Row) => (marks === undefined ? "" : encodeMarks(marks));

/** Whether a slot can say all that there is to say of a row. That is so for nearly every row of a healthy sync. */
export function isPlain(row: Row): boolean {
  const { match, destinationKeys } = row;
  return (
    PACKED_STATES.includes(row.state) &&
    row.kind === "record" &&
    row.membership === "member" &&
    row.route === "batch" &&
    destinationKeys.length === 1 &&
    destinationKeys[0] === match &&
    (row.leftAt ?? row.guarded ?? row.unconfirmed ?? row.reason ?? row.otherKey) === null &&
    fitsSlot(row.id, match, marksText(row))
  );
}

export class Page {
  readonly id: number;
  readonly #doubles: Float64Array<ArrayBuffer>;
  readonly #words: Uint32Array;
  #text: string;
  /** The text has parts that no slot uses, which must not be stored. */
  #hasStaleText = false;

  constructor(id: number, slots = new ArrayBuffer(PAGE_SLOTS * DOUBLES * 8), text = "") {
    this.id = id;
    this.#doubles = new Float64Array(slots);
    this.#words = new Uint32Array(slots);
    this.#text = text;
  }

  isEmpty(slot: number): boolean {
    return this.#shape(slot) === 0;
  }

  holds(slot: number, key: string): boolean {
    return key !== "" && keyLength(this.#shape(slot)) === key.length && this.#text.startsWith(key, this.#start(slot));
  }

  *slots(): Generator<number> {
    for (let slot = 0; slot < PAGE_SLOTS; slot++) if (!this.isEmpty(slot)) yield slot;
  }

  ordinal(slot: number): number {
    return this.id * PAGE_SLOTS + slot;
  }

  key(slot: number): string {
    const start = this.#start(slot);
    return this.#text.slice(start, start + keyLength(this.#shape(slot)));
  }

  match(slot: number): string {
    const start = this.#start(slot) + keyLength(this.#shape(slot));
    return this.#text.slice(start, start + matchLength(this.#shape(slot)));
  }

  /** A hash of the source row as the source computed it, or 0. See `Selection.fingerprint`. */
  fingerprint(slot: number): number {
    return this.#double(slot, FINGERPRINT);
  }

  digest(slot: number): number {
    return this.#double(slot, DIGEST);
  }

  sequence(slot: number): number {
    return this.#double(slot, SEQUENCE);
  }

  firstSentAt(slot: number): number | undefined {
    const time = this.#double(slot, FIRST_SENT);
    return Number.isNaN(time) ? undefined : time;
  }

  isDelivered(slot: number): boolean {
    return (flagsOf(this.#shape(slot)) & SKIPPED) === 0;
  }

  hasMarks(slot: number): boolean {
    return marksLength(this.#shape(slot)) > 0;
  }

  row(slot: number): Row {
    const shape = this.#shape(slot);
    const end = this.#start(slot) + textLength(shape);
    const match = this.match(slot);
    return {
      id: this.key(slot),
      kind: "record",
      state: this.isDelivered(slot) ? "delivered" : "skipped",
      match,
      digest: this.digest(slot),
      ordinal: this.ordinal(slot),
      sequence: this.sequence(slot),
      destinationKeys: [match],
      origin: originOf(flagsOf(shape) >>> ORIGIN_SHIFT),
      firstSentAt: this.firstSentAt(slot),
      leftAt: undefined,
      marks: this.hasMarks(slot) ? decodeMarks(this.#text.slice(end - marksLength(shape), end)) : undefined,
      membership: "member",
      guarded: undefined,
      neverConfirmed: (flagsOf(shape) & NEVER_CONFIRMED) !== 0,
      unconfirmed: undefined,
      route: "batch",
      reason: null,
      otherKey: null,
    };
  }

  /** `row` must be plain. */
  put(row: Row): void {
    const slot = slotOf(row.ordinal);
    const flags =
      (row.state === "skipped" ? SKIPPED : 0) |
      (row.neverConfirmed ? NEVER_CONFIRMED : 0) |
      (codeOfOrigin(row.origin) << ORIGIN_SHIFT);
    this.#setText(slot, row.id, row.match as string, marksText(row), flags);
    this.#doubles.set([row.digest, 0, row.sequence, row.firstSentAt ?? Number.NaN], slot * DOUBLES);
  }

  /** Makes the transition `deliver` without a `Row`. `origin` is a code, and is null unless this was the first write. */
  deliver(slot: number, key: string, match: string, marks: string, origin: number | null, sentAt: number): void {
    if (origin !== null || this.isEmpty(slot))
      this.#doubles[slot * DOUBLES + FIRST_SENT] = origin === null ? Number.NaN : sentAt;
    this.#setText(slot, key, match, marks, (origin ?? flagsOf(this.#shape(slot)) >>> ORIGIN_SHIFT) << ORIGIN_SHIFT);
  }

  setVersion(slot: number, digest: number, sequence: number, fingerprint: number): void {
    this.#doubles[slot * DOUBLES + DIGEST] = digest;
    this.#doubles[slot * DOUBLES + SEQUENCE] = sequence;
    this.#doubles[slot * DOUBLES + FINGERPRINT] = fingerprint;
  }

  clear(slot: number): void {
    this.#doubles.fill(0, slot * DOUBLES, (slot + 1) * DOUBLES);
    this.#hasStaleText = true;
  }

  /** The values of its stored row. `oldest` and `newest` span the times of its records' first writes. */
  stored(): [id: number, count: number, oldest: number, newest: number, slots: ArrayBuffer, text: string] {
    let [count, oldest, newest, text] = [0, Infinity, 0, ""];
    for (let slot = 0; slot < PAGE_SLOTS; slot++) {
      if (this.isEmpty(slot)) continue;
      const time = this.#double(slot, FIRST_SENT) || 0;
      count++;
      oldest = Math.min(oldest, time);
      newest = Math.max(newest, time);
      if (!this.#hasStaleText) continue;
      const start = this.#start(slot);
      this.#words[slot * WORDS + START] = text.length;
      text += this.#text.slice(start, start + textLength(this.#shape(slot)));
    }
    if (this.#hasStaleText) [this.#text, this.#hasStaleText] = [text, false];
    return [this.id, count, oldest, newest, this.#doubles.buffer, this.#text];
  }

  #setText(slot: number, key: string, match: string, marks: string, flags: number): void {
    const text = key + match + marks;
    const before = this.#shape(slot);
    if (before === 0 || textLength(before) !== text.length || !this.#text.startsWith(text, this.#start(slot))) {
      this.#hasStaleText ||= before !== 0;
      this.#words[slot * WORDS + START] = this.#text.length;
      this.#text += text;
    }
    this.#words[slot * WORDS + SHAPE] = key.length | (match.length << 10) | (marks.length << 20) | (flags << 28);
  }

  #start(slot: number): number {
    return this.#words[slot * WORDS + START] as number;
  }

  #shape(slot: number): number {
    return this.#words[slot * WORDS + SHAPE] as number;
  }

  #double(slot: number, field: number): number {
    return this.#doubles[slot * DOUBLES + field] as number;
  }
}
