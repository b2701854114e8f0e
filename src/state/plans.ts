import { and, desc, eq, getTableColumns, isNotNull, isNull, ne, or, type SQL, sql } from "drizzle-orm";
import { OperationError, type PublicError } from "../errors.ts";
import { mentionsOf } from "../records/mentions.ts";
import type { Actor, Caller } from "../security/caller.ts";
import type { Services } from "../services.ts";
import { HOUR_MS } from "../time.ts";
import { type Cursor, cursorsOf } from "./cursors.ts";
import { inList } from "./in-list.ts";
import {
  cursors,
  type PlanDecision,
  type PlanFacts,
  type PlanKind,
  type PlanWindow,
  plans,
  syncs,
} from "./schema/syncs.ts";
import { type Fence, type Sync, seesSync, stillOwner } from "./syncs.ts";

export type NewPlan = typeof plans.$inferSelect;

/** The newest plan of the same sync and kind, where that is another one. Window plans do not replace each other. */
interface Successor {
  id: string;
  revisionId: string;
  decision: PlanDecision | null;
}

/** A plan without its digests, which can be a megabyte. */
export type Plan = Omit<NewPlan, "entries"> & { successor: Successor | null };

const newerPlans = sql`from plans as newer where plans.kind <> 'window' and newer.sync_id = plans.sync_id
  and newer.created_at >= plans.created_at and newer.kind = plans.kind
  and (newer.created_at, newer.rowid) > (plans.created_at, plans.rowid)`;

/** True, inside a statement on `plans`, for a plan that no newer one has replaced. */
export const isNewest = sql`not exists (select 1 ${newerPlans})`;

/** The column `successor`, for the plans that meet `condition`. It is null for the others. */
export function successorIf(condition: SQL) {
  return sql`iif(${condition}, (select json_object('id', newer.id, 'revisionId', newer.revision_id, 'decision', json(newer.decision))
    ${newerPlans} order by newer.created_at desc, newer.rowid desc limit 1), null)`
    .mapWith((text: string): Successor | null => JSON.parse(text))
    .as("successor");
}

const { entries: _, ...withoutEntries } = getTableColumns(plans);
export const planColumns = { ...withoutEntries, successor: successorIf(sql`true`) };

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
  const [newest, found] = await services.db.batch([
    services.db
      .select(planColumns)
      .from(plans)
      .where(and(eq(plans.syncId, sync.id), ne(plans.kind, "window"), isNewest))
      .orderBy(sql`kind <> 'draft'`, desc(plans.createdAt)),
    cursorsOf(services, sync.id),
  ]);
  return newest.map((plan) => ({ plan, sync, cursors: found }));
}

export interface PlanOrigin {
  syncId: string;
  revisionId: string;
  planHours: number;
  by: Actor;
}

/** A plan that has yet to get its entries and its digest. */
export function newPlan(
  { newId, now }: Services,
  kind: PlanKind,
  origin: PlanOrigin,
  windows: PlanWindow[],
  facts: PlanFacts,
): Omit<NewPlan, "entries" | "digest"> {
  const { syncId, revisionId, planHours, by } = origin;
  const times = { createdAt: now(), expiresAt: now() + planHours * HOUR_MS };
  const undecided = { decision: null, runId: null, reason: null, refusal: null };
  return { id: newId("pln"), syncId, revisionId, kind, windows, facts, createdBy: by, ...times, ...undecided };
}

/** With `fence`, it stores nothing and gives false if a newer owner has taken over. */
export async function insertPlan({ db }: Services, plan: NewPlan, fence?: Fence): Promise<boolean> {
  const values = Object.entries(getTableColumns(plans)).map(([name, column]) =>
    sql.param(plan[name as keyof NewPlan], column),
  );
  const notRejected = sql`not exists (select 1 from plans where sync_id = ${plan.syncId} and revision_id = ${plan.revisionId}
    and kind = 'draft' and decision ->> '$.approved' is false)`;
  const isAgentsDraft = plan.kind === "draft" && plan.createdBy.kind === "token";
  const guard = and(sql`true`, fence && stillOwner(fence), isAgentsDraft ? notRejected : undefined);
  const { meta } = await db.insert(plans).select(sql`select ${sql.join(values, sql`, `)} where ${guard}`);
  return meta.changes > 0;
}

/** Notes why an unspent plan no longer fits the data. Gives false if that was already known. */
export async function refusePlan({ db }: Services, id: string, refusal: PublicError): Promise<boolean> {
  const unspent = and(eq(plans.id, id), isNull(plans.runId), isNull(plans.refusal));
  return (await db.update(plans).set({ refusal }).where(unspent)).meta.changes > 0;
}

const isApproved = sql`decision ->> '$.approved' is true`;

/**
 * Records a decision, or with null takes an approval back. Either is possible until the plan is applied or replaced,
 * and a rejection is final. `startsAt` is the time at which the schedule is to apply an approved draft.
 */
export async function decidePlan(
  { db }: Services,
  plan: Plan,
  decision: PlanDecision | null,
  startsAt: number | null,
): Promise<boolean> {
  const before = !decision
    ? isApproved
    : decision.approved
      ? isNull(plans.decision)
      : or(isNull(plans.decision), isApproved);
  const open = and(
    eq(plans.id, plan.id),
    eq(plans.digest, plan.digest),
    ne(plans.kind, "window"),
    isNull(plans.runId),
    isNewest,
  );
  const [decided] = await db.batch([
    db.update(plans).set({ decision }).where(and(open, before)),
    db
      .update(syncs)
      .set({ nextRunAt: sql`min(${startsAt}, coalesce(next_run_at, ${startsAt}))` })
      .where(
        and(
          eq(syncs.id, plan.syncId),
          sql`${startsAt} is not null`,
          sql`(select ${isApproved} from plans where id = ${plan.id})`,
        ),
      ),
  ]);
  return decided.meta.changes > 0;
}

/** Removes the reason of each plan of these syncs that names a person. */
export async function eraseFromReasons({ db }: Services, match: string, syncIds: string[]): Promise<void> {
  const found = await db
    .select({ id: plans.id, reason: plans.reason })
    .from(plans)
    .where(and(inList(plans.syncId, syncIds), isNotNull(plans.reason)));
  const names = mentionsOf(match);
  const ids = found.filter(({ reason }) => names(reason)).map(({ id }) => id);
  if (ids.length > 0) await db.update(plans).set({ reason: null }).where(inList(plans.id, ids));
}
