import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { signInApprover } from "../support/approver.ts";
import { startLocal } from "../support/local.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { createDatabase } from "../support/postgres.ts";

let db;
let local;
let approve;
let sink;
/** Gets each batch before it is answered. */
let receive;

beforeAll(async () => {
  [db, local] = await Promise.all([createDatabase(), startLocal()]);
  sink = await serveOnLoopback(async (request) => {
    await receive(await request.json());
    return Response.json({});
  });
  approve = await signInApprover(local);
  const connect = (name, connector, config) =>
    local.call("connections.create", { name, connector, config }, local.adminToken);
  await connect("shop", "postgres", { url: db.url });
  await connect("sink", "http", {
    baseUrl: sink.url,
    streams: { rows: { write: { path: "/rows", batchSize: 1000 } } },
  });
});

afterAll(async () => {
  await local?.stop();
  sink?.close();
  await db?.drop();
});

async function ended(started) {
  let run = await started;
  while (run.status === "running") run = await local.call("state.get", { id: run.runId, waitSeconds: 20 });
  expect(run).toMatchObject({ status: "succeeded" });
  return run;
}

/** Saves the definition and has a person approve its first plan. */
async function approvedPlan(definition, limit) {
  await local.call("syncs.save", definition);
  const plan = await local.call("syncs.dryRun", { sync: definition.name, limit });
  await approve(plan.approvalUrl);
  return plan;
}

/** A table `(id, at, note)` with a sync of the same name to the sink. */
async function synced(name, type, rows, limit) {
  await db.sql.unsafe(`create table ${name} (id int primary key, at ${type}, note text); create index on ${name} (at, id);
    insert into ${name} ${rows}`);
  const arrived = [];
  receive = (batch) => arrived.push(...batch);
  const plan = await approvedPlan(
    {
      name,
      source: { connection: "shop", stream: name, cursorField: "at" },
      destination: { connection: "sink", stream: "rows", matchOn: "id" },
      mapping: { id: "id", note: "note" },
    },
    limit,
  );
  const sentBy = async (started) => {
    await ended(started);
    return arrived
      .splice(0)
      .map(({ id }) => id)
      .sort((a, b) => a - b);
  };
  return {
    plan,
    arrived,
    add: (values, sql = db.sql) => sql.unsafe(`insert into ${name} values ${values}`),
    run: () => sentBy(local.call("syncs.run", { sync: name })),
    apply: ({ planId }) => sentBy(local.call("syncs.apply", { planId })),
    dryRun: () => local.call("syncs.dryRun", { sync: name, limit }),
  };
}

describe("a sync from Postgres", () => {
  test("delivers a new row with the same timestamp and a lower key, and not the old row again", async () => {
    const sync = await synced("ties", "timestamptz", "values (5, '2020-01-01Z')");
    expect(await sync.run()).toEqual([5]);
    await sync.add("(1, '2020-01-01Z')");
    expect(await sync.run()).toEqual([1]);
    expect(await sync.run()).toEqual([]);
  });

  test("delivers all rows, and an edit behind its position, in windows of one", async () => {
    const sync = await synced("edited", "timestamptz", "select i, '2020-01-01Z' from generate_series(1, 4) i", 1);
    const sent = [await sync.apply(sync.plan), await sync.apply(await sync.dryRun())];
    await db.sql`update edited set at = now(), note = 'edited' where id = 1`;
    for (let left = 3; left > 0; left--) sent.push(await sync.apply(await sync.dryRun()));
    expect(sent).toEqual([[1], [2], [3], [4], [1]]);
  });

  test("delivers a row whose transaction commits hours after its timestamp", async () => {
    const sync = await synced("late", "timestamptz", "values (1, now() - interval '1 day')");
    expect(await sync.run()).toEqual([1]);
    await db.sql.begin(async (open) => {
      await sync.add("(2, now() - interval '6 hours')", open);
      await sync.add("(3, now())");
      expect(await sync.run()).toEqual([3]);
      expect(await sync.run()).toEqual([]);
    });
    expect(await sync.run()).toEqual([2]);
  });

  test("skips nothing in a zone-less column that is written in Los Angeles", async () => {
    const sync = await synced("zoneless", "timestamp", "values (1, now() at time zone 'UTC')");
    expect(await sync.run()).toEqual([1]);
    await sync.add("(2, now() at time zone 'America/Los_Angeles')");
    expect(await sync.run()).toEqual([2]);
  });

  test("delivers rows with a null cursor value, once each", async () => {
    const sync = await synced("nulls", "timestamptz", "values (1, now()), (2, null), (3, now())");
    expect(await sync.apply(sync.plan)).toEqual([1, 2, 3]);
    await sync.add("(4, null)");
    expect(await sync.run()).toEqual([4]);
  });

  test("delivers 50,000 rows of one timestamp in five windows", async () => {
    const sync = await synced("bulk", "timestamptz", "select i, '2020-01-01Z' from generate_series(1, 50000) i");
    const windows = [];
    for (let plan = sync.plan; ; plan = await sync.dryRun()) {
      windows.push(await sync.apply(plan));
      if (!plan.more) break;
    }
    expect(windows.map(({ length }) => length)).toEqual([10_000, 10_000, 10_000, 10_000, 10_000]);
    expect(new Set(windows.flat()).size).toBe(50_000);
  });

  test("loses nothing when local mode is killed with -9 in the middle of 100,000 rows", async () => {
    const sync = await synced("killed", "timestamptz", "select i, now() from generate_series(1, 100000) i", 1);
    const kept = (await sync.apply(sync.plan)).map((id) => ({ id }));
    const halfway = Promise.withResolvers();
    const killed = Promise.withResolvers();
    let stalled = 0;
    // From halfway on nothing is answered. Every other such batch has landed all the same.
    receive = async (batch) => {
      const late = kept.length >= 50_000;
      if (!late || stalled++ % 2 === 0) kept.push(...batch);
      if (stalled >= 2) halfway.resolve();
      if (late) await killed.promise;
    };
    const { runId } = await local.call("syncs.run", { sync: "killed", waitSeconds: 0 });
    await halfway.promise;
    await local.kill();
    expect(kept.length).toBeLessThan(60_000);
    receive = (batch) => kept.push(...batch);
    killed.resolve();

    await local.start();
    await local.tick();
    await vi.waitFor(async () => expect((await local.call("state.get", { id: runId })).status).toBe("succeeded"), {
      timeout: 100_000,
      interval: 200,
    });
    expect(new Set(kept.map(({ id }) => id)).size).toBe(100_000);
    // Only what was in flight is sent again.
    expect(kept.length).toBeLessThanOrEqual(106_000);
    receive = (batch) => sync.arrived.push(...batch);
    expect(await sync.run()).toEqual([]);
  }, 180_000);
});

test("a mirror into Postgres treats two spellings of an address as one person, renames and deletes", async () => {
  await db.sql.unsafe(`create table leads (id int primary key, email text, score numeric, seen timestamp);
    insert into leads values (1, 'jane@example.test', 1.50, '2020-07-01 10:00'), (2, 'Bo@Example.test', 2, null),
      (3, 'cy@example.test', 3, null);
    create table members (id serial, email text unique, name text not null default 'new', score numeric(4,2), seen timestamp);
    insert into members (email, name) values ('Jane@Example.test', 'Jane')`);
  const members = async () => [
    ...(await db.sql`select email, name, score, seen::text from members order by id`.values()),
  ];
  const plan = await approvedPlan({
    name: "members",
    source: { connection: "shop", stream: "leads" },
    destination: { connection: "shop", stream: "members", matchOn: "email" },
    mode: "mirror",
    timezone: "America/Los_Angeles",
    mapping: { email: "email", score: "score", seen: "seen" },
  });
  expect(plan.counts).toMatchObject({ insert: 2, update: 1 });
  await ended(local.call("syncs.apply", { planId: plan.planId }));

  await db.sql.unsafe("update leads set email = 'bob@example.test' where id = 2; delete from leads where id = 3");
  await ended(local.call("syncs.run", { sync: "members" }));
  expect(await members()).toEqual([
    ["Jane@Example.test", "Jane", "1.50", "2020-07-01 10:00:00"],
    ["bob@example.test", "new", "2.00", null],
  ]);
});
