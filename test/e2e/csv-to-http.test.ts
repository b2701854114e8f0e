import { afterAll, beforeAll, expect, test } from "vitest";
import { createCsvSimulator } from "../../simulators/csv/simulator.ts";
import { createHttpSimulator } from "../../simulators/http/simulator.ts";
import { signInApprover } from "../support/approver.ts";
import { startLocal } from "../support/local.ts";
import { serveOnLoopback } from "../support/loopback.ts";

const sheet = createCsvSimulator();
const api = createHttpSimulator();
const sync = "members";
const rows = Array.from(
  { length: 30 },
  (_, id) => `${id};User${id}@Example.test;Zoë;06 12 34 56 78;1.234,50;31/01/2024`,
);
const excel = (lines) => `\ufeffMembers;;;;;\r\nID;E-Mail;First Name;Phone;Spent;Joined\r\n${lines.join("\r\n")}\r\n`;
let local, servers;

async function ended(started) {
  let run = started;
  while (run.status === "running") run = await local.call("state.get", { id: run.runId, waitSeconds: 20 });
  return run;
}
const run = async () => ended(await local.call("syncs.run", { sync }));

beforeAll(async () => {
  [local, ...servers] = await Promise.all([startLocal(), serveOnLoopback(sheet.fetch), serveOnLoopback(api.fetch)]);
});
afterAll(async () => {
  for (const server of servers) server.close();
  await local.stop();
});

test("a file as Excel saves it reaches an API through templates and conversions", async () => {
  sheet.file = excel(rows);
  const streams = { contacts: { write: { path: "/contacts" }, delete: { path: "/contacts/{match}" } } };
  const configs = {
    csv: { url: `${servers[0].url}/customers.csv?token=${sheet.apiKey}` },
    http: { baseUrl: servers[1].url, headers: { authorization: `Bearer ${api.apiKey}` }, streams },
  };
  for (const [name, config] of Object.entries(configs)) {
    await local.call("connections.create", { name, connector: name, config }, local.adminToken);
  }
  await local.call("syncs.save", {
    name: sync,
    source: { connection: "csv", stream: "rows", key: "id" },
    destination: { connection: "http", stream: "contacts", matchOn: "email" },
    mode: "mirror",
    timezone: "Europe/Paris",
    mapping: {
      email: { from: "e_mail", as: "email" },
      "about.greeting": { template: "{% if first_name %}Hi {{ first_name }}{% endif %}, {{ joined | date: '%B %Y' }}" },
      "about.since": { from: "joined", as: "datetime" },
      phone: { from: "phone", as: "phone", country: "FR" },
      spent: { from: "spent", as: "number" },
      account: { value: "9007199254740993", as: "number" },
    },
  });
  const { planId, approvalUrl } = await local.call("syncs.dryRun", { sync });
  await (await signInApprover(local))(approvalUrl);
  expect(await ended(await local.call("syncs.apply", { planId }))).toMatchObject({ counts: { insert: 30 } });
  expect(api.received.get("user7@example.test")).toMatchObject({
    about: { greeting: "Hi Zoë, January 2024", since: "2024-01-30T23:00:00.000Z" },
    phone: "+33612345678",
    spent: 1234.5,
  });
  expect(api.requests.at(-1).body).toContain('"account":9007199254740993}');
});

test.each([
  ["a sign-in page", { signedOut: true }, /web page/],
  ["text in another encoding", { file: Buffer.from(excel(rows.slice(1)).slice(1), "latin1") }, /not UTF-8/],
  ["a download that ends in the last row", { file: excel(rows).slice(0, -30), statesLength: false }, /cut off/],
])("%s fails the run with its cause, and deletes nothing", async (_, fault, cause) => {
  Object.assign(sheet, { file: excel(rows), signedOut: false }, fault);
  expect(await run()).toMatchObject({
    status: "failed",
    error: { code: "provider_error", message: expect.stringMatching(cause) },
  });
  expect(api.received.size).toBe(30);
});

test("a row that is really removed is deleted", async () => {
  sheet.file = excel(rows.slice(1));
  expect(await run()).toMatchObject({ status: "succeeded", counts: { delete: 1, update: 0 } });
  expect(api.received.has("user0@example.test")).toBe(false);
});
