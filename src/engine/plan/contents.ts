// What a plan's row holds of its records: a digest of each, and the sealed keys of those that it would write.
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { OperationError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { entriesOf, type Plan } from "../../state/plans.ts";
import type { SyncState } from "../object/store.ts";
import { PlanDigests } from "./digests.ts";
import { PLAN_AGAIN } from "./status.ts";

/** A row of D1 can be 2,000,000 bytes, and the plan's other columns need some. */
const MAX_CHARACTERS = 1_800_000;
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

/** The ledger ids of a plan's writes. They let a receipt name a record that the apply never met. */
export interface PlannedIds {
  writes: string[];
  /** Second tries of the same values, which keep their sequence number. */
  retries: string[];
  /** The delete of an orphan also names the record whose write leaves it behind. */
  deletes: [id: string, after?: string][];
  leaves: [id: string, after?: string][];
}

type Keys = Pick<SyncState, "planKey" | "seed">;

const hmac = ({ planKey }: Keys, text: string) => createHmac("sha256", Buffer.from(planKey, "base64")).update(text);
const sealingKey = (keys: Keys) => hmac(keys, "planned ids").digest();

/** The text of the column `entries`. The ids are left out in the rare case that they do not fit. */
export function packContents(keys: Keys, digests: string, ids: PlannedIds): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", sealingKey(keys), nonce);
  const sealed = Buffer.concat([cipher.update(deflateRawSync(JSON.stringify(ids), { level: 1 })), cipher.final()]);
  const whole = `${digests}.${Buffer.concat([nonce, cipher.getAuthTag(), sealed]).toString("base64")}`;
  return whole.length <= MAX_CHARACTERS ? whole : digests;
}

export async function loadPlannedIds(services: Services, keys: Keys, planId: string): Promise<PlannedIds | undefined> {
  const [, text] = (await entriesOf(services, planId)).split(".");
  if (!text) return undefined;
  const bytes = Buffer.from(text, "base64");
  const decipher = createDecipheriv("aes-256-gcm", sealingKey(keys), bytes.subarray(0, NONCE_BYTES));
  decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
  const packed = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
  return JSON.parse(inflateRawSync(packed).toString());
}

/** Binds a decision to everything that an apply acts on. `content` is the plan's entries, or the set of held rows. */
export function planDigest(keys: Keys, plan: Pick<Plan, "id" | "revisionId" | "windows" | "facts">, content: string) {
  return hmac(keys, `${JSON.stringify([plan.id, plan.revisionId, plan.windows, plan.facts])}${content}`).digest("hex");
}

/** The plan's digests, if they are still those that were decided on. */
export async function loadDigests(services: Services, keys: Keys, plan: Plan): Promise<PlanDigests> {
  const entries = await entriesOf(services, plan.id);
  if (planDigest(keys, plan, entries) === plan.digest) return new PlanDigests(keys, entries.split(".")[0]);
  throw new OperationError("conflict", "The stored plan does not match its digest.", PLAN_AGAIN);
}

/** The digests of a plan that was checked when its run began. */
export async function loadAppliedDigests(services: Services, keys: Keys, planId: string): Promise<PlanDigests> {
  return new PlanDigests(keys, (await entriesOf(services, planId)).split(".")[0]);
}
