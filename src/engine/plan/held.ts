import { createHash } from "node:crypto";
import type { Actor } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { noCounts } from "../../state/counts.ts";
import { gatedPlans, insertHeldPlan, type Plan, type StoredPlan } from "../../state/plans.ts";
import { syncById } from "../../state/syncs.ts";
import { HOUR_MS } from "../../time.ts";
import type { Settings } from "../definition/settings.ts";
import { type Ledger, State } from "../ledger/ledger.ts";
import { LeaseLost } from "../object/lease.ts";
import type { SyncState } from "../object/store.ts";
import type { Slice } from "../run/slice.ts";
import { PlanEntries } from "./entries.ts";
import { planDigest, statusOf } from "./status.ts";

/** One digest of the whole set of held deletes. */
function heldSet(ledger: Ledger): string {
  const hash = createHash("sha256");
  for (const { key, placed } of ledger.each([State.held])) hash.update(JSON.stringify([key, placed]));
  return hash.digest("hex");
}

export function coversHeld(plan: Plan, ledger: Ledger, state: SyncState): boolean {
  return plan.digest === planDigest(new PlanEntries(state), plan, heldSet(ledger));
}

export interface HeldPlanSetting {
  syncId: string;
  revisionId: string;
  settings: Settings;
  by: Actor;
}

/** A plan for the deletes that are held now. It is bound to their set, not to a cursor. */
export function draftHeldPlan(
  services: Services,
  ledger: Ledger,
  state: SyncState,
  setting: HeldPlanSetting,
): StoredPlan {
  const counts = { ...noCounts(), delete: ledger.count(State.held) };
  const bound = {
    id: services.newId("pln"),
    revisionId: setting.revisionId,
    windows: [],
    facts: { counts, records: 0, unverified: 0, more: false },
  };
  return {
    ...bound,
    syncId: setting.syncId,
    kind: "deletes",
    digest: planDigest(new PlanEntries(state), bound, heldSet(ledger)),
    createdBy: setting.by,
    createdAt: services.now(),
    expiresAt: services.now() + setting.settings.planHours * HOUR_MS,
    decision: null,
    runId: null,
    reason: null,
    refusal: null,
    entries: "",
  };
}

/** The plan on which held deletes wait, made if need be. Nothing waits on a set that a person has rejected. */
export async function heldPlan({ services, ledger, state, fence, run, pipeline }: Slice): Promise<string | undefined> {
  if (ledger.count(State.held) === 0) return undefined;
  const newest = (await gatedPlans(services, await syncById(services, fence.syncId))).find(
    ({ plan }) => plan.kind === "deletes",
  );
  if (newest && newest.plan.revisionId === run.revisionId && coversHeld(newest.plan, ledger, state)) {
    const status = statusOf(newest, services.now());
    if (status === "rejected") return undefined;
    if (status === "pending" || status === "approved") return newest.plan.id;
  }
  const setting = { syncId: fence.syncId, revisionId: run.revisionId, settings: pipeline.settings, by: run.by };
  const plan = draftHeldPlan(services, ledger, state, setting);
  if (!(await insertHeldPlan(services, fence, plan))) throw new LeaseLost();
  return plan.id;
}
