import { eq } from "drizzle-orm";
import { OperationError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import type { Connection } from "../../state/connections.ts";
import { type Cursor, cursorsOf } from "../../state/cursors.ts";
import { connections } from "../../state/schema/connections.ts";
import { type Revision, syncs } from "../../state/schema/syncs.ts";
import type { Sync } from "../../state/syncs.ts";
import { type Pipeline, withPipeline } from "../definition/pipeline.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Store, SyncState } from "../object/store.ts";
import { type Erased, erasedBy, erasureHashes } from "./erasures.ts";

/** What D1 says about a sync, read in one transaction so that a revision is never paired with a changed account. */
export interface Snapshot {
  sync: Sync;
  connections: Connection[];
  cursors: Cursor[];
  erased: Erased | undefined;
}

export async function loadSnapshot(services: Services, syncId: string): Promise<Snapshot> {
  const { db } = services;
  const [[sync], found, cursors, hashes] = await db.batch([
    db.select().from(syncs).where(eq(syncs.id, syncId)),
    db.select().from(connections),
    cursorsOf(services, syncId),
    erasureHashes(services),
  ]);
  if (!sync) throw new OperationError("not_found", "The sync has been deleted.");
  return { sync, connections: found, cursors, erased: await erasedBy(services, hashes, sync, found) };
}

/** All that is needed to diff a revision's records. A run's slice is one, and so is what `withDiffContext` gives. */
export interface DiffContext {
  pipeline: Pipeline;
  /** Absent where the revision would start an empty one. */
  ledger: Ledger | undefined;
  state: SyncState;
  erased: Erased | undefined;
  /** The revision has not run yet. Its first run tries every rejected record and every held delete again. */
  isNewRevision: boolean;
  newSequence(): number;
}

/** Opens a revision for diffing its records without writing anything. */
export function withDiffContext<T>(
  services: Services,
  store: Store,
  { sync, connections: found, erased }: Snapshot,
  revision: Revision,
  use: (context: DiffContext) => Promise<T>,
): Promise<T> {
  return withPipeline(services, found, revision, sync.createdAt, (pipeline) => {
    const state = store.read();
    let sequence = state.nextSequence;
    return use({
      pipeline,
      state,
      erased,
      ledger: state.ledgerId === pipeline.ledgerId ? new Ledger(store) : undefined,
      isNewRevision: state.revisionId !== revision.id,
      newSequence: () => sequence++,
    });
  });
}
