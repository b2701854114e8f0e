import { z } from "zod";
import { listBearers } from "../../access/bearers.ts";
import { defineOperation, readsState } from "../operation.ts";
import { tokenView } from "./shapes.ts";

export const clientsList = defineOperation({
  id: "clients.list",
  title: "List connected apps",
  description: "The apps that people have let in through OAuth, newest first.",
  needs: "govern",
  hints: readsState,
  input: z.strictObject({}),
  output: z.object({ clients: z.array(tokenView) }),
  handler: async (_, { services }) => ({ clients: await listBearers(services, "clients") }),
});
