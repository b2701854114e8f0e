import { describe, expect, test } from "vitest";
import { createWorld, definition } from "../../simulation/world.ts";
import { agent, approver } from "../../support/callers.ts";
import { HOUR } from "../../support/time.ts";
import { shopOf } from "./worlds.ts";

const everything = (world) => ({
  d1: ["syncs", "cursors", "plans", "runs"].map((table) => world.d1(`select * from ${table}`)),
  ledger: ["ledger", "ledger_pages"].flatMap((table) => world.stored(`select * from ${table}`)),
  written: world.crm.written.length,
});

describe("a dry run", () => {
  test("writes one row of D1 and nothing else, and a run after it writes every record", async () => {
    const world = shopOf(3);
    await world.call("syncs.save", definition);
    const changes = () => [
      world.d1("select total_changes() as n")[0].n,
      world.stored("select total_changes() as n")[0].n,
    ];
    const [d1, object] = changes();
    const plan = await world.plan();
    expect(changes()).toEqual([d1 + 1, object]);
    expect(plan).toMatchObject({ status: "pending", counts: { insert: 3 }, unverified: 0, more: false, sourceSize: 3 });
    expect(plan.sample[0].after).toEqual({ email: "person1@example.test", id: 1, name: "Name 1" });
    expect(world.crm.written).toEqual([]);

    await world.decide(plan.planId);
    await world.run();
    expect(world.crm.written).toHaveLength(3);
  });

  test("compares a first window with the live destination, and the apply leaves equal records alone", async () => {
    const world = shopOf(3);
    world.crm.contacts.set("person1@example.test", {
      values: { email: "person1@example.test", id: 1, name: "Name 1" },
    });
    world.crm.contacts.set("person2@example.test", { values: { email: "person2@example.test", id: 2, name: "Old" } });
    const plan = await world.approved();
    expect(plan.counts).toMatchObject({ insert: 1, update: 1, unchanged: 1 });
    expect((await world.apply(plan.planId)).counts).toMatchObject({ insert: 1, update: 1, unchanged: 1 });
    await world.run({ full: true });
    expect(world.crm.written.map(({ id }) => id)).toEqual([2, 3]);
  });

  test("counts records as unverified where the destination cannot be asked", async () => {
    expect((await shopOf(4, { crm: { lookup: false } }).approved()).unverified).toBe(4);
  });

  test.each([true, false])("windows deliver the whole source once (exact cursors: %s)", async (cursorAfter) => {
    const world = shopOf(50, { shop: { pageSize: 7, cursorAfter } });
    let plan = await world.approved({}, { limit: 10 });
    const mores = [];
    for (let window = 0; window < 5; window++) {
      mores.push(plan.more);
      expect((await world.apply(plan.planId)).counts.insert).toBe(10);
      plan = await world.plan({ limit: 10 });
      expect(plan.status).toBe("ready");
    }
    expect(mores).toEqual([true, true, true, true, false]);
    expect(world.crm.written).toHaveLength(50);
  });

  test("plans one scope or all, and a record in two scopes is written once", async () => {
    const world = createWorld();
    world.shop.fill(6, (id) => ({ group: "abc"[id % 3] }));
    const scope = (value) => ({ where: [{ field: "group", op: "in", value }] });
    await world.call("syncs.save", { ...definition, scopes: { first: scope(["a"]), both: scope(["a", "b"]) } });
    expect((await world.plan({ scope: "first" })).counts.insert).toBe(2);
    await expect(world.plan({ scope: "frist" })).rejects.toMatchObject({
      code: "invalid_input",
      next: expect.stringContaining('"first"'),
    });
    const plan = await world.plan();
    expect(plan.counts.insert).toBe(4);
    await world.decide(plan.planId);
    await world.apply(plan.planId);
    expect(world.crm.written).toHaveLength(4);
    expect((await world.get()).cursors.map((cursor) => cursor.scope)).toEqual(["both", "first"]);
  });
});

describe("an apply", () => {
  test("starts one run however many call it, at once or after the plan's hour", async () => {
    const world = shopOf(20);
    const { planId } = await world.approved();
    const started = await world.finish(
      Promise.all(Array.from({ length: 8 }, () => world.start("syncs.apply", { planId }))),
    );
    await world.timeline.pass(2 * HOUR);
    const late = await world.apply(planId);
    expect(new Set([...started, late].map(({ runId }) => runId)).size).toBe(1);
    expect(late).toMatchObject({ status: "succeeded", counts: { insert: 20 } });
    expect(world.crm.written).toHaveLength(20);
  });

  test.each([
    ["cursor_moved", (world) => world.run()],
    ["plan_expired", (world) => world.timeline.pass(HOUR)],
    ["drift_exceeded", (world) => [1, 2].map((id) => world.shop.put(id, { name: "Again" }))],
    ["sync_changed", (world) => world.live({ mode: "mirror" })],
  ])("is refused with %s, and writes nothing", async (code, interfere) => {
    const world = shopOf(20);
    await world.live();
    world.shop.fill(20, () => ({ name: "New" }));
    const { planId } = await world.plan();
    await interfere(world);
    const before = everything(world);
    await expect(world.apply(planId)).rejects.toMatchObject({ code });
    expect(everything(world)).toEqual(before);
    expect((await world.get()).lease.held).toBe(false);
  });

  test("is not spent by a refusal", async () => {
    const world = shopOf(4);
    const { planId } = await world.approved();
    world.shop.put(1, { name: "Other" }, true);
    await expect(world.apply(planId)).rejects.toMatchObject({ code: "drift_exceeded" });
    world.shop.put(1, { name: "Name 1" }, true);
    expect((await world.apply(planId)).counts.insert).toBe(4);
  });

  test("writes only records whose digest is in the plan, and leaves drifted ones for the next run", async () => {
    const world = shopOf(100);
    const { planId } = await world.approved();
    world.shop.put(10, { name: "Silent" }, true);
    world.shop.put(20, { name: "Moved" });
    world.shop.put(101, {});
    expect((await world.apply(planId)).counts).toMatchObject({ insert: 98, deferred: 2 });
    expect(world.crm.written.filter(({ id }) => [10, 20, 101].includes(id))).toEqual([]);
    await world.run();
    expect(
      world.crm.written
        .slice(98)
        .map(({ name }) => name)
        .sort(),
    ).toEqual(["Moved", "Name 101", "Silent"]);
  });

  test("does not count records that were added after the plan as drift", async () => {
    const world = shopOf(5);
    const { planId } = await world.approved();
    for (let id = 6; id < 50; id++) world.shop.put(id, {});
    expect((await world.apply(planId)).counts).toMatchObject({ insert: 5, deferred: 0 });
  });

  test("resumes after a crash, and its own progress is no drift", async () => {
    const world = shopOf(40, { crm: { batch: 2 } });
    const { planId } = await world.approved({ driftTolerance: 0 });
    let writes = 0;
    world.fault = (label) => (label === "write" && ++writes === 12 ? "crash after" : undefined);
    expect(await world.apply(planId)).toMatchObject({ status: "succeeded", counts: { insert: 40, deferred: 0 } });
    expect(world.crm.written.length).toBeLessThanOrEqual(40 + 6 * 2);
  });

  test("refuses a plan whose stored digests were altered", async () => {
    const world = shopOf(3);
    const { planId } = await world.approved();
    world.d1("update plans set entries = substr(entries, 1, 28)");
    await expect(world.apply(planId)).rejects.toMatchObject({ code: "conflict" });
  });
});

describe("the gate", () => {
  test("nothing is written for a draft until a person approves, by apply, run or schedule", async () => {
    const world = shopOf(3);
    await world.call("syncs.save", { ...definition, schedule: "* * * * *" });
    const run = await world.run();
    expect(run).toMatchObject({
      status: "awaiting_approval",
      approvalUrl: `https://countersign.test/plans/${run.planId}`,
    });
    expect(await world.apply(run.planId)).toMatchObject({ status: "awaiting_approval", approvalUrl: run.approvalUrl });
    await world.timeline.pass(120_000);
    await world.tick();
    expect(world.crm.written).toEqual([]);
    const decision = { planId: run.planId, digest: "", decision: "approve" };
    await expect(world.call("plans.decide", decision, { ...agent, scope: "admin" })).rejects.toMatchObject({
      code: "forbidden",
    });
    await expect(world.call("plans.decide", decision, approver)).rejects.toMatchObject({ code: "conflict" });
  });

  test("an approval does not carry over to a later draft", async () => {
    const world = shopOf(3);
    const first = await world.approved();
    await world.call("syncs.save", { ...definition, mode: "mirror" });
    const second = await world.plan();
    expect((await world.apply(second.planId)).status).toBe("awaiting_approval");
    await expect(world.apply(first.planId)).rejects.toMatchObject({ code: "sync_changed" });
    expect(world.crm.written).toEqual([]);
  });

  test("a rejected plan is an error that carries the person's note", async () => {
    const world = shopOf(3);
    await world.call("syncs.save", definition);
    const { planId } = await world.plan();
    await world.decide(planId, "reject", "Wrong list");
    await expect(world.apply(planId)).rejects.toMatchObject({
      code: "plan_rejected",
      message: expect.stringContaining("Wrong list"),
    });
    await expect(world.decide(planId)).rejects.toMatchObject({ code: "conflict" });
  });

  test("the live revision keeps running beside a draft, and the approved draft diffs every record anew", async () => {
    const world = shopOf(5);
    await world.live();
    const mapping = { ...definition.mapping, group: "group" };
    await world.call("syncs.save", { ...definition, mapping });
    world.shop.put(1, { name: "New" });
    await world.run();
    expect(world.crm.written.at(-1)).toEqual({ email: "person1@example.test", id: 1, name: "New" });
    expect((await world.live({ mapping })).counts.update).toBe(5);
  });

  test("a change of schedule alone is no new revision", async () => {
    const world = shopOf(2);
    await world.live();
    const saved = await world.call("syncs.save", {
      ...definition,
      mode: "upsert",
      schedule: "30 9 * * *",
      timezone: "Asia/Tokyo",
    });
    expect(saved.status).toBe("live");
    expect(await world.get()).toMatchObject({ status: "healthy", draft: false, nextRunAt: "2027-01-01T00:30:00.000Z" });
  });

  test("another key starts an empty ledger, and deletes nothing", async () => {
    const world = shopOf(3);
    await world.live({ mode: "mirror" });
    world.shop.rows.delete(3);
    const run = await world.live({ mode: "mirror", source: { ...definition.source, key: "email" } });
    expect(run.counts).toMatchObject({ insert: 2, delete: 0 });
    expect(world.crm.contacts.size).toBe(3);
  });

  test("the schedule applies an approved plan, so a later apply gets that run", async () => {
    const world = shopOf(10);
    const { planId } = await world.approved({ schedule: "* * * * *" }, { limit: 4 });
    await world.timeline.pass(61_000);
    await world.tick();
    expect(await world.apply(planId)).toMatchObject({ status: "succeeded", counts: { insert: 4 } });
    expect(world.crm.written).toHaveLength(10);
  });
});

describe("a plan's review", () => {
  test("shows live values on both sides, marks drift, and searches", async () => {
    const world = shopOf(120);
    await world.live();
    world.shop.fill(60, (id) => ({ name: `New ${id}` }));
    const { planId } = await world.plan();
    world.shop.put(2, { name: "Drifted" }, true);
    const review = (input) => world.call("plans.review", { planId, op: "update", ...input }, approver);
    const { changes, matching, drifted } = await review();
    expect([changes.length, matching, drifted]).toEqual([50, 60, 1]);
    expect(changes[0]).toMatchObject({ before: { name: "Name 1" }, after: { name: "New 1" } });
    expect(changes[1]).toMatchObject({ key: "2", drifted: true });
    expect((await review({ page: 2 })).changes).toHaveLength(10);
    expect((await review({ search: "PERSON42@" })).changes.map(({ key }) => key)).toEqual(["42"]);
  });

  test.each(["scan", "lookup"])("says so when a system cannot be read (%s)", async (broken) => {
    const world = shopOf(2);
    await world.call("syncs.save", definition);
    const { planId } = await world.plan();
    world.fault = (label) => (label === broken ? "down" : undefined);
    expect((await world.call("plans.review", { planId }, approver)).unavailable.message).toContain("503");
  });
});
