import { Hono } from "hono";
import { connectionsList } from "../../operations/connections/list.ts";
import { recipesList } from "../../operations/recipes/list.ts";
import { syncsControl } from "../../operations/syncs/control.ts";
import { syncsDelete } from "../../operations/syncs/delete.ts";
import { syncsDryRun } from "../../operations/syncs/dry-run.ts";
import { syncsExplain } from "../../operations/syncs/explain.ts";
import { syncsGet } from "../../operations/syncs/get.ts";
import { syncsList } from "../../operations/syncs/list.ts";
import { syncsRun } from "../../operations/syncs/run.ts";
import { syncsSave } from "../../operations/syncs/save.ts";
import { type HoldKind, holdKinds } from "../../state/schema/syncs.ts";
import { BackLink, Heading } from "../design/layout.tsx";
import { Pager } from "../design/paging.tsx";
import { Card, Empty, Notice } from "../design/parts.tsx";
import { call, type PageContext, type PageEnv, type PostedForm, pageNumber, postedForm } from "../page-context.ts";
import { RecipeList } from "../recipes/pages.tsx";
import { attempt, type Outcome, showFragment, showPage, submit } from "../respond.tsx";
import { listRuns, readRun } from "../state.ts";
import { findConnector } from "../words.ts";
import { namesById } from "./definition-text.ts";
import type { Inquiry } from "./explanation.tsx";
import { SyncList } from "./list.tsx";
import { SyncPage } from "./page.tsx";
import { CaughtUp, Progress, WAIT_SECONDS } from "./progress.tsx";
import { downloadFaults, invalidValues, rejectedRecords } from "./rejected.tsx";
import { CHART_RUNS, RunTable } from "./runs.tsx";
import { planSaved, showWarnings } from "./saved.tsx";
import { RevertInstead } from "./undo.tsx";

const section = "Syncs";
const RUNS_A_PAGE = 50;

/** The search box takes a match value or a source key. The text is tried as a match value first, and then as a key. */
async function inquire(c: PageContext, sync: string): Promise<Inquiry | undefined> {
  const who = c.req.query("who")?.trim();
  if (!who) return undefined;
  const explain = (by: "match" | "key") => attempt(call(c, syncsExplain, { sync, [by]: who }));
  const byMatch = await explain("match");
  const found = ({ value }: typeof byMatch) =>
    value?.records.some(({ state }) => state !== "unknown" && state !== "not_in_source");
  const byKey = found(byMatch) || who.includes("@") ? undefined : await explain("key");
  const { value, error } = byKey && found(byKey) ? byKey : byMatch;
  return { who, records: value?.records ?? [], fault: error?.message };
}

async function showSync(c: PageContext, name: string, outcome?: Outcome) {
  const sync = await call(c, syncsGet, {
    sync: name,
    history: true,
    before: Number(c.req.query("before")) || undefined,
  });
  const [{ runs }, inquiry, rejected, invalid, { connections }] = await Promise.all([
    listRuns(c, name, CHART_RUNS),
    inquire(c, name),
    rejectedRecords(c, name, sync.rejected),
    invalidValues(c, name, sync.live ?? sync.definition),
    call(c, connectionsList),
  ]);
  const { destination } = sync.live ?? sync.definition;
  const connector = findConnector(connections.find((each) => each.name === destination.connection)?.connector);
  const lists = { options: connector?.lists?.options, names: namesById(sync.resolution?.lists) };
  return showPage(
    c,
    { title: name, section, ...outcome },
    <SyncPage sync={sync} runs={runs} inquiry={inquiry} rejected={[rejected, invalid]} lists={lists} />,
  );
}

/** A plan's page posts `clear` and the draft that it shows. The history posts neither. */
async function revert(c: PageContext, name: string, form: PostedForm) {
  const [revision, choice, shownDraft] = ["revision", "clear", "draftId"].map(form.one);
  const save = (clear: boolean) => call(c, syncsSave, { name, revert: Number(revision), clear });
  const { draftId } = await call(c, syncsGet, { sync: name });
  let saved = await save(choice === "yes");
  // Where that version is live again, all that is left to plan is to clear what the later ones wrote.
  if (!choice && saved.status === "live" && saved.revert?.clearable) saved = await save(true);
  if (saved.status === "live") return `/syncs/${name}?done=already_live`;
  return saved.replacedDraft && draftId !== shownDraft ? showWarnings(c, saved) : planSaved(c, saved);
}

export const syncRoutes = new Hono<PageEnv>()
  .get("/syncs", async (c) => {
    const retired = c.req.query("retired") === "yes";
    const [syncs, recipes] = await Promise.all([call(c, syncsList, { retired }), call(c, recipesList)]);
    return showPage(
      c,
      { title: section, section },
      <>
        <SyncList {...syncs} />
        <RecipeList {...recipes} />
      </>,
    );
  })
  .get("/syncs/:name", (c) => showSync(c, c.req.param("name")))
  .get("/syncs/:name/rejected.csv", (c) => downloadFaults(c, c.req.param("name"), "rejected"))
  .get("/syncs/:name/invalid.csv", (c) => downloadFaults(c, c.req.param("name"), "invalid"))
  .get("/syncs/:name/runs", async (c) => {
    const [name, page] = [c.req.param("name"), pageNumber(c)];
    const { runs, more } = await listRuns(c, name, RUNS_A_PAGE, page);
    return showPage(
      c,
      { title: `Runs of ${name}`, section },
      <>
        <Heading above={<BackLink href={`/syncs/${name}`}>{name}</BackLink>} title="Runs" />
        <Card>
          {runs.length > 0 ? <RunTable runs={runs} /> : <Empty icon="sync" title="No runs to show" />}
          <Pager page={page} more={more} />
        </Card>
      </>,
    );
  })
  .get("/syncs/:name/progress", async (c) => {
    const sync = await call(c, syncsGet, { sync: c.req.param("name") });
    return sync.status === "catching_up" ? showFragment(c, <CaughtUp sync={sync} />) : c.body(null, 204);
  })
  .get("/runs/:id/progress", async (c) => {
    const run = await readRun(c, c.req.param("id"));
    return run.status === "running" ? showFragment(c, <Progress run={run} />) : c.body(null, 204);
  })
  .post("/syncs/:name", async (c) => {
    const [sync, form] = [c.req.param("name"), await postedForm(c)];
    const here = `/syncs/${sync}`;
    const run = (full?: true) => () => call(c, syncsRun, { sync, full, waitSeconds: WAIT_SECONDS }).then(() => here);
    const plan = (of?: { held?: HoldKind; undo?: string; audit?: true }) => () =>
      call(c, syncsDryRun, { sync, ...of }).then(({ planId }) => `/plans/${planId}`);
    const controls = syncsControl.input.shape.action.options.map((action) => [
      action,
      () =>
        call(c, syncsControl, { sync, action, key: form.one("key"), draftId: form.one("draftId") }).then(
          ({ status }) => `${status === "deleted" ? "/syncs" : here}?done=${action}`,
        ),
    ]);
    const runAfter = (action: "resend" | "retry_rejected") => async () => {
      const { status } = await call(c, syncsControl, { sync, action, key: form.one("key") });
      return status === "paused" ? `${here}?done=${action}` : run()();
    };
    const notice = form.one("intent") === "undo" && (
      <Notice tone="neutral">
        <RevertInstead sync={sync} />
      </Notice>
    );
    return submit(
      c,
      (outcome) => showSync(c, sync, { ...outcome, notice }),
      () =>
        form.choose("intent", {
          ...Object.fromEntries(controls),
          run: run(),
          full: run(true),
          resend_now: runAfter("resend"),
          retry_now: runAfter("retry_rejected"),
          plan: plan(),
          undo: plan({ undo: form.one("runId") ?? "" }),
          audit: plan({ audit: true }),
          revert: () => revert(c, sync, form),
          ...Object.fromEntries(holdKinds.map((kind) => [`plan_${kind}`, plan({ held: kind })])),
          delete: () => call(c, syncsDelete, { sync }).then(() => "/syncs?done=deleted"),
        }),
    );
  });
