import { OperationError } from "../errors.ts";
import type { Services } from "../services.ts";
import { type Run, runById } from "../state/runs.ts";
import type { Sync } from "../state/syncs.ts";
import { presentRun } from "./present.ts";
import { askObject } from "./remote.ts";
import type { RunView } from "./views.ts";

/** A run as it stands after waiting up to `seconds` for its end. The run does not depend on anyone waiting. */
export async function followRun(
  { services, origin }: { services: Services; origin: string },
  sync: Sync,
  runId: string,
  seconds: number,
): Promise<RunView> {
  // If the object restarts meanwhile, D1 still says what is known.
  const glance = await askObject(services, sync.id, (object) => object.glance({ runId, ms: seconds * 1000 })).catch(
    () => undefined,
  );
  const run: Run | undefined = await runById(services, runId);
  if (!run) throw new OperationError("not_found", "There is no such run.", "syncs.get shows the latest.");
  return presentRun(run, sync.name, origin, glance?.run);
}
