import { Hono } from "hono";
import type { SyncSummary } from "../../engine/status/views.ts";
import { connectionsList } from "../../operations/connections/list.ts";
import { proposalsWaiting } from "../../operations/proposals/waiting.ts";
import { syncsList } from "../../operations/syncs/list.ts";
import { INBOX_SIZE } from "../../proposals/inbox.ts";
import { refusalFor } from "../approval/words.ts";
import { ErrorNotice } from "../design/parts.tsx";
import { call, type PageContext, type PageEnv, postedForm } from "../page-context.ts";
import { type Outcome, showPage, submit } from "../respond.tsx";
import { anyProposal, pendingPlans } from "../state.ts";
import { Inbox } from "./page.tsx";
import { Start } from "./start.tsx";
import { decideTicked, sendApproved } from "./together.ts";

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

async function showInbox(c: PageContext, outcome?: Outcome, include?: string[]) {
  const [plans, waiting, { syncs }] = await Promise.all([
    pendingPlans(c),
    call(c, proposalsWaiting, { include }),
    call(c, syncsList),
  ]);
  if (syncs.length === 0 && !outcome && !(await anyProposal(c))) return showStart(c);
  return showPage(
    c,
    { title: "Inbox", section: "Inbox", ...outcome },
    <Inbox plans={plans} troubled={syncs.filter(needsAttention)} {...waiting} />,
  );
}

/** The address names the proposals and not their outcomes, so a reload shows where they stand by then. */
async function handleTogether(c: PageContext) {
  const form = await postedForm(c);
  const { ids, faults } = await (form.one("decision") === "send" ? sendApproved : decideTicked)(c, form);
  if (faults.length === 0) return `/?${new URLSearchParams({ results: ids.join(",") })}`;
  const notice = faults.map(({ proposalId, title, error }) => (
    <ErrorNotice error={refusalFor(error)} title={title}>
      {" "}
      <a href={`/proposals/${proposalId}`}>Open it</a>
    </ErrorNotice>
  ));
  return showInbox(c, { notice }, ids);
}

export const inboxRoutes = new Hono<PageEnv>()
  .get("/", (c) => showInbox(c, undefined, c.req.query("results")?.split(",", INBOX_SIZE)))
  .get("/start", showStart)
  .post("/", (c) =>
    submit(
      c,
      (outcome) => showInbox(c, outcome),
      () => handleTogether(c),
    ),
  );
