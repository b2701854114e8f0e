import { and, inArray, lt, ne, sql } from "drizzle-orm";
import type { Services } from "../services.ts";
import { DAY_MS } from "../time.ts";
import { plans, runs, syncs } from "./schema/syncs.ts";

const RUN_DAYS = 30;
const UNSPENT_PLAN_DAYS = 7;
/** An applied plan is the receipt of an approval, and answers a late repeat of its apply. */
const SPENT_PLAN_DAYS = 400;
/** D1 runs one query at a time, so each tick handles at most this many rows. */
const ROWS = 1000;

/** Limits the stored history of syncs. Each statement visits the syncs along an index. */
export async function cleanUpSyncs({ db, now }: Services): Promise<void> {
  const syncIds = db.select({ id: syncs.id }).from(syncs);
  const daysAgo = (days: number) => now() - days * DAY_MS;
  const somePlans = (createdBefore: number, ...conditions: Parameters<typeof and>) =>
    inArray(
      plans.id,
      db
        .select({ id: plans.id })
        .from(plans)
        .where(and(inArray(plans.syncId, syncIds), lt(plans.createdAt, createdBefore), ...conditions))
        .limit(ROWS),
    );
  const notRunning = sql`not exists (select 1 from syncs where syncs.id = plans.sync_id and active_run_id = plans.run_id)`;
  const oldRuns = db
    .select({ id: runs.id })
    .from(runs)
    .where(
      and(
        inArray(runs.syncId, syncIds),
        lt(runs.startedAt, daysAgo(RUN_DAYS)),
        sql`(plan_id is null or started_at < ${daysAgo(SPENT_PLAN_DAYS)})`,
        sql`runs.id not in (select last_run_id from syncs where last_run_id is not null)`,
      ),
    )
    .limit(ROWS);
  await db.batch([
    db.delete(runs).where(inArray(runs.id, oldRuns)),
    db
      .delete(plans)
      .where(
        somePlans(
          daysAgo(UNSPENT_PLAN_DAYS),
          sql`((run_id is null and decision is null) or created_at < ${daysAgo(SPENT_PLAN_DAYS)})`,
        ),
      ),
    db
      .update(plans)
      .set({ entries: "" })
      .where(somePlans(now(), lt(plans.expiresAt, now()), ne(plans.entries, ""), notRunning)),
  ]);
}
