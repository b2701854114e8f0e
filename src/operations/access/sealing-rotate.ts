import { z } from "zod";
import { reseal } from "../../access/rotation.ts";
import { OperationError } from "../../errors.ts";
import { connectionLimit } from "../../security/caller.ts";
import { sealingKeyNames } from "../../security/secrets.ts";
import { auditEntry } from "../../state/audit.ts";
import { defineOperation } from "../operation.ts";

export const sealingRotate = defineOperation({
  id: "sealing.rotate",
  title: "Rotate the sealing key",
  description: "Seals stored secrets again under the newest sealing key. Repeat it until none remain.",
  needs: "admin",
  mcp: false,
  hints: { readOnly: false, destructive: false, idempotent: true, openWorld: false },
  input: z.strictObject({}),
  output: z.object({ resealed: z.number(), remaining: z.number(), unreadable: z.number(), next: z.string() }),
  async handler(_, { services, caller }) {
    if (connectionLimit(caller)) {
      const next = "Use a token that may use all connections.";
      throw new OperationError("forbidden", "The sealing key belongs to the whole installation.", next);
    }
    const [newest = "", ...older] = sealingKeyNames(services.env);
    const counts = await reseal(services);
    if (counts.resealed > 0) await auditEntry(services, caller, "sealing.rotate", newest, `${counts.resealed} values`);
    return { ...counts, next: nextStep(counts, newest, older) };
  },
});

function nextStep(
  { remaining, unreadable }: { remaining: number; unreadable: number },
  newest: string,
  older: string[],
) {
  if (remaining > 0) return "Run this again.";
  if (unreadable > 0) return "No present key opens some values. Put the missing key back, or enter those values again.";
  if (older.length > 0) return `Everything is sealed under ${newest}. Delete the secret ${older.join(" and ")}.`;
  const following = `SEALING_KEY_${Number(newest.split("_")[2] ?? 1) + 1}`;
  return `Everything is sealed under ${newest}. To rotate it, add the secret ${following} and run this again.`;
}
