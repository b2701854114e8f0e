import { Hono } from "hono";
import { type FoundView, recordsExport } from "../../operations/records/export.ts";
import { recordsRequestErasure } from "../../operations/records/request-erasure.ts";
import { call, type PageContext, type PageEnv, postedForm } from "../page-context.ts";
import { type Outcome, showPage, submit } from "../respond.tsx";
import { PersonPage } from "./page.tsx";

function showPerson(c: PageContext, match?: string, result?: FoundView, outcome?: Outcome) {
  const page = { title: "Find or erase a person", section: "Privacy" as const, ...outcome };
  return showPage(c, page, <PersonPage match={match} result={result} />);
}

export const recordRoutes = new Hono<PageEnv>()
  .get("/", (c) => showPerson(c))
  .post("/", async (c) => {
    const form = await postedForm(c);
    const match = form.one("match");
    return submit(
      c,
      async (outcome) => showPerson(c, match, undefined, outcome),
      () =>
        form.choose("intent", {
          find: async () => showPerson(c, match, await call(c, recordsExport, { match })),
          download: async () =>
            c.body(JSON.stringify(await call(c, recordsExport, { match }), null, 2), 200, {
              "Content-Type": "application/json; charset=utf-8",
              "Content-Disposition": 'attachment; filename="records.json"',
            }),
          erase: async () => `/proposals/${(await call(c, recordsRequestErasure, { match })).proposalId}`,
        }),
    );
  });
