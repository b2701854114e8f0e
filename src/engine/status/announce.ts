import { and, eq, sql } from "drizzle-orm";
import { notify, sendNotices } from "../../notifications.ts";
import type { Services } from "../../services.ts";
import { type NewNotice, noticeInsert, noticeWithdrawal } from "../../state/notices.ts";
import { isNewest, type Plan, type PlanState } from "../../state/plans.ts";
import { notices } from "../../state/schema/notices.ts";
import { type Health, type HoldKind, syncs } from "../../state/schema/syncs.ts";
import type { Sync } from "../../state/syncs.ts";
import { plural } from "../../wording.ts";
import { SILENT_MS } from "./health.ts";

export const holdNames: Record<HoldKind, string> = {
  deletes: "deletes",
  renames: "address changes",
  clears: "cleared fields",
  leaves: "removals from its lists",
  growth: "new records",
  repeats: "unconfirmed records",
  backfill: "old events",
};

const news: Record<Health, (sync: Sync) => string> = {
  healthy: () => "has recovered.",
  degraded: (sync) =>
    `is degraded: ${sync.lostFields ? "records that were read back differ from what was sent" : `${plural(sync.rejected, "record is", "records are")} rejected`}.${sync.holds.length > 0 ? ` It also ${news.waiting(sync)}` : ""}`,
  waiting: ({ holds }) =>
    `holds ${holds.map((kind) => holdNames[kind]).join(" and ") || "changes"} that wait for a person.`,
  failing: () => "has failed.",
  stalled: () => "has stalled: three runs in a row made no progress.",
};

/** Tells the webhook, once, of a change in a sync's health. The end of a wait for a person is not reported. */
export async function announce(services: Services, sync: Sync): Promise<void> {
  const { health, announced, activeRunId } = sync;
  // A run that was announced as silent is followed up when it ends.
  if (health === announced || (announced === "stalled" && activeRunId)) return;
  const isNews = announced !== "waiting" || health !== "healthy";
  await changeAnnounced(services, sync, health, isNews ? news[health](sync) : undefined);
}

export function announceSilence(services: Services, sync: Sync): Promise<void> {
  const text = `has stalled: its run has made no progress for ${SILENT_MS / 60_000} minutes.`;
  return changeAnnounced(services, sync, "stalled", text);
}

/** The notice is queued in one transaction with the change, and only if the sync is still as the caller read it. */
async function changeAnnounced(services: Services, sync: Sync, to: Health, text: string | undefined): Promise<void> {
  const { id, name, health, announced, activeRunId } = sync;
  const unchanged = and(
    eq(syncs.id, id),
    eq(syncs.announced, announced),
    eq(syncs.health, health),
    sql`${syncs.activeRunId} is ${activeRunId}`,
  );
  const change = services.db.update(syncs).set({ announced: to }).where(unchanged);
  if (!text) return void (await change);
  const notice: NewNotice = { kind: "sync", subject: id, text: `The sync "${name}" ${text}`, path: `/syncs/${name}` };
  const insert = noticeInsert(services, notice, sql`exists (select 1 from ${syncs} where ${unchanged})`);
  const [{ meta }] = await services.db.batch([insert, change]);
  if (meta.changes > 0) await sendNotices(services, id);
}

/**
 * Tells the webhook that an agent's plan waits for a person. `replaced` is the plan that waited before it. That one's
 * page leads to the new one, so a notice of it will do, if there was one.
 */
export async function announcePlan(services: Services, { plan, sync }: PlanState, replaced?: Plan): Promise<void> {
  if (replaced) await services.db.update(notices).set({ subject: plan.id }).where(eq(notices.subject, replaced.id));
  const wasToldOfHold = replaced && sync.holds.some((kind) => kind === plan.kind);
  if (plan.createdBy.kind !== "token" || wasToldOfHold) return;
  const text = `A plan of the sync "${sync.name}" waits for a person.`;
  const notice: NewNotice = { kind: "plan", subject: plan.id, text, path: `/plans/${plan.id}` };
  await notify(
    services,
    notice,
    sql`not exists (select 1 from notices where subject = ${plan.id} and status <> 'withdrawn')`,
  );
}

/** Withdraws the undelivered notices of plans that no longer wait. */
export async function withdrawPlanNotices(services: Services, now: number): Promise<void> {
  const waits = sql`select 1 from plans
    where plans.id = notices.subject and decision is null and plans.expires_at > ${now} and ${isNewest}`;
  await noticeWithdrawal(services, "plan", sql`not exists (${waits})`);
}
