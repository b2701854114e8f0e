import { and, desc, eq, getTableColumns, isNull, ne, sql } from "drizzle-orm";
import { OperationError } from "../errors.ts";
import type { Caller } from "../security/caller.ts";
import type { Services } from "../services.ts";
import { type Cursor, cursorsOf } from "./cursors.ts";
import { cursors, type PlanDecision, plans, syncs } from "./schema/syncs.ts";
import { type Fence, type Sync, seesSync, stillOwner } from "./syncs.ts";

export type StoredPlan = typeof plans.$inferSelect;
/** A plan without its digests, which can be a megabyte. */
export type Plan = Omit<StoredPlan, "entries">;

const { entries: _, ...withoutEntries } = getTableColumns(plans);
export const planColumns = withoutEntries;

/** A plan with what decides whether it still holds. */
export interface PlanState {
  plan: Plan;
  sync: Sync;
  cursors: Cursor[];
}

export async function requirePlan(services: Services, caller: Caller | null, id: string): Promise<PlanState> {
  const { db } = services;
  const syncId = sql`(select sync_id from plans where id = ${id})`;
  const [[plan], [sync], found] = await db.batch([
    db.select(planColumns).from(plans).where(eq(plans.id, id)),
    db.select().from(syncs).where(eq(syncs.id, syncId)),
    db.select().from(cursors).where(eq(cursors.syncId, syncId)),
  ]);
  if (plan && sync && (!caller || seesSync(caller, sync))) return { plan, sync, cursors: found };
  throw new OperationError("not_found", "There is no such plan.", "Make one with syncs.dryRun.");
}

export async function entriesOf({ db }: Services, id: string): Promise<string> {
  return (await db.select({ entries: plans.entries }).from(plans).where(eq(plans.id, id)).get())?.entries ?? "";
}

/** The newest plan of each kind that needs a person, for one sync. */
export async function gatedPlans(services: Services, sync: Sync): Promise<PlanState[]> {
  const newest = (kind: Plan["kind"]) =>
    services.db
      .select(planColumns)
      .from(plans)
      .where(and(eq(plans.syncId, sync.id), eq(plans.kind, kind)))
      .orderBy(desc(plans.createdAt), desc(sql`rowid`))
      .limit(1);
  const [drafts, deletes, found] = await services.db.batch([
    newest("draft"),
    newest("deletes"),
    cursorsOf(services, sync.id),
  ]);
  return [...drafts, ...deletes].map((plan) => ({ plan, sync, cursors: found }));
}

/** Stores a plan that a run made, unless a newer owner has taken over. */
export async function insertHeldPlan({ db }: Services, fence: Fence, plan: StoredPlan): Promise<boolean> {
  const values = Object.entries(getTableColumns(plans)).map(([name, column]) =>
    sql.param(plan[name as keyof StoredPlan], column),
  );
  const { meta } = await db.insert(plans).select(sql`select ${sql.join(values, sql`, `)} where ${stillOwner(fence)}`);
  return meta.changes > 0;
}

/**
 * Records a decision once. An approval reaches the draft in the same batch, and only the draft that was planned.
 * A rejection takes back nothing but its own plan.
 */
export async function decidePlan(
  services: Services,
  plan: Plan,
  decision: PlanDecision,
  nextRunAt: number | null,
): Promise<boolean> {
  const { db } = services;
  const [decided] = await db.batch([
    db
      .update(plans)
      .set({ decision })
      .where(
        and(eq(plans.id, plan.id), eq(plans.digest, plan.digest), ne(plans.kind, "window"), isNull(plans.decision)),
      ),
    db
      .update(syncs)
      .set({
        draft: sql`json_set(draft, '$.approvedPlan', ${plan.id})`,
        nextRunAt: sql`coalesce(${nextRunAt}, next_run_at)`,
      })
      .where(
        and(
          eq(syncs.id, plan.syncId),
          sql`draft ->> '$.id' = ${plan.revisionId}`,
          sql`(select decision ->> '$.approved' from plans where id = ${plan.id})`,
        ),
      ),
  ]);
  return decided.meta.changes > 0;
}
