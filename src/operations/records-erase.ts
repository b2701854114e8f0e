import { z } from "zod";
import { addErasure } from "../engine/diff/erasures.ts";
import { callSyncObject } from "../engine/object/client.ts";
import { OperationError } from "../errors.ts";
import { eraseFromProposals } from "../proposals/erase.ts";
import { foldMatch } from "../records/values.ts";
import { connectionLimit } from "../security/caller.ts";
import { auditEntry } from "../state/audit.ts";
import { eraseFromReasons } from "../state/plans.ts";
import { listSyncs, newestRevision } from "../state/syncs.ts";
import { defineOperation } from "./operation.ts";

export const recordsErase = defineOperation({
  id: "records.erase",
  title: "Erase a person",
  description:
    "Removes a person, by match value such as an email, from every ledger and proposal, and keeps every sync from delivering them again. Cannot be undone. Deletes nothing at providers.",
  needs: "admin",
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: false },
  input: z.strictObject({ match: z.string().trim().min(1).max(1000) }),
  output: z.object({
    /** The syncs that had delivered them. */
    syncs: z.array(z.string()),
    proposals: z.number(),
    withdrawn: z.array(z.string()),
    /** The connections that may still hold them. */
    remainsAt: z.array(z.string()),
    next: z.string(),
  }),
  async handler(input, { services, caller }) {
    if (connectionLimit(caller)) {
      throw new OperationError(
        "forbidden",
        "An erasure reaches every sync, and this token is limited to some connections.",
        "Use an admin token with no such limit.",
      );
    }
    const match = foldMatch(input.match);
    // This comes first, so that no run can deliver the person again. If a later step fails, repeating the call finishes
    // the work.
    await addErasure(services, match);
    await auditEntry(services, caller, "records.erase", "a person");
    await eraseFromReasons(services, match);
    const delivered = [];
    for (const sync of await listSyncs(services, caller)) {
      if (await callSyncObject(services, sync.id, (object) => object.erase(match))) delivered.push(sync);
    }
    const { erased, withdrawn, sentTo } = await eraseFromProposals(services, match);
    const ends = delivered
      .map((sync) => (sync.live ?? newestRevision(sync)).definition)
      .flatMap(({ source, destination }) => [source.connection, destination.connection]);
    const remainsAt = [...new Set([...ends, ...sentTo])];
    const next =
      remainsAt.length > 0
        ? `Delete them at ${remainsAt.join(", ")}: nothing was removed there.`
        : "Nothing that Countersign wrote names them. Providers may hold them all the same.";
    return { syncs: delivered.map(({ name }) => name), proposals: erased, withdrawn, remainsAt, next };
  },
});
