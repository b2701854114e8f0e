import { and, eq } from "drizzle-orm";
import { notify } from "../../notifications.ts";
import type { Services } from "../../services.ts";
import { type Health, syncs } from "../../state/schema/syncs.ts";
import type { Sync } from "../../state/syncs.ts";

const news: Record<Health, string> = {
  healthy: "has recovered.",
  waiting: "holds deletes that wait for a person.",
  failing: "has failed.",
  stalled: "has stalled: three runs in a row made no progress.",
};

/**
 * Tells the webhook of a change in a sync's health, once. Whoever wins the update sends it, and puts it back if the
 * webhook does not take it, so that the next tick tries again.
 */
export async function announce(services: Services, { id, name, health, announced }: Sync): Promise<void> {
  if (health === announced) return;
  const swap = (from: Health, to: Health) =>
    services.db
      .update(syncs)
      .set({ announced: to })
      .where(and(eq(syncs.id, id), eq(syncs.announced, from), eq(syncs.health, health)));
  if ((await swap(announced, health)).meta.changes === 0 || (announced === "waiting" && health === "healthy")) return;
  if (!(await notify(services, { text: `The sync "${name}" ${news[health]}`, path: `/syncs/${name}` })))
    await swap(health, announced);
}
