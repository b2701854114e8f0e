import { z } from "zod";
import { instantiate, recipeNamed, recipeView } from "../../recipes/instantiate.ts";
import { defineOperation, readsProvider } from "../operation.ts";

export const recipesGet = defineOperation({
  id: "recipes.get",
  title: "Get a recipe",
  description: "A recipe's definition, fitted to your connections, and what is left to fill in.",
  needs: "read",
  mcp: false,
  hints: readsProvider,
  input: z.strictObject({
    recipe: z.string(),
    source: z.string().optional().describe("A connection"),
    destination: z.string().optional().describe("A connection"),
  }),
  output: recipeView,
  handler: async ({ recipe, ...named }, { services, caller }) =>
    instantiate(services, caller, recipeNamed(recipe), named),
});
