import { z } from "zod";
import { offersFor, offerView } from "../../recipes/offers.ts";
import { listConnections } from "../../state/connections.ts";
import { defineOperation, readsState } from "../operation.ts";

export const recipesList = defineOperation({
  id: "recipes.list",
  title: "List recipes",
  description: "Ready sync definitions, and the connections that each could use.",
  needs: "read",
  // Agents find recipes through connections.describe.
  mcp: false,
  hints: readsState,
  input: z.strictObject({}),
  output: z.object({ recipes: z.array(offerView) }),
  handler: async (_, { services, caller }) => ({ recipes: offersFor(await listConnections(services, caller)) }),
});
