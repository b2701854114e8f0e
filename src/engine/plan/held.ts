// The plan on which held deletes wait. It is bound to the set of held rows, and not to a cursor.
import { createHash } from "node:crypto";
import type { Services } from "../../services.ts";
import { noCounts } from "../../state/counts.ts";
import { type NewPlan, newPlan, type Plan, type PlanOrigin } from "../../state/plans.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { SyncState } from "../object/store.ts";
import { packContents, planDigest } from "./contents.ts";

/** A receipt can name this many of the deletes. */
const MOST_NAMED = 50_000;

function heldSet(ledger: Ledger): string {
  const hash = createHash("sha256");
  for (const { id, destinationKeys } of ledger.each(["held"])) hash.update(JSON.stringify([id, destinationKeys]));
  return hash.digest("hex");
}

/** Whether the rows that are held now are exactly those that the plan was made for. */
export function coversHeld(plan: Plan, ledger: Ledger, state: SyncState): boolean {
  return plan.digest === planDigest(state, plan, heldSet(ledger));
}

export function planHeld(services: Services, ledger: Ledger, state: SyncState, origin: PlanOrigin): NewPlan {
  const counts = { ...noCounts(), delete: ledger.countDestinationRecords("held") };
  const plan = newPlan(services, "deletes", origin, [], { counts, records: 0, unverified: 0, more: false });
  const deletes = Array.from(ledger.each(["held"]).take(MOST_NAMED), ({ id }): [string] => [id]);
  return {
    ...plan,
    digest: planDigest(state, plan, heldSet(ledger)),
    entries: packContents(state, "", { writes: [], retries: [], deletes }),
  };
}
