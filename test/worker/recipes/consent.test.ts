import { expect, test } from "vitest";
import { createStripeSimulator } from "../../../simulators/stripe/index.ts";
import { customers } from "../../../src/cli/sample/definition.ts";
import { shopData } from "../../../src/cli/sample/shop-data.ts";
import { call } from "../../support/worker.ts";
import { audienceOf, connect, connectBrevo, connectPostgres, connectShopify, followRecipe, turnOn } from "./setup.ts";

const [ada, bob, cy] = ["ada@example.test", "bob@example.test", "cy@example.test"];
const person = (n) => `person${n}@example.test`;
const people = (count) => `
  create table people (id int primary key, email text unique, plan text default 'trial', agreed boolean default true,
    unsubscribed boolean not null default false);
  insert into people (id, email) select i, 'person' || i || '@example.test' from generate_series(1, ${count}) i`;

const contactsOf = (db, brevo, where, listId, mode = "mirror") => ({
  name: "people",
  source: { connection: db.name, stream: "people", key: "id", where: [where] },
  destination: { connection: brevo.name, stream: "contacts", options: { listIds: [listId] } },
  mode,
  mapping: { email: "email" },
});
const AGREED = { field: "agreed", op: "eq", value: true };

test("a billing address in Stripe carries no opt-out to the subscriber who has that address", async () => {
  const [stripe, brevo] = [await connect("stripe", createStripeSimulator()), await connectBrevo()];
  brevo.addAttribute("SUBSCRIPTION_STATUS");
  brevo.addContact({ email: ada, emailBlacklisted: true });
  brevo.addContact({ email: bob, listIds: [2] });
  const customer = stripe.add("customers", { email: ada }).id;
  stripe.add("subscriptions", { customer });
  const { run } = await followRecipe("stripe-subscriptions", stripe, brevo);
  stripe.update("customers", customer, { email: bob });
  await run(true);
  expect(brevo.contacts()).toMatchObject([
    { email: ada, emailBlacklisted: true },
    { email: bob, emailBlacklisted: false, attributes: { SUBSCRIPTION_STATUS: "active" } },
  ]);
});

test.each([
  ["trial", "paid"],
  ["paid", "trial"],
])("customers who upgrade change lists and keep their contacts (%s runs before %s)", async (...order) => {
  const [db, brevo] = [await connectPostgres(people(100)), await connectBrevo()];
  const lists = { trial: 2, paid: brevo.addList("Paid") };
  await db.sql`update people set plan = 'paid' where id > 90`;
  const syncs = [];
  for (const value of order)
    syncs.push(await turnOn(contactsOf(db, brevo, { field: "plan", op: "eq", value }, lists[value])));
  const ids = brevo.contacts().map(({ id }) => id);
  await db.sql`update people set plan = 'paid' where id <= 8`;
  for (const { run } of [...syncs, ...syncs]) await run(true);
  expect(brevo.contacts().map(({ id }) => id)).toEqual(ids);
  expect([audienceOf(brevo, lists.trial).length, audienceOf(brevo, lists.paid).length]).toEqual([82, 18]);
});

test("a list's mirror that moves to another list leaves that list's own members, and the former list, alone", async () => {
  const [db, brevo] = [await connectPostgres(people(3)), await connectBrevo()];
  const { sync, definition } = await followRecipe("postgres-list", db, brevo, { QUERY: "people" });
  const listId = brevo.addList("Other");
  brevo.addContact({ email: person(1), listIds: [listId] });
  await db.sql`delete from people where id = 1`;
  const { run } = await turnOn(
    { ...definition, destination: { ...definition.destination, options: { listId } } },
    sync,
  );
  await run(true);
  expect(audienceOf(brevo, listId)).toEqual([1, 2, 3].map(person));
  expect(audienceOf(brevo, definition.destination.options.listId)).toEqual([1, 2, 3].map(person));
});

test("someone who loses their address in a mirror is off the list at the next run", async () => {
  const [db, brevo] = [await connectPostgres(people(3)), await connectBrevo()];
  const { run } = await turnOn(contactsOf(db, brevo, AGREED, 2));
  await db.sql`update people set email = null where id = 1`;
  await run();
  expect(audienceOf(brevo)).toEqual([2, 3].map(person));
});

test("in the sample, withdrawing consent takes a customer off the list at the next run", async () => {
  const [db, brevo] = [await connectPostgres(shopData), await connectBrevo()];
  await db.sql`delete from customers where id > 60`;
  for (const [name, type] of Object.entries({ COUNTRY: "text", TOTAL_SPENT: "float", LAST_ORDER: "date" }))
    brevo.addAttribute(name, type);
  const [listed, added] = await db.sql`select id, lower(email) as email from customers where accepts_marketing limit 2`;
  brevo.addContact({ email: listed.email, listIds: [2] });
  const { run } = await turnOn({
    ...customers,
    source: { ...customers.source, connection: db.name },
    destination: { ...customers.destination, connection: brevo.name },
  });
  await run();
  const others = audienceOf(brevo).filter((email) => email !== listed.email && email !== added.email);
  await db.sql`update customers set accepts_marketing = false where id in (${listed.id}, ${added.id})`;
  await run();
  expect(audienceOf(brevo)).toEqual(others);

  await db.sql`update customers set accepts_marketing = true where id = ${added.id}`;
  await run();
  expect(audienceOf(brevo)).toContain(added.email);
});

test("someone who unsubscribed from the list stays off it, whatever then changes in Shopify", async () => {
  const [shop, brevo] = [await connectShopify(), await connectBrevo()];
  const { id } = shop.add("customers", { email: ada, marketingState: "SUBSCRIBED" });
  const { run } = await followRecipe("shopify-customers", shop, brevo);
  Object.assign(brevo.contact(ada), { listIds: [], listUnsubscribed: [2] });
  const changes = [
    { firstName: "Augusta" },
    { marketingState: "PENDING" },
    { marketingState: "SUBSCRIBED" },
    { email: bob },
  ];
  for (const change of changes) {
    shop.update("customers", id, change);
    await run();
    expect(audienceOf(brevo)).toEqual([]);
  }
});

test("a name that was typed in Brevo outlasts a null in Shopify, and a name that Shopify gave does not", async () => {
  const [shop, brevo] = [await connectShopify(), await connectBrevo()];
  brevo.addContact({ email: ada, attributes: { FIRSTNAME: "Typed" } });
  const { id } = shop.add("customers", { email: ada, firstName: null, lastName: "King", marketingState: "SUBSCRIBED" });
  const { run } = await followRecipe("shopify-customers", shop, brevo);
  expect(brevo.contact(ada).attributes).toEqual({ FIRSTNAME: "Typed", LASTNAME: "King" });
  shop.update("customers", id, { lastName: null });
  await run();
  expect(brevo.contact(ada).attributes).toEqual({ FIRSTNAME: "Typed" });
});

test.each([
  ["orders", "customers"],
  ["customers", "orders"],
])("with %s before %s, buyers who consented are mailable and nobody is said to have opted out", async (...order) => {
  const [shop, stripe] = [await connectShopify(), await connect("stripe", createStripeSimulator())];
  const [db, brevo] = [await connectPostgres(people(0)), await connectBrevo()];
  brevo.addAttribute("SUBSCRIPTION_STATUS");
  for (const [id, [email, marketingState]] of [
    [ada, "SUBSCRIBED"],
    [bob, "NOT_SUBSCRIBED"],
    [cy, "UNSUBSCRIBED"],
  ].entries()) {
    shop.add("customers", { email, marketingState });
    shop.add("orders", { email, lineItems: [{ price: "2.00", quantity: 1 }] });
    stripe.add("subscriptions", { customer: stripe.add("customers", { email }).id });
    await db.sql`insert into people (id, email) values (${id}, ${email})`;
  }
  for (const name of order) await followRecipe(`shopify-${name}`, shop, brevo);
  await followRecipe("stripe-subscriptions", stripe, brevo);
  await followRecipe("brevo-unsubscribes", brevo, db, { TABLE: "people", COLUMN: "unsubscribed" });

  expect(audienceOf(brevo)).toEqual([ada]);
  expect([ada, bob, cy].map((email) => brevo.contact(email).emailBlacklisted)).toEqual([false, true, true]);
  expect(
    Object.values(brevo.state.orders)
      .map(({ email }) => email)
      .sort(),
  ).toEqual([ada, bob, cy]);
  expect([...(await db.sql`select email from people where unsubscribed`.values())]).toEqual([[cy]]);
});

test("a bulk change of contacts leaves buyers blocked, and a plan that would make them mailable counts them", async () => {
  const [db, brevo] = [await connectPostgres(people(3)), await connectBrevo()];
  brevo.addContact({ email: person(1) });
  const source = { connection: db.name, stream: "people" };
  const at = { value: "2026-01-01T00:00:00Z" };
  const products = { value: [{ productId: "tea", price: 1, quantity: 1 }] };
  await turnOn({
    name: "buyers-orders",
    source,
    destination: { connection: brevo.name, stream: "orders" },
    mapping: { id: "id", email: "email", status: "plan", amount: "id", createdAt: at, updatedAt: at, products },
  });
  const contacts = { connection: brevo.name, stream: "contacts" };
  const mapping = { email: "email", FIRSTNAME: { value: "Friend" } };
  const { plan } = await turnOn({ name: "buyers-names", once: true, source: contacts, destination: contacts, mapping });
  expect(plan.counts).toMatchObject({ insert: 0, update: 1 });
  expect([1, 2, 3].map((n) => brevo.contact(person(n)).emailBlacklisted)).toEqual([false, true, true]);

  const update = { source, mode: "update_only", mapping: { email: "email", LASTNAME: { value: "Buyer" } } };
  const listing = await turnOn({
    ...update,
    name: "buyers-list",
    destination: { ...contacts, options: { listIds: [2] } },
  });
  expect(listing.applied).toMatchObject({ update: 1, skipped: 2 });
  const naming = await turnOn({ ...update, name: "buyers-last-names", destination: contacts });
  expect([naming.plan.counts.update, naming.plan.unblocked, naming.applied.update]).toEqual([2, undefined, 2]);
  expect(brevo.contact(person(2))).toMatchObject({
    emailBlacklisted: true,
    listIds: [],
    attributes: { LASTNAME: "Buyer" },
  });

  const members = { connection: brevo.name, stream: "list_members", options: { listId: 2 } };
  for (const destination of [contacts, members]) {
    const sync = `buyers-${destination.stream.replace("_", "-")}`;
    await call("syncs.save", { name: sync, source, destination, mapping: { email: "email" } });
    expect((await call("syncs.dryRun", { sync })).unblocked).toBe(2);
  }
});

test("a save and its plan warn of a list whose sync reads no consent field", async () => {
  const [db, brevo] = [await connectPostgres(people(3)), await connectBrevo()];
  const save = (where) =>
    call("syncs.save", { ...contactsOf(db, brevo, where, 2), name: `${db.name}-${where.field}`, plan: true });
  const warning = /whether or not they have consented.*unsubscribed/;
  expect(JSON.stringify(await save({ field: "plan", op: "eq", value: "trial" }))).toMatch(warning);
  expect(JSON.stringify(await save({ field: "unsubscribed", op: "eq", value: false }))).not.toMatch(warning);
});
