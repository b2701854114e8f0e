import { z } from "zod";
import { auditEntry } from "../state/audit.ts";
import { settingChange } from "../state/settings.ts";
import { DEFAULT_UNDO_DAYS, defaultUndoDays, UNDO_DAYS } from "../state/undo-sets.ts";
import { defineOperation, readsState } from "./operation.ts";

const output = z.object({ undoDays: z.int().nullable() });

export const undoGetDefault = defineOperation({
  id: "undo.getDefault",
  title: "Get the default for undo",
  description: "For how many days runs keep old values where their definition has no undoDays. Null if they keep none.",
  needs: "govern",
  mcp: false,
  hints: readsState,
  input: z.strictObject({}),
  output,
  handler: async (_, { services }) => ({ undoDays: (await defaultUndoDays(services)) ?? null }),
});

export const undoSetDefault = defineOperation({
  id: "undo.setDefault",
  title: "Set the default for undo",
  description:
    "Makes every sync that has no undoDays keep, for this many days, the destination values that it overwrites or deletes. Null turns that off.",
  needs: "govern",
  mcp: false,
  hints: { readOnly: false, destructive: false, idempotent: true, openWorld: false },
  input: z.strictObject({ undoDays: z.int().min(1).max(UNDO_DAYS.most).nullable() }),
  output,
  async handler({ undoDays }, { services, caller }) {
    const { statement } = await settingChange(services, DEFAULT_UNDO_DAYS, String(undoDays ?? ""));
    const detail = undoDays ? `Old values are kept for ${undoDays} days.` : "No old values are kept.";
    await services.db.batch([statement, auditEntry(services, caller, "undo.setDefault", "undo", detail)]);
    return { undoDays };
  },
});
