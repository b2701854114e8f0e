import { z } from "zod";
import { errorView } from "../../errors.ts";
import { decideMany, INBOX_SIZE } from "../../proposals/inbox.ts";
import { proposalStatus } from "../../proposals/views.ts";
import { defineOperation } from "../operation.ts";

export const proposalsDecideMany = defineOperation({
  id: "proposals.decideMany",
  title: "Approve or reject several proposals",
  description: "Decides proposals from a list. Only low-risk ones with no hazard can be approved without their page.",
  needs: "decide",
  mcp: false,
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: false },
  input: z.strictObject({
    decisions: z
      .array(z.strictObject({ proposalId: z.string(), digest: z.string() }))
      .min(1)
      .max(INBOX_SIZE),
    decision: z.enum(["approve", "reject"]),
  }),
  output: z.object({
    results: z.array(
      z.object({ proposalId: z.string(), status: proposalStatus.optional(), error: errorView.optional() }),
    ),
  }),
  handler: async ({ decisions, decision }, context) => ({
    results: await decideMany(context, decisions, decision === "approve"),
  }),
});
