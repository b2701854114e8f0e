import { expect, test } from "vitest";
import { many, openBrevo, order, person, recordOf } from "./open.ts";

test.each(["products", "categories"])("%s are written, updated, deleted and brought back", async (kind) => {
  const { sim, destination } = openBrevo();
  const { deliver, remove, lookup } = await destination(kind, {}, ["name"]);
  const items = (name) => many(3, (n) => recordOf({ id: `item${n}`, name, url: null }));
  await deliver(items("First"));
  await deliver(items("Second"));
  expect(await remove(["item0", "absent"])).toEqual([{ status: "ok" }, { status: "ok" }]);
  expect(sim.state[kind]).toMatchObject({ item0: { isDeleted: true, name: "Second" } });
  expect(sim.state[kind]).not.toHaveProperty("absent");
  expect(Object.fromEntries(await lookup(["item0", "item1"]))).toMatchObject({
    item0: null,
    item1: { values: { name: "Second" } },
  });
  await deliver(items("Third"));
  expect(sim.state[kind].item0.isDeleted).toBe(false);
});

test("a bad product is named, and the others arrive", async () => {
  const { sim, destination } = openBrevo();
  const metaInfo = Object.fromEntries(many(21, (n) => [`key${n}`, n]));
  const records = [{ id: "a" }, { id: "b", name: "B", metaInfo }, { id: "c", name: "C", categories: [5] }];
  const outcomes = await (await destination("products")).deliver(records.map((each) => recordOf(each)));
  expect(outcomes.map(({ reason }) => reason)).toEqual(["missing_required:name", "invalid_value:metaInfo", undefined]);
  expect(Object.values(sim.state.products)).toMatchObject([{ id: "c", categories: ["5"] }]);
});

test("an account without the eCommerce app is told to activate it", async () => {
  const { sim, destination } = openBrevo();
  sim.state.ecommerceActive = false;
  const fault = { fault: { kind: "account" }, next: expect.stringContaining("eCommerce") };
  await expect((await destination("orders")).deliver([order("1")])).rejects.toMatchObject(fault);
});

test("only orders newer than the sync start automations", async () => {
  const { sim, destination } = openBrevo();
  await (await destination("orders")).deliver([order("old", { createdAt: "2026-06-01T00:00:00Z" }), order("new")]);
  expect(Object.keys(sim.state.orders)).toEqual(["old", "new"]);
  expect(sim.state.orderAutomations).toEqual(["new"]);
});

test("an order's lines are typed as Brevo wants them, and an order with a bad line is rejected", async () => {
  const { sim, destination } = openBrevo();
  const weighed = order("2", { products: [{ productId: "p", price: 2, quantity: 0.5 }] });
  const bad = order("3", { products: [{ price: 2, quantity: 1 }] });
  const outcomes = await (await destination("orders")).deliver([order("1"), weighed, bad]);
  expect(outcomes[2]).toEqual({ status: "rejected", reason: "invalid_value:products" });
  expect(Object.values(sim.state.orders).map(({ products }) => products)).toEqual([
    [{ productId: "7", price: 4.5, quantity: 2 }],
    [{ productId: "p", price: 2, quantityFloat: 0.5 }],
  ]);
});

test.each([
  [undefined, true, person(1)],
  ["unlink", undefined, undefined],
  ["subscribe", false, person(1)],
])("buying is no consent (unknownBuyers: %s)", async (unknownBuyers, blocked, linked) => {
  const { sim, destination } = openBrevo();
  sim.addContact({ email: person(0) });
  await (await destination("orders", { unknownBuyers })).deliver([
    order("contact", { email: person(0) }),
    order("guest", { identifiers: { email_id: person(1) } }),
    order("subscriber", { email: person(2), buyerSubscribed: true }),
  ]);
  expect(many(3, (n) => sim.contact(person(n))?.emailBlacklisted)).toEqual([false, blocked, false]);
  expect(Object.values(sim.state.orders).map(({ email }) => email)).toEqual([person(0), linked, person(2)]);
});

test("a buyer without an address is named only if Brevo knows the number or id", async () => {
  const { sim, destination } = openBrevo();
  sim.addContact({ email: person(0), ext_id: "42" });
  const given = [{ ext_id: "42" }, { phone_id: "+33612345678" }];
  await (await destination("orders")).deliver(given.map((identifiers, n) => order(`order${n}`, { identifiers })));
  expect(Object.values(sim.state.orders).map(({ identifiers }) => identifiers)).toEqual([
    { ext_id: "42" },
    { ext_id: "countersign-guest" },
  ]);
});

test("in a catalogue too large to scan, items are looked up by id", async () => {
  const { sim, destination } = openBrevo();
  for (const id of many(3000, (n) => `item${n}`)) sim.state.categories[id] = { id, name: id };
  const found = await (await destination("categories")).lookup(many(250, (n) => `item${2790 + n}`));
  expect([found.size, [...found.values()].filter(Boolean).length]).toEqual([250, 210]);
  expect(sim.requests).toHaveLength(4);
});

test("an order with no buyer to name arrives, under one contact that has no address", async () => {
  const { sim, destination } = openBrevo();
  const { deliver } = await destination("orders", { unknownBuyers: "unlink" });
  await deliver([order("stranger", { email: person(0) }), order("till")]);
  await deliver([order("later")]);
  expect(Object.keys(sim.state.orders)).toEqual(["stranger", "till", "later"]);
  expect(sim.contacts().map(({ email }) => email)).toEqual([undefined]);
});
