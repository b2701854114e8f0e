import { Hono } from "hono";
import { z } from "zod";
import { recipesGet } from "../../operations/recipes/get.ts";
import { syncsList } from "../../operations/syncs/list.ts";
import { recipeNamed } from "../../recipes/instantiate.ts";
import { parseJson } from "../../records/json.ts";
import { freeName } from "../editor/defaults.ts";
import { answerEditor, requireEditor, showEditor } from "../editor/page.tsx";
import { call, type PageEnv, postedForm } from "../page-context.ts";
import { recipeOpening } from "./pages.tsx";
import { startOf } from "./start.ts";

export const recipeRoutes = new Hono<PageEnv>()
  .get("/:name", async (c) => {
    requireEditor(c);
    const [recipe, current, retired] = await Promise.all([
      call(c, recipesGet, { recipe: c.req.param("name") }),
      call(c, syncsList),
      call(c, syncsList, { retired: true }),
    ]);
    const taken = [...current.syncs, ...retired.syncs].map(({ name }) => name);
    const { working, steps } = startOf(recipe);
    const name = freeName(recipe.name, taken, "-");
    return showEditor(c, recipeOpening(recipe, steps, name !== recipe.name), {
      view: "form",
      working: { ...working, name },
    });
  })
  .post("/:name", async (c) => {
    requireEditor(c);
    const form = await postedForm(c);
    const steps = z.array(z.string()).safeParse(parseJson(form.one("steps") ?? "")).data ?? [];
    return answerEditor(c, recipeOpening(recipeNamed(c.req.param("name")), steps), form);
  });
