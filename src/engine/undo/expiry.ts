import { eq, lte } from "drizzle-orm";
import type { Services } from "../../services.ts";
import { undoSets } from "../../state/schema/syncs.ts";
import { callSyncObject } from "../object/client.ts";

const SETS_A_TICK = 100;

/** Removes the values whose time is over, and then their key. */
export async function expireUndoSets(services: Services, now: number): Promise<void> {
  const { db } = services;
  const expired = lte(undoSets.expiresAt, now);
  const sets = await db
    .select({ id: undoSets.id, syncId: undoSets.syncId })
    .from(undoSets)
    .where(expired)
    .limit(SETS_A_TICK);
  for (const { id, syncId } of sets) {
    // Without their key the values cannot be read, so an object that is out of reach holds nothing up. Its next run removes them.
    await callSyncObject(services, syncId, (object) => object.expireKept(now)).catch(() => {});
    await db.delete(undoSets).where(eq(undoSets.id, id));
  }
}
