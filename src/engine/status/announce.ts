import { and, eq } from "drizzle-orm";
import { notifyOnce } from "../../notifications.ts";
import type { Services } from "../../services.ts";
import { type Health, type HoldKind, syncs } from "../../state/schema/syncs.ts";
import type { Sync } from "../../state/syncs.ts";
import { plural } from "../../wording.ts";

export const holdNames: Record<HoldKind, string> = {
  deletes: "deletes",
  renames: "address changes",
  clears: "cleared fields",
  leaves: "removals from its lists",
  growth: "new records",
};

const news: Record<Health, (sync: Sync) => string> = {
  healthy: () => "has recovered.",
  degraded: ({ rejected }) => `is degraded: ${plural(rejected, "record is", "records are")} rejected.`,
  waiting: ({ holds }) =>
    `holds ${holds.map((kind) => holdNames[kind]).join(" and ") || "changes"} that wait for a person.`,
  failing: () => "has failed.",
  stalled: () => "has stalled: three runs in a row made no progress.",
};

/** Tells the webhook, once, of a change in a sync's health. The end of a wait for a person is not reported. */
export async function announce(services: Services, sync: Sync): Promise<void> {
  const { id, name, health, announced } = sync;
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
      changed && !silent ? { text: `The sync "${name}" ${news[health](sync)}`, path: `/syncs/${name}` } : undefined,
    unmark: () => swap(health, announced),
  });
}
