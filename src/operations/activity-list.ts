import { z } from "zod";
import { activityCursor, listActivity } from "../activity/list.ts";
import { activityView, outcome } from "../activity/views.ts";
import { defineOperation, readsState } from "./operation.ts";
import { syncName } from "./syncs/inputs.ts";

export const activityList = defineOperation({
  id: "activity.list",
  title: "List the activity",
  description:
    "Proposals, plans, and the runs that changed a record or failed, newest first, with who asked, who decided and the outcome.",
  needs: "read",
  mcp: false,
  hints: readsState,
  input: z.strictObject({
    connection: syncName.optional(),
    sync: syncName.optional(),
    person: z.string().max(254).optional().describe("A person's address or a token's name"),
    outcome: outcome.optional(),
    cursor: activityCursor.optional(),
  }),
  output: activityView,
  handler: ({ cursor, ...filter }, context) => listActivity(context, filter, cursor),
});
