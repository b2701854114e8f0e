import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, test } from "vitest";
import { createBrevoSimulator } from "../../simulators/brevo/index.ts";
import { createHubspotSimulator } from "../../simulators/hubspot/index.ts";
import { createStripeSimulator } from "../../simulators/stripe/index.ts";
import { adminToken, agent, approver, owner, reader } from "../support/callers.ts";
import { addConnection, call, serve } from "../support/worker.ts";
import { decide, statusOf, storedText } from "./proposals/support.ts";
import { connect, connectBrevo, connectPostgres, connectShopify, turnOn } from "./recipes/setup.ts";

const PHONE = "+33612345678";
let people = 0;
/** An erasure holds for the whole installation, so each test has an address of its own. */
let ada;

beforeEach(async () => {
  ada = `ada${++people}@example.test`;
  await env.DB.prepare("delete from connections").run();
});

const find = (match = ada, caller = reader) => call("records.find", { match }, caller);
const request = (match = ada) => call("records.requestErasure", { match, reason: `${match} wrote to us` });
const countsIn = ({ found }) => Object.fromEntries(found.map(({ stream, count }) => [stream, count]));
const effectsOf = (steps) => steps.map(({ stream, effect }) => `${stream} ${effect}`).sort();
const partOf = ({ erasure }, { name }) => erasure.connections.find(({ connection }) => connection === name);

async function approve(proposalId, caller = owner) {
  const { digest } = await call("proposals.review", { proposalId }, caller);
  return call("proposals.decide", { proposalId, digest, decision: "approve_and_apply" }, caller);
}
const erase = async (match) => approve((await request(match)).proposalId);

const openShop = () =>
  connectPostgres(`
    create table customers (id int primary key, email text not null unique, name text, phone text, password_hash text,
      referred_by text, unsubscribed boolean default false);
    create table orders (id int primary key, customer_id int references customers on delete cascade, total int);
    create table lines (id int primary key, order_id int references orders);
    create table signups (email text primary key, newsletter boolean default false);
    create table unsubscribes (email text);
    insert into customers (id, email, name, phone, password_hash, referred_by) values
      (1, '${ada.toUpperCase()}', 'Ada', '+33 6 12 34 56 78', 'hush', null), (2, 'bo@example.test', 'Bo', null, null, '${ada}'),
      (3, 'x${ada}', 'Xada', null, null, null);
    insert into orders values (1, 1, 5), (2, 2, 7); insert into lines values (1, 1), (2, 2);
    insert into signups values ('${ada}'), ('bo@example.test'); insert into unsubscribes values ('${ada}')`);

/** A Brevo account that can be made to fail. */
async function flakyBrevo() {
  const sim = createBrevoSimulator({ rateLimits: false });
  const outage = { fails: () => false };
  const fetch = (sent) => (outage.fails(sent) ? Response.json({ message: ada }, { status: 401 }) : sim.fetch(sent));
  return Object.assign(outage, await connect("brevo", { ...sim, fetch }, undefined, "/v3"));
}

const connectFile = (text) => addConnection("file", "csv", { url: `${serve(() => new Response(text))}/people.csv` });

describe("records.find", () => {
  test("gives a database's rows that name the person or belong to theirs, without hidden columns", async () => {
    await openShop();
    const result = await find(` ${ada.toUpperCase()}`);
    expect(countsIn(result)).toEqual({ customers: 2, orders: 1, lines: 1, signups: 1, unsubscribes: 1 });
    expect(result.notSearched).toEqual([]);
    expect(JSON.stringify(result)).not.toMatch(/hush|Xada/);
    expect(countsIn(await find("+33 612 345 678"))).toEqual({ customers: 1, orders: 1, lines: 1 });
  });

  test.each(["email", "phone"])("finds the person at every provider by %s", async (kind) => {
    const [brevo, shopify] = [await connectBrevo(), await connectShopify()];
    const hubspot = await connect("hubspot", createHubspotSimulator());
    const stripe = await connect("stripe", createStripeSimulator());
    const file = await connectFile(`name,email,phone\nAda,${ada},${PHONE}\nBo,bo@example.test,\n`);
    const empty = await connectBrevo();
    for (const [email, phone] of [
      [ada, PHONE],
      ["bo@example.test", "+33700000000"],
    ]) {
      brevo.addContact({ email, attributes: { SMS: phone.slice(1) } });
      hubspot.add("contacts", { email, phone });
      stripe.add("customers", { email, phone });
      shopify.add("customers", { email, phone });
    }
    const result = await find(kind === "email" ? ada : PHONE);
    const holding = [brevo, file, hubspot, shopify, stripe].map(({ name }) => [name, [ada]]);
    expect(result.found.map(({ connection, records }) => [connection, records.map(({ email }) => email)])).toEqual(
      holding,
    );
    expect(result).toMatchObject({ nothingAt: [empty.name], notSearched: [] });
  });

  test("names a connection that cannot be reached as not searched, and shows a token only its own", async () => {
    const [down, other] = [await flakyBrevo(), await connectBrevo()];
    other.addContact({ email: ada });
    down.fails = () => true;
    const result = await find(ada, { ...reader, connections: [down.name] });
    expect(result).toMatchObject({ found: [], nothingAt: [], next: expect.stringContaining("notSearched") });
    expect(new Set(result.notSearched.map(({ connection }) => connection))).toEqual(new Set([down.name]));
  });

  test("does not search by a hidden column, and says so", async () => {
    const file = await connectFile(`name,email\nAda,${ada}\n`);
    await call("connections.setColumn", { name: file.name, stream: "rows", column: "email", hidden: true }, owner);
    expect(await find()).toMatchObject({ found: [], nothingAt: [], notSearched: [{ stream: "rows" }] });
  });

  test("cuts its result to fit and counts the rest, which records.export gives", async () => {
    const rows = Array.from({ length: 1200 }, (_, index) => `${index},${ada},${"x".repeat(100)}\n`);
    await connectFile(`id,email,note\n${rows.join("")}`);
    const result = await find();
    expect(JSON.stringify(result).length).toBeLessThanOrEqual(24_000);
    expect(result).toMatchObject({ found: [{ count: 1000 }], notSearched: [{ stream: "rows" }] });
    expect((await call("records.export", { match: ada }, reader)).found[0].records).toHaveLength(1000);
  });

  test.each(["42", "0612345678", `a@example.test b@example.test`])("refuses %j", (match) =>
    expect(find(match)).rejects.toMatchObject({ code: "invalid_input" }),
  );
});

describe("records.requestErasure", () => {
  test("changes nothing until an admin approves, then erases everywhere and keeps no trace of the person", async () => {
    const [shop, brevo] = [await openShop(), await connectBrevo()];
    const file = await connectFile(`name,email\nAda,${ada}\n`);
    const source = { connection: shop.name, stream: "signups" };
    const destination = { connection: brevo.name, stream: "contacts" };
    const { run } = await turnOn({ name: "signups", source, destination, mapping: { email: "email" } });
    const earlier = await call("brevo.propose", {
      connection: brevo.name,
      action: "upsert_contact",
      input: { email: ada },
    });
    const { proposalId, ...asked } = await request();
    expect(effectsOf(partOf(asked, shop).steps)).toEqual([
      "customers anonymise",
      "customers by_hand",
      "lines by_hand",
      "orders by_hand",
      "signups delete",
      "unsubscribes keep",
    ]);
    expect((await request(ada.toUpperCase())).proposalId).toBe(proposalId);
    await expect(approve(proposalId, approver)).rejects.toMatchObject({ code: "forbidden" });
    await expect(call("records.applyErasure", { proposalId })).rejects.toMatchObject({ code: "conflict" });
    expect(brevo.contact(ada)).toBeDefined();

    await approve(proposalId);
    const receipt = await call("state.get", { id: proposalId });
    expect(receipt).toMatchObject({ status: "applied", erasure: { remainsAt: [file.name, shop.name] } });
    expect(partOf(receipt, brevo)).toMatchObject({ outcome: "done", remains: [] });
    expect(effectsOf(partOf(receipt, shop).remains)).toEqual([
      "customers by_hand",
      "lines by_hand",
      "orders by_hand",
      "unsubscribes keep",
    ]);
    expect([...(await shop.sql`select email, name, phone from customers where id = 1`)]).toEqual([
      { email: expect.stringMatching(/^erased-\w+$/), name: null, phone: null },
    ]);
    expect([...(await shop.sql`select email from signups`)]).toEqual([{ email: "bo@example.test" }]);
    expect(await shop.sql`select from orders`).toHaveLength(2);
    expect(await statusOf(earlier.proposalId)).toBe("withdrawn");
    expect(JSON.stringify(receipt) + (await storedText())).not.toContain(ada);
    expect(await env.DB.prepare("select id from proposals where sealed_input is not null").first()).toBeNull();

    await shop.sql.unsafe(`insert into signups values ('${ada}')`);
    await run(true);
    expect(brevo.contacts().map(({ email }) => email)).toEqual(["bo@example.test"]);
  });

  test("by phone number also keeps syncs from delivering the erased contact's address", async () => {
    const brevo = await connectBrevo();
    const file = await connectFile(`email,name\n${ada},Ada\n`);
    const source = { connection: file.name, stream: "rows", key: "email" };
    const destination = { connection: brevo.name, stream: "contacts" };
    const { sync, run } = await turnOn({ name: "rows", source, destination, mapping: { email: "email" } });
    brevo.addContact({ email: ada, attributes: { SMS: "33698765432" } });
    await erase("+33 6 98 76 54 32");
    await call("syncs.control", { sync, action: "resend" });
    await run(true);
    expect(brevo.contacts()).toEqual([]);
    expect(await storedText()).not.toMatch(new RegExp(`${ada}|33698765432`));
  });

  test("forgets no opt-out", async () => {
    const [shop, brevo] = [await openShop(), await connectBrevo()];
    const hubspot = await connect("hubspot", createHubspotSimulator());
    await shop.sql`update customers set unsubscribed = true where id = 1`;
    brevo.addContact({ email: ada, emailBlacklisted: true, listIds: [2], attributes: { FIRSTNAME: "Ada" } });
    hubspot.add("contacts", { email: ada });
    hubspot.optOut(ada, "all");
    const receipt = await erase();
    expect([...(await shop.sql`select lower(email) as email, name, unsubscribed from customers where id = 1`)]).toEqual(
      [{ email: ada, name: null, unsubscribed: true }],
    );
    expect(brevo.contact(ada)).toMatchObject({ emailBlacklisted: true, listIds: [] });
    expect(brevo.contact(ada).attributes).toEqual({});
    expect(effectsOf(partOf(receipt, brevo).remains)).toEqual(["contacts keep"]);
    expect(partOf(receipt, hubspot)).toMatchObject({ outcome: "done", remains: [] });
    expect(hubspot.optOuts.has(ada)).toBe(true);
  });

  test("keeps the address of a row whose opt-out is in another table", async () => {
    const shop = await openShop();
    await shop.sql.unsafe(`create table preferences (customer_id int references customers, status text);
      insert into preferences values (1, 'unsubscribed')`);
    await erase();
    expect([...(await shop.sql`select lower(email) as email, name from customers where id = 1`)]).toEqual([
      { email: ada, name: null },
    ]);
  });

  test("uses Shopify's own erasure and Stripe's delete, but cancels no subscription", async () => {
    const [shopify, unpermitted] = [await connectShopify(), await connectShopify()];
    const stripe = await connect("stripe", createStripeSimulator());
    shopify.settings.scopes.push("write_customer_data_erasure");
    const { id } = shopify.add("customers", { email: ada });
    unpermitted.add("customers", { email: ada });
    const [, paying] = [stripe.add("customers", { email: ada }), stripe.add("customers", { email: ada })];
    stripe.add("subscriptions", { customer: paying.id, status: "active" });
    const receipt = await erase();
    expect([[...shopify.erasureRequests], [...unpermitted.erasureRequests]]).toEqual([[String(id)], []]);
    expect(effectsOf(partOf(receipt, shopify).remains)).toEqual(["customers request"]);
    expect(effectsOf(partOf(receipt, unpermitted).remains)).toEqual(["customers by_hand"]);
    expect([...stripe.objects.customers.keys()]).toEqual([paying.id]);
  });

  test("leaves a record that has changed hands, opted out or appeared since the request, and reports it", async () => {
    const [moved, left, late] = [await connectBrevo(), await connectBrevo(), await connectBrevo()];
    for (const brevo of [moved, left]) brevo.addContact({ email: ada, attributes: { FIRSTNAME: "Ada" } });
    const { proposalId } = await request();
    moved.contact(ada).email = "cy@example.test";
    left.contact(ada).emailBlacklisted = true;
    late.addContact({ email: ada });
    expect((await approve(proposalId)).erasure.remainsAt.sort()).toEqual([left.name, late.name].sort());
    expect([moved, left, late].map((brevo) => brevo.contacts().length)).toEqual([1, 1, 1]);
  });

  test("stays open while a connection fails, and is finished with no second approval and the opt-out intact", async () => {
    const brevo = await flakyBrevo();
    brevo.addContact({ email: ada, emailBlacklisted: true, attributes: { FIRSTNAME: "Ada" } });
    const { proposalId } = await request();
    brevo.fails = ({ method }) => method === "POST";
    const unfinished = await approve(proposalId);
    expect([unfinished.status, partOf(unfinished, brevo).outcome]).toEqual(["applying", "waiting"]);
    expect(brevo.contact(ada)).toBeUndefined();
    brevo.fails = () => false;
    expect(await call("records.applyErasure", { proposalId })).toMatchObject({ status: "applied" });
    expect(brevo.contact(ada).emailBlacklisted).toBe(true);
  });

  test("waits its turn behind another person's proposal", async () => {
    const brevo = await connectBrevo();
    brevo.addContact({ email: ada });
    const input = { email: "bo@example.test" };
    const ahead = await call("brevo.propose", { connection: brevo.name, action: "upsert_contact", input });
    const { proposalId, ...unfinished } = await erase();
    expect(partOf(unfinished, brevo)).toMatchObject({ outcome: "waiting", reason: "behind_another_proposal" });
    await decide(ahead.proposalId, "reject");
    expect((await call("records.applyErasure", { proposalId })).erasure.remainsAt).toEqual([]);
  });

  test("sends nothing to a connection that leads to another account since the request", async () => {
    const [brevo, other] = [await connectBrevo(), createBrevoSimulator()];
    for (const each of [brevo, other]) each.addContact({ email: ada });
    const { proposalId } = await request();
    const config = { apiKey: other.apiKey, baseUrl: `${serve(other.fetch)}/v3` };
    await call("connections.update", { name: brevo.name, config, confirm: true }, adminToken);
    expect(partOf(await approve(proposalId), brevo).outcome).toBe("changed");
    expect(other.contact(ada)).toBeDefined();
  });

  test("names an unreachable connection on the receipt, without the provider's words", async () => {
    const brevo = await flakyBrevo();
    brevo.fails = () => true;
    const receipt = await erase();
    expect(receipt.erasure).toMatchObject({
      nothingAt: [],
      notSearched: expect.arrayContaining([expect.objectContaining({ connection: brevo.name })]),
    });
    expect(JSON.stringify(receipt)).not.toContain(ada);
  });

  test("cannot be made by a limited token or as a single action, and can be withdrawn", async () => {
    const { name: connection } = await connectBrevo();
    const limited = { ...agent, connections: [connection] };
    await expect(call("records.requestErasure", { match: ada }, limited)).rejects.toMatchObject({ code: "forbidden" });
    const direct = { connection, action: "erase_person", input: { match: ada, steps: [] } };
    await expect(call("brevo.propose", direct)).rejects.toMatchObject({ code: "invalid_input" });
    const { proposalId } = await request();
    await expect(call("state.get", { id: proposalId }, limited)).rejects.toMatchObject({ code: "not_found" });
    await call("proposals.withdraw", { proposalId });
    await expect(approve(proposalId)).rejects.toMatchObject({ code: "conflict" });
  });
});

test("records.erase says where the person remains by looking, and leaves an open request standing", async () => {
  const [brevo, empty] = [await connectBrevo(), await connectBrevo()];
  brevo.addContact({ email: ada });
  empty.addContact({ email: "bo@example.test" });
  const { proposalId } = await request();
  const result = await call("records.erase", { match: ada }, adminToken);
  expect(result).toMatchObject({ syncs: [], remainsAt: [brevo.name], notSearched: [] });
  expect(await statusOf(proposalId)).toBe("pending");
});
