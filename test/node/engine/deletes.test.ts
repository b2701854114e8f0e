import { expect, test } from "vitest";
import { createWorld, definition } from "../../simulation/world.ts";
import { address, liveWorld, rejectedOf } from "./worlds.ts";

/** Mirrors `count` records, of which the source then loses the first `lost`. */
async function shrunken(count, lost, options) {
  const world = await liveWorld(count, { mode: "mirror" }, options);
  for (let id = 1; id <= lost; id++) world.shop.rows.delete(id);
  return world;
}

test.each([
  [3, 3, 1],
  [100, 50, 1000],
])("of %i known records, %i deletes are held even if the same run inserts %i", async (known, lost, added) => {
  const world = await shrunken(known, lost);
  for (let id = 1; id <= added; id++) world.shop.put(known + id, {});
  expect(await world.run({ full: true })).toMatchObject({
    status: "awaiting_approval",
    counts: { insert: added, delete: 0 },
  });
});

test("approved deletes that needed a second try are repeated without asking a person again", async () => {
  const world = await shrunken(20, 12, { crm: { lookup: false } });
  const { heldPlanId } = await world.run({ full: true });
  await world.decide(heldPlanId);
  let removes = 0;
  world.fault = (label) => (label === "remove" && ++removes === 1 ? "lost" : undefined);
  await world.apply(heldPlanId);
  world.crm.contacts.set(address(1), { values: { name: "Written late" } });
  await world.run();
  expect(removes).toBe(2);
  await world.timeline.pass(10 * 60_000);
  expect(await world.run({ full: true })).toMatchObject({ status: "succeeded", counts: { delete: 0 } });
  expect([
    world.crm.contacts.size,
    world.stored("select (select count(*) from ledger) + sum(count) as n from ledger_pages")[0].n,
  ]).toEqual([8, 8]);
});

test.each([
  ["refused", "delete_refused"],
  ["poison", "delete_keeps_failing"],
])("a delete that is %s is named, lets the others through and is tried again", async (undeletable, reason) => {
  const world = await shrunken(100, 4);
  const contact = Object.assign(world.crm.contacts.get(address(2)), { undeletable });
  expect(await world.run({ full: true })).toMatchObject({ status: "succeeded", counts: { delete: 3, rejected: 1 } });
  expect(await rejectedOf(world)).toEqual([["2", reason]]);
  expect((await world.call("syncs.explain", { key: 2 })).records).toMatchObject([{ state: "rejected", reason }]);
  expect(await world.run({ full: true })).toMatchObject({ status: "succeeded", counts: { rejected: 1 } });

  contact.undeletable = undefined;
  await world.control("retry_rejected");
  expect((await world.run()).counts.delete).toBe(1);
});

test("an outage parks no delete, and few requests are spent on it", async () => {
  const world = await shrunken(1000, 100);
  let removes = 0;
  world.fault = (label) => (label === "remove" && ++removes ? "down" : undefined);
  expect((await world.run({ full: true })).status).toBe("failed");
  expect(await rejectedOf(world)).toEqual([]);
  expect(removes).toBeLessThan(50);
});

test("a record that insert_only left alone is not deleted once the sync mirrors", async () => {
  const world = createWorld();
  world.shop.fill(20);
  await world.activated({ mode: "insert_only" });
  world.crm.contacts.set(address(2), { values: {} });
  await world.run();
  world.shop.rows.delete(2);
  const plan = await world.approved({ ...definition, mode: "mirror" });
  await world.run();
  expect([plan.counts.delete, world.crm.removed]).toEqual([0, []]);
});

test("deletes whose answer was lost are counted, also towards the day's allowance", async () => {
  const world = await shrunken(100, 8);
  let removes = 0;
  world.fault = (label) => (label === "remove" && ++removes === 1 ? "lost" : undefined);
  expect((await world.run({ full: true })).counts).toMatchObject({ delete: 8, skipped: 0 });
  for (let id = 9; id <= 16; id++) world.shop.rows.delete(id);
  expect((await world.run({ full: true })).status).toBe("awaiting_approval");
});
