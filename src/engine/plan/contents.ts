// What a plan's row holds of its records: a digest of each, and the sealed keys of those that it would write.
import { createHmac } from "node:crypto";
import { OperationError } from "../../errors.ts";
import { openBytes, sealBytes } from "../../security/sealed-bytes.ts";
import type { Services } from "../../services.ts";
import { entriesOf, type Plan } from "../../state/plans.ts";
import type { SyncState } from "../object/store.ts";
import { PlanDigests } from "./digests.ts";
import { PLAN_AGAIN } from "./status.ts";

/** A row of D1 can be 2,000,000 bytes, and the plan's other columns need some. */
const MAX_CHARACTERS = 1_800_000;

/** The ledger ids of a plan's writes. They let a receipt name a record that the apply never met. */
export interface PlannedIds {
  writes: string[];
  /** Second tries of the same values, which keep their sequence number. */
  retries: string[];
  /** The delete of an orphan also names the record whose write leaves it behind. */
  deletes: [id: string, after?: string][];
  leaves: [id: string, after?: string][];
  /** For an audit: those of `retries` that the destination lacks. */
  missing?: string[];
  /** For an undo: tags of the records that it leaves as they are. */
  spared?: string[];
}

export const NO_IDS: PlannedIds = { writes: [], retries: [], deletes: [], leaves: [] };

type Keys = Pick<SyncState, "planKey" | "seed">;

const hmac = ({ planKey }: Keys, text: string) => createHmac("sha256", Buffer.from(planKey, "base64")).update(text);
const sealingKey = (keys: Keys) => hmac(keys, "planned ids").digest();

/** The text of the column `entries`. The ids are left out in the rare case that they do not fit. */
export function packContents(keys: Keys, digests: string, ids: PlannedIds): string {
  const whole = `${digests}.${sealBytes(sealingKey(keys), JSON.stringify(ids)).toString("base64")}`;
  return whole.length <= MAX_CHARACTERS ? whole : digests;
}

export async function loadPlannedIds(services: Services, keys: Keys, planId: string): Promise<PlannedIds | undefined> {
  const [, text] = (await entriesOf(services, planId)).split(".");
  return text ? JSON.parse(openBytes(sealingKey(keys), Buffer.from(text, "base64"))) : undefined;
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
