import { and, eq } from "drizzle-orm";
import { notifyOnce } from "../../notifications.ts";
import type { Services } from "../../services.ts";
import { type Health, syncs } from "../../state/schema/syncs.ts";
import type { Sync } from "../../state/syncs.ts";

const news: Record<Health, string> = {
  healthy: "has recovered.",
  waiting: "holds deletes that wait for a person.",
  failing: "has failed.",
  stalled: "has stalled: three runs in a row made no progress.",
};

/** Tells the webhook, once, of a change in a sync's health. The end of a wait for a person is not reported. */
export async function announce(services: Services, { id, name, health, announced }: Sync): Promise<void> {
  if (health === announced) return;
  const swap = (from: Health, to: Health) =>
    services.db
      .update(syncs)
      .set({ announced: to })
      .where(and(eq(syncs.id, id), eq(syncs.announced, from), eq(syncs.health, health)));
  const silent = announced === "waiting" && health === "healthy";
  await notifyOnce(services, {
    mark: async () => (await swap(announced, health)).meta.changes > 0,
    notice: (changed) =>
      changed && !silent ? { text: `The sync "${name}" ${news[health]}`, path: `/syncs/${name}` } : undefined,
    unmark: () => swap(health, announced),
  });
}
