import { describe, expect, test } from "vitest";
import { createWorld, definition } from "../../simulation/world.ts";
import { adminToken, approver } from "../../support/callers.ts";
import { DAY } from "../../support/time.ts";
import { liveWorld } from "./worlds.ts";

describe("syncs.control", () => {
  test("a pause stops runs and the schedule, and no token lifts a person's", async () => {
    const world = await liveWorld(1, { schedule: "* * * * *" });
    expect((await world.control("pause")).status).toBe("paused");
    expect((await world.control("resume")).status).toBe("healthy");
    await world.control("pause", {}, approver);
    await world.control("pause");
    world.shop.put(2, {});
    await world.timeline.pass(120_000);
    await world.tick();
    await expect(world.run()).rejects.toMatchObject({ code: "conflict" });
    await expect(world.control("resume", {}, adminToken)).rejects.toMatchObject({ code: "forbidden" });
    await world.call("syncs.save", { ...definition, schedule: "*/2 * * * *" });
    expect([(await world.get()).status, world.crm.contacts.size]).toEqual(["paused", 1]);
    await world.control("resume", {}, approver);
    expect((await world.run()).counts.insert).toBe(1);
  });

  test("reset_cursor reads everything again and sends only what differs; resend sends all, or one key", async () => {
    const world = await liveWorld(10);
    await world.control("reset_cursor");
    expect((await world.run()).counts).toMatchObject({ unchanged: 10, update: 0 });
    await world.control("resend");
    expect((await world.run()).counts.update).toBe(10);
    await world.control("resend", { key: 2 });
    expect((await world.run()).counts.update).toBe(1);
    await expect(world.control("resend", { key: "99" })).rejects.toMatchObject({ code: "not_found" });
  });

  test("a running sync shows its progress", async () => {
    const world = createWorld({ crm: { batch: 10 }, latency: () => 200 });
    world.shop.fill(600);
    await world.activated();
    await world.call("syncs.run", { sync: "people" });
    await world.timeline.pass(2500);
    const { status, lastRun } = await world.get();
    expect([status, lastRun.progress.total]).toEqual(["catching_up", 600]);
    expect(lastRun.progress.read).toBeGreaterThan(0);
    expect(lastRun.counts.insert).toBeGreaterThanOrEqual(lastRun.progress.read);
  });
});

describe("syncs.explain", () => {
  test("says why each record is or is not delivered", async () => {
    const source = { ...definition.source, where: [{ field: "group", op: "eq", value: "a" }] };
    const odd = { 2: { group: "b" }, 3: { name: "refused" }, 6: { email: "person5@example.test" } };
    const world = await liveWorld(8, { source }, {}, (id) => odd[id] ?? {});
    world.shop.put(4, { name: "Changed" });
    world.shop.rows.delete(7);
    world.crm.contacts.delete("person8@example.test");
    const about = async (input) => (await world.call("syncs.explain", input)).records[0];
    const states = [];
    for (let key = 1; key <= 7; key++) states.push((await about({ sync: "people", key })).state);
    expect(states).toEqual([
      "delivered",
      "filtered_out",
      "rejected",
      "pending",
      "superseded",
      "delivered",
      "not_in_source",
    ]);
    expect(await about({ match: "Person2@Example.test" })).toMatchObject({
      sync: "people",
      key: "2",
      why: expect.stringContaining('group eq "a"'),
    });
    expect(await about({ match: "person4@example.test" })).toMatchObject({
      mapped: { name: "Changed" },
      destination: { name: "Name 4" },
    });
    expect(await about({ key: "8" })).toMatchObject({ destination: null, next: expect.stringContaining("resend") });
    expect((await about({ sync: "people", match: "nobody@example.test" })).state).toBe("not_in_source");
  });

  test("pages through the rejected records", async () => {
    const world = await liveWorld(240, {}, {}, (id) => (id % 2 === 0 ? { name: "refused" } : {}));
    const keys = new Set();
    for (let page, more = true; more; more = page !== undefined) {
      const result = await world.call("syncs.explain", { sync: "people", page });
      for (const { key } of result.records) keys.add(key);
      page = result.nextPage;
    }
    expect(keys.size).toBe(120);
  });
});

describe("records.erase", () => {
  test("takes a person out of the ledger, keeps only a hash, and no run delivers them again", async () => {
    const world = await liveWorld(3, { mode: "mirror" });
    const result = await world.call("records.erase", { match: "Person2@Example.test" }, adminToken);
    expect(result).toMatchObject({ syncs: ["people"], remainsAt: ["crm", "shop"] });
    world.shop.put(2, { name: "Changed" });
    world.shop.put(4, { name: "person2@example.test" });
    expect((await world.run({ full: true })).counts).toMatchObject({ update: 0, insert: 0, delete: 0, skipped: 2 });
    const stored = [
      ...["ledger", "ledger_pages"].map((table) => world.stored(`select * from ${table}`)),
      ...["erasures", "audit", "runs"].map((table) => world.d1(`select * from ${table}`)),
    ];
    expect(JSON.stringify([stored, world.logs])).not.toContain("person2");
    expect((await world.call("syncs.explain", { match: "person2@example.test" })).records[0].state).toBe("erased");
  });

  test("of a phone number keeps out the records that name it, however it is spelled", async () => {
    const world = await liveWorld(5, { mapping: { email: "email", name: "name", phone: "phone" } });
    await world.call("records.erase", { match: "+33612345678" }, adminToken);
    for (const [index, phone] of ["+33612345678", "33612345678", "0033 6 12 34 56 78"].entries())
      world.shop.put(index + 1, { phone });
    world.shop.put(4, { name: "+33 6 12 34 56 78" });
    world.shop.put(5, { name: "33612345678" });
    expect((await world.run()).counts).toMatchObject({ update: 1, skipped: 4 });
  });

  test("of an id leaves alone a record that only has that id as its source key", async () => {
    const world = await liveWorld(3);
    expect((await world.call("records.erase", { match: "2", sync: "people" }, adminToken)).syncs).toEqual([]);
    world.shop.put(2, { name: "Changed" });
    expect((await world.run()).counts.update).toBe(1);
  });

  test("reaches a run that is under way", async () => {
    const world = createWorld({ crm: { batch: 1 }, latency: () => 100 });
    world.shop.fill(200);
    await world.activated();
    await world.call("syncs.run", { sync: "people" });
    await world.timeline.pass(1000);
    await world.call("records.erase", { match: "person200@example.test" }, adminToken);
    await world.timeline.until();
    expect([(await world.get()).lastRun.status, world.crm.contacts.size]).toEqual(["succeeded", 199]);
  });
});

test("deleting a sync removes its state from both stores, and nothing at the destination", async () => {
  const world = await liveWorld(3, { mode: "mirror" });
  const { disk } = world.object();
  await expect(world.call("syncs.delete", { sync: "people" })).rejects.toMatchObject({ code: "forbidden" });
  await world.call("syncs.delete", { sync: "people" }, adminToken);
  await world.timeline.until();
  expect(["syncs", "cursors", "plans", "runs"].flatMap((table) => world.d1(`select * from ${table}`))).toEqual([]);
  expect(disk.db.prepare("select name from sqlite_master").all()).toEqual([]);
  expect(world.crm.contacts.size).toBe(3);
});

test("sweeps drop old runs, unspent plans and digests, and keep the last run and a plan's receipt", async () => {
  const world = createWorld();
  world.shop.fill(2);
  const { planId } = await world.approved();
  const applied = await world.apply(planId);
  await world.run();
  const last = await world.run();
  await world.plan();
  await world.timeline.pass(31 * DAY);
  await world.tick();
  expect(world.d1("select id, entries from plans")).toEqual([{ id: planId, entries: "" }]);
  expect((await world.call("state.list", { kind: "run" })).items.map(({ runId }) => runId)).toEqual([
    last.runId,
    applied.runId,
  ]);
  expect((await world.apply(planId)).runId).toBe(applied.runId);
});

test("no field value but key and match is stored or logged, and none of a provider's words", async () => {
  const world = await liveWorld(
    6,
    {},
    {
      crm: { wholeBatch: true },
    },
    (id) => ({ name: id === 2 ? "refused" : "Confidential" }),
  );
  await world.plan();
  const d1 = ["syncs", "cursors", "plans", "runs"].map((table) => world.d1(`select * from ${table}`));
  const object = ["state", "ledger", "ledger_pages", "pending_writes"].map((table) =>
    world.stored(`select * from ${table}`),
  );
  expect(JSON.stringify([d1, object, world.logs])).not.toContain("Confidential");
  expect(JSON.stringify([d1, world.logs])).not.toMatch(/person\d+@/);
  expect(world.logs.findLast(({ event }) => event === "run")).toMatchObject({
    caller: "tok_agent",
    outcome: "succeeded",
    insert: 5,
    ms: expect.any(Number),
  });
});
