import { z } from "zod";
import { applyErasure } from "../../proposals/erasure/apply.ts";
import { viewOf } from "../../proposals/reading.ts";
import { proposalView } from "../../proposals/views.ts";
import { defineOperation } from "../operation.ts";

export const recordsApplyErasure = defineOperation({
  id: "records.applyErasure",
  title: "Finish an approved erasure",
  description: "Carries out what is left of an approved request for erasure, and gives its receipt. Safe to repeat.",
  needs: "write",
  mcp: false,
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: true },
  input: z.strictObject({ proposalId: z.string() }),
  output: proposalView,
  handler: async ({ proposalId }, context) => viewOf(context, await applyErasure(context, proposalId)),
});
