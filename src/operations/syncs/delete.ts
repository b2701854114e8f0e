import { z } from "zod";
import { callSyncObject } from "../../engine/object/client.ts";
import { auditEntry } from "../../state/audit.ts";
import { requireSync } from "../../state/syncs.ts";
import { defineOperation } from "../operation.ts";
import { syncName } from "./inputs.ts";

export const syncsDelete = defineOperation({
  id: "syncs.delete",
  title: "Delete a sync",
  description: "Deletes a sync with its ledger, cursors, plans and runs. Nothing is deleted at its destination.",
  needs: "admin",
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: false },
  input: z.strictObject({ sync: syncName }),
  output: z.object({ name: z.string(), status: z.literal("deleted") }),
  async handler(input, { services, caller }) {
    const { id, name } = await requireSync(services, caller, input.sync);
    await callSyncObject(services, id, (object) => object.destroy());
    await auditEntry(services, caller, "syncs.delete", name);
    return { name, status: "deleted" as const };
  },
});
