import { isDeepStrictEqual } from "node:util";
import { eq } from "drizzle-orm";
import { OperationError, suggest } from "../../errors.ts";
import type { Caller } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { listConnections } from "../../state/connections.ts";
import type { Definition } from "../../state/definition.ts";
import { type Revision, syncs } from "../../state/schema/syncs.ts";
import { runnableRevision, type Sync, seesSync, unchangedSince } from "../../state/syncs.ts";
import { callSyncObject } from "../object/client.ts";
import { nextRunAt } from "./schedule.ts";
import { settingsOf } from "./settings.ts";
import { type Validated, validate } from "./validate.ts";

export interface Saved {
  status: "draft" | "live";
  approved: boolean;
  warnings: string[];
}

/** Stores a definition as the sync's draft. One that differs from a revision in its schedule alone changes only that. */
export async function saveSync(services: Services, caller: Caller, definition: Definition): Promise<Saved> {
  const { db, newId } = services;
  const [connections, sync] = await Promise.all([
    listConnections(services, caller),
    db.select().from(syncs).where(eq(syncs.name, definition.name)).get(),
  ]);
  if (sync && !seesSync(caller, sync))
    throw new OperationError("conflict", `The name "${definition.name}" is taken.`, "Choose another.");
  const names = connections.map(({ name }) => name);
  for (const side of ["source", "destination"] as const) {
    const { connection } = definition[side];
    if (names.includes(connection)) continue;
    throw new OperationError(
      "invalid_input",
      `${side}.connection: there is no connection "${connection}".`,
      suggest(connection, names),
    );
  }

  const validated = await validate(services, connections, definition, sync);
  const id = sync?.id ?? newId("syn");
  const revisions = sync ? placed(sync, validated) : { live: null, draft: validated.revision };
  const runnable = sync && runnableRevision({ ...sync, ...revisions });
  const keepsTime = sync && isDeepStrictEqual(timingOf(runnable), timingOf(runnableRevision(sync)));
  const timing = keepsTime ? {} : { nextRunAt: runnable ? nextRunAt(runnable.definition, services.now()) : null };
  // The object's keys are made now, so that a dry run has nothing to write but its plan.
  if (!sync) await callSyncObject(services, id, (object) => object.liveStatus());
  const { meta } = sync
    ? await db
        .update(syncs)
        .set({ ...revisions, ...timing })
        .where(unchangedSince(sync))
    : await db
        .insert(syncs)
        .values({ id, name: definition.name, leaseId: newId("lse"), ...revisions, createdAt: services.now() })
        .onConflictDoNothing();
  if (meta.changes === 0)
    throw new OperationError("conflict", "The sync changed while it was being saved.", "Save it again.");
  return {
    status: revisions.draft ? "draft" : "live",
    approved: Boolean(revisions.draft?.approvedPlan),
    warnings: validated.warnings,
  };
}

function timingOf(revision: Revision | null | undefined) {
  return [revision?.definition.schedule, revision?.definition.timezone];
}

function placed({ live, draft }: Sync, { revision, zoneMatters }: Validated): Pick<Sync, "live" | "draft"> {
  // Defaults are filled in, and JSON drops what is undefined, so two spellings of one definition are equal.
  const substance = ({ definition, key, cursorField, matchOn, since }: Revision): unknown => {
    const { source, destination, mapping, guards } = definition;
    const settings = { ...settingsOf(definition), timezone: zoneMatters ? settingsOf(definition).timezone : undefined };
    const ends = [
      { ...source, key, cursorField, where: source.where ?? [] },
      { ...destination, matchOn, options: destination.options ?? {} },
    ];
    return JSON.parse(JSON.stringify([settings, ends, mapping, since, guards?.fullPassHours]));
  };
  const same = (other: Revision | null): other is Revision =>
    other !== null && isDeepStrictEqual(substance(other), substance(revision));
  // Only the timing is taken over: the order of a mapping's fields is part of every digest.
  const { schedule, timezone } = revision.definition;
  const retimed = (kept: Revision) => ({ ...kept, definition: { ...kept.definition, schedule, timezone } });
  if (same(live)) return { live: retimed(live), draft: null };
  return { live, draft: same(draft) ? retimed(draft) : revision };
}
