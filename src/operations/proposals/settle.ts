import { z } from "zod";
import { settle } from "../../proposals/decisions.ts";
import { viewOf } from "../../proposals/reading.ts";
import { proposalView } from "../../proposals/views.ts";
import { defineOperation } from "../operation.ts";

export const proposalsSettle = defineOperation({
  id: "proposals.settle",
  title: "Settle an unknown outcome",
  description: "Records what a person found at the provider: the write landed (applied) or it did not (failed).",
  needs: "decide",
  mcp: false,
  hints: { readOnly: false, destructive: false, idempotent: true, openWorld: false },
  input: z.strictObject({
    proposalId: z.string(),
    outcome: z.enum(["applied", "failed"]),
    note: z.string().max(1000).optional(),
  }),
  output: proposalView,
  handler: async (input, context) => viewOf(context, await settle(context, input)),
});
