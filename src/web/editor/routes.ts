import { Hono } from "hono";
import { connectionsList } from "../../operations/connections/list.ts";
import { syncsGet } from "../../operations/syncs/get.ts";
import { call, type PageContext, type PageEnv, postedForm } from "../page-context.ts";
import { existingSync, newSync } from "./openings.tsx";
import { answerEditor, requireEditor, showEditor } from "./page.tsx";
import { basisOf } from "./save.tsx";
import { asWorking, emptyDefinition } from "./working.ts";

async function openNew(c: PageContext) {
  requireEditor(c);
  return newSync((await call(c, connectionsList)).connections.length > 0);
}

async function openExisting(c: PageContext, from: string | undefined, shown?: string) {
  requireEditor(c);
  const sync = await call(c, syncsGet, { sync: c.req.param("name") });
  const live = from === "live" ? sync.live : undefined;
  const basis = basisOf(sync);
  const opening = existingSync(sync, (shown ?? basis) !== basis ? "replaced" : live ? "live" : "newest");
  return { opening, start: live ?? sync.definition, basis };
}

export const editorRoutes = new Hono<PageEnv>()
  .get("/new", async (c) => showEditor(c, await openNew(c), { view: "form", working: emptyDefinition() }))
  .post("/new", async (c) => answerEditor(c, await openNew(c), await postedForm(c)))
  .get("/syncs/:name/edit", async (c) => {
    const { opening, start, basis } = await openExisting(c, c.req.query("from"));
    return showEditor(c, opening, { view: "form", working: asWorking(start), basis });
  })
  .post("/syncs/:name/edit", async (c) => {
    const form = await postedForm(c);
    return answerEditor(c, (await openExisting(c, form.one("from"), form.one("basis"))).opening, form);
  });
