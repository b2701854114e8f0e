import { type Answer, OperationError, unwrap } from "../../errors.ts";
import { errorFacts } from "../../log.ts";
import type { Services } from "../../services.ts";
import type { SyncObject } from "./sync-object.ts";

export type SyncStub = Omit<SyncObject, "alarm">;

/** Calls a sync's object. If it cannot be reached there is no lease, so nothing starts. */
export async function callSyncObject<T>(
  services: Services,
  syncId: string,
  ask: (object: SyncStub) => Promise<Answer<T>>,
): Promise<T> {
  let reply: Answer<T>;
  try {
    reply = await ask(services.env.SYNC.getByName(syncId) as unknown as SyncStub);
  } catch (error) {
    services.log({ event: "object", sync: syncId, ...errorFacts(error) });
    const next = "Try again shortly; syncs.get shows whether anything started.";
    throw new OperationError("lease_unavailable", "The object that holds the sync's lease could not be reached.", next);
  }
  return unwrap(reply);
}
