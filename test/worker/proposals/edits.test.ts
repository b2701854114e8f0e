import { env } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import { createHubspotSimulator } from "../../../simulators/hubspot/index.ts";
import { createStripeSimulator } from "../../../simulators/stripe/index.ts";
import { cleanUpProposals } from "../../../src/proposals/cleanup.ts";
import { approver } from "../../support/callers.ts";
import { call, services } from "../../support/worker.ts";
import { connect, connectPostgres } from "../recipes/setup.ts";
import { decide, openAccount, statuses, storedText, upsert, view } from "./support.ts";

const ADA = "ada@example.test";
const LEFT = { status: "failed", code: "edited_since_approval", error: { code: "conflict" } };
const review = (proposalId) => call("proposals.review", { proposalId }, approver);

function queueOf(connector, connection) {
  return {
    async approved(action, input) {
      const { proposalId } = await call(`${connector}.propose`, { connection, action, input });
      return (await decide(proposalId)).proposalId;
    },
    apply: () => call(`${connector}.apply`, { connection }),
  };
}

/** Sends a request straight to the simulator, as someone who works in Brevo does. */
const inBrevo = ({ brevo }, method, path, body) =>
  brevo.fetch(
    new Request(`http://127.0.0.1/v3${path}`, {
      method,
      headers: { "api-key": brevo.apiKey, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    }),
  );

describe("a Brevo contact", () => {
  async function openAda() {
    const account = await openAccount();
    account.brevo.addContact({ email: ADA, attributes: { FIRSTNAME: "Adda", LASTNAME: "Byron" } });
    return Object.assign(account, {
      edit: (attributes) => inBrevo(account, "PUT", `/contacts/${ADA}`, { attributes }),
      name: () => account.brevo.contact(ADA)?.attributes.FIRSTNAME,
    });
  }

  test("that was edited after the approval is left and reported, and can be proposed again", async () => {
    const account = await openAda();
    const id = await account.approved(upsert(ADA, { FIRSTNAME: "Ada" }));
    expect(await storedText()).not.toMatch(/Adda|Byron/);
    await account.edit({ FIRSTNAME: "Augusta" });
    expect((await account.apply()).results).toMatchObject([LEFT]);
    expect(account.name()).toBe("Augusta");
    expect((await view(id)).next).toMatch(/edited after the approval.*propose it again/);
    expect((await review(id)).unsentInput).toEqual({ email: ADA, attributes: { FIRSTNAME: "Ada" } });
    expect(await storedText()).not.toContain("Augusta");

    await account.approved(upsert(ADA, { FIRSTNAME: "Ada" }));
    expect(statuses(await account.apply())).toEqual(["applied"]);
    expect(account.name()).toBe("Ada");
    await cleanUpProposals(services);
    expect(await env.DB.prepare("select * from baselines where proposal_id = ?").bind(id).first()).toBeNull();
  });

  const rename = upsert(ADA, { FIRSTNAME: "Ada" });
  const remove = ["delete_contact", { email: ADA }];
  test.each([
    ["an update", "another field changed", "applied", rename, (it) => it.edit({ LASTNAME: "King" })],
    ["an update", "its own value entered", "applied", rename, (it) => it.edit({ FIRSTNAME: "Ada" })],
    ["an update", "its field emptied", "failed", rename, (it) => it.edit({ FIRSTNAME: "" })],
    ["an update", "the contact deleted", "failed", rename, (it) => inBrevo(it, "DELETE", `/contacts/${ADA}`)],
    ["a delete", "any field changed", "failed", remove, (it) => it.edit({ LASTNAME: "King" })],
    ["a delete", "the contact deleted", "applied", remove, (it) => inBrevo(it, "DELETE", `/contacts/${ADA}`)],
    ["an opt-out", "any field changed", "applied", ["unsubscribe", { email: ADA }], (it) => it.edit({ LASTNAME: "K" })],
  ])("under %s, with %s meanwhile, ends %s", async (_, __, status, write, edit) => {
    const account = await openAda();
    await account.approved(write);
    expect((await edit(account)).ok).toBe(true);
    expect(statuses(await account.apply())).toEqual([status]);
  });

  test.each([
    [{ FIRSTNAME: "Augusta" }, "failed"],
    [{ LASTNAME: "King" }, "applied"],
  ])("that someone created with %j after the approval ends %s", async (attributes, status) => {
    const account = await openAccount();
    await account.approved(rename);
    account.brevo.addContact({ email: ADA, attributes });
    expect(statuses(await account.apply())).toEqual([status]);
  });

  test("takes a queue of proposals that build on each other, but not over an edit between two", async () => {
    const account = await openAda();
    const named = (FIRSTNAME) => account.approved(upsert(ADA, { FIRSTNAME }));
    await named("One");
    await named("Two");
    await account.approved(remove);
    await named("Three");
    await named("Four");
    expect(statuses(await account.apply())).toEqual(Array(5).fill("applied"));

    const first = await named("Five");
    await named("Six");
    await account.apply(first);
    await account.edit({ FIRSTNAME: "Two" });
    expect((await account.apply()).results).toMatchObject([LEFT]);
  });

  test("that a proposal deleted and a person created again is left by the next proposal", async () => {
    const account = await openAda();
    const first = await account.approved(remove);
    await account.approved(rename);
    await account.apply(first);
    account.brevo.addContact({ email: ADA, attributes: { FIRSTNAME: "Augusta" } });
    expect((await account.apply()).results).toMatchObject([LEFT]);
  });

  test.each([
    [undefined, "applied", "Ada"],
    ["Augusta", "unknown", "Augusta"],
  ])("whose write got no answer, and was then edited to %s, ends %s", async (FIRSTNAME, status, name) => {
    const account = await openAda();
    await account.approved(rename);
    account.intercept = async (request) => {
      const reply = await account.brevo.fetch(request);
      return request.method === "POST" ? new Response(null, { status: 503 }) : reply;
    };
    expect(statuses(await account.apply())).toEqual(["applying"]);
    account.intercept = (request) => account.brevo.fetch(request);
    if (FIRSTNAME) await account.edit({ FIRSTNAME });
    expect([statuses(await account.apply()), account.name()]).toEqual([[status], name]);
  });

  test("that changed while its page was open is not approved, until the page shows the change", async () => {
    const account = await openAda();
    const proposalId = await account.pending(rename);
    const approve = ({ digest }) => call("proposals.decide", { proposalId, digest, decision: "approve" }, approver);
    const shown = await review(proposalId);
    await account.edit({ FIRSTNAME: "Augusta" });
    await expect(approve(shown)).rejects.toMatchObject({ code: "conflict" });
    expect(await approve(await review(proposalId))).toMatchObject({ status: "approved" });
  });

  test("that cannot be read is neither approved nor written", async () => {
    const account = await openAda();
    await account.approved(remove);
    const second = await account.pending(rename);
    account.intercept = (request) =>
      request.method === "GET" ? new Response(null, { status: 401 }) : account.brevo.fetch(request);
    await expect(decide(second)).rejects.toMatchObject({ code: "provider_error" });
    expect([statuses(await account.apply()), account.name()]).toEqual([["approved"], "Adda"]);
  });
});

test("a Brevo company takes two proposals in turn, and keeps a person's edit", async () => {
  const account = await openAccount();
  const { id } = await (await inBrevo(account, "POST", "/companies", { name: "Acme" })).json();
  const named = (name) => account.approved(["update_company", { id, name }]);
  await named("One");
  await named("Two");
  expect(statuses(await account.apply())).toEqual(["applied", "applied"]);
  await named("Three");
  await inBrevo(account, "PATCH", `/companies/${id}`, { name: "Typed" });
  expect((await account.apply()).results).toMatchObject([LEFT]);
});

test.each([
  ["upsert_record", { properties: { firstname: "Ada" } }],
  ["archive_record", {}],
])("HubSpot's %s follows an earlier proposal, and leaves an edited record", async (action, input) => {
  const hubspot = createHubspotSimulator();
  const [ours, theirs] = [await connect("hubspot", hubspot), await connect("hubspot", hubspot)];
  const [queue, other] = [ours, theirs].map(({ name }) => queueOf("hubspot", name));
  const set = (through, email, firstname) =>
    through.approved("upsert_record", { stream: "contacts", properties: { email, firstname } });
  await set(other, ADA, "Adda");
  await set(other, "bo@example.test", "Bo");
  const [ada, bo] = (await other.apply()).results.map(({ reply }) => reply.id);

  await set(queue, "bo@example.test", "Bob");
  for (const id of [bo, ada]) await queue.approved(action, { stream: "contacts", id, ...input });
  await set(other, ADA, "Augusta");
  await other.apply();
  expect((await queue.apply()).results).toMatchObject([{ status: "applied" }, { status: "applied" }, LEFT]);
  const { records } = await call("hubspot.read", { connection: ours.name, stream: "contacts", id: ada });
  expect(records).toMatchObject([{ firstname: "Augusta" }]);
});

test("a Stripe customer takes two proposals in turn, and keeps an edit from elsewhere", async () => {
  const stripe = createStripeSimulator();
  const { id: customerId } = stripe.add("customers", { name: "Adda" });
  const [ours, theirs] = [await connect("stripe", stripe), await connect("stripe", stripe)];
  const [queue, other] = [ours, theirs].map(({ name }) => queueOf("stripe", name));
  const named = (through, name) => through.approved("update_customer", { customerId, name });
  await named(queue, "One");
  await named(queue, "Two");
  expect(statuses(await queue.apply())).toEqual(["applied", "applied"]);
  await named(queue, "Three");
  await named(other, "Typed");
  await other.apply();
  expect((await queue.apply()).results).toMatchObject([LEFT]);
});

describe("Postgres rows", () => {
  const table = "people";
  async function openTable(count = 4) {
    const db = await connectPostgres(`create table people (id int primary key, name text, note text, seen timestamptz);
      insert into people select id, 'Name ' || id from generate_series(1, ${count}) id`);
    const names = async () => (await db.sql`select name from people order by id`).map(({ name }) => name);
    return { sql: db.sql, names, ...queueOf("postgres", db.name) };
  }
  const renames = (ids, name = "New") => ({ table, rows: ids.map((id) => ({ key: { id }, set: { name } })) });

  test("are updated but for the edited one, which is told from one that is missing", async () => {
    const { sql, names, approved, apply } = await openTable();
    const id = await approved("update", renames([1, 2, 9, 3]));
    await sql`update people set name = 'Typed' where id = 2`;
    await sql`update people set note = 'Typed' where id = 3`;
    const outcome = { status: "applied", failedPositions: [1, 2], editedPositions: [1], editedCount: 1 };
    expect(await apply()).toMatchObject({ results: [outcome], next: expect.stringContaining("editedPositions") });
    expect(await names()).toEqual(["New", "Typed", "New", "Name 4"]);
    const { history, unsentInput } = await review(id);
    expect(history.at(-1)).toMatchObject(outcome);
    expect(unsentInput).toEqual(renames([2]));
    const { results } = await env.DB.prepare(
      "select item from overrides join proposals on proposal = position where proposals.id = ?",
    )
      .bind(id)
      .all();
    expect(results.map(({ item }) => item).sort()).toEqual([0, 3]);
  });

  test("are deleted but for the edited ones, also past those that the page shows", async () => {
    const { sql, names, approved, apply } = await openTable(450);
    await approved("delete", { table, keys: Array.from({ length: 450 }, (_, at) => ({ id: at + 1 })) });
    await sql`update people set note = 'Keep' where id in (2, 430)`;
    expect((await apply()).results).toMatchObject([{ editedPositions: [1, 429], reply: { deleted: 448 } }]);
    expect(await names()).toEqual(["Name 2", "Name 430"]);
  });

  test("are not written at all if each was edited", async () => {
    const { sql, approved, apply } = await openTable();
    await approved("update", renames([1, 2]));
    await sql`update people set name = 'Typed'`;
    expect((await apply()).results).toMatchObject([{ ...LEFT, editedPositions: [0, 1] }]);
  });

  test("take a queue of proposals that build on each other", async () => {
    const { names, approved, apply } = await openTable(1);
    const seen = (time) => ({ table, rows: [{ key: { id: 1 }, set: { seen: time } }] });
    await approved("insert", { table, rows: [{ id: 2, name: "First" }] });
    await approved("update", renames([1, 2], "Second"));
    await approved("update", renames([1, 2], "Third"));
    await approved("update", seen("2026-03-01T10:00:00.000Z"));
    await approved("delete", { table, keys: [{ id: 1 }] });
    const { results } = await apply();
    expect(results.map(({ status, editedCount }) => editedCount ?? status)).toEqual(Array(5).fill("applied"));
    expect(await names()).toEqual(["Third"]);
  });

  test("of over 100 columns are compared whole", async () => {
    const columns = Array.from({ length: 120 }, (_, at) => `c${at} int default ${at}`);
    const db = await connectPostgres(
      `create table wide (id int primary key, ${columns}); insert into wide values (1), (2)`,
    );
    const { approved, apply } = queueOf("postgres", db.name);
    await approved("delete", { table: "wide", keys: [{ id: 1 }, { id: 2 }] });
    await db.sql`update wide set c119 = 0 where id = 2`;
    expect((await apply()).results).toMatchObject([{ editedPositions: [1], reply: { deleted: 1 } }]);
  });
});
