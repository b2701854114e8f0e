import { OperationError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { entriesOf, type Plan } from "../../state/plans.ts";
import { revisionById } from "../../state/syncs.ts";
import { loadSnapshot, withReading } from "../diff/snapshot.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { ActiveRun, Store } from "../object/store.ts";
import { PlanEntries } from "./entries.ts";
import { coversHeld } from "./held.ts";
import { reread } from "./reread.ts";
import { PLAN_AGAIN, planDigest } from "./status.ts";

/** The plan's digests, if they are still those that were decided on. */
export async function openEntries(services: Services, store: Store, plan: Plan): Promise<PlanEntries> {
  const packed = await entriesOf(services, plan.id);
  const digests = new PlanEntries(store.read(), packed);
  if (planDigest(digests, plan, packed) === plan.digest) return digests;
  throw new OperationError("conflict", "The stored plan does not match its digest.", PLAN_AGAIN);
}

/** Checks a plan against the source as it is now, and gives what its run is to read. Writes nothing. */
export async function verify(services: Services, store: Store, plan: Plan): Promise<NonNullable<ActiveRun["plan"]>> {
  const versions = plan.windows.map(({ scope, version }): [string, number | null] => [scope, version]);
  const bound = { id: plan.id, versions, reachesEnd: plan.kind !== "deletes" && !plan.facts.more && !plan.facts.scope };
  if (plan.kind === "deletes") {
    if (coversHeld(plan, new Ledger(store), store.read())) return { ...bound, windows: {}, drifted: 0 };
    const next = "Plan them again with syncs.dryRun and deletes: true.";
    throw new OperationError("drift_exceeded", "The held deletes are no longer those that were planned.", next);
  }
  const [snapshot, digests] = await Promise.all([
    loadSnapshot(services, plan.syncId),
    openEntries(services, store, plan),
  ]);
  const revision = revisionById(snapshot.sync, plan.revisionId);
  if (!revision) throw new OperationError("sync_changed", "The sync changed after the plan was made.", PLAN_AGAIN);
  return withReading(services, store, snapshot, revision, async (reading) => {
    const { windows, drifted, size } = await reread(reading, plan, digests);
    const tolerance = reading.pipeline.settings.driftTolerance;
    if (drifted <= tolerance * size) return { ...bound, windows, drifted };
    const message = `${drifted} of the plan's ${size} records changed since it was made; driftTolerance is ${tolerance}.`;
    throw new OperationError("drift_exceeded", message, PLAN_AGAIN);
  });
}
