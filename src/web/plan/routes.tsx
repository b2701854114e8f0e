import { Hono } from "hono";
import { holdKindOf } from "../../engine/status/holds.ts";
import { plansDecide } from "../../operations/plans/decide.ts";
import { plansReview } from "../../operations/plans/review.ts";
import { syncsApply } from "../../operations/syncs/apply.ts";
import { syncsDryRun } from "../../operations/syncs/dry-run.ts";
import { syncsGet } from "../../operations/syncs/get.ts";
import { syncsRun } from "../../operations/syncs/run.ts";
import { UNDO_DAYS } from "../../state/undo-sets.ts";
import { recordQuery } from "../approval/search.tsx";
import { refusalFor } from "../approval/words.ts";
import { call, type PageContext, type PageEnv, postedForm } from "../page-context.ts";
import { attempt, type Outcome, showPage, submit } from "../respond.tsx";
import { readPlan, readRun } from "../state.ts";
import { WAIT_SECONDS } from "../syncs/progress.tsx";
import { rejectedRecords } from "../syncs/rejected.tsx";
import { listNames } from "./list-names.ts";
import { PlanPage } from "./page.tsx";
import { isPartial, withDriftAsStale } from "./summary.ts";

async function showPlan(c: PageContext, planId: string, outcome?: Outcome, posted?: { note?: string; keep: boolean }) {
  const query = recordQuery(c);
  const review = withDriftAsStale(await call(c, plansReview, { planId, ...query }));
  const { run, plan } = review;
  const [sync, lists] = await Promise.all([call(c, syncsGet, { sync: plan.sync }), listNames(c, review)]);
  const ended = run && run.status !== "running";
  const rejected = ended && run.counts.rejected > 0 && (await rejectedRecords(c, plan.sync, sync.rejected));
  // A plan can outlast the record of the run that it undoes.
  const undone = plan.undoes ? (await attempt(readRun(c, plan.undoes))).value : undefined;
  const page = (
    <PlanPage {...{ review, sync, query, ...posted, undone, rejected, lists }} alert={outcome?.error?.message} />
  );
  return showPage(c, { title: `Plan for ${plan.sync}`, section: "Inbox", ...outcome }, page);
}

/** A person who turns a sync on means all of it, so a run follows an apply that covers only a part. */
async function applyPlan(c: PageContext, planId: string) {
  const { status } = await call(c, syncsApply, { planId, waitSeconds: WAIT_SECONDS });
  const plan = await readPlan(c, planId);
  if (plan.kind === "draft" && isPartial(plan) && (status === "running" || status === "succeeded"))
    await call(c, syncsRun, { sync: plan.sync, waitSeconds: 0 });
  return `/plans/${planId}`;
}

async function planAgain(c: PageContext, planId: string) {
  const { sync, kind, scope, limit, reason, undoes } = await readPlan(c, planId);
  const held = holdKindOf({ kind });
  if (held && !(await call(c, syncsGet, { sync })).held?.[held])
    return `/syncs/${sync}?done=${held === "deletes" ? "nothing_held" : "no_longer_held"}`;
  const fresh = await call(c, syncsDryRun, { sync, scope, limit, reason, held, undo: undoes, audit: kind === "audit" });
  return `/plans/${fresh.planId}`;
}

export const planRoutes = new Hono<PageEnv>()
  .get("/:id", (c) => showPlan(c, c.req.param("id")))
  .post("/:id", async (c) => {
    const [planId, form] = [c.req.param("id"), await postedForm(c)];
    const [digest, note] = ["digest", "note"].map(form.one);
    const keep = form.one("keep") === "yes";
    const decide = (decision: string) => {
      const allow = (decision === "approve" && form.one("allow") === "yes") || undefined;
      return call(c, plansDecide, {
        planId,
        digest,
        decision,
        note,
        allow,
        undoDays: keep ? UNDO_DAYS.ofTick : undefined,
      }).then(() => `/plans/${planId}`);
    };
    const apply = () => applyPlan(c, planId);
    return submit(
      c,
      ({ error }) => showPlan(c, planId, { error: refusalFor(error) }, { note, keep }),
      () =>
        form.one("intent")
          ? form.choose("intent", { apply, again: () => planAgain(c, planId) })
          : form.choose("decision", {
              approve: () => decide("approve"),
              approve_and_apply: () => decide("approve").then(apply),
              revoke: () => decide("revoke"),
              reject: () => decide("reject"),
            }),
    );
  });
