import { createHmac, createSecretKey, type KeyObject } from "node:crypto";
import { digestOf } from "../../records/digest.ts";
import type { PlanCounts } from "../../state/counts.ts";
import type { Entry } from "../diff/diff.ts";
import { ORPHAN, type Row } from "../ledger/ledger.ts";
import type { SyncState } from "../object/store.ts";

export type Op = keyof PlanCounts;

/** Stored by position. */
const OPS: Op[] = ["insert", "update", "delete", "unchanged", "rejected", "skipped"];
const DIGEST_BYTES = 16;
/** An op, a 4-byte tag of the key, and the digest. */
const ENTRY_BYTES = 5 + DIGEST_BYTES;

type Subject = Pick<Entry, "key" | "match" | "json" | "reason">;

/** A delete has no payload; it is bound to the records that it would remove. */
export function deleteSubject({ key, placed }: Row): Subject {
  return { key, match: JSON.stringify(placed), json: "", reason: "delete" };
}

/**
 * A plan's records, as digests. The tag of a key only tells a changed record from a new one when drift is counted;
 * what may be written is decided by the digest alone.
 */
export class PlanEntries {
  readonly #key: KeyObject;
  readonly #seed: number;
  readonly #ops = new Map<string, Op>();
  readonly #tags = new Map<number, Op>();
  readonly #parts: string[] = [];

  constructor({ planKey, seed }: Pick<SyncState, "planKey" | "seed">, packed = "") {
    this.#key = createSecretKey(planKey, "base64");
    this.#seed = seed;
    const bytes = Buffer.from(packed, "base64");
    const text = bytes.toString("latin1");
    for (let at = 0; at < bytes.length; at += ENTRY_BYTES) {
      const op = OPS[bytes[at] as number] as Op;
      this.#ops.set(text.slice(at + 5, at + ENTRY_BYTES), op);
      this.#tags.set(bytes.readInt32BE(at + 1), op);
    }
  }

  add(subject: Subject, op: Op): void {
    const tag = this.#tagOf(subject.key);
    const head = String.fromCharCode(OPS.indexOf(op), tag >>> 24, (tag >>> 16) & 255, (tag >>> 8) & 255, tag & 255);
    this.#parts.push(head + this.#digestOf(subject));
  }

  /** What was added, for storing. */
  pack(): string {
    return Buffer.from(this.#parts.join(""), "latin1").toString("base64");
  }

  /** A digest of any text under the sync's plan key. */
  sign(text: string): string {
    return createHmac("sha256", this.#key).update(text).digest("hex");
  }

  /** What the plan does with exactly these values, if it holds them. */
  opOf(subject: Subject): Op | undefined {
    return this.#ops.get(this.#digestOf(subject));
  }

  /** What the plan does with this key, whatever its values were. */
  opOfKey(key: string): Op | undefined {
    return this.#tags.get(this.#tagOf(key));
  }

  /** Lets an apply write an entry only if the plan holds its digest. */
  permit(entry: Entry): void {
    if (entry.step === "erased") return;
    const op = this.opOf(entry);
    if (op === undefined) entry.step = "defer";
    else if (op === "unchanged" && isAdoptable(entry)) entry.step = "adopt";
    else if (op === "insert" || op === "update") entry.exists = op === "update";
  }

  /** A twin is the other half of a rename. */
  permitsDelete(row: Row): boolean {
    return row.key.startsWith(ORPHAN) || this.opOf(deleteSubject(row)) === "delete";
  }

  #tagOf(key: string): number {
    return digestOf(key, this.#seed) | 0;
  }

  #digestOf({ key, match, json, reason = "" }: Subject): string {
    const text = `${key}\0${match}\0${reason}\0${json}`;
    return createHmac("sha256", this.#key).update(text).digest("binary").slice(0, DIGEST_BYTES);
  }
}

/** A record that the ledger has never met can be found at the destination as it is, and then needs no write. */
export function isAdoptable({ row, step, reason }: Entry): boolean {
  return !row && step === "send" && !reason;
}
