import { Hono } from "hono";
import type { SyncSummary } from "../../engine/status/views.ts";
import { OperationError } from "../../errors.ts";
import { connectionsList } from "../../operations/connections/list.ts";
import { proposalsDecideMany } from "../../operations/proposals/decide-many.ts";
import { proposalsWaiting } from "../../operations/proposals/waiting.ts";
import { syncsList } from "../../operations/syncs/list.ts";
import { plural } from "../../wording.ts";
import { Notice } from "../design/parts.tsx";
import { call, type PageContext, type PageEnv, postedForm } from "../page-context.ts";
import { type Outcome, showPage, submit } from "../respond.tsx";
import { anyProposal, pendingPlans } from "../state.ts";
import { Inbox } from "./page.tsx";
import { Start } from "./start.tsx";

async function showStart(c: PageContext) {
  const { connections } = await call(c, connectionsList);
  return showPage(
    c,
    { title: "Get started", section: "Inbox" },
    <Start connections={connections.map(({ name }) => name)} />,
  );
}

/** A sync with an open plan is left out, since the plan stands for it. */
function needsAttention({ status, planId, runId, nextRunAt, lostFields }: SyncSummary): boolean {
  if (status === "failing" || status === "stalled") return true;
  if (status === "catching_up") return !runId && !nextRunAt;
  return (status === "waiting" || (status === "degraded" && lostFields !== undefined)) && !planId;
}

async function showInbox(c: PageContext, outcome?: Outcome) {
  const [plans, waiting, { syncs }] = await Promise.all([
    pendingPlans(c),
    call(c, proposalsWaiting),
    call(c, syncsList),
  ]);
  if (syncs.length === 0 && !outcome && !(await anyProposal(c))) return showStart(c);
  return showPage(
    c,
    { title: "Inbox", section: "Inbox", ...outcome },
    <Inbox plans={plans} troubled={syncs.filter(needsAttention)} {...waiting} />,
  );
}

async function decideTicked(c: PageContext) {
  const form = await postedForm(c);
  const decisions = form.all("proposal").map((ticked) => {
    const [proposalId, digest] = ticked.split(":");
    return { proposalId, digest };
  });
  if (decisions.length === 0)
    throw new OperationError("invalid_input", "Nothing was ticked.", "Tick the proposals to decide.");
  const decision = form.one("decision");
  const { results } = await call(c, proposalsDecideMany, { decisions, decision });
  const refused = results.filter(({ error }) => error);
  const decided = plural(results.length - refused.length, "proposal");
  const notice = (
    <>
      {refused.length < results.length && (
        <Notice tone="good" title={decision === "approve" ? `${decided} approved.` : `${decided} rejected.`}>
          {decision === "approve" && "Nothing is sent until an agent applies them, or you do on their pages."}
        </Notice>
      )}
      {refused.map(({ proposalId, error }) => (
        <Notice tone="warn" title="One was not decided.">
          {error?.message} <a href={`/proposals/${proposalId}`}>Open it</a>
        </Notice>
      ))}
    </>
  );
  return showInbox(c, { notice });
}

export const inboxRoutes = new Hono<PageEnv>()
  .get("/", (c) => showInbox(c))
  .get("/start", showStart)
  .post("/", (c) =>
    submit(
      c,
      (outcome) => showInbox(c, outcome),
      () => decideTicked(c),
    ),
  );
