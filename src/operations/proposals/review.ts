import { z } from "zod";
import { recordFilter } from "../../engine/status/views.ts";
import { review } from "../../proposals/review.ts";
import { proposalReview } from "../../proposals/views.ts";
import { defineOperation, readsProvider } from "../operation.ts";

export const proposalsReview = defineOperation({
  id: "proposals.review",
  title: "Review a proposal",
  description: "All that a proposal's page shows: its input, the live current values, the queue ahead and its history.",
  needs: "read",
  mcp: false,
  hints: readsProvider,
  input: z.strictObject({
    proposalId: z.string(),
    ...recordFilter.pick({ search: true, op: true, field: true }).shape,
    page: z.int().min(1).max(100_000).optional(),
  }),
  output: proposalReview,
  handler: ({ proposalId, ...request }, context) => review(context, proposalId, request),
});
