import { callSyncObject } from "../../engine/object/client.ts";
import { presentCursor } from "../../engine/status/present.ts";
import type { Services } from "../../services.ts";
import { listCursors } from "../../state/history.ts";
import type { Sync } from "../../state/syncs.ts";

export const kinds = ["proposal", "plan", "run", "cursor", "lease"] as const;

export function namesOf(syncs: Sync[]): (id: string) => string {
  const names = new Map(syncs.map(({ id, name }) => [id, name]));
  return (id) => names.get(id) as string;
}

export async function cursorItems(services: Services, syncs: Sync[], id?: string) {
  const nameOf = namesOf(syncs);
  return (await listCursors(services, syncs, id)).map((cursor) => ({
    ...presentCursor(cursor),
    sync: nameOf(cursor.syncId),
  }));
}

export async function leaseItem(services: Services, sync: Sync) {
  const { lease, run } = await callSyncObject(services, sync.id, (object) => object.liveStatus());
  return { id: sync.leaseId, sync: sync.name, ...lease, runId: run?.id };
}
