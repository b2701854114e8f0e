// Makes an earlier revision the draft. It needs no old value: a null in the mapping clears what the sync delivered.
import { isDeepStrictEqual } from "node:util";
import { withConnection } from "../../connections/open.ts";
import { liftsOptOut } from "../../connectors/shared/consent.ts";
import { OperationError } from "../../errors.ts";
import type { Caller } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { latestRevisions } from "../../state/approved-revisions.ts";
import { requireConnection } from "../../state/connections.ts";
import type { Definition } from "../../state/definition.ts";
import { resolvedDefinition, withResolution } from "../../state/resolution.ts";
import type { Revert, Revision } from "../../state/schema/syncs.ts";
import { newestRevision, requireSync, type Sync, seesRevision } from "../../state/syncs.ts";
import { findDestination } from "./destination.ts";
import { type Prepared, prepareSave, type Saved, storeSave } from "./save.ts";
import { settingsOf } from "./settings.ts";

/** How many of the newest revisions are searched for fields to clear. */
const LATER_REVISIONS = 50;
const CLEARING_ENTRY = { value: null };

export async function revertSync(
  services: Services,
  caller: Caller,
  request: { name: string; revert: number; clear?: boolean },
): Promise<Saved & { revert: Revert }> {
  const sync = await requireSync(services, caller, request.name);
  const { target, later } = await findRevision(services, caller, sync, request.revert);
  const definition = withItsStart(target, sync);
  const plain = await prepareSave(services, caller, definition);
  const fields = await clearableFields(services, caller, plain, later);
  const clears = request.clear && fields.length > 0;
  const prepared = clears ? await prepareSave(services, caller, clearing(definition, fields)) : plain;
  const revert = { revision: request.revert, ...(fields.length > 0 && { [clears ? "clears" : "clearable"]: fields }) };
  const { revisions, saved } = prepared;
  const draft = saved.status === "draft" && revisions.draft ? { ...revisions.draft, revert } : revisions.draft;
  return { ...(await storeSave(services, { ...prepared, revisions: { ...revisions, draft } })), revert };
}

async function findRevision(services: Services, caller: Caller, sync: Sync, number: number) {
  const [[found], newest] = await services.db.batch([
    latestRevisions(services, sync.id, 1, number + 1),
    latestRevisions(services, sync.id, LATER_REVISIONS),
  ]);
  if (found?.number === number && seesRevision(caller, found.revision))
    return { target: found.revision, later: newest.flatMap((row) => (row.number > number ? row.revision : [])) };
  const next = newest[0]
    ? `Its latest is ${newest[0].number}. Call syncs.get with history to list them.`
    : "None has been approved and applied yet. Save a whole definition instead.";
  throw new OperationError("not_found", `revert: the sync "${sync.name}" has no revision ${number}.`, next);
}

/** "now" stays the moment that it was for that revision, or the records that changed since would be skipped. */
function withItsStart({ definition, since }: Revision, sync: Sync): Definition {
  const newest = newestRevision(sync);
  const placeOf = ({ startFrom, source }: Definition) => [startFrom, source.connection, source.stream];
  const isKept = newest.since === since && isDeepStrictEqual(placeOf(newest.definition), placeOf(definition));
  return definition.startFrom === "now" && !isKept ? { ...definition, startFrom: since } : definition;
}

function clearing(definition: Definition, fields: string[]): Definition {
  const entries = Object.fromEntries(fields.map((name) => [name, CLEARING_ENTRY]));
  return { ...definition, mapping: { ...definition.mapping, ...entries } };
}

/** The fields that only later revisions wrote, and that a null can clear. `later` is newest first. */
async function clearableFields(services: Services, caller: Caller, prepared: Prepared, later: Revision[]) {
  const { revisions, saved, setup } = prepared;
  const revision = revisions[saved.status] as Revision;
  const { mode, sendsKeyOnce } = settingsOf(revision.definition);
  if (mode === "insert_only" || sendsKeyOnce) return [];
  const kept = Object.keys(withResolution(revision.definition, setup.resolution).mapping);
  const written = sharingLedger(later, revision)
    .flatMap((each) => Object.entries(resolvedDefinition(each).mapping))
    .flatMap(([name, entry]) => (isDeepStrictEqual(entry, CLEARING_ENTRY) ? [] : name));
  const names = [...new Set(written)].filter(
    (name, index, all) => ![...kept, ...all.slice(0, index)].some((other) => overlap(name, other)),
  );
  if (names.length === 0) return [];

  const definition = clearing(revision.definition, names);
  const { connection, stream } = definition.destination;
  return withConnection(services, await requireConnection(services, caller, connection), async (to) => {
    const { fields, destination } = await findDestination(to, { ...revision, definition });
    return names.filter((name) => {
      if (destination.optOutsIn && liftsOptOut(stream, { [name]: null })) return false;
      const field = fields?.find((each) => each.name === name || name.startsWith(`${each.name}.`));
      return field ? !field.required && !field.optOut && !field.needsValue : !fields;
    });
  });
}

/** A revision for other records starts an empty ledger, which has forgotten what was delivered before it. */
function sharingLedger(later: Revision[], revision: Revision): Revision[] {
  const recordsOf = ({ definition: { source, destination }, key, matchOn }: Revision) =>
    JSON.stringify([source.connection, source.stream, key, destination.connection, destination.stream, matchOn]);
  const end = later.findIndex((each) => each.definition.once || recordsOf(each) !== recordsOf(revision));
  return end < 0 ? later : later.slice(0, end);
}

/** A mapping cannot have both a field and a part of it. */
const overlap = (one: string, other: string) => `${one}.`.startsWith(`${other}.`) || other.startsWith(`${one}.`);
