import { afterAll, beforeAll, expect, test } from "vitest";
import { createBrevoSimulator } from "../../simulators/brevo/index.ts";
import { startLocal } from "../support/local.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { connectV2 } from "../support/mcp-clients.ts";
import { createDatabase } from "../support/postgres.ts";

const brevo = createBrevoSimulator();
const vars = { CODE_RUNNER_ENABLED: "true", CODE_RUNNER_ALLOW_PRODUCTION: "true" };
let server;
let db;
let local;

beforeAll(async () => {
  [server, db, local] = await Promise.all([serveOnLoopback(brevo.fetch), createDatabase(), startLocal({ vars })]);
  await db.sql.unsafe(`create table customers (id int primary key, email text, spent numeric(10, 2));
    insert into customers select i, 'Person' || i || '@Example.test', i % 997 + 0.25 from generate_series(1, 100000) i`);
  for (let id = 1; id <= 100_000; id++) if (id % 5 > 0) brevo.addContact({ email: `person${id}@example.test` });
  const configs = { postgres: { url: db.url }, brevo: { apiKey: brevo.apiKey, baseUrl: `${server.url}/v3` } };
  for (const [name, config] of Object.entries(configs)) {
    await local.call("connections.create", { name, connector: name, config }, local.adminToken);
  }
});
afterAll(async () => {
  await local?.stop();
  server?.close();
  await db?.drop();
});

const run = (code) => local.call("code.run", { code }, local.adminToken);

async function toolNames(token) {
  const client = await connectV2(local, token);
  const { tools } = await client.listTools();
  await client.close();
  return tools.map(({ name }) => name);
}

test("one call counts the big spenders who are not among 80,000 contacts, within Brevo's rate limit", async () => {
  const client = await connectV2(local);
  const { rows } = await client.call("data_query", {
    from: { connection: "postgres", stream: "customers", where: [{ field: "spent", op: "gt", value: 500 }] },
    join: { connection: "brevo", stream: "contacts", type: "anti", left: "email", right: "email" },
    aggregate: [
      { fn: "count", as: "n" },
      { fn: "sum", field: "spent", as: "spent" },
    ],
  });
  await client.close();
  const expected =
    await db.sql`select count(*)::int n, sum(spent)::float8 spent from customers where spent > 500 and id % 5 = 0`;
  expect(rows).toEqual([...expected]);
  expect(brevo.requests.length).toBeLessThan(100);
  expect(local.storedText() + local.logs()).not.toMatch(/person\d+@/i);
});

test("code reads through the operations, and is listed for admins alone", async () => {
  const { value } = await run(`
    const { records } = await call("postgres.read", { connection: "postgres", stream: "customers", limit: 4 });
    return records.reduce((sum, { spent }) => sum + Number(spent), 0)`);
  expect(value).toBe(11);
  expect(await toolNames(local.adminToken)).toContain("code_run");
  expect(await toolNames(local.agentToken)).not.toContain("code_run");
});

test.each([
  ["an endless loop", "for (;;);", "limit_exceeded"],
  ["a memory hog", "const all = []; for (;;) all.push({ size: all.length })", "limit_exceeded"],
  ["deep nesting", 'JSON.parse("[".repeat(1e5))', expect.stringMatching(/limit_exceeded|invalid_input/)],
  ["a write", 'await call("brevo.propose", { connection: "brevo", action: "create_deal", input: {} })', "forbidden"],
])("%s gets a clear error, and the Worker goes on serving", async (_, code, error) => {
  await expect(run(code)).rejects.toMatchObject({ code: error });
  expect(await run("return 6 * 7")).toEqual({ value: 42, logs: [] });
});

test("with one flag unset, the runner does not exist", async () => {
  delete vars.CODE_RUNNER_ALLOW_PRODUCTION;
  await local.restart();
  await expect(run("return 1")).rejects.toMatchObject({ code: "not_found" });
  expect(await toolNames(local.adminToken)).not.toContain("code_run");
});
