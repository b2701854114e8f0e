import { and, eq, isNull, lt, notExists, or, type SQL, sql } from "drizzle-orm";
import { OperationError } from "../../errors.ts";
import { mentionsOf } from "../../records/mentions.ts";
import type { Actor } from "../../security/caller.ts";
import { resetCursors } from "../../state/cursors.ts";
import { identifiesEverywhere } from "../../state/identifiers.ts";
import { cursors, plans, runs, syncs } from "../../state/schema/syncs.ts";
import { stillOwner, syncById, unchangedSince } from "../../state/syncs.ts";
import { undoSetsOf } from "../../state/undo-sets.ts";
import { nextRunAt } from "../definition/schedule.ts";
import { Ledger } from "../ledger/ledger.ts";
import { advance, IN_SOURCE } from "../ledger/row.ts";
import type { Runner } from "../run/runner.ts";
import { type Kept, KeptValues } from "../undo/kept-values.ts";

export const controlActions = [
  "pause",
  "resume",
  "cancel",
  "retry_rejected",
  "reset_cursor",
  "resend",
  "discard_draft",
] as const;

export interface Control {
  action: (typeof controlActions)[number];
  key?: string;
  /** The draft that the caller has seen. */
  draftId?: string;
  by: Actor;
  /** The caller is a person who may lift another person's pause. */
  mayLiftPause: boolean;
}

/** None of these starts a run: they change what the next one does. */
export async function control(runner: Runner, request: Control): Promise<void> {
  const { action, key, by } = request;
  const ledger = new Ledger(runner.store);
  if (action === "pause") await pause(runner, by);
  else if (action === "resume") await resume(runner, request);
  else if (action === "cancel") await runner.cancel(by);
  else if (action === "discard_draft") await discardDraft(runner, request);
  else if (action === "retry_rejected") for (const name of ["retry", "retryDelete"] as const) ledger.applyToAll(name);
  else if (key === undefined) await restart(runner, by, action === "resend");
  else {
    const row = ledger.find([key]).get(key);
    if (!row || !IN_SOURCE.includes(row.state)) {
      throw new OperationError(
        "not_found",
        "The sync has delivered no record with this key.",
        "Ask syncs.explain about it.",
      );
    }
    // It joins its lists again too, in case it was removed from the destination.
    ledger.put([
      advance(row, "resend", {
        route: row.route,
        membership: row.membership === "member" ? "joining" : row.membership,
      }),
    ]);
  }
}

const notByPerson = or(isNull(syncs.pausedBy), sql`paused_by ->> '$.kind' <> 'person'`);

/** A person's pause stays a person's, or an agent could take it over and then lift it. */
async function pause(runner: Runner, by: Actor): Promise<void> {
  await runner.services.db
    .update(syncs)
    .set({ pausedBy: by })
    .where(and(eq(syncs.id, runner.syncId), notByPerson));
  await runner.cancel(by);
}

async function resume({ services, syncId }: Runner, { mayLiftPause }: Control): Promise<void> {
  const sync = await syncById(services, syncId);
  if (!sync.pausedBy) return;
  const revision = sync.live ?? sync.draft;
  const { meta } = await services.db
    .update(syncs)
    .set({ pausedBy: null, nextRunAt: revision && nextRunAt(revision.definition, services.now()) })
    .where(and(eq(syncs.id, syncId), mayLiftPause ? undefined : notByPerson));
  if (meta.changes === 0)
    throw new OperationError(
      "forbidden",
      "A person paused this sync, and no token lifts that.",
      "Ask them to resume it on its page.",
    );
}

/** Drops the draft, and with it a sync that was never live. Only whoever saved it need not name it. */
async function discardDraft(runner: Runner, { draftId, by }: Control): Promise<void> {
  const { services } = runner;
  const sync = await syncById(services, runner.syncId);
  if (!sync.draft) throw new OperationError("conflict", "The sync has no draft.", "Nothing is left to discard.");
  const changed = new OperationError("conflict", "The draft has changed since it was read.", "Look at it again.");
  if (draftId !== undefined && draftId !== sync.draft.id) throw changed;
  if (draftId === undefined && sync.draft.savedBy?.id !== by.id) {
    const message = `${sync.draft.savedBy?.name ?? "Someone else"} saved this draft.`;
    throw new OperationError("conflict", message, "Read it with syncs.get, and pass its draftId to discard it.");
  }
  if (!sync.live && sync.lastRunId === null) {
    if (!(await deleteRows(runner, unchangedSince(sync)))) throw changed;
    return runner.store.destroy();
  }
  if (!sync.live) {
    const message = "The sync has been live, and since its connection changed this draft is its only definition.";
    throw new OperationError("conflict", message, "Plan the draft, or have an admin delete the sync.");
  }
  const { meta } = await services.db
    .update(syncs)
    .set({ draft: null, nextRunAt: sql`iif(${Number(Boolean(sync.live.definition.schedule))}, next_run_at, null)` })
    .where(unchangedSince(sync));
  if (meta.changes === 0) throw changed;
}

/** Puts every cursor back at its starting point. With `resend`, the ledger's digests no longer count. */
async function restart(runner: Runner, by: Actor, resend: boolean): Promise<void> {
  const { services, syncId } = runner;
  await runner.cancel(by);
  const sync = await syncById(services, syncId);
  if (!sync.live)
    throw new OperationError("conflict", "The sync has never run, so it has no cursor.", "Plan it with syncs.dryRun.");
  const owner = runner.takeLease(sync, by);
  owner.commit((state) => {
    Object.assign(state, { pass: undefined, exitFrom: undefined });
    if (resend) state.resendBefore = state.nextSequence;
    else {
      // The source may have been restored or rebuilt, so a changed address under a known key is no rename.
      state.distrust = {};
      new Ledger(runner.store).applyToAll("reconsider");
    }
  });
  await services.db.batch([
    services.db
      .update(syncs)
      .set({ epoch: owner.epoch })
      .where(and(eq(syncs.id, syncId), lt(syncs.epoch, owner.epoch))),
    ...resetCursors(services, syncId, sync.live, stillOwner({ syncId, epoch: owner.epoch })),
  ]);
  owner.release();
}

function namesPerson(match: string): (kept: Kept) => boolean {
  const mentions = mentionsOf(match);
  // An id names a person only where it is the match value.
  return (kept) => [kept.match, kept.formerMatch].includes(match) || (identifiesEverywhere(match) && mentions(kept));
}

/** The time at which the last of the old values that name a person expire. Undefined if none is kept. */
export async function keptUntil({ services, store, syncId }: Runner, match: string): Promise<number | undefined> {
  const names = namesPerson(match);
  const sets = (await undoSetsOf(services, syncId)).sort((a, b) => b.expiresAt - a.expiresAt);
  return sets.find((set) => new KeptValues(store, set).has(names))?.expiresAt;
}

/** Removes a person from the ledger. Gives whether the destination may have them from this sync. */
export async function erase(runner: Runner, match: string): Promise<boolean> {
  // The next slice knows of the erasure; this one would put the person back.
  await runner.interrupt();
  const sets = await undoSetsOf(runner.services, runner.syncId);
  const names = namesPerson(match);
  const ledger = new Ledger(runner.store);
  return runner.store.change(() => {
    const rows = ledger.naming(match);
    ledger.forget(rows.map(({ id }) => id));
    ledger.receipts.erase(match);
    for (const set of sets) new KeptValues(runner.store, set).erase(names);
    const inFlight = ledger.pending.erase(match);
    return inFlight || rows.some(({ destinationKeys, state }) => destinationKeys.length > 0 && state !== "deleted");
  });
}

/** Forgets the sync in both stores. Nothing is deleted at its destination. */
export async function destroy(runner: Runner): Promise<void> {
  await pause(runner, { kind: "schedule", id: "delete", name: "syncs.delete" });
  await runner.store.destroy();
  await deleteRows(runner, eq(syncs.id, runner.syncId));
}

/** Deletes all that D1 holds of the sync, if its row meets `condition`. Gives whether it did. */
async function deleteRows({ services: { db }, syncId }: Runner, condition: SQL | undefined): Promise<boolean> {
  const isGone = notExists(db.select({ id: syncs.id }).from(syncs).where(eq(syncs.id, syncId)));
  const [deleted] = await db.batch([
    db.delete(syncs).where(condition),
    ...[cursors, plans, runs].map((table) => db.delete(table).where(and(eq(table.syncId, syncId), isGone))),
  ]);
  return deleted.meta.changes > 0;
}
