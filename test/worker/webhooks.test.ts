import { env } from "cloudflare:workers";
import { createHmac } from "node:crypto";
import { expect, test, vi } from "vitest";
import { createBrevoSimulator } from "../../simulators/brevo/index.ts";
import { createHubspotSimulator } from "../../simulators/hubspot/index.ts";
import { createShopifySimulator } from "../../simulators/shopify/index.ts";
import { createStripeSimulator } from "../../simulators/stripe/index.ts";
import { send } from "../support/site.ts";
import { call } from "../support/worker.ts";
import { connect, turnOn } from "./recipes/setup.ts";

const secret = "a-secret-of-enough-length";
const post = (name, body, headers) => send(`/webhooks/${name}`, { method: "POST", body, headers });
const hmac = (text, encoding, key = secret) => createHmac("sha256", key).update(text).digest(encoding);
const runsOf = async (sync) => (await call("state.list", { kind: "run", sync })).items;

const connectShop = () =>
  connect("shopify", createShopifySimulator(), {
    shop: "example",
    accessToken: "shopify-static-token",
    webhookSecret: secret,
  });

async function syncToHubspot(source, stream) {
  const crm = await connect("hubspot", createHubspotSimulator());
  const { plan } = await turnOn({
    name: stream,
    source: { connection: source.name, stream },
    destination: { connection: crm.name, stream: "contacts", matchOn: "email" },
    mapping: { email: "email" },
  });
  const arrival = (email) => vi.waitFor(() => expect(crm.find("contacts", email, "email")).toBeDefined(), 30_000);
  return { crm, name: plan.sync, arrival };
}

test("a Shopify delivery runs the syncs of its stream, and nothing in its body is believed or kept", async () => {
  const shop = await connectShop();
  const [customers, orders] = [await syncToHubspot(shop, "customers"), await syncToHubspot(shop, "orders")];
  shop.add("customers", { email: "ada@example.test" });
  const body = '{"email": "only-in-the-body@example.test"}';
  const headers = { "x-shopify-hmac-sha256": hmac(body, "base64"), "x-shopify-topic": "customers/create" };
  expect((await post(shop.name, body, headers)).status).toBe(200);
  await customers.arrival("ada@example.test");
  expect(customers.crm.records.contacts.size).toBe(1);
  expect(await runsOf(orders.name)).toHaveLength(1);

  const tables = await env.DB.prepare(
    "select name from sqlite_master where type = 'table' and name not like '_cf%'",
  ).all();
  const stored = await env.DB.batch(tables.results.map(({ name }) => env.DB.prepare(`select * from "${name}"`)));
  expect(JSON.stringify(stored)).not.toContain("only-in-the-body");
});

test("a Stripe delivery runs its sync", async () => {
  const account = await connect("stripe", createStripeSimulator(), {
    apiKey: "rk_test_simulator",
    webhookSecret: secret,
  });
  const { arrival } = await syncToHubspot(account, "customers");
  account.add("customers", { email: "ada@example.test" });
  const [body, time] = ['{"type": "customer.created"}', Math.floor(Date.now() / 1000)];
  const signature = `t=${time},v1=${hmac(`${time}.${body}`, "hex")}`;
  expect((await post(account.name, body, { "stripe-signature": signature })).status).toBe(200);
  await arrival("ada@example.test");
});

test("a Brevo delivery runs its sync, unless that is paused", async () => {
  const sim = createBrevoSimulator();
  const brevo = await connect("brevo", sim, { apiKey: sim.apiKey, webhookSecret: secret }, "/v3");
  const [running, paused] = [await syncToHubspot(brevo, "contacts"), await syncToHubspot(brevo, "contacts")];
  await call("syncs.control", { sync: paused.name, action: "pause" });
  expect((await post(brevo.name, "{}", { authorization: `Bearer ${secret}` })).status).toBe(200);
  const ended = Array(2).fill({ status: "succeeded" });
  await vi.waitFor(async () => expect(await runsOf(running.name)).toMatchObject(ended), 30_000);
  expect(await runsOf(paused.name)).toHaveLength(1);
});

test("a bad signature, an unknown connection and one without webhooks get the same answer, and start nothing", async () => {
  const shop = await connectShop();
  const { name, crm } = await syncToHubspot(shop, "customers");
  const headers = { "x-shopify-hmac-sha256": hmac("{}", "base64", "another"), "x-shopify-topic": "customers/create" };
  const answers = [];
  for (const connection of [shop.name, "nowhere", crm.name]) {
    const response = await post(connection, "{}", headers);
    answers.push({ status: response.status, headers: [...response.headers], body: await response.json() });
  }
  expect(answers[0]).toMatchObject({ status: 401, body: { error: { code: "unauthenticated" } } });
  expect(answers).toEqual(Array(3).fill(answers[0]));
  expect(await runsOf(name)).toHaveLength(1);
});

test("a body over 2 MB is refused, however well it is signed", async () => {
  const body = "x".repeat(2_000_001);
  const response = await post((await connectShop()).name, body, { "x-shopify-hmac-sha256": hmac(body, "base64") });
  expect((await response.json()).error.code).toBe("limit_exceeded");
});
