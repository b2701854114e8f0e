import { Hono } from "hono";
import { plansDecide } from "../../operations/plans/decide.ts";
import { plansReview } from "../../operations/plans/review.ts";
import { syncsApply } from "../../operations/syncs/apply.ts";
import { syncsDryRun } from "../../operations/syncs/dry-run.ts";
import { recordQuery } from "../approval/search.tsx";
import { call, type PageContext, type PageEnv, postedForm } from "../page-context.ts";
import { type Outcome, showPage, submit } from "../respond.tsx";
import { WAIT_SECONDS } from "../syncs/progress.tsx";
import { rejectedRecords } from "../syncs/rejected.tsx";
import { listNames } from "./list-names.ts";
import { PlanPage } from "./page.tsx";

async function showPlan(c: PageContext, planId: string, outcome?: Outcome, note?: string) {
  const query = recordQuery(c);
  const review = await call(c, plansReview, { planId, ...query });
  const { run, plan } = review;
  const ended = run && run.status !== "running";
  const rejected = ended && run.counts.rejected > 0 && (await rejectedRecords(c, plan.sync));
  const lists = await listNames(c, review);
  const page = <PlanPage review={review} query={query} note={note} rejected={rejected} lists={lists} />;
  return showPage(c, { title: `Plan for ${plan.sync}`, section: "Inbox", ...outcome }, page);
}

export const planRoutes = new Hono<PageEnv>()
  .get("/:id", (c) => showPlan(c, c.req.param("id")))
  .post("/:id", async (c) => {
    const [planId, form] = [c.req.param("id"), await postedForm(c)];
    const [digest, note] = ["digest", "note"].map(form.one);
    const receipt = `/plans/${planId}`;
    const decide = (decision: string) => call(c, plansDecide, { planId, digest, decision, note }).then(() => receipt);
    const apply = () => call(c, syncsApply, { planId, waitSeconds: WAIT_SECONDS }).then(() => receipt);
    async function again() {
      const { sync, kind, scope, limit } = (await call(c, plansReview, { planId })).plan;
      const fresh = await call(c, syncsDryRun, kind === "deletes" ? { sync, deletes: true } : { sync, scope, limit });
      return `/plans/${fresh.planId}`;
    }
    return submit(
      c,
      (outcome) => showPlan(c, planId, outcome, note),
      () =>
        form.one("intent")
          ? form.choose("intent", { apply, again })
          : form.choose("decision", {
              approve: () => decide("approve"),
              approve_and_apply: () => decide("approve").then(apply),
              reject: () => decide("reject"),
            }),
    );
  });
