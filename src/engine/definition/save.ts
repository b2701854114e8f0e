import { isDeepStrictEqual } from "node:util";
import { eq } from "drizzle-orm";
import { OperationError, suggest } from "../../errors.ts";
import { namedConnections } from "../../records/model.ts";
import { type Actor, actorOf, type Caller } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { listConnections } from "../../state/connections.ts";
import { type Definition, unapprovedOf } from "../../state/definition.ts";
import { resolutionOf } from "../../state/resolution.ts";
import { type Revision, syncs } from "../../state/schema/syncs.ts";
import { isRetired, type Sync, seesSync, unchangedSince } from "../../state/syncs.ts";
import { callSyncObject } from "../object/client.ts";
import { keepsSetup } from "./destination.ts";
import { overlapWarning } from "./overlaps.ts";
import { nextRunAt } from "./schedule.ts";
import { settingsOf } from "./settings.ts";
import { type Validated, validate } from "./validate.ts";

export interface Saved {
  status: "draft" | "live";
  /** The draft that the save replaced or dropped, if someone else had saved it. */
  replacedDraft?: Definition;
  warnings: string[];
}

/** Checks a definition, and works out the revisions that saving it would leave. It stores nothing. */
export async function prepareSave(services: Services, caller: Caller, definition: Definition) {
  const { db } = services;
  const [connections, sync] = await Promise.all([
    listConnections(services, caller),
    db.select().from(syncs).where(eq(syncs.name, definition.name)).get(),
  ]);
  if (sync && !seesSync(caller, sync))
    throw new OperationError("conflict", `The name "${definition.name}" is taken.`, "Choose another.");
  const names = connections.map(({ name }) => name);
  const named = (["source", "destination"] as const).flatMap((side) => namedConnections(definition[side], side));
  for (const [path, connection] of named) {
    if (names.includes(connection)) continue;
    throw new OperationError(
      "invalid_input",
      `${path}: there is no connection "${connection}".`,
      suggest(connection, names),
    );
  }

  const validated = await validate(services, connections, definition, sync);
  const by = actorOf(caller);
  const { status, ...revisions } = place(sync ?? { live: null, draft: null }, validated, by, sync && isRetired(sync));
  const { warning, replacedDraft } = newsOfDraft(sync?.draft, revisions.draft, status, by);
  const warnings = [
    ...validated.warnings,
    ...validated.overlaps.map((each) => overlapWarning(each, caller)),
    ...movedLists(sync?.live, validated),
    ...(warning ? [warning] : []),
  ];
  const saved: Saved = { status, replacedDraft, warnings };
  return { sync, revisions, saved, setup: validated.setup };
}

export type Prepared = Awaited<ReturnType<typeof prepareSave>>;

/** Stores a definition as the sync's draft. If only its schedule or description differs, only that is changed. */
export async function saveSync(services: Services, caller: Caller, definition: Definition): Promise<Saved> {
  return storeSave(services, await prepareSave(services, caller, definition));
}

export async function storeSave(services: Services, { sync, revisions, saved }: Prepared): Promise<Saved> {
  const { db, newId } = services;
  const id = sync?.id ?? newId("syn");
  const scheduled = (revisions.live ?? revisions.draft) as Revision;
  // A draft has a next time only once it is approved.
  const keepsTime =
    !sync ||
    (!sync.live && sync.nextRunAt === null) ||
    isDeepStrictEqual(timingOf(scheduled), timingOf(sync.live ?? sync.draft));
  const timing = keepsTime ? {} : { nextRunAt: nextRunAt(scheduled.definition, services.now()) };
  // The object's keys are made now, so that a dry run has nothing to write but its plan.
  if (!sync) await callSyncObject(services, id, (object) => object.liveStatus());
  const { meta } = sync
    ? await db
        .update(syncs)
        .set({ ...revisions, ...timing })
        .where(unchangedSince(sync))
    : await db
        .insert(syncs)
        .values({ id, name: scheduled.definition.name, leaseId: newId("lse"), ...revisions, createdAt: services.now() })
        .onConflictDoNothing();
  if (meta.changes === 0)
    throw new OperationError("conflict", "The sync changed while it was being saved.", "Save it again.");
  return saved;
}

/** The same name in two revisions reads as the same list, which it is not once that has been renamed or deleted. */
function movedLists(live: Revision | null | undefined, { setup }: Validated): string[] {
  const approved = new Map(Object.entries((live && resolutionOf(live)?.lists) ?? {}));
  return Object.entries(setup.resolution?.lists ?? {})
    .filter(([name, id]) => approved.has(name) && approved.get(name) !== id)
    .map(([name]) => `The live revision's list ${approved.get(name)} is no longer "${name}", so this uses another.`);
}

function timingOf(revision: Revision | null | undefined) {
  return [revision?.definition.schedule, revision?.definition.timezone];
}

type Revisions = Pick<Sync, "live" | "draft">;

/** Says what became of a draft that was there before, unless the caller has only revised their own. */
function newsOfDraft(before: Revision | null | undefined, after: Revision | null, status: Saved["status"], by: Actor) {
  const whose = before?.savedBy ? `that ${before.savedBy.name} saved` : "that was waiting";
  if (!before || (after?.id === before.id && status === "draft")) return {};
  if (after?.id === before.id)
    return { warning: `The draft ${whose} is untouched. Drop it with syncs.control and discard_draft.` };
  if (before.savedBy?.id === by.id)
    return after ? {} : { warning: "Your draft is dropped, since this is the live revision." };
  return { warning: `This replaces the draft ${whose}, which is in replacedDraft.`, replacedDraft: before.definition };
}

/**
 * Decides which revision a definition becomes. Saving the live one exactly as it is drops the caller's own draft,
 * unless it has retired: to do the same again needs another approval.
 */
function place(
  { live, draft }: Revisions,
  { revision, setup, zoneMatters }: Validated,
  by: Actor,
  hasRetired = false,
): Revisions & Pick<Saved, "status"> {
  // Defaults are filled in, and JSON drops what is undefined, so two spellings of one definition are equal.
  const substance = ({ definition, key, cursorField, matchOn, since }: Revision): unknown => {
    const { source, destination, mapping, guards, undoDays, auditHours } = definition;
    const settings = { ...settingsOf(definition), timezone: zoneMatters ? settingsOf(definition).timezone : undefined };
    const ends = [
      { ...source, key, cursorField, where: source.where ?? [] },
      { ...destination, matchOn, options: destination.options ?? {}, create: destination.create ?? false },
    ];
    return JSON.parse(JSON.stringify([settings, ends, mapping, since, guards?.fullPassHours, undoDays, auditHours]));
  };
  const same = (other: Revision | null): other is Revision =>
    other !== null && isDeepStrictEqual(substance(other), substance(revision));
  // Only what needs no approval is taken over: the order of a mapping's fields is part of every digest.
  const unapproved = unapprovedOf(revision.definition);
  const retimed = (other: Revision) => ({ ...other, definition: { ...other.definition, ...unapproved } });
  const changesInPlace = (other: Revision) => !isDeepStrictEqual(unapprovedOf(other.definition), unapproved);
  if (!hasRetired && same(live) && keepsSetup(live, setup)) {
    // A draft that leaves the schedule or the description as it is must not bring the old one back.
    const following = (["schedule", "description"] as const)
      .filter((name) => draft?.definition[name] === live.definition[name])
      .map((name) => [name, unapproved[name]]);
    const kept = draft && { ...draft, definition: { ...draft.definition, ...Object.fromEntries(following) } };
    const isDropped = draft?.savedBy?.id === by.id && !changesInPlace(live);
    return { status: "live", live: retimed(live), draft: isDropped ? null : kept };
  }
  return { status: "draft", live, draft: same(draft) ? retimed(draft) : { ...revision, savedBy: by } };
}
