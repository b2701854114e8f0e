// What a save and a plan say beyond the counts: side effects, joins, and other syncs that write the same.
import { describe, expect, test } from "vitest";
import { definition } from "../../simulation/world.ts";
import { agent } from "../../support/callers.ts";
import { address, brevoWorld, toList } from "./worlds.ts";

const toBrevo = (stream, options) => ({ connection: "brevo", stream, options });
const contacts = { destination: toBrevo("contacts"), mapping: { email: "email", FIRSTNAME: "name" } };
const at = { value: "2027-01-01T00:00:00Z" };
const order = { id: "id", status: "name", amount: "id", createdAt: at, updatedAt: at, products: { value: [] } };
const orders = (more, options) => ({ destination: toBrevo("orders", options), mapping: { ...order, ...more } });
const events = (event) => ({ mode: "append", destination: toBrevo("events"), mapping: { email: "email", event, at } });

test.each([
  ["orders", 1, orders({ email: "email" }), [/blocked contact/]],
  ["orders that tell consent", 1, orders({ email: "email", buyerSubscribed: { value: true } }), [/blocked/, /mailed/]],
  ["orders that subscribe", 1, orders({ email: "email" }, { unknownBuyers: "subscribe" }), [/can be mailed/]],
  ["orders with no buyer", 1, orders({}), [/no buyer/]],
  ["an import with no list", 26, contacts, [/Countersign imports/]],
  ["an import into a list", 26, { ...contacts, destination: toList.destination }, []],
  ["too few for an import", 25, contacts, []],
])("the plan of %s names its side effects", async (_, count, changes, expected) => {
  const world = brevoWorld(count);
  const { planId, sideEffects = [] } = await world.approved(changes);
  expect(sideEffects.map(({ summary }) => summary)).toEqual(expected.map((each) => expect.stringMatching(each)));
  await world.apply(planId);
  expect(world.brevo.state.lists.length).toBe(/imports/.test(expected[0]) ? 2 : 1);
});

test("a plan tells a join, or a filled field, from an overwrite", async () => {
  const world = brevoWorld(4, () => ({ group: "a" }));
  for (const [id, FIRSTNAME] of ["Name 1", undefined, "Other"].entries())
    world.brevo.addContact({ email: address(id + 1), attributes: FIRSTNAME ? { FIRSTNAME } : {} });
  const plan = await world.approved(toList);
  expect(plan).toMatchObject({ counts: { insert: 1, update: 3 }, joins: 4, additive: 2 });
  expect((await world.review(plan.planId)).leavesLists).toBe(true);
  expect((await world.review((await world.approved({ ...toList, keepOnLists: true })).planId)).leavesLists).toBe(false);
});

describe("beside a live sync", () => {
  const named = (FIRSTNAME) => ({ ...contacts, mapping: { email: "email", FIRSTNAME } });
  const blocking = { ...contacts, mapping: { email: "email", emailBlacklisted: { from: "group", map: { b: true } } } };

  test.each([
    ["the same attribute", contacts, named("group"), /“people” also writes FIRSTNAME\./],
    ["the same event", events({ value: "seen" }), events({ from: "group", map: { a: "seen" } }), /also sends seen\./],
    ["events that the same rows name", events("group"), events({ value: "seen" }), /from the same source/],
    ["another attribute", contacts, { ...contacts, mapping: { email: "email", LASTNAME: "name" } }],
    ["an attribute only where it is empty", contacts, named({ from: "group", write: "if_empty" })],
    ["the same constant", named({ value: "Friend" }), named({ value: "Friend" })],
    ["opt-outs", blocking, blocking],
    ["another event", events({ value: "seen" }), events({ value: "bought" })],
  ])("a save and a plan of %s warn if the two collide", async (_, live, second, warning) => {
    const world = brevoWorld(1);
    await world.live(live);
    const saved = await world.call("syncs.save", { ...definition, ...second, name: "second" });
    const expected = warning && [expect.stringMatching(warning)];
    expect([saved.warnings, (await world.plan({ sync: "second" })).warnings]).toEqual([expected, expected]);
  });

  test("a caller who may not see that sync is warned without its name", async () => {
    const world = brevoWorld(1);
    await world.live(contacts);
    const source = { connection: "brevo", stream: "contacts" };
    const second = { ...contacts, name: "second", source, mapping: { email: "email", FIRSTNAME: "LASTNAME" } };
    const limited = { ...agent, connections: ["brevo"] };
    const saved = await world.call("syncs.save", second, limited);
    const plan = await world.call("syncs.dryRun", { sync: "second" }, limited);
    expect(saved.warnings).toContainEqual(expect.stringMatching(/^Another live sync also writes FIRSTNAME/));
    expect(
      JSON.stringify([saved, plan, await world.call("plans.review", { planId: plan.planId }, limited)]),
    ).not.toContain("people");
  });
});
