// Who a record is, and which lists it is on, when the source is rebuilt, restored or only changes.
import { describe, expect, test } from "vitest";
import { address, brevoWorld, listed, liveWorld, toList } from "./worlds.ts";

async function liveList(count, changes) {
  const world = brevoWorld(count);
  await world.live({ ...toList, ...changes });
  return world;
}

test.each(["upsert", "mirror"])("in %s, a table rebuilt with shifted ids renames and blocks nobody", async (mode) => {
  const world = await liveList(100, { mode });
  for (let id = 10; id < 100; id += 10) world.brevo.unsubscribe(address(id));
  const people = () => world.brevo.contacts().map(({ id, email, emailBlacklisted }) => [id, email, emailBlacklisted]);
  const before = people();
  world.shop.rows.clear();
  world.shop.fill(99, (id) => ({ email: address(id + 1), name: `Name ${id + 1}` }));
  expect((await world.run({ full: true })).status).toBe("succeeded");
  expect(people()).toEqual(before.filter(([, email]) => mode === "upsert" || email !== address(1)));
});

test.each(["update_only", "insert_only"])(
  "%s renames nobody, and carries no opt-out to another address",
  async (mode) => {
    const world = brevoWorld(2);
    if (mode === "update_only") for (const id of [1, 2]) world.brevo.addContact({ email: address(id) });
    world.brevo.addContact({ email: "desk@example.test" });
    await world.live({ ...toList, mode });
    world.brevo.unsubscribe(address(2));
    world.shop.put(1, { email: "new@example.test" });
    world.shop.put(2, { email: "desk@example.test" });
    await world.run();
    expect([address(1), "desk@example.test"].map((email) => world.brevo.contact(email)?.emailBlacklisted)).toEqual([
      false,
      false,
    ]);
  },
);

test("an opt-out arrives though Brevo refuses its record for a phone number that another contact has", async () => {
  const world = brevoWorld(3, (id) => ({ phone: `+3361234567${id}`, name: "false" }));
  await world.live({ ...toList, mapping: { email: "email", SMS: "phone", emailBlacklisted: "name" } });
  world.shop.put(1, { phone: "+33612345672", name: "true" });
  expect((await world.run()).counts).toMatchObject({ rejected: 1, update: 0 });
  expect(world.brevo.contact(address(1)).emailBlacklisted).toBe(true);
});

test("when 1,000 rows are replaced by 10,000 others, a later full pass deletes none of them unasked", async () => {
  const world = await liveWorld(1000, { mode: "mirror" });
  world.shop.rows.clear();
  for (let id = 1001; id <= 11_000; id++) world.shop.put(id, {});
  const { heldPlanId } = await world.run();
  await world.decide(heldPlanId);
  await world.apply(heldPlanId);
  expect((await world.run({ full: true })).status).toBe("awaiting_approval");
  expect([(await world.get()).held, world.crm.removed]).toEqual([{ deletes: 1000 }, []]);
});

describe("a record", () => {
  test.each([
    ["upsert", "fails the filter", false],
    ["upsert", "loses its address", false],
    ["upsert", "vanishes", true],
    ["update_only", "fails the filter", false],
    ["insert_only", "fails the filter", false],
    ["mirror", "fails the filter", false],
    ["mirror", "vanishes", false],
  ])("in %s that %s is still on the list: %s", async (mode, event, stays) => {
    const world = brevoWorld(20);
    if (mode !== "insert_only") world.brevo.addContact({ email: address(1) });
    await world.timeline.pass(3_600_000);
    await world.live({ ...toList, mode });
    expect(listed(world)).toContain(address(1));
    if (event === "vanishes") world.shop.rows.delete(1);
    else world.shop.put(1, event === "fails the filter" ? { group: "b" } : { email: null });
    await world.run({ full: event === "vanishes" });
    expect(world.brevo.contact(address(1)).listIds).toEqual(stays ? [2] : []);
  });

  test("that fails the filter stays on the list with keepOnLists", async () => {
    const world = await liveList(3, { keepOnLists: true });
    world.shop.put(1, { group: "b" });
    await world.run({ full: true });
    expect(listed(world)).toHaveLength(3);
  });

  test("that someone took off the list joins it again only by entering the selection again", async () => {
    const world = await liveList(3);
    world.brevo.contact(address(1)).listIds = [];
    const isListedAfter = async (values) => {
      world.shop.put(1, values);
      await world.run();
      return listed(world).includes(address(1));
    };
    expect(await isListedAfter({ name: "Changed" })).toBe(false);
    expect(await isListedAfter({ group: "b" })).toBe(false);
    expect(await isListedAfter({ group: "a" })).toBe(true);
  });
});

test("someone who opts out and changes their address in one edit is blocked under both", async () => {
  const world = brevoWorld(10, () => ({ phone: "false" }));
  await world.live({ ...toList, mapping: { ...toList.mapping, emailBlacklisted: "phone" } });
  world.shop.put(1, { email: "new@example.test", phone: "true" });
  await world.run();
  const blocked = world.brevo.contacts().flatMap(({ email, emailBlacklisted }) => (emailBlacklisted ? email : []));
  expect(blocked.sort()).toEqual(["new@example.test", address(1)]);
});

test("of two people who share a delivered key, neither inherits the record of a third", async () => {
  const world = await liveWorld(10);
  world.shop.put(1, { email: "one@example.test" });
  world.shop.put(11, { id: 1, email: "other@example.test" });
  expect((await world.run()).counts).toMatchObject({ update: 0, insert: 0, rejected: 2 });
  expect(world.crm.contacts.has(address(1))).toBe(true);
  world.shop.rows.delete(11);
  await world.run({ full: true });
  expect([address(1), "one@example.test"].map((match) => world.crm.contacts.has(match))).toEqual([false, true]);
});
