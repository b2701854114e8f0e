import { z } from "zod";
import { listBearers } from "../../access/bearers.ts";
import { defineOperation, readsState } from "../operation.ts";
import { tokenView } from "./shapes.ts";

export const tokensList = defineOperation({
  id: "tokens.list",
  title: "List tokens",
  description: "Every token that works, and those that ended in the last 30 days, newest first. Never their secrets.",
  needs: "govern",
  hints: readsState,
  input: z.strictObject({}),
  output: z.object({ tokens: z.array(tokenView) }),
  handler: async (_, { services }) => ({ tokens: await listBearers(services, "tokens") }),
});
