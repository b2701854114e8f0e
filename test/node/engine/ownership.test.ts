// What a sync leaves alone because it is another sync's, another row's or a person's.
import { describe, expect, test } from "vitest";
import { definition } from "../../simulation/world.ts";
import { address, liveWorld, membersOf, onList, shopOf, withLists, withPhone } from "./worlds.ts";

const mirror = { mode: "mirror" };
const NEW = "new@example.test";

/** A full pass that finds who has left, and can neither delete them nor take them off the list. */
async function failToRemove(world) {
  world.fault = (label) => (label === "remove" || label === "leave" ? "denied" : undefined);
  expect((await world.run({ full: true })).status).toBe("failed");
  world.fault = () => undefined;
}

describe("beside another live sync", () => {
  /** The first person is in both selections: in group "a" under key 1, and in group "b" under key 11. */
  async function twoSyncs(list, changes) {
    const world = await liveWorld(10, { ...onList(), ...changes }, withLists);
    world.shop.put(11, { email: address(1), group: "b" });
    await world.live({ name: "others", ...onList(list, "b") });
    return world;
  }

  test("a mirror deletes nobody whom that still delivers, and takes them off its own list only", async () => {
    const world = await twoSyncs("other", mirror);
    world.shop.rows.delete(1);
    await world.run({ full: true });
    expect(world.crm.contacts.get(address(1))?.lists).toEqual(["other"]);
  });

  test("nobody is renamed whom that still delivers", async () => {
    const world = await twoSyncs("other");
    world.shop.put(1, { email: NEW });
    await world.run();
    expect([membersOf(world, "other"), world.crm.contacts.has(NEW)]).toEqual([[address(1)], true]);
  });

  test("nobody leaves a list that both keep while that still delivers them", async () => {
    const world = await twoSyncs("news");
    world.shop.put(1, { group: "c" });
    await world.run({ full: true });
    expect(membersOf(world)).toContain(address(1));
  });

  test("a mirror deletes nobody whom that delivers under another match field", async () => {
    const world = await liveWorld(10, { ...onList(), ...mirror }, { crm: { lists: true, matchOn: ["email", "id"] } });
    world.shop.put(11, { email: address(1), group: "b" });
    const { source, destination } = onList("other", "b");
    await world.live({ name: "others", source, destination: { ...destination, matchOn: "id" } });
    for (const id of [1, 2]) world.shop.rows.delete(id);
    await world.run({ full: true });
    expect(world.crm.removed).toEqual([address(2)]);
  });

  test("someone whom a mirror deleted while they were out of that source is created again when they are back", async () => {
    const world = await twoSyncs("other", mirror);
    const row = world.shop.rows.get(11);
    for (const id of [1, 11]) world.shop.rows.delete(id);
    await world.run({ full: true });
    expect(world.crm.removed).toEqual([address(1)]);
    world.shop.rows.set(11, row);
    await world.run({ sync: "others" });
    expect(membersOf(world, "other")).toEqual([address(1)]);
  });

  test("a delete waits while the source of that cannot be read", async () => {
    const world = await twoSyncs("other", mirror);
    const [{ id }] = world.d1("select id from syncs where name = 'others'");
    world.fault = (label, { syncId }) => (label === "scan" && syncId === id ? "denied" : undefined);
    world.shop.rows.delete(2);
    await world.run({ full: true });
    expect(world.crm.removed).toEqual([]);
    world.fault = () => undefined;
    await world.run({ full: true });
    expect(world.crm.removed).toEqual([address(2)]);
  });
});

describe("a record that was there before the sync", () => {
  test.each([
    ["deleted", (shop) => shop.rows.delete(1)],
    ["renamed", (shop) => shop.put(1, { email: NEW })],
  ])("is not %s, even where the destination gives no age", async (_, change) => {
    const world = shopOf(10, { crm: { tellsCreated: true } });
    world.crm.contacts.set(address(1), { values: {} });
    await world.live(mirror);
    world.crm.contacts.get(address(1)).createdAt = undefined;
    change(world.shop);
    await world.run({ full: true });
    expect(world.crm.contacts.has(address(1))).toBe(true);
  });

  test("leaves the list while the deletes of the others are held, and stays when they are approved", async () => {
    const world = await liveWorld(20, { ...onList(), ...mirror }, withLists);
    world.crm.contacts.get(address(1)).createdAt = 0;
    for (let id = 1; id <= 10; id++) world.shop.rows.delete(id);
    const { heldPlanId } = await world.run({ full: true });
    expect(membersOf(world)).not.toContain(address(1));
    await world.decide(heldPlanId);
    expect((await world.apply(heldPlanId)).counts.delete).toBe(9);
    expect(world.crm.contacts.has(address(1))).toBe(true);
  });

  test("includes one that someone made after the sync began, and before the sync first wrote it", async () => {
    const world = await liveWorld(10, mirror);
    world.crm.contacts.set(address(11), { values: {}, createdAt: world.timeline.now() });
    await world.timeline.pass(60_000);
    world.shop.put(11, {});
    await world.run();
    world.shop.rows.delete(11);
    await world.run({ full: true });
    expect(world.crm.removed).toEqual([]);
  });
});

test("a record that someone else has deleted is not counted as deleted", async () => {
  const world = await liveWorld(10, mirror);
  world.crm.contacts.delete(address(1));
  world.shop.rows.delete(1);
  expect((await world.run({ full: true })).counts.delete).toBe(0);
});

describe("a row that comes back while removals wait for a person", () => {
  test.each([
    ["deletes", mirror, (shop, id) => shop.rows.delete(id)],
    ["leaves", {}, (shop, id) => shop.put(id, { group: "b" })],
  ])("is spared by the approved %s, even if no timestamp shows it", async (_, changes, remove) => {
    const world = await liveWorld(10, { ...onList(), ...changes }, withLists);
    const first = world.shop.rows.get(1);
    for (let id = 1; id <= 8; id++) remove(world.shop, id);
    const { heldPlanId } = await world.run({ full: true });
    await world.decide(heldPlanId);
    world.shop.rows.set(1, { ...first, email: NEW });
    await world.apply(heldPlanId);
    expect(membersOf(world)).toEqual([1, 9, 10].map(address));
  });
});

test("a record that is back in the selection stays on the list while its change is held", async () => {
  const world = await liveWorld(10, onList(), withLists);
  world.shop.put(1, { group: "b" });
  await failToRemove(world);
  world.shop.fill(10, (id) => ({ group: "a", email: `moved.${address(id)}` }));
  expect((await world.run()).status).toBe("awaiting_approval");
  expect(membersOf(world)).toContain(address(1));
});

test.each([
  ["deletes", mirror, (shop, id) => shop.rows.delete(id)],
  ["takes off the list", {}, (shop, id) => shop.put(id, { group: "b" })],
])("an apply %s nobody who left after its plan was made", async (_, changes, remove) => {
  const { source, destination } = onList();
  const wholeReads = { source: { ...source, cursorField: undefined }, destination, ...changes };
  const world = await liveWorld(40, wholeReads, withLists);
  remove(world.shop, 1);
  const { planId } = await world.plan();
  remove(world.shop, 2);
  await failToRemove(world);
  await world.apply(planId);
  expect(membersOf(world)).toHaveLength(39);
  await world.run();
  expect(membersOf(world)).toHaveLength(38);
});

describe("a changed address", () => {
  const resetAndRead = (world) => world.control("reset_cursor").then(() => world.run({ full: true }));
  const leave = (world) => world.shop.rows.delete(1) && world.run({ full: true });

  test("is a rename again once the source has been read after a reset", async () => {
    const world = await liveWorld(5);
    await resetAndRead(world);
    world.shop.put(1, { email: NEW });
    await world.run();
    expect([address(1), NEW].map((match) => world.crm.contacts.has(match))).toEqual([false, true]);
  });

  test("is no rename under a key that had left the source", async () => {
    const world = await liveWorld(5);
    await leave(world);
    world.shop.put(1, { email: NEW });
    await world.run();
    expect([address(1), NEW].map((match) => world.crm.contacts.has(match))).toEqual([true, true]);
  });

  test.each([
    ["under a key that had left before a reset", (world) => leave(world).then(() => resetAndRead(world))],
    [
      "to an address that another key left behind",
      async (world) => {
        for (const email of [NEW, "other@example.test"]) {
          world.shop.put(2, { email });
          await world.run();
        }
      },
    ],
    ["while a row outside the filter has the old one", ({ shop }) => shop.put(6, { email: address(1), group: "b" })],
  ])("carries no opt-out %s", async (_, before) => {
    const world = await liveWorld(5, onList(), { shop: { searchable: true }, crm: { lists: true, renames: false } });
    world.crm.contacts.get(address(1)).optOuts = ["email"];
    await before(world);
    world.shop.put(1, { email: NEW });
    await world.run();
    expect(world.crm.contacts.get(NEW)).toMatchObject({ values: { id: 1 }, optOuts: undefined });
  });

  test("carries an opt-out to a record that another sync made while the change was held", async () => {
    const world = await liveWorld(60, {}, { shop: { searchable: true } });
    world.crm.contacts.get(address(1)).optOuts = ["email"];
    for (let id = 1; id <= 60; id++) world.shop.put(id, { email: `moved${id}@example.test` });
    const { heldPlanId } = await world.run();
    await world.live({ name: "others" });
    await world.run();
    await world.decide(heldPlanId);
    await world.apply(heldPlanId);
    const optOutsOf = (id) => world.crm.contacts.get(`moved${id}@example.test`).optOuts;
    expect([optOutsOf(1), optOutsOf(2)]).toEqual([["email"], undefined]);
  });
});

describe("a null", () => {
  const phoneOf = ({ crm }) => crm.contacts.get(address(1)).values.phone;
  const type = ({ crm }) => Object.assign(crm.contacts.get(address(1)).values, { phone: "typed" });

  test("clears what the sync delivered, and then leaves alone what a person types", async () => {
    const world = await liveWorld(1, withPhone, {}, () => ({ phone: "1" }));
    world.shop.put(1, { phone: null });
    await world.run();
    expect(phoneOf(world)).toBeNull();
    type(world);
    world.shop.put(1, { name: "Changed" });
    await world.run();
    expect(phoneOf(world)).toBe("typed");
  });

  test.each([
    ["where the sync never delivered a value", undefined, null],
    ['under ifNull "skip"', "skip", "1"],
  ])("clears nothing and is not held %s", async (_, ifNull, phone) => {
    const mapping = { ...definition.mapping, phone: { from: "phone", ifNull } };
    const world = await liveWorld(20, { mapping }, {}, () => ({ phone }));
    type(world);
    world.shop.fill(20, () => ({ phone: null, name: "Changed" }));
    expect([(await world.run()).status, phoneOf(world)]).toEqual(["succeeded", "typed"]);
  });
});

describe("a list", () => {
  test("keeps someone whom another row still selects", async () => {
    const world = await liveWorld(5, onList(), withLists, (id) => (id === 2 ? { email: address(1) } : {}));
    world.shop.put(2, { group: "b" });
    expect((await world.run({ full: true })).counts.leave).toBe(0);
    expect(membersOf(world)).toContain(address(1));
  });

  test("is joined again on resend", async () => {
    const world = await liveWorld(1, onList(), withLists);
    world.crm.unlist(address(1), "news");
    await world.control("resend");
    await world.run();
    expect(membersOf(world)).toEqual([address(1)]);
  });

  test("is joined by the second try of a first write", async () => {
    const world = await liveWorld(1, onList(), withLists);
    let writes = 0;
    world.fault = (label) => (label === "write" && ++writes === 1 ? "down" : undefined);
    world.shop.put(2, {});
    await world.run();
    expect(membersOf(world)).toEqual([1, 2].map(address));
  });
});
