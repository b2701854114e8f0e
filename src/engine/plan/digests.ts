import { createHmac, createSecretKey, type KeyObject } from "node:crypto";
import { digestOf } from "../../records/digest.ts";
import { type Change, type Op, opOf } from "../diff/change.ts";
import type { MappedRecord } from "../diff/record.ts";
import type { Row } from "../ledger/row.ts";
import type { SyncState } from "../object/store.ts";

/** What a plan says of a record: its count, or one of two kinds of change that an apply must tell from the rest. */
export type Planned = Op | "rename" | "supersede";

/** Each is stored as its position, so the list may only grow at its end. */
const KINDS: Planned[] = [
  "insert",
  "update",
  "delete",
  "unchanged",
  "rejected",
  "skipped",
  "rename",
  "supersede",
  "leave",
];
const DIGEST_BYTES = 16;
/** The kind, a 4-byte tag of the key, and the digest. */
const ENTRY_BYTES = 5 + DIGEST_BYTES;

export type Signed = Pick<MappedRecord, "key" | "match" | "json" | "reason">;

export function plannedOf(change: Change): Planned {
  if (change.action === "supersede") return "supersede";
  return change.action === "write" && change.renameFrom ? "rename" : opOf(change);
}

/** A delete has no values, so its digest covers the destination records that it removes. */
export function signedDelete(id: string, matches: string[]): Signed {
  return { key: id, match: JSON.stringify(matches), json: "", reason: "delete" };
}

/** One row can be kept and also leave its lists, so the second has a key of its own. */
export const leaveKey = (id: string) => `leave\0${id}`;

export const signedLeave = ({ id, destinationKeys }: Row) => signedDelete(leaveKey(id), destinationKeys);

export function signedOf(change: Change): Signed {
  if ("candidate" in change) return change.candidate.record;
  if (change.action === "leave" || change.action === "stay") return signedLeave(change.row);
  return signedDelete(change.row.id, change.action === "delete" ? change.matches : change.row.destinationKeys);
}

/**
 * A plan's changes, as digests. The tag of a key only tells a changed record from a new one. What may be written is
 * decided by the digest alone.
 */
export class PlanDigests {
  readonly #key: KeyObject;
  readonly #seed: number;
  readonly #byDigest = new Map<string, Planned>();
  readonly #byTag = new Map<number, Planned>();

  constructor({ planKey, seed }: Pick<SyncState, "planKey" | "seed">, packed = "") {
    this.#key = createSecretKey(planKey, "base64");
    this.#seed = seed;
    const bytes = Buffer.from(packed, "base64");
    const text = bytes.toString("latin1");
    for (let at = 0; at < bytes.length; at += ENTRY_BYTES) {
      const planned = KINDS[bytes[at] as number] as Planned;
      this.#byDigest.set(text.slice(at + 5, at + ENTRY_BYTES), planned);
      this.#byTag.set(bytes.readInt32BE(at + 1), planned);
    }
  }

  /** `changes`, and what `baselines` say that the destination holds, in the form that the constructor takes. */
  pack(changes: Change[], baselines: Signed[] = []): string {
    const entries = [...changes, ...baselines].map((each) => {
      const signed = "action" in each ? signedOf(each) : each;
      const tag = this.#tagOf(signed.key);
      const kind = KINDS.indexOf("action" in each ? plannedOf(each) : "unchanged");
      return (
        String.fromCharCode(kind, tag >>> 24, (tag >>> 16) & 255, (tag >>> 8) & 255, tag & 255) + this.#digestOf(signed)
      );
    });
    return Buffer.from(entries.join(""), "latin1").toString("base64");
  }

  /** What the plan says of exactly these values, if it holds them. */
  of(signed: Signed): Planned | undefined {
    return this.#byDigest.get(this.#digestOf(signed));
  }

  /** What the plan says of this key, whatever its values were. */
  ofKey(key: string): Planned | undefined {
    return this.#byTag.get(this.#tagOf(key));
  }

  #tagOf(key: string): number {
    return digestOf(key, this.#seed) | 0;
  }

  #digestOf({ key, match, json, reason = "" }: Signed): string {
    const text = `${key}\0${match}\0${reason}\0${json}`;
    return createHmac("sha256", this.#key).update(text).digest("binary").slice(0, DIGEST_BYTES);
  }
}
