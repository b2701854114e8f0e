import { Hono } from "hono";
import { invoke } from "../../operations/operation.ts";
import { recipesGet } from "../../operations/recipes/get.ts";
import { syncsList } from "../../operations/syncs/list.ts";
import { syncsSave } from "../../operations/syncs/save.ts";
import { call, type PageContext, type PageEnv, postedForm, typedJson } from "../page-context.ts";
import { type Outcome, showPage, submit } from "../respond.tsx";
import { planSaved, showWarnings } from "../syncs/saved.tsx";
import { RecipePage } from "./pages.tsx";

const section = "Syncs";

async function showRecipe(c: PageContext, name: string, outcome?: Outcome, typed?: string) {
  const [recipe, { syncs }] = await Promise.all([call(c, recipesGet, { recipe: name }), call(c, syncsList)]);
  const page = <RecipePage recipe={recipe} taken={syncs.some((sync) => sync.name === name)} typed={typed} />;
  return showPage(c, { title: recipe.title, section, ...outcome }, page);
}

export const recipeRoutes = new Hono<PageEnv>()
  .get("/:name", (c) => showRecipe(c, c.req.param("name")))
  .post("/:name", async (c) => {
    const typed = (await postedForm(c)).one("definition") ?? "";
    return submit(
      c,
      (outcome) => showRecipe(c, c.req.param("name"), outcome, typed),
      async () => {
        const saved = await invoke(syncsSave, typedJson(typed, "The definition is not valid JSON."), c.var.context);
        return saved.warnings ? showWarnings(c, saved) : planSaved(c, saved);
      },
    );
  });
