import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, test } from "vitest";
import { createBrevoSimulator } from "../../simulators/brevo/index.ts";
import { auditEntry } from "../../src/state/audit.ts";
import { changeConnection, requireConnection } from "../../src/state/connections.ts";
import { syncs } from "../../src/state/schema/syncs.ts";
import { adminToken, agent, owner, reader } from "../support/callers.ts";
import { createDatabase } from "../support/postgres.ts";
import { addConnection, call, serve, services } from "../support/worker.ts";
import { company, openAccount, statusOf, storedText } from "./proposals/support.ts";

let account;
let name;
beforeEach(async () => {
  account = await openAccount();
  name = account.connection;
});

const admin = (verb, input) => call(`connections.${verb}`, input, adminToken);
const describeIt = (more) => call("connections.describe", { connection: name, ...more }, reader);
const audited = async () =>
  (await env.DB.prepare("select action from audit where subject = ?").bind(name).all()).results.map(
    ({ action }) => action,
  );

describe("creating", () => {
  test("seals the secret, which no operation gives back", async () => {
    const results = [
      await admin("list", {}),
      await admin("get", { name }),
      await admin("test", { name }),
      await describeIt(),
    ];
    expect(results[1]).toMatchObject({ config: { baseUrl: account.config.baseUrl }, secrets: ["apiKey"] });
    expect(JSON.stringify(results) + (await storedText())).not.toContain(account.brevo.apiKey);
    expect(await audited()).toEqual(["connections.create"]);
  });

  test.each([
    [
      "a bad key",
      () => ({ config: { ...account.config, apiKey: "xkeysib-wrong" } }),
      "provider_error",
      /"fresh".*key/is,
    ],
    ["a missing field", () => ({ config: {} }), "invalid_input", /config\.apiKey/],
    ["an unknown connector", () => ({ connector: "bravo" }), "invalid_input", /"brevo"/],
    ["a name in use", () => ({ name }), "conflict", /already/],
    ["a name with a space", () => ({ name: "my brevo" }), "invalid_input", /name/],
  ])("with %s says what to do and leaves nothing behind", async (_, change, code, words) => {
    const before = await storedText();
    const error = await admin("create", {
      name: "fresh",
      connector: "brevo",
      config: account.config,
      ...change(),
    }).catch((thrown) => thrown);
    expect(error.code).toBe(code);
    expect(`${error.message} ${error.next}`).toMatch(words);
    expect(await storedText()).toBe(before);
  });

  test("twice at once makes one connection and one audit entry", async () => {
    name = "twin";
    const both = await Promise.allSettled(
      [1, 2].map(() => admin("create", { name, connector: "brevo", config: account.config })),
    );
    expect(both.flatMap(({ reason }) => reason?.code ?? [])).toEqual(["conflict"]);
    expect(await audited()).toHaveLength(1);
  });
});

describe("updating", () => {
  test("never sends a stored secret to a new address", async () => {
    const elsewhere = createBrevoSimulator();
    const config = { baseUrl: `${serve(elsewhere.fetch)}/v3` };
    for (const verb of ["update", "test"]) {
      await expect(admin(verb, { name, config })).rejects.toMatchObject({
        code: "invalid_input",
        next: "Give apiKey again.",
      });
    }
    expect(elsewhere.requests).toEqual([]);
  });

  test("to a key that fails keeps the old one", async () => {
    await expect(admin("update", { name, config: { apiKey: "xkeysib-wrong" } })).rejects.toMatchObject({
      code: "provider_error",
    });
    expect(await admin("test", { name })).toMatchObject({ name });
    expect(await audited()).toHaveLength(1);
  });

  test.each([
    ["the same account keeps approvals", undefined, "approved"],
    ["another account voids them", "0123456789abcdef01234567", "pending"],
  ])("to a key of %s", async (_, organization, status) => {
    const id = await account.approved(company());
    const next = createBrevoSimulator({ apiKey: "xkeysib-second" });
    if (organization) next.state.account.organization_id = organization;
    account.intercept = next.fetch;
    const { approvalsVoided } = await admin("update", { name, config: { apiKey: next.apiKey }, confirm: true });
    expect([approvalsVoided, await statusOf(id)]).toEqual([status === "pending", status]);
    expect(await audited()).toEqual(["connections.create", "connections.update"]);
  });

  test("from a stale reading changes and records nothing", async () => {
    const stale = await requireConnection(services, owner, name);
    await admin("update", { name, config: {} });
    const late = changeConnection(services, stale, { account: "Other" }, [auditEntry(services, owner, "late", name)]);
    await expect(late).rejects.toMatchObject({ code: "conflict" });
    expect(await audited()).not.toContain("late");
  });
});

test("a sync keeps its connection from being deleted, and becomes a draft when the address changes", async () => {
  const definition = { source: { connection: "shop" }, destination: { connection: name } };
  const live = { id: "rev_1", definition, approvedPlan: "pln_1" };
  await services.db.insert(syncs).values({ id: "syn_1", name: "customers", leaseId: "lse_1", live, createdAt: 0 });
  await expect(admin("delete", { name })).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringContaining("customers"),
  });
  await expect(call("connections.delete", { name }, { ...adminToken, connections: [name] })).rejects.toMatchObject({
    code: "conflict",
    message: expect.not.stringContaining("customers"),
  });

  await admin("update", {
    name,
    config: { ...account.config, baseUrl: `${serve(account.brevo.fetch)}/v3` },
    confirm: true,
  });
  const sync = await services.db.select().from(syncs).get();
  expect([sync.live, sync.draft]).toEqual([null, { id: expect.not.stringMatching("rev_1$"), definition }]);
});

test("only an admin manages connections, and a limited token only its own", async () => {
  const limited = { ...adminToken, connections: ["other"] };
  for (const verb of ["get", "test", "delete"]) {
    await expect(call(`connections.${verb}`, { name }, agent)).rejects.toMatchObject({ code: "forbidden" });
    await expect(call(`connections.${verb}`, { name }, limited)).rejects.toMatchObject({ code: "not_found" });
  }
  const fresh = { name: "fresh", connector: "brevo", config: account.config };
  await expect(call("connections.create", fresh, limited)).rejects.toMatchObject({ code: "forbidden" });
  expect(await call("connections.list", {}, limited)).toEqual({ connections: [] });
});

test("only a declared action can be made automatic", async () => {
  const refused = call("connections.setAutomatic", { name, actions: ["upsert"] }, owner);
  await expect(refused).rejects.toMatchObject({ code: "invalid_input" });
});

describe("describing", () => {
  test("gives enough for a sync at once, and an action's schema only when asked", async () => {
    const overview = await describeIt();
    expect(overview.streams.find((stream) => stream.name === "contacts")).toMatchObject({
      can: "read source destination",
      writes: expect.stringContaining("FIRSTNAME:string"),
      matchOn: expect.arrayContaining(["email"]),
    });
    expect(overview.actions.filter(({ input }) => input)).toEqual([]);
    expect(JSON.stringify(overview).length).toBeLessThan(9_000);
    for (const action of overview.actions) {
      expect((await describeIt({ action: action.name })).actions).toMatchObject([{ input: { type: "object" } }]);
    }
    await expect(describeIt({ stream: "contact" })).rejects.toMatchObject({
      next: expect.stringContaining('"contacts"'),
    });
  });

  test("pages through a database with many tables, within the size of a result", async ({ onTestFinished }) => {
    const db = await createDatabase(env.TEST_POSTGRES_URL);
    onTestFinished(() => db.drop());
    await db.sql.unsafe(Array.from({ length: 130 }, (_, index) => `create view v${index} as select 1 as id`).join(";"));
    name = (await addConnection("many", "postgres", { url: db.url })).name;
    const pages = [await describeIt(), await describeIt({ page: 2 })];
    expect(pages.map(({ streams, nextPage }) => [streams.length, nextPage])).toEqual([
      [100, 2],
      [30, undefined],
    ]);
    expect((await describeIt({ stream: "v7" })).streams).toMatchObject([{ fields: "id:number" }]);
  });
});
