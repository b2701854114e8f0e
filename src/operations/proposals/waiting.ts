import { z } from "zod";
import { waiting } from "../../proposals/inbox.ts";
import { waitingView } from "../../proposals/views.ts";
import { defineOperation, readsState } from "../operation.ts";

export const proposalsWaiting = defineOperation({
  id: "proposals.waiting",
  title: "List open proposals",
  description: "The oldest open proposals, in the order of their queues. No provider is asked.",
  needs: "read",
  mcp: false,
  hints: readsState,
  input: z.strictObject({}),
  output: z.object({ proposals: z.array(waitingView), total: z.number() }),
  handler: (_, context) => waiting(context),
});
