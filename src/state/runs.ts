import { and, eq, isNull, lt, lte, ne, type SQL, sql } from "drizzle-orm";
import type { Services } from "../services.ts";
import { recordRevision } from "./approved-revisions.ts";
import { resetCursors } from "./cursors.ts";
import { isNewest } from "./plans.ts";
import { type PlanKind, plans, type Revision, runs, syncs } from "./schema/syncs.ts";
import { type Fence, type Sync, stillOwner } from "./syncs.ts";

export type Run = typeof runs.$inferSelect;

export interface RunClaim extends Pick<Run, "id" | "counts" | "startedBy" | "startedAt"> {
  revision: Revision;
  plan?: { id: string; kind: PlanKind; versions: [string, number | null][] };
  nextRunAt: number | null;
}

/**
 * Makes a lease owner known to D1, in one transaction: raises the epoch, spends the plan, records the run, and makes
 * the draft of an approved plan live, with its cursors at their starting points and its place in the history.
 * Repeating it under a newer epoch resumes the run. Gives the rows written, which is 0 if the sync no longer allows the run.
 */
export async function claimRun(services: Services, fence: Fence, claim: RunClaim): Promise<number> {
  const { db } = services;
  const { id, revision, plan } = claim;
  const owner = stillOwner(fence);
  const isDraft = sql`exists (select 1 from syncs as drafted where drafted.id = ${fence.syncId} and drafted.draft ->> '$.id' = ${revision.id})`;
  const activates = sql`${owner} and ${isDraft}`;
  const asLive = sql<Revision>`json_set(draft, '$.approvedPlan', ${plan?.id ?? null}, '$.liveAt', ${services.now()})`;
  // A run that starts once the sync is due is that scheduled run, which spares the tick a written row.
  const nextRunAt = sql`iif(next_run_at <= ${claim.startedAt}, ${claim.nextRunAt}, next_run_at)`;
  // The approver of held changes can allow the same from now on.
  const allowed = (part: "guard" | "share") =>
    sql`(select decision ->> ${`$.allow.${part}`} from plans where id = ${plan?.id ?? ""})`;
  const raised = (revision: typeof syncs.live | typeof syncs.draft) =>
    sql`json_patch(${revision}, json_object('definition', json_object('guards', json_object(${allowed("guard")}, ${allowed("share")}))))`;
  const guardIn = (revision: typeof syncs.live | typeof syncs.draft) =>
    sql`${revision} ->> ('$.definition.guards.' || ${allowed("guard")})`;
  // An undo pauses its sync in the name of its approver, or the next run would write the same again.
  const isUndo = plan?.kind === "undo";
  const hasRetired = sql`live ->> '$.definition.once' and synced_at is not null`;
  const pausedBy = sql`iif(paused_by ->> '$.kind' = 'person' or ${hasRetired}, paused_by, (select json_set(decision -> '$.by', '$.through', 'undo') from plans where id = ${plan?.id ?? ""}))`;
  const isDraftPlan = plan?.kind === "draft";
  const isUnpaused = isDraftPlan
    ? sql`(paused_by is null or paused_by ->> '$.through' = 'undo')`
    : isNull(syncs.pausedBy);
  const activeRun = sql`(select active_run_id from syncs where syncs.id = ${fence.syncId} and epoch < ${fence.epoch})`;
  const results = await db.batch([
    // The claim of an earlier run can have landed after that run was cancelled.
    db
      .update(runs)
      .set({ status: "cancelled", endedAt: claim.startedAt })
      .where(and(eq(runs.id, activeRun), ne(runs.id, id), eq(runs.status, "running"))),
    db
      .update(syncs)
      .set({
        epoch: fence.epoch,
        activeRunId: id,
        lastRunId: id,
        ...(!plan && { nextRunAt }),
        ...(isUndo && { pausedBy }),
        ...(isDraftPlan && { pausedBy: null }),
      })
      .where(
        and(
          eq(syncs.id, fence.syncId),
          lt(syncs.epoch, fence.epoch),
          isUndo ? undefined : isUnpaused,
          sql`(live ->> '$.id' = ${revision.id} or (draft ->> '$.id' = ${revision.id} and ${plan?.kind ?? null} is 'draft'))`,
          sql`not exists (select 1 from runs where runs.id = ${id} and status <> 'running')`,
          plan && planAllows(fence.syncId, id, plan),
        ),
      ),
    db
      .update(plans)
      .set({ runId: id })
      .where(and(eq(plans.id, plan?.id ?? ""), isNull(plans.runId), owner)),
    db
      .insert(runs)
      .select(
        sql`select ${id}, ${fence.syncId}, ${plan?.id ?? null}, 'running', ${JSON.stringify(claim.counts)},
          ${JSON.stringify(claim.startedBy)}, ${claim.startedAt}, null, null, null, null, null, null where ${owner}`,
      )
      .onConflictDoNothing(),
    db
      .update(syncs)
      .set({
        live: raised(syncs.live),
        // A draft that leaves the guard as it is must not bring the old one back.
        draft: sql`iif(${guardIn(syncs.draft)} is ${guardIn(syncs.live)}, ${raised(syncs.draft)}, draft)`,
      })
      .where(
        and(
          eq(syncs.id, fence.syncId),
          owner,
          sql`live ->> '$.id' = ${revision.id} and ${allowed("guard")} is not null`,
        ),
      ),
    ...resetCursors(services, fence.syncId, revision, activates),
    ...(isDraftPlan ? [recordRevision(services, fence.syncId, plan.id, asLive, activates)] : []),
    db
      .update(syncs)
      .set({
        live: asLive,
        draft: null,
        syncedAt: null,
        nextRunAt: claim.nextRunAt,
      })
      .where(and(eq(syncs.id, fence.syncId), activates)),
  ]);
  return results[1].meta.changes > 0 ? rowsWritten(results) : 0;
}

/** The plan is this run's already. Or it is unspent, approved if it must be, and has every cursor at the version that it read. */
function planAllows(syncId: string, runId: string, plan: NonNullable<RunClaim["plan"]>): SQL {
  const versions = JSON.stringify(plan.versions);
  return sql`exists (select 1 from plans where plans.id = ${plan.id} and (run_id = ${runId} or (run_id is null
    and (kind = 'window' or (decision ->> '$.approved' and ${isNewest})) and not exists (
    select 1 from json_each(${versions}) as planned join cursors on cursors.sync_id = ${syncId} and scope = planned.value ->> 0
    where version <> planned.value ->> 1))))`;
}

export type RunEnd = Pick<Run, "id" | "status" | "counts" | "error" | "heldPlanId" | "readBack">;

/** Ends a run that is still open, and sets what the sync learned from it. Gives the rows written. */
export async function closeRun(
  { db, now }: Services,
  fence: Fence,
  { id, ...end }: RunEnd,
  learned: Partial<Pick<Sync, "health" | "stuckRuns" | "syncedAt" | "rejected" | "holds" | "announced" | "lostFields">>,
): Promise<number> {
  const open = sql`exists (select 1 from runs where runs.id = ${id} and status = 'running')`;
  const results = await db.batch([
    db
      .update(syncs)
      .set({ ...learned, epoch: fence.epoch, activeRunId: null })
      .where(and(eq(syncs.id, fence.syncId), lte(syncs.epoch, fence.epoch), open)),
    db
      .update(runs)
      .set({ ...end, endedAt: now() })
      .where(and(eq(runs.id, id), eq(runs.status, "running"), stillOwner(fence))),
  ]);
  return rowsWritten(results);
}

export function runById({ db }: Services, id: string): Promise<Run | undefined> {
  return db.select().from(runs).where(eq(runs.id, id)).get();
}

function rowsWritten(results: readonly D1Result[]): number {
  return results.reduce((sum, { meta }) => sum + meta.rows_written, 0);
}
