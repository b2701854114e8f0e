// One fixture for each registered connector. A fixture makes a new, empty account and gives:
//
//   config, secrets     a config that works, and the texts in it that must never be shown
//   wrongConfig         the same with credentials that the provider does not know
//   obstruct(how)       makes the provider answer "throttled" or "revoked" from now on; no argument lifts that
//   put(email, name)    adds a person, or changes their name
//   source              the `source` of a sync, less its connection; `nameField` is where the name is
//   destination         if it is one: its part of a sync, a `mapping` from email, name and code, a `refused` person
//                       that only the provider can know to be bad, `names()` by email, and a count of `writes()`
import { env } from "cloudflare:workers";
import { afterAll } from "vitest";
import { createBrevoSimulator } from "../../../simulators/brevo/index.ts";
import { createCsvSimulator } from "../../../simulators/csv/simulator.ts";
import { createHttpSimulator } from "../../../simulators/http/simulator.ts";
import { createHubspotSimulator } from "../../../simulators/hubspot/index.ts";
import { createShopifySimulator } from "../../../simulators/shopify/index.ts";
import { createStripeSimulator } from "../../../simulators/stripe/index.ts";
import { createDatabase } from "../../support/postgres.ts";
import { serve } from "../../support/worker.ts";

export const WRONG_KEY = "rk_test_mistaken0secret";

const cleanUps = [];
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

/** Serves a simulator. Its refusals quote the whole request, so that any secret in it comes back. */
function hosted(simulator, key, configOf, isWrite = (_) => false) {
  let obstruction: string | undefined;
  let writes = 0;
  const url = serve((request) => {
    const quoted = JSON.stringify({ message: `${request.url} ${[...request.headers].join(" ")}` });
    if (obstruction === "revoked") return new Response(quoted, { status: 401 });
    if (obstruction) return new Response(quoted, { status: 429, headers: { "retry-after": "1" } });
    if (request.method !== "GET" && isWrite(new URL(request.url).pathname)) writes++;
    return simulator.fetch(request);
  });
  const account = {
    config: configOf(url, key),
    wrongConfig: configOf(url, WRONG_KEY),
    secrets: [key],
    obstruct(how) {
      obstruction = how;
    },
  };
  return { account, writes: () => writes };
}

/** `put` for a provider that gives its records ids. */
function putBy(add, update) {
  const ids = new Map();
  return (email, name) => (ids.has(email) ? update(ids.get(email), name) : ids.set(email, add(email, name).id));
}

const withKey = (baseUrl, apiKey) => ({ baseUrl, apiKey });

function http() {
  const api = createHttpSimulator();
  const read = {
    path: "/cursor/contacts",
    records: "data",
    paging: { type: "cursor", param: "cursor", next: "meta.next", sizeParam: "limit", size: 3 },
    modifiedSince: { param: "updated_since", field: "updated_at" },
  };
  const streams = { contacts: { read, write: { path: "/contacts" }, delete: { path: "/contacts/{match}" } } };
  const configOf = (baseUrl, key) => ({ baseUrl, headers: { authorization: `Bearer ${key}` }, streams });
  const { account, writes } = hosted(api, api.apiKey, configOf, () => true);
  return {
    ...account,
    put: (email, name, code) => api.put({ id: email, email, name, code }),
    source: { stream: "contacts", nameField: "name" },
    destination: {
      stream: "contacts",
      matchOn: "email",
      mapping: { email: "email", name: "name" },
      refused: { email: "bad@example.invalid" },
      names: () => Object.fromEntries([...api.received].map(([email, { name }]) => [email, name])),
      writes,
    },
  };
}

function csv() {
  const host = Object.assign(createCsvSimulator(), { file: "email,name\n" });
  const people = new Map();
  return {
    ...hosted(host, host.apiKey, (url, key) => ({ url: `${url}/customers.csv?token=${key}` })).account,
    put(email, name) {
      host.file = `email,name\n${[...people.set(email, name)].join("\n")}\n`;
    },
    source: { stream: "rows", key: "email", nameField: "name" },
  };
}

function brevo() {
  const sim = createBrevoSimulator({ rateLimits: false });
  const { account, writes } = hosted(
    sim,
    sim.apiKey,
    (url, key) => withKey(`${url}/v3`, key),
    () => true,
  );
  const holder = { email: "holder@example.test", attributes: { SMS: "33612345678" } };
  return {
    ...account,
    put: (email, FIRSTNAME) => sim.addContact({ email, attributes: { FIRSTNAME } }),
    source: { stream: "contacts", nameField: "FIRSTNAME" },
    destination: {
      stream: "contacts",
      matchOn: "email",
      mapping: { email: "email", FIRSTNAME: "name", SMS: "code" },
      refused: { email: "bad@example.test", code: "+33612345678", prepare: () => sim.addContact(holder) },
      names: () => Object.fromEntries(sim.contacts().map(({ email, attributes }) => [email, attributes.FIRSTNAME])),
      writes,
    },
  };
}

function hubspot() {
  const portal = createHubspotSimulator();
  portal.define("contacts", { name: "erp_id", type: "string", hasUniqueValue: true });
  const { account, writes } = hosted(portal, portal.apiKey, withKey, (path) => !/\/(search|read)$/.test(path));
  const holder = { email: "holder@example.test", erp_id: "taken" };
  const all = () => [...portal.records.contacts.values()];
  return {
    ...account,
    put: putBy(
      (email, firstname) => portal.add("contacts", { email, firstname }),
      (id, firstname) => portal.update("contacts", id, { firstname }),
    ),
    source: { stream: "contacts", nameField: "firstname" },
    destination: {
      stream: "contacts",
      matchOn: "email",
      mapping: { email: "email", firstname: "name", erp_id: "code" },
      refused: { email: "bad@example.test", code: "taken", prepare: () => portal.add("contacts", holder) },
      names: () => Object.fromEntries(all().map(({ properties }) => [properties.email, properties.firstname])),
      writes,
    },
  };
}

function shopify() {
  const shop = createShopifySimulator();
  const configOf = (baseUrl, clientSecret) => ({
    shop: "example.myshopify.com",
    clientId: shop.clientId,
    clientSecret,
    baseUrl,
  });
  return {
    ...hosted(shop, shop.clientSecret, configOf).account,
    /** The tokens that it hands out are secrets too. */
    secrets: [shop.clientSecret, "shpat_"],
    put: putBy(
      (email, firstName) => shop.add("customers", { email, firstName }),
      (id, firstName) => shop.update("customers", id, { firstName }),
    ),
    source: { stream: "customers", nameField: "first_name" },
  };
}

function stripe() {
  const sim = createStripeSimulator();
  return {
    ...hosted(sim, sim.apiKey, withKey).account,
    put: putBy(
      (email, name) => sim.add("customers", { email, name }),
      (id, name) => sim.update("customers", id, { name }),
    ),
    source: { stream: "customers", nameField: "name" },
  };
}

async function postgres() {
  const { url, sql, drop } = await createDatabase(env.TEST_POSTGRES_URL);
  const [role, password] = [new URL(url).pathname.slice(1), "postgres-role-password"];
  await sql.unsafe(`
    create role ${role} login password '${password}';
    create table people (
      email text primary key, name text, code text check (code <> 'bad'), updated_at timestamptz default now());
    create sequence writes;
    create function count_write() returns trigger language plpgsql as $$ begin perform nextval('writes'); return null; end $$;
    create trigger counted after insert or update on people for each statement execute function count_write();
    create function busy() returns boolean language plpgsql as $$ begin raise lock_not_available; end $$;
    create policy busy on people using (busy());
    grant all on people, writes to ${role}`);
  cleanUps.push(async () => {
    await sql.unsafe(`drop owned by ${role}; drop role ${role}`);
    await drop();
  });
  const urlOf = (username, password) => ({ url: Object.assign(new URL(url), { username, password }).href });
  // A real lock takes 15 s to time out, so a policy raises the same error at once.
  const obstructions = {
    throttled: "alter table people enable row level security",
    revoked: `alter role ${role} nologin`,
  };
  const lifted = `alter table people disable row level security; alter role ${role} login`;
  return {
    config: urlOf(role, password),
    wrongConfig: urlOf("nobody", WRONG_KEY),
    secrets: [password],
    obstruct: (how) => sql.unsafe(obstructions[how] ?? lifted),
    put: (email, name) => sql`insert into people (email, name) values (${email}, ${name})
      on conflict (email) do update set name = excluded.name, updated_at = now()`,
    source: { stream: "people", key: "email", cursorField: "updated_at", nameField: "name" },
    destination: {
      stream: "people",
      matchOn: "email",
      mapping: { email: "email", name: "name", code: "code" },
      refused: { email: "bad@example.test", code: "bad" },
      names: async () => Object.fromEntries(await sql`select email, name from people`.values()),
      writes: async () => (await sql`select last_value + is_called::int as count from writes`)[0].count,
    },
  };
}

export const fixtures = { brevo, postgres, http, csv, shopify, stripe, hubspot };
