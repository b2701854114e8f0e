// The keys of the values that are kept for an undo. The values themselves are in their sync's object.
import { randomBytes } from "node:crypto";
import { and, eq, gt, sql } from "drizzle-orm";
import type { Services } from "../services.ts";
import { runs, undoSets } from "./schema/syncs.ts";
import { readSetting } from "./settings.ts";

export const UNDO_DAYS = { most: 30, ofTick: 7 };
/** The setting that holds an admin's default. */
export const DEFAULT_UNDO_DAYS = "undo_days";

export type StoredUndoSet = typeof undoSets.$inferSelect;
export type UndoSet = Omit<StoredUndoSet, "sealedKey"> & { key: Buffer };

async function opened({ sealer }: Services, { sealedKey, ...set }: StoredUndoSet): Promise<UndoSet> {
  return { ...set, key: Buffer.from(await sealer.open(sealedKey, set.id), "base64") };
}

export async function defaultUndoDays(services: Services): Promise<number | undefined> {
  return Number(await readSetting(services, DEFAULT_UNDO_DAYS)) || undefined;
}

/** Creates the set unless it is there, and notes on the run that its values are in it. */
export async function joinUndoSet(
  services: Services,
  runId: string,
  set: Omit<StoredUndoSet, "sealedKey">,
): Promise<UndoSet> {
  const { db, sealer } = services;
  const sealedKey = await sealer.seal(randomBytes(32).toString("base64"), set.id);
  const expiry = db.select({ at: undoSets.expiresAt }).from(undoSets).where(eq(undoSets.id, set.id));
  const [, , [stored]] = await db.batch([
    db
      .insert(undoSets)
      .values({ ...set, sealedKey })
      .onConflictDoNothing(),
    db
      .update(runs)
      .set({ undoSet: set.id, undoUntil: sql`(${expiry})` })
      .where(eq(runs.id, runId)),
    db.select().from(undoSets).where(eq(undoSets.id, set.id)),
  ]);
  return opened(services, stored as StoredUndoSet);
}

/** Undefined once its time is over. */
export async function undoSetById(services: Services, id: string): Promise<UndoSet | undefined> {
  const unexpired = and(eq(undoSets.id, id), gt(undoSets.expiresAt, services.now()));
  const stored = await services.db.select().from(undoSets).where(unexpired).get();
  return stored && opened(services, stored);
}

export async function syncIdsWithUndoSets({ db }: Services): Promise<string[]> {
  return (await db.selectDistinct({ id: undoSets.syncId }).from(undoSets)).map(({ id }) => id);
}

export async function undoSetsOf(services: Services, syncId: string): Promise<UndoSet[]> {
  const stored = await services.db.select().from(undoSets).where(eq(undoSets.syncId, syncId));
  return Promise.all(stored.map((each) => opened(services, each)));
}
