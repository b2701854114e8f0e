import { z } from "zod";
import { INBOX_SIZE, waiting } from "../../proposals/inbox.ts";
import { proposalView, waitingView } from "../../proposals/views.ts";
import { defineOperation, readsState } from "../operation.ts";

export const proposalsWaiting = defineOperation({
  id: "proposals.waiting",
  title: "List open proposals",
  description: "The oldest open proposals, in the order of their queues. No provider is asked.",
  needs: "read",
  mcp: false,
  hints: readsState,
  input: z.strictObject({
    include: z.array(z.string()).max(INBOX_SIZE).optional().describe("Ids of proposals to give too, open or not"),
  }),
  output: z.object({ proposals: z.array(waitingView), total: z.number(), included: z.array(proposalView).optional() }),
  handler: ({ include }, context) => waiting(context, include),
});
