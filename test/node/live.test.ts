import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startPooler } from "../../scripts/postgres.js";
import { createBrevoSimulator } from "../../simulators/brevo/index.ts";
import { createHubspotSimulator } from "../../simulators/hubspot/index.ts";
import { createShopifySimulator } from "../../simulators/shopify/index.ts";
import { createStripeSimulator } from "../../simulators/stripe/index.ts";
import { assumptionsOf } from "../live/assumptions.ts";
import { checkAssumptions, describeFailedStart, suites } from "../live/run.ts";
import { testClock } from "../support/client.ts";
import { isolatedEnv, runProgram } from "../support/command.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { createDatabase } from "../support/postgres.ts";
import { HOUR } from "../support/time.ts";

const root = join(import.meta.dirname, "../..");

/** Each gives a simulated account that has one record of its own, and a view of all that a check could leave or harm. */
const accounts = {
  brevo(now) {
    const sim = createBrevoSimulator({ now });
    sim.addContact({ email: "ada@example.test" });
    const { contacts, attributes, lists, companies, orders, emails } = sim.state;
    return { sim, key: sim.apiKey, path: "/v3", contents: [contacts, attributes, lists, companies, orders, emails] };
  },
  hubspot(now) {
    const sim = createHubspotSimulator({ now });
    sim.define("contacts", { name: "business_unit_optout_77", type: "bool", readOnly: true });
    sim.add("contacts", { email: "ada@example.test" });
    return { sim, key: sim.apiKey, contents: [sim.records, sim.optOuts, sim.definitions] };
  },
  shopify(now) {
    const sim = createShopifySimulator({ now });
    sim.add("customers", { email: "ada@example.test" });
    return { sim, key: `${sim.clientId}:${sim.clientSecret}`, contents: sim.records };
  },
  stripe(now) {
    const sim = createStripeSimulator({ now });
    sim.add("customers", { email: "ada@example.test" });
    return { sim, key: sim.apiKey, contents: sim.objects };
  },
};

function command(args, address, key) {
  const env = { ...isolatedEnv(root), COUNTERSIGN_LIVE_URL: address, COUNTERSIGN_LIVE_KEY: key };
  return runProgram(process.execPath, ["scripts/task.js", "test:live", ...args], { cwd: root, env });
}

async function served(connector, intercept) {
  const account = accounts[connector](Date.now);
  const server = await serveOnLoopback((request) => intercept?.(request) ?? account.sim.fetch(request));
  onTestFinished(server.close);
  return { ...account, address: server.url + (account.path ?? "") };
}

/** Runs the checks in this process, on a clock that makes their waits free. */
async function resultsOf(connector, { prepare, intercept, ...setting } = {}) {
  const clock = testClock();
  const { sim, key, path = "", contents } = accounts[connector](clock.now);
  prepare?.(sim);
  const before = structuredClone(contents);
  const fetch = async (request) => intercept?.(request) ?? sim.fetch(request);
  const address = `http://127.0.0.1:1${path}`;
  const results = await Array.fromAsync(checkAssumptions(connector, { address, key, clock, fetch, ...setting }));
  const having = (...verdicts) => results.filter(({ verdict }) => verdicts.includes(verdict));
  return { results, having, before, contents };
}

test("every page with a table of assumptions has a suite, whose checks are the rows that promise one", () => {
  const pages = globSync(join(root, "docs/connectors/*.md"));
  const listing = pages.filter((page) => /^## Assumptions$/m.test(readFileSync(page, "utf8")));
  expect(listing.map((page) => basename(page, ".md")).sort()).toEqual(Object.keys(suites));
  for (const [connector, { checks }] of Object.entries(suites)) {
    const promised = assumptionsOf(connector).filter(({ check }) => check !== "never");
    expect(Object.keys(checks)).toEqual(promised.map(({ subject }) => subject));
  }
});

test.each(Object.keys(accounts))(
  "the command reports each of %s's rows, and leaves the account as it was",
  async (id) => {
    const { address, key, contents } = await served(id);
    const before = structuredClone(contents);
    const { code, stdout, stderr } = await command([id], address, key);
    expect({ code, stderr }, stdout).toEqual({ code: 0, stderr: "" });
    for (const { subject } of assumptionsOf(id)) expect(stdout).toContain(`${subject}: `);
    expect(contents).toEqual(before);
  },
);

test.each(Object.keys(accounts))("with --permanent, every check of %s runs and passes on its simulator", async (id) => {
  const { having } = await resultsOf(id, { permanent: true });
  expect(having("does not hold", "error")).toEqual([]);
  expect(having("holds", "not needed").map(({ subject }) => subject)).toEqual(Object.keys(suites[id].checks));
});

test("the checks of Postgres hold behind PgBouncer", async () => {
  const [database, pooler] = [await createDatabase(), await startPooler(process.env.TEST_POSTGRES_URL)];
  onTestFinished(() => pooler.stop());
  onTestFinished(() => database.drop());
  const url = Object.assign(new URL(pooler.url), { pathname: new URL(database.url).pathname });
  const password = decodeURIComponent(url.password) || "unused";
  const { code, stdout } = await command(["postgres"], Object.assign(url, { password: "" }).href, password);
  expect([code, stdout.match(/^holds /gm)?.length], stdout).toEqual([0, 2]);
});

test.each([
  ["hubspot", "indexLagMs", "How far search trails a write"],
  ["shopify", "indexLagMs", "How far the search index trails a write"],
  ["stripe", "eventLagMs", "How late an event can become visible"],
])("a delay that is longer than %s's connector assumes does not hold", async (id, lag, subject) => {
  const prepare = ({ settings }) => Object.assign(settings, { [lag]: 2 * HOUR });
  const { having, before, contents } = await resultsOf(id, { prepare });
  expect(having("does not hold")[0]).toMatchObject({ subject });
  expect(contents).toEqual(before);
});

test("a verdict follows what the account does", async () => {
  const booleans = async (importDropsBooleans) => {
    const prepare = ({ faults }) => Object.assign(faults, { importDropsBooleans });
    return (await resultsOf("brevo", { prepare })).results.find(({ subject }) => subject.includes("booleans"));
  };
  expect(await booleans("false")).toMatchObject({ verdict: "holds", seen: "false did not arrive" });
  expect(await booleans(false)).toMatchObject({ verdict: "not needed" });
});

test("a check that fails still removes its records, and the next ones run", async () => {
  const prepare = ({ settings }) => settings.denied.push("event_read");
  const { having, before, contents } = await resultsOf("stripe", { prepare });
  expect(having("error")).toMatchObject(Array(2).fill({ seen: expect.stringContaining("rak_event_read") }));
  expect(having("holds")).toHaveLength(2);
  expect(contents).toEqual(before);
});

test("an interruption ends the check that is waiting, removes its records and starts no other", async () => {
  const interruption = new AbortController();
  const { results, before, contents } = await resultsOf("stripe", {
    prepare: ({ settings }) => Object.assign(settings, { eventLagMs: HOUR }),
    intercept: ({ url }) => void (url.includes("/events") && interruption.abort()),
    signal: interruption.signal,
  });
  expect(results).toMatchObject([{ verdict: "error" }]);
  expect(contents).toEqual(before);
});

test("a record that cannot be removed is named, and fails the command", async () => {
  let deletes = 0;
  const refuseFirst = ({ method }) =>
    method === "DELETE" && ++deletes === 1 ? new Response(null, { status: 400 }) : undefined;
  const { sim, address, key } = await served("stripe", refuseFirst);
  const { code, stdout } = await command(["stripe"], address, key);
  expect(code).toBe(1);
  expect(stdout).toContain(`not removed    customer ${[...sim.objects.customers.keys()][1]}`);
});

test("the command sends nothing without an address, a key and one connector", async () => {
  const { sim, address, key } = await served("stripe");
  const refusals = [
    [["stripe"], undefined, key, "COUNTERSIGN_LIVE_URL is not set"],
    [["stripe"], address, " ", "COUNTERSIGN_LIVE_KEY is not set"],
    [[], address, key, "Name one connector"],
    [["stripe", key], address, key, "Name one connector"],
    [["stripe"], address.replace("http://", ""), key, "starts with https://"],
    [["stripe"], address.replace("//", `//user:${key}@`), key, "holds a password"],
  ];
  for (const [args, givenAddress, givenKey, cause] of refusals) {
    const { code, stderr } = await command(args, givenAddress, givenKey);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(cause) });
    expect(stderr).not.toContain(key);
  }
  expect(sim.requests).toEqual([]);
});

test("a key that is refused stops the command after one request, and is not shown", async () => {
  const { sim, address } = await served("stripe");
  const { code, stdout, stderr } = await command(["stripe"], address, "rk_test_mistyped");
  expect([code, sim.requests.length]).toEqual([2, 1]);
  expect(stderr).toMatch(/could not start.*COUNTERSIGN_LIVE_KEY/);
  expect(stdout + stderr).not.toContain("mistyped");
});

test.each(Object.keys(accounts))("%s does not start on a wrong address or key, and names the variable", async (id) => {
  const adviceFor = (body, status) =>
    resultsOf(id, { intercept: () => new Response(body, { status }) }).catch((error) => describeFailedStart(id, error));
  expect(await adviceFor("<html>Welcome</html>", 200)).toContain("COUNTERSIGN_LIVE_URL");
  expect(await adviceFor("Not found", 404)).toContain("COUNTERSIGN_LIVE_URL");
  expect(await adviceFor("{}", 401)).toContain("COUNTERSIGN_LIVE_KEY");
});
