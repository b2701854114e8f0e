import { isDeepStrictEqual } from "node:util";
import { eq } from "drizzle-orm";
import { hiddenAsOf } from "../../connections/hidden-columns.ts";
import { OperationError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { type Connection, connectionsToAccount } from "../../state/connections.ts";
import { type Cursor, cursorsOf } from "../../state/cursors.ts";
import { connections } from "../../state/schema/connections.ts";
import { type Revision, syncs } from "../../state/schema/syncs.ts";
import { openSetting, settingOf } from "../../state/settings.ts";
import type { Sync } from "../../state/syncs.ts";
import { DEFAULT_UNDO_DAYS } from "../../state/undo-sets.ts";
import { recreates } from "../definition/missing-fields.ts";
import { type Blueprint, type Pipeline, withPipeline } from "../definition/pipeline.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Store, SyncState } from "../object/store.ts";
import { type Erased, erasedBy, erasureHashes } from "./erasures.ts";
import type { SearchAhead } from "./in-source.ts";
import { Marks } from "./marks.ts";
import { listsUnder, type OtherSyncs, otherSyncs, recordsOf } from "./other-syncs.ts";
import { type LoadedOverrides, loadOverrides } from "./overrides.ts";

/** What D1 says about a sync, read in one transaction so that a revision is never paired with a changed account. */
export interface Snapshot {
  sync: Sync;
  connections: Connection[];
  cursors: Cursor[];
  erased: Erased | undefined;
  /** An admin's default. */
  undoDays: number | undefined;
}

export async function loadSnapshot(services: Services, syncId: string): Promise<Snapshot> {
  const { db } = services;
  const [[sync], found, cursors, hashes, [undoSetting]] = await db.batch([
    db.select().from(syncs).where(eq(syncs.id, syncId)),
    db.select().from(connections),
    cursorsOf(services, syncId),
    erasureHashes(services),
    settingOf(services, DEFAULT_UNDO_DAYS),
  ]);
  if (!sync) throw new OperationError("not_found", "The sync has been deleted.");
  const undoDays = Number(await openSetting(services, undoSetting)) || undefined;
  return { sync, connections: found, cursors, erased: await erasedBy(services, hashes, sync, found), undoDays };
}

/** All that is needed to diff a revision's records. A run's slice is one, and so is what `withDiffContext` gives. */
export interface DiffContext {
  pipeline: Pipeline;
  /** Absent where the revision would start an empty one. */
  ledger: Ledger | undefined;
  state: SyncState;
  erased: Erased | undefined;
  marks: Marks;
  overrides: LoadedOverrides | undefined;
  otherSyncs: OtherSyncs;
  /** When the live revision last reached the end of its source. Null during its first load. */
  syncedAt: number | null;
  /** For how many days every run keeps old values, by the definition or else by an admin's default. */
  undoDays: number | undefined;
  /** Set where the source has not just been read to its end, so that the ledger may not know who is in it. */
  searchAhead?: SearchAhead;
  /** The revision has not run yet. Its first run tries every rejected record and every held delete again. */
  isNewRevision: boolean;
  newSequence(): number;
}

/** Whether the ledger is about the same records in the same place. Otherwise the revision starts an empty one. */
function ledgerFits(state: SyncState, { ledgerId, destination, revision }: Pipeline): boolean {
  const options = revision.definition.destination.options ?? {};
  const samePlace = (destination.placeOptions ?? []).every((name) =>
    isDeepStrictEqual((state.options ?? options)[name], options[name]),
  );
  return state.ledgerId === ledgerId && samePlace;
}

/** The parts of a context that a run and a plan have in common. It brings `state`, which is a copy, in line with the revision. */
export async function prepareContext(
  services: Services,
  { sync, connections: found, undoDays }: Snapshot,
  pipeline: Pipeline,
  state: SyncState,
) {
  const { destination, revision, to } = pipeline;
  state.options ??= sync.live?.definition.destination.options;
  const fits = ledgerFits(state, pipeline);
  if (!fits) Object.assign(state, { names: [], inheritedLists: [] });
  state.inheritedLists ??= listsUnder(destination, state.options ?? {});
  state.names ??= [];
  if (recreates(pipeline.setup.creates, sync.live)) state.resendBefore = state.nextSequence;
  const records = recordsOf(revision.definition.destination.stream, destination);
  return {
    fits,
    marks: new Marks(state.names, pipeline, state.inheritedLists),
    overrides: await loadOverrides(services, connectionsToAccount(found, to.name), records, revision.matchOn),
    otherSyncs: otherSyncs(services, sync, found, pipeline),
    syncedAt: sync.syncedAt,
    undoDays: revision.definition.undoDays ?? undoDays,
  };
}

/** Opens a revision for diffing its records without writing anything. */
export function withDiffContext<T>(
  services: Services,
  store: Store,
  snapshot: Snapshot,
  revision: Revision & Pick<Blueprint, "asOf">,
  use: (context: DiffContext) => Promise<T>,
): Promise<T> {
  const blueprint = { ...revision, hiddenAsOf: hiddenAsOf(revision, snapshot.sync.live) };
  return withPipeline(services, snapshot.connections, blueprint, snapshot.sync.createdAt, async (pipeline) => {
    const state = store.read();
    const { fits, ...prepared } = await prepareContext(services, snapshot, pipeline, state);
    let sequence = state.nextSequence;
    return use({
      ...prepared,
      pipeline,
      state,
      erased: snapshot.erased,
      ledger: fits ? new Ledger(store) : undefined,
      isNewRevision: state.revisionId !== revision.id,
      newSequence: () => sequence++,
    });
  });
}
