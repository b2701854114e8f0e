import { Hono } from "hono";
import type { PublicError } from "../../errors.ts";
import { activityList } from "../../operations/activity-list.ts";
import { connectionsList } from "../../operations/connections/list.ts";
import { syncsList } from "../../operations/syncs/list.ts";
import { LinkButton } from "../design/forms.tsx";
import { BackLink, Heading } from "../design/layout.tsx";
import { Card, ErrorNotice } from "../design/parts.tsx";
import { call, type PageContext, type PageEnv } from "../page-context.ts";
import { attempt, showPage } from "../respond.tsx";
import { readRun } from "../state.ts";
import { RunTable } from "../syncs/runs.tsx";
import { ActivityPage } from "./page.tsx";

const section = "Activity";

/** The form offers only what exists, so a refusal comes from an old or edited address. */
function inPlainWords(error: PublicError): PublicError {
  const next = "Choose the filters again.";
  if (error.code === "not_found") return { ...error, next };
  return error.code === "invalid_input"
    ? { ...error, message: "This address has a filter or a page that does not exist.", next }
    : error;
}

async function showActivity(c: PageContext) {
  const given = (name: string) => c.req.query(name)?.trim() || undefined;
  const [connection, sync, person, outcome, cursor] = ["connection", "sync", "person", "outcome", "cursor"].map(given);
  const filters = { connection, sync, person, outcome };
  const [{ value, error }, { connections }, active, retired] = await Promise.all([
    attempt(call(c, activityList, { ...filters, cursor })),
    call(c, connectionsList),
    call(c, syncsList),
    call(c, syncsList, { retired: true }),
  ]);
  const names = (all: { name: string }[]) => all.map(({ name }) => name);
  return showPage(
    c,
    { title: section, section, error: error && inPlainWords(error) },
    <ActivityPage
      activity={value}
      filters={filters}
      paged={cursor !== undefined}
      connections={names(connections)}
      syncs={names([...active.syncs, ...retired.syncs])}
    />,
  );
}

/** The receipt of an apply is its plan's page. */
async function showRun(c: PageContext, id: string) {
  const run = await readRun(c, id);
  if (run.planId) return c.redirect(`/plans/${run.planId}`);
  const title = `Run of the sync “${run.sync}”`;
  return showPage(
    c,
    { title, section },
    <>
      <Heading
        above={<BackLink href={`/activity?sync=${run.sync}`}>Its activity</BackLink>}
        title={title}
        actions={<LinkButton href={`/syncs/${run.sync}`}>Open the sync</LinkButton>}
      />
      <ErrorNotice error={run.error} />
      <Card>
        <RunTable runs={[{ ...run, error: undefined }]} />
      </Card>
    </>,
  );
}

export const activityRoutes = new Hono<PageEnv>()
  .get("/activity", showActivity)
  .get("/runs/:id", (c) => showRun(c, c.req.param("id")));
