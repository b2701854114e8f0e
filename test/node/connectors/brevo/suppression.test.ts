import { describe, expect, test } from "vitest";
import { many, openBrevo, person, recordOf } from "./open.ts";

const email = person(0);
const records = (count, rest) => many(count, (n) => recordOf({ email: person(n) }, rest));

/** A contact whose block Countersign has seen. */
async function openBlocked() {
  const brevo = openBrevo();
  brevo.sim.addContact({ email, emailBlacklisted: true });
  await brevo.read("contacts");
  return brevo;
}

describe("a blocked contact that is deleted in Brevo", () => {
  test.each([
    ["an upsert", 1, false],
    ["a batch update", 10, true],
    ["an import", 200, false],
  ])("comes back blocked where the route would be %s", async (_, count, known) => {
    const { sim, destination } = await openBlocked();
    sim.deleteContact(email);
    await (await destination("contacts", { listIds: [2] })).deliver(records(count, { known }));
    expect(sim.contacts()).toHaveLength(count);
    expect(sim.contacts().filter((each) => each.emailBlacklisted)).toMatchObject([{ email, listIds: [] }]);
  });

  test("costs no request of its own when hundreds were cleared out at once", async () => {
    const { sim, read, destination } = openBrevo();
    many(600, (n) => sim.addContact({ email: person(n), emailBlacklisted: true }));
    await read("contacts", { limit: 1000 });
    many(500, (n) => sim.deleteContact(person(n)));
    const outcomes = await (await destination("contacts", { listIds: [2] })).deliver(records(700));
    expect(outcomes.filter(({ status }) => status === "ok")).toHaveLength(700);
    expect(sim.contacts().filter((each) => each.emailBlacklisted)).toHaveLength(600);
    expect(sim.requests.length).toBeLessThan(30);
  });

  test("comes back blocked if a sync had written the block", async () => {
    const { sim, destination } = openBrevo();
    const contacts = await destination();
    await contacts.deliver([recordOf({ email, smsBlacklisted: true })]);
    sim.deleteContact(email);
    await contacts.deliver(records(1));
    expect(sim.contact(email)).toMatchObject({ smsBlacklisted: true, emailBlacklisted: false });
  });

  test("is not made mailable by an order", async () => {
    const { sim, destination } = await openBlocked();
    sim.deleteContact(email);
    const at = "2027-01-01T00:00:00Z";
    const order = { id: "1", createdAt: at, updatedAt: at, status: "paid", amount: 1, email, buyerSubscribed: true };
    const products = [{ productId: "1", price: 1, quantity: 1 }];
    await (await destination("orders")).deliver([recordOf({ ...order, products }, { match: "1" })]);
    expect(sim.contact(email).emailBlacklisted).toBe(true);
  });

  test.each([
    ["resubscribe", { email }],
    ["delete_contact", { email, forgetOptOut: true }],
  ])("is free again once a person has approved %s", async (name, input) => {
    const { sim, action } = await openBlocked();
    await action(name, input).run();
    if (sim.contact(email)) sim.deleteContact(email);
    await action("upsert_contact", { email }).run();
    expect(sim.contact(email).emailBlacklisted).toBe(false);
  });
});

test.each([1, 200])("someone who subscribed again in Brevo is not blocked by a write of %i", async (count) => {
  const { sim, destination } = await openBlocked();
  sim.contact(email).emailBlacklisted = false;
  await (await destination()).deliver(records(count));
  expect(sim.contact(email).emailBlacklisted).toBe(false);
});

describe("someone who unsubscribed from a list is not put back on it", () => {
  function openLeft() {
    const brevo = openBrevo();
    brevo.sim.addContact({ email });
    brevo.sim.unsubscribe(email, 2);
    return brevo;
  }

  test("by an action", async () => {
    const { sim, action } = openLeft();
    expect(await action("add_to_list", { list: 2, emails: [email] }).run()).toMatchObject({ failedPositions: [0] });
    await action("upsert_contact", { email, listIds: [2] }).run();
    expect(sim.contact(email).listIds).toEqual([]);
  });

  test.each([1, 200, 600])("by a sync of %i", async (count) => {
    const { sim, destination } = openLeft();
    const members = await destination("list_members", { listId: 2 });
    await members.deliver(records(count));
    expect(sim.contacts().filter(({ listIds }) => listIds.length === 0)).toMatchObject([{ email }]);
  });
});
