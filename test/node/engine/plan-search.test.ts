import { expect, test } from "vitest";
import { searchFor } from "../../../src/records/search.ts";
import { definition } from "../../simulation/world.ts";
import { approver } from "../../support/callers.ts";
import { address, liveWorld, shopOf, withPhone } from "./worlds.ts";

const reviewOf = (world, planId) => (filter) => world.call("plans.review", { planId, ...filter }, approver);
const keysOf = (world, planId) => async (filter) =>
  (await reviewOf(world, planId)(filter)).changes.map(({ key }) => Number(key));

test("a search finds its words in any order, field, case and accent, and not in the names of fields", () => {
  const record = {
    first: "Zoë",
    last: "O’Neil",
    orders: [{ total: JSON.rawJSON("12345678901234567890") }],
    note: 'a "b"',
  };
  const finds = (search) => searchFor(search)(record);
  for (const search of ["zoe o'neil", "  O’NEIL,   Zoë ", '"Zoë O’Neil"', "4567890", '"b"', ""])
    expect(finds(search), search).toBe(true);
  for (const search of ["zoe smith", "first", "rawJSON", ","]) expect(finds(search), search).toBe(false);
});

test("a plan is searched in old and new values, and filtered by field and by what changed since", async () => {
  const world = await liveWorld(120, withPhone, undefined, (id) => ({ name: `Old${id}x`, phone: "+33612345678" }));
  world.shop.fill(110, (id) => ({ name: `Ada Number${id}x`, phone: id === 105 ? "+33600000000" : "+33612345678" }));
  const { planId, fields } = await world.plan();
  world.shop.put(99, { name: "Drifted" }, true);
  const keys = keysOf(world, planId);
  expect(await keys({ search: "number77x ADA" })).toEqual([77]);
  expect(await keys({ search: "old77x" })).toEqual([77]);
  expect(fields.phone).toEqual({ changed: 1 });
  expect(await keys({ field: "phone", search: "ada" })).toEqual([105]);
  expect(await keys({ field: "phone", op: "insert" })).toEqual([]);
  expect(await keys({ changed: true })).toEqual([99]);
  expect(await reviewOf(world, planId)({ field: "name", page: 3 })).toMatchObject({
    matching: 110,
    changes: { length: 10 },
  });
});

test("rejected records are filtered by their reason, and keep the address that a person knows", async () => {
  const world = shopOf(6, undefined, (id) => ({ phone: id === 4 ? "nonsense" : "+33612345678" }));
  world.shop.put(2, { email: null });
  await world.call("syncs.save", {
    ...definition,
    mapping: { ...definition.mapping, phone: { from: "phone", as: "phone" } },
  });
  const { planId, rejectedBy } = await world.plan();
  const review = reviewOf(world, planId);
  expect(Object.keys(rejectedBy)).toHaveLength(2);
  for (const [reason, count] of Object.entries(rejectedBy)) expect((await review({ reason })).matching).toBe(count);
  expect((await review({ search: address(4) })).changes).toMatchObject([{ op: "rejected", match: address(4) }]);
});

test("a record that is sent without an invalid value says so, and is found by that reason", async () => {
  const world = shopOf(3, undefined, (id) => ({ phone: id === 2 ? "nonsense" : "+33612345678" }));
  const phone = { from: "phone", as: "phone", ifInvalid: "skip" };
  await world.call("syncs.save", { ...definition, mapping: { ...definition.mapping, phone } });
  const { planId, invalidBy } = await world.plan();
  const [reason] = Object.keys(invalidBy);
  expect((await reviewOf(world, planId)({ reason })).changes).toMatchObject([{ key: "2", invalid: [reason] }]);
});

test("held deletes are found by the name that only the destination still has", async () => {
  const world = await liveWorld(80, { mode: "mirror" }, undefined, (id) => ({ name: `Ada Number${id}x` }));
  for (let id = 11; id <= 80; id++) world.shop.rows.delete(id);
  const { heldPlanId } = await world.run({ full: true });
  expect(await keysOf(world, heldPlanId)({ search: "ada number79x" })).toEqual([79]);
});

test("held writes are found by their values, by field and by what changed since", async () => {
  const world = await liveWorld(80, undefined, undefined, (id) => ({ name: `Ada Number${id}x` }));
  world.shop.fill(70, () => ({ name: null }));
  const { heldPlanId } = await world.run();
  world.shop.put(66, { name: "Back again" }, true);
  const keys = keysOf(world, heldPlanId);
  expect(await keys({ search: "ada number69x" })).toEqual([69]);
  expect(await keys({ changed: true })).toEqual([66]);
  expect(await keys({ field: "email" })).toEqual([]);
  expect((await reviewOf(world, heldPlanId)({ field: "name" })).matching).toBe(70);
});

test("an undo totals its fields, and is filtered like any other plan", async () => {
  const world = await liveWorld(60, { ...withPhone, undoDays: 7 }, undefined, (id) => ({
    name: `Old${id}x`,
    phone: "+33612345678",
  }));
  world.shop.fill(60, (id) => ({ name: `Ada Number${id}x`, phone: id === 55 ? "+33600000000" : "+33612345678" }));
  const { runId } = await world.run();
  const { planId, fields } = await world.call("syncs.dryRun", { sync: definition.name, undo: runId });
  expect(fields).toEqual({ name: { changed: 60 }, phone: { changed: 1 } });
  world.crm.contacts.get(address(58)).values.name = "Edited by hand";
  const keys = keysOf(world, planId);
  expect(await keys({ search: "number7x ada" })).toEqual([7]);
  expect(await keys({ field: "phone" })).toEqual([55]);
  expect(await keys({ changed: true })).toEqual([58]);
});

test("a planned delete keeps its own address when its key comes back with another", async () => {
  const world = await liveWorld(20, { mode: "mirror" });
  world.shop.rows.delete(1);
  await world.call("syncs.save", { ...definition, mode: "mirror", planHours: 2 });
  const { planId } = await world.plan();
  world.shop.put(1, { email: "another@example.test" });
  const { changes } = await reviewOf(world, planId)({ op: "delete" });
  expect(changes.map(({ match }) => match)).toEqual([address(1)]);
});
