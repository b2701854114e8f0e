import { addErasure } from "../../engine/diff/erasures.ts";
import { callSyncObject } from "../../engine/object/client.ts";
import type { Services } from "../../services.ts";
import type { IdField } from "../../state/identifiers.ts";
import { eraseFromReasons } from "../../state/plans.ts";
import type { Sync } from "../../state/syncs.ts";
import { eraseFromProposals } from "../erase.ts";
import { eraseFromOverrides } from "../overrides.ts";

/** Countersign's own erasure, from `syncs` and every proposal. With `fields`, the value is an id that counts only there. */
export async function eraseLocally(services: Services, match: string, syncs: Sync[], fields?: IdField[]) {
  // This comes first, so that no run can deliver the person again. If a later step fails, repeating the call finishes
  // the work.
  await addErasure(services, match, fields);
  await eraseFromReasons(
    services,
    match,
    syncs.map(({ id }) => id),
  );
  const delivered: Sync[] = [];
  for (const sync of syncs) {
    if (await callSyncObject(services, sync.id, (object) => object.erase(match))) delivered.push(sync);
  }
  const proposals = await eraseFromProposals(services, match, fields);
  await eraseFromOverrides(services, match, fields);
  return { delivered, ...proposals };
}
