import { env } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import { listActivity, PAGE_SIZE } from "../../src/activity/list.ts";
import { createServices } from "../../src/services.ts";
import { adminToken, agent, approver, owner, viewer } from "../support/callers.ts";
import { call, origin, serve } from "../support/worker.ts";
import { company, decide, openAccount, upsert } from "./proposals/support.ts";

const list = (filter, caller = viewer) => call("activity.list", filter, caller);
const idOf = ({ proposal, plan, run }) => proposal?.proposalId ?? plan?.planId ?? run.runId;
const idsOf = async (filter, caller) => (await list(filter, caller)).entries.map(idOf);

async function decidePlan(planId, decision) {
  const { digest } = await call("plans.review", { planId }, approver);
  await call("plans.decide", { planId, digest, decision }, approver);
}

/** A live mirror of 20 records, on a connection of the same name that is both its ends. */
async function liveSync(name) {
  const shop = { status: 200, people: Array.from({ length: 20 }, (_, id) => ({ id, email: `p${id}@example.test` })) };
  const baseUrl = serve(({ method }) =>
    method === "GET" ? Response.json(shop.people) : new Response(null, { status: shop.status }),
  );
  const streams = {
    people: { read: { path: "/people" } },
    copies: { write: { path: "/copies" }, delete: { path: "/copies/{match}" } },
  };
  await call("connections.create", { name, connector: "http", config: { baseUrl, streams } }, adminToken);
  await call("syncs.save", {
    name,
    source: { connection: name, stream: "people", key: "id" },
    destination: { connection: name, stream: "copies", matchOn: "email" },
    mapping: { email: "email" },
    mode: "mirror",
  });
  shop.replaced = (await call("syncs.dryRun", { sync: name })).planId;
  shop.planId = (await call("syncs.dryRun", { sync: name })).planId;
  await decidePlan(shop.planId, "approve");
  await call("syncs.apply", { planId: shop.planId });
  shop.run = (caller) => call("syncs.run", { sync: name }, caller);
  return shop;
}

test("a sync's activity has its plans, holds and the runs that wrote or failed, with who asked and decided", async () => {
  const shop = await liveSync("told");
  await shop.run();
  shop.people.push({ id: 20, email: "new@example.test" });
  const wrote = await shop.run(owner);
  shop.people.push({ id: 21, email: "late@example.test" });
  shop.status = 401;
  const failed = await shop.run();
  shop.status = 200;
  shop.people = shop.people.slice(0, 5);
  const { heldPlanId } = await shop.run();
  await decidePlan(heldPlanId, "reject");

  expect((await list({ sync: "told" })).entries).toMatchObject([
    { outcome: "rejected", plan: { planId: heldPlanId, kind: "deletes", decision: { by: { name: approver.name } } } },
    { outcome: "failed", run: { runId: failed.runId, error: { code: expect.any(String) } } },
    { outcome: "done", run: { runId: wrote.runId, counts: { insert: 1 }, startedBy: { name: owner.name } } },
    {
      outcome: "done",
      plan: { planId: shop.planId, createdBy: { name: agent.name }, decision: { by: { name: approver.name } } },
      run: { counts: { insert: 20 } },
    },
    { outcome: "dropped", plan: { planId: shop.replaced, status: "stale" } },
  ]);
  expect(await idsOf({ connection: "told", outcome: "failed" })).toEqual([failed.runId]);
  expect(await idsOf({ sync: "told", person: "APPROVER" })).toEqual([heldPlanId, shop.planId]);
  expect(await idsOf({ sync: "told", person: owner.name })).toEqual([wrote.runId]);
  expect(await idsOf({ sync: "told", person: "approv" })).toEqual([]);
});

test("each way in which a proposal can end is found under its outcome, and under whoever ended it", async () => {
  const account = await openAccount();
  const { connection, brevo } = account;
  const write = (name) => upsert(`${name}@example.test`, { FIRSTNAME: "Ada" });
  const done = await account.approved(write("done"));
  await account.apply();
  const failed = await account.approved(company());
  brevo.interrupt({ route: /^POST \/companies/, status: 400 });
  await account.apply();
  const rejected = (await decide(await account.pending(write("rejected")), "reject")).proposalId;
  const dropped = await account.pending(write("withdrawn"));
  await call("proposals.withdraw", { proposalId: dropped }, owner);
  const unknown = await account.approved(company("Lost"));
  brevo.interrupt({ route: /^POST \/companies/, afterCommit: true, status: 504 });
  await account.apply();
  const waiting = await account.pending(write("waiting"));

  const expected = { waiting, unknown, dropped, rejected, failed, done };
  expect(await idsOf({ connection })).toEqual(Object.values(expected));
  for (const [outcome, id] of Object.entries(expected)) expect(await idsOf({ connection, outcome })).toEqual([id]);
  expect((await list({ connection, person: owner.name })).entries).toMatchObject([
    { proposal: { proposalId: dropped }, endedBy: { name: owner.name } },
  ]);
  expect(await idsOf({ connection, person: approver.name })).toEqual([unknown, rejected, failed, done]);
});

test("a token that is limited to some connections learns nothing of the others", async () => {
  const [mine, other] = [await openAccount(), await openAccount()];
  const own = await mine.pending(company());
  const foreign = await other.pending(company());
  await liveSync("private");
  const limited = { ...agent, connections: [mine.connection] };
  expect(await idsOf({}, limited)).toEqual([own]);
  const { included } = await call("proposals.waiting", { include: [own, foreign] }, limited);
  expect(included).toMatchObject([{ proposalId: own }]);
  for (const filter of [{ sync: "private" }, { connection: other.connection }])
    await expect(list(filter, limited)).rejects.toMatchObject({ code: expect.stringMatching(/not_found|forbidden/) });
});

describe("with a long history", () => {
  const actor = JSON.stringify({ kind: "schedule", id: "cron", name: "cron" });
  const counts = `json_object('insert', iif(n % ?4 = 0, 1, 0), 'update', 0, 'delete', 0, 'rejected', 0, 'failed', 0, 'deferred', 0)`;
  const series =
    "with recursive series(n) as (select cast(?1 as integer) union all select n + 1 from series where n < ?2)";

  /** Rows `from` to `to` of each table, three to an instant. Every `nth` run wrote a record. */
  function fill(sync, from, to, nth) {
    const statement = (text, ...more) => env.DB.prepare(`${series} ${text}`).bind(from, to, sync, ...more);
    return env.DB.batch([
      statement(
        `insert into runs (id, sync_id, status, counts, started_by, started_at)
        select 'run_' || name || n, id, 'succeeded', ${counts}, ?5, n / 3 from series, syncs where name = ?3`,
        nth,
        actor,
      ),
      statement(
        `insert into plans (id, sync_id, revision_id, kind, windows, facts, digest, created_by, created_at, expires_at, entries)
        select 'pln_' || name || n, id, '', 'window', '[]', '{"counts":{}}', '', ?4, n / 3, 0, '' from series, syncs where name = ?3`,
        actor,
      ),
      statement(
        `insert into proposals (id, connection_id, connection, connector, action, risk, hazards, digest, created_by, created_at, expires_at, changed_at)
        select 'prp_' || name || n, id, name, 'http', 'act', 'low', '[]', '', ?4, n / 3, 0, 0 from series, connections where name = ?3`,
        actor,
      ),
    ]);
  }

  async function walk(filter, between = () => {}) {
    const pages = [await list(filter)];
    while (pages.at(-1).nextCursor) {
      await between();
      pages.push(await list({ ...filter, cursor: pages.at(-1).nextCursor }));
    }
    return pages;
  }

  /** The rows that D1 reads for one call. Drizzle drops that figure, so each statement is run once more. */
  async function rowsRead(filter) {
    const statements = [];
    const prepare = (text) => ({
      bind: (...values) => statements[statements.push(env.DB.prepare(text).bind(...values)) - 1],
    });
    await listActivity({ services: createServices({ ...env, DB: { prepare } }), caller: viewer, origin }, filter);
    return (await env.DB.batch(statements)).reduce((sum, { meta }) => sum + meta.rows_read, 0);
  }

  test("pages give each entry once and newest first, while new ones arrive", async () => {
    await liveSync("paged");
    await fill("paged", 1, 210, 7);
    const pages = await walk({ connection: "paged", person: "the schedule" }, () =>
      env.DB.prepare(
        `insert into runs (id, sync_id, status, counts, started_by, started_at)
        select hex(randomblob(8)), id, 'failed', '{}', ?, 1000 from syncs where name = 'paged'`,
      )
        .bind(actor)
        .run(),
    );
    const entries = pages.flatMap((page) => page.entries);
    expect(pages.map((page) => page.entries.length)).toEqual(Array(450 / PAGE_SIZE).fill(PAGE_SIZE));
    expect(new Set(entries.map(idOf)).size).toBe(210 + 210 + 30);
    const times = entries.map(({ proposal, plan, run }) => (proposal ?? plan)?.createdAt ?? run.startedAt);
    expect(times).toEqual(times.toSorted().reverse());
  });

  test("a call reads no more rows once the history has doubled, and a search that stops early can go on", async () => {
    await liveSync("long");
    const filters = [{}, { sync: "long" }, { person: "nobody" }, { sync: "long", outcome: "unknown" }];
    const measure = () => Promise.all(filters.map(rowsRead));
    await fill("long", 1, 12_000, 4000);
    const before = await measure();
    await fill("long", 12_001, 24_000, 4000);
    for (const [index, rows] of (await measure()).entries()) expect(rows).toBeLessThan(before[index] * 1.1);

    await env.DB.prepare("delete from plans where id like 'pln_long%'").run();
    const pages = await walk({ sync: "long", person: "the schedule" });
    expect(pages[0].searchedTo).toBeDefined();
    expect(pages.flatMap(({ entries }) => entries.map(idOf))).toEqual(
      [24_000, 20_000, 16_000, 12_000, 8000, 4000].map((number) => `run_long${number}`),
    );
  });
});
