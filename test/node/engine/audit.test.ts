// What the destination really holds: the audit, the read-back, and edits made after a bulk change was approved.
import { describe, expect, test } from "vitest";
import { isEquivalent } from "../../../src/engine/diff/compare.ts";
import { definition } from "../../simulation/world.ts";
import { owner } from "../../support/callers.ts";
import { address, listenTo, liveWorld, membersOf, onList, rejectedOf, shopOf, withLists, withPhone } from "./worlds.ts";

const HOUR_MS = 3_600_000;
const edit = ({ crm }, id, values) => Object.assign(crm.contacts.get(address(id)).values, values);
const nameOf = ({ crm }, id) => crm.contacts.get(address(id))?.values.name;

async function repair(world, input) {
  const plan = await world.plan({ audit: true, ...input });
  await world.decide(plan.planId);
  return world.apply(plan.planId);
}

describe("an audit", () => {
  test("plans the repair of what was edited or deleted, writes nothing by itself, and moves no cursor", async () => {
    const world = await liveWorld(10, onList(), withLists);
    edit(world, 1, { name: "Edited", note: "Not mapped" });
    edit(world, 3, { note: "Not mapped" });
    world.crm.contacts.delete(address(2));
    const stored = () => [world.d1("select * from cursors"), world.crm.written.length];
    const before = stored();
    const plan = await world.plan({ audit: true });
    expect(plan).toMatchObject({ kind: "audit", status: "pending", fields: { name: { changed: 1 } } });
    expect([plan.counts, stored()]).toMatchObject([{ insert: 1, update: 1, unchanged: 8 }, before]);
    const { changes } = await world.review(plan.planId);
    expect(changes).toMatchObject([
      { op: "update", before: { name: "Edited" }, after: { name: "Name 1" } },
      { op: "insert" },
    ]);

    await world.decide(plan.planId);
    expect((await world.apply(plan.planId)).counts).toMatchObject({ insert: 1, update: 1 });
    expect([nameOf(world, 1), membersOf(world).length, stored()[0]]).toEqual(["Name 1", 10, before[0]]);
    expect((await world.plan({ audit: true })).status).toBe("clean");
  });

  test("respects field rules, nulls, erasures, approved proposals and whoever was taken off a list", async () => {
    const mapping = { ...withPhone.mapping, name: { from: "name", write: "if_empty" } };
    const world = await liveWorld(6, { ...onList(), mapping }, withLists, () => ({ phone: null }));
    edit(world, 1, { name: "Edited" });
    edit(world, 2, { phone: "Typed" });
    await world.act("delete_contact", { email: address(3) });
    await world.call("records.erase", { match: address(4) }, owner);
    world.crm.contacts.delete(address(4));
    world.crm.unlist(address(5), "news");
    expect((await world.plan({ audit: true })).status).toBe("clean");
  });

  test("leaves a record whose source has changed since the plan to the next run", async () => {
    const world = await liveWorld(3);
    edit(world, 1, { name: "Edited" });
    const { planId } = await world.plan({ audit: true });
    await world.decide(planId);
    world.shop.put(1, { name: "Unseen" });
    expect((await world.apply(planId)).notDone.records).toMatchObject([{ key: "1", reason: "source_changed" }]);
    expect(nameOf(world, 1)).toBe("Edited");
  });

  test("leaves a record that was edited again after its approval, also in later runs", async () => {
    const world = await liveWorld(3);
    for (const id of [1, 2]) edit(world, id, { name: "Edited" });
    const { planId } = await world.plan({ audit: true });
    await world.decide(planId);
    edit(world, 1, { name: "Edited again" });
    expect((await world.apply(planId)).notDone.records).toMatchObject([{ key: "1", reason: "edited_since_audit" }]);
    world.timeline.jump(48 * HOUR_MS);
    await world.run({ full: true });
    expect([nameOf(world, 1), nameOf(world, 2)]).toEqual(["Edited again", "Name 2"]);
    expect((await world.plan({ audit: true })).counts.update).toBe(1);
  });

  test("goes on where the last one ended, once that is decided", async () => {
    const world = await liveWorld(30);
    for (const id of [5, 25]) edit(world, id, { name: "Edited" });
    const next = async () => (await world.plan({ audit: true, limit: 10 })).sample.map(({ key }) => key);
    expect([await next(), await next()]).toEqual([["5"], ["5"]]);
    await repair(world, { limit: 10 });
    expect([await next(), await next()]).toEqual([[], ["25"]]);
  });

  test("is refused where the destination cannot be read", async () => {
    const world = await liveWorld(3, {}, { crm: { lookup: false } });
    await expect(world.plan({ audit: true })).rejects.toMatchObject({
      code: "conflict",
      next: expect.stringContaining("resend"),
    });
  });

  test("runs on a schedule if the definition asks, and tells the webhook once", async () => {
    const world = await liveWorld(5, { auditHours: 24 });
    const heard = await listenTo(world);
    edit(world, 1, { name: "Edited" });
    await world.run();
    expect((await world.get()).openPlans).toBeUndefined();
    world.timeline.jump(24 * HOUR_MS);
    for (const _ of [1, 2]) await world.run();
    expect(heard).toEqual([expect.stringContaining("found 1 record edited or deleted")]);
    expect([Object.keys((await world.get()).openPlans), nameOf(world, 1)]).toEqual([["audit"], "Edited"]);
  });

  test.each([
    ["Ann@Example.test", "ann@example.test", "email", true],
    [12.345, "12.35", "number", true],
    [12.4, 12, "number", false],
    ["2026-01-02T03:04:05.678Z", "2026-01-02T04:04:05+01:00", "datetime", true],
    ["2026-01-02", "2026-01-02T00:00:00Z", "date", true],
    ["+33 6 12", "33612", "phone", true],
    [true, "true", "boolean", true],
    [false, null, "boolean", false],
    ["", null, "string", true],
    ["ann", "Ann", "string", false],
    [{ a: 1, b: 2 }, { b: 2, a: 1 }, "json", true],
  ])("takes %j and %j in a field of type %s for the same: %s", (sent, present, type, same) => {
    expect(isEquivalent(sent, present, { name: "field", type })).toBe(same);
  });
});

test("an explanation tells a record that was changed, removed or taken off its list from one that is as delivered", async () => {
  const world = await liveWorld(4, onList(), withLists);
  edit(world, 1, { name: "Edited" });
  world.crm.contacts.delete(address(2));
  world.crm.unlist(address(3), "news");
  const reasons = [];
  for (const key of [1, 2, 3, 4])
    reasons.push((await world.call("syncs.explain", { sync: definition.name, key })).records[0].reason);
  expect(reasons).toEqual(["changed_at_destination", "removed_at_destination", "off_list", undefined]);
});

describe("the read-back after a first apply", () => {
  test("says how many records arrived as they were sent", async () => {
    const world = shopOf(100);
    const run = await world.apply((await world.approved()).planId);
    expect([run.readBack, (await world.get()).status]).toEqual([{ checked: 10, asSent: 10 }, "healthy"]);
  });

  test("makes the sync degraded until a dropped value has arrived", async () => {
    const world = shopOf(4);
    const heard = await listenTo(world);
    world.crm.onWrite = ({ match }) => Object.assign(world.crm.contacts.get(match).values, { name: undefined });
    const run = await world.apply((await world.approved()).planId);
    expect(run.readBack).toEqual({ checked: 4, asSent: 0, fields: ["name"] });
    await world.run({ full: true });
    expect(await world.get()).toMatchObject({ status: "degraded", lostFields: ["name"] });
    expect(heard.at(-1)).toContain("read back differ");
    world.crm.onWrite = () => {};
    await repair(world);
    expect((await world.get()).status).toBe("healthy");
  });
});

test("a bulk change leaves a record that was edited after its approval, and reports it", async () => {
  const world = shopOf(4);
  for (const id of [1, 2, 3]) world.crm.contacts.set(address(id), { values: { email: address(id), name: "Old" } });
  const { planId } = await world.approved({ once: true, mapping: definition.mapping });
  edit(world, 1, { name: "Edited" });
  edit(world, 2, { note: "Not mapped" });
  const run = await world.apply(planId);
  expect([1, 2, 3, 4].map((id) => nameOf(world, id))).toEqual(["Edited", "Name 2", "Name 3", "Name 4"]);
  expect([run.notDone.records, await rejectedOf(world)]).toMatchObject([
    [{ key: "1" }],
    [["1", "edited_after_approval"]],
  ]);
  expect((await world.get()).status).toBe("retired");
});
