import { and, eq, type SQL, sql } from "drizzle-orm";
import { OperationError, suggest } from "../errors.ts";
import { type Caller, sees } from "../security/caller.ts";
import type { Services } from "../services.ts";
import { connectionsOf } from "./definition.ts";
import { type Revision, syncs } from "./schema/syncs.ts";

export type Sync = typeof syncs.$inferSelect;

/** The draft if there is one, else the live revision. A sync always has one of the two. */
export function newestRevision(sync: Sync): Revision {
  return (sync.draft ?? sync.live) as Revision;
}

export function revisionById(sync: Sync, id: string): Revision | undefined {
  return [sync.live, sync.draft].find((revision) => revision?.id === id) ?? undefined;
}

/** Whether its live revision was to run once, and has. */
export function isRetired({ live, syncedAt }: Pick<Sync, "live" | "syncedAt">): boolean {
  return live?.definition.once === true && syncedAt !== null;
}

export function requireUnretired(sync: Sync): void {
  if (!isRetired(sync)) return;
  const next = "To do the same again, save it with syncs.save and plan it, for a person to approve.";
  throw new OperationError("conflict", `The sync "${sync.name}" has run once, and is retired.`, next);
}

export function seesRevision(caller: Caller, { definition }: Revision): boolean {
  return sees(caller, ...connectionsOf(definition));
}

export function seesSync(caller: Caller, { live, draft }: Sync): boolean {
  return [live, draft].every((revision) => !revision || seesRevision(caller, revision));
}

export async function listSyncs({ db }: Services, caller: Caller): Promise<Sync[]> {
  return (await db.select().from(syncs).orderBy(syncs.name)).filter((sync) => seesSync(caller, sync));
}

/** A sync that uses a connection which the caller may not use does not exist for it. */
export async function requireSync(services: Services, caller: Caller, name: string): Promise<Sync> {
  const sync = await services.db.select().from(syncs).where(eq(syncs.name, name)).get();
  if (sync && seesSync(caller, sync)) return sync;
  const names = (await listSyncs(services, caller)).map((each) => each.name);
  throw new OperationError("not_found", `There is no sync "${name}".`, suggest(name, names));
}

export async function syncById({ db }: Services, id: string): Promise<Sync> {
  const sync = await db.select().from(syncs).where(eq(syncs.id, id)).get();
  if (!sync) throw new OperationError("not_found", "The sync has been deleted.");
  return sync;
}

export function usesConnection({ live, draft }: Sync, connection: string): boolean {
  return [live, draft].some((revision) => revision && connectionsOf(revision.definition).includes(connection));
}

export async function syncsUsing({ db }: Services, connection: string): Promise<Sync[]> {
  return (await db.select().from(syncs)).filter((sync) => usesConnection(sync, connection));
}

/** Matches the sync only while its revisions are still those that were read. */
export function unchangedSince({ id, live, draft }: Sync): SQL | undefined {
  return and(
    eq(syncs.id, id),
    sql`${syncs.live} ->> '$.id' is ${live?.id ?? null}`,
    sql`${syncs.draft} ->> '$.id' is ${draft?.id ?? null}`,
    sql`${syncs.draft} ->> '$.resolution.planId' is ${draft?.resolution?.planId ?? null}`,
  );
}

/** Gives the draft the resolution with which it is about to go live. False if the sync has changed since it was read. */
export async function storeResolution({ db }: Services, sync: Sync, resolution: Revision["resolution"]) {
  const draft = sql`json_set(${syncs.draft}, '$.resolution', json(${JSON.stringify(resolution)}))`;
  return (await db.update(syncs).set({ draft }).where(unchangedSince(sync))).meta.changes > 0;
}

/** Who writes: a lease owner of one sync. */
export interface Fence {
  syncId: string;
  epoch: number;
}

/** True, inside the statement, only while no newer owner has raised the epoch. */
export function stillOwner({ syncId, epoch }: Fence): SQL {
  return sql`exists (select 1 from syncs as owned where owned.id = ${syncId} and owned.epoch = ${epoch})`;
}
