import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createBrevoSimulator } from "../../simulators/brevo/index.ts";
import { decide, launchBrowser, signedInPage } from "../support/browser.ts";
import { startLocal } from "../support/local.ts";
import { serveOnLoopback } from "../support/loopback.ts";

let local, browser;
beforeAll(async () => {
  [local, browser] = await Promise.all([startLocal({ sample: true }), launchBrowser()]);
});
afterAll(() => Promise.all([browser.close(), local.stop()]));

const sampleFile = (name) => JSON.parse(readFileSync(join(local.state, "sample", name), "utf8"));
const read = (stream, input) => local.call("postgres.read", { connection: "shop", stream, ...input });

test("the start prints the page, the sign-in, the line for an MCP client and what to ask", () => {
  for (const text of [
    local.ownerEmail,
    local.ownerPassword,
    `${local.url}/mcp`,
    local.agentToken,
    "Plan the customers sync",
  ]) {
    expect(local.logs()).toContain(text);
  }
  expect(local.logs()).not.toContain("connections.create");
});

test("clients that read the shop at once each get their own rows", async () => {
  const ids = Array.from({ length: 16 }, (_, index) => index + 1);
  const pages = await Promise.all(ids.map((id) => read(id % 2 ? "customers" : "orders", { id: String(id) })));
  expect(pages.map(({ records }) => [records[0].id, "email" in records[0]])).toEqual(
    ids.map((id) => [id, id % 2 === 1]),
  );
});

test("an approval and both systems outlive a kill -9, and still agree with the ledger", async () => {
  const plan = await local.call("syncs.dryRun", { sync: "customers" });
  expect(plan).toMatchObject({ counts: { rejected: 0 }, unverified: 0, more: false });
  expect(plan.counts.update).toBeGreaterThan(0);
  await decide(await signedInPage(browser, local), plan.approvalUrl);
  await local.kill();
  await local.start();

  const run = await local.call("syncs.apply", { planId: plan.planId, waitSeconds: 50 });
  expect(run).toMatchObject({
    status: "succeeded",
    counts: { insert: plan.counts.insert, update: plan.counts.update },
    readBack: { checked: 10, asSent: 10 },
  });
  await local.kill();
  await local.start();

  const contacts = Object.values(sampleFile("brevo.json").contacts);
  expect(contacts).toHaveLength(plan.counts.insert + plan.counts.update);
  expect(contacts.some(({ emailBlacklisted }) => emailBlacklisted)).toBe(true);
  const again = await local.call("syncs.run", { sync: "customers", full: true, waitSeconds: 50 });
  expect(again.counts).toMatchObject({ insert: 0, update: 0, unchanged: contacts.length });
  const audit = await local.call("syncs.dryRun", { sync: "customers", audit: true });
  expect(audit).toMatchObject({ status: "clean", counts: { unchanged: contacts.length } });
}, 180_000);

test("the recipes for lifetime value, a win-back list and abandoned carts need nothing filled in", async () => {
  for (const recipe of ["postgres-lifetime-value", "postgres-win-back", "postgres-abandoned-carts"]) {
    const { definition, todo } = await local.call("recipes.get", { recipe });
    expect(todo).toEqual([]);
    expect((await local.call("syncs.save", definition)).warnings).toBeUndefined();
    const { counts } = await local.call("syncs.dryRun", { sync: recipe });
    expect(counts.insert + counts.update).toBeGreaterThan(recipe.endsWith("carts") ? 0 : 5);
    expect(counts.rejected).toBe(0);
  }
  const lines = { stream: "cart_lines", on: { cart_id: "id" }, aggregate: [{ fn: "count", as: "count" }] };
  const { rows } = await local.call("data.query", {
    from: { connection: "shop", stream: "carts", where: [{ field: "order_id", op: "is_null" }], with: { lines } },
    groupBy: ["lines.count"],
  });
  expect(rows.map((row) => row["lines.count"])).toEqual([1, 2, 3]);
});

test("the shop moves when its port has been taken", async () => {
  await local.halt();
  const squatter = createServer().listen(sampleFile("sample.json").shop, "127.0.0.1");
  onTestFinished(() => void squatter.close());
  await once(squatter, "listening");
  await local.start();
  expect((await read("customers", { limit: 1 })).records).toHaveLength(1);
});

test("a connection of the user's own with a name of the sample's gets no sample sync", async () => {
  const state = await startLocal();
  const own = createBrevoSimulator();
  const server = await serveOnLoopback(own.fetch);
  const config = { apiKey: own.apiKey, baseUrl: `${server.url}/v3` };
  await state.call("connections.create", { name: "brevo", connector: "brevo", config }, state.adminToken);
  await state.halt();
  const again = await startLocal({ sample: true, state: state.state });
  onTestFinished(() => Promise.all([again.stop(), server.close()]));
  expect((await again.call("syncs.list")).syncs).toEqual([]);
  expect((await again.call("connections.list")).connections).toMatchObject([{ name: "brevo" }]);
});
