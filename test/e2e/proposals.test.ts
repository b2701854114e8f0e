import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createBrevoSimulator } from "../../simulators/brevo/index.ts";
import { decide, launchBrowser, signedInPage } from "../support/browser.ts";
import { startLocal } from "../support/local.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { connectV1, connectV2 } from "../support/mcp-clients.ts";

const brevo = createBrevoSimulator({ rateLimits: false });
const connection = "brevo";
let intercept;
let server;
let local;
let browser;
let page;

beforeAll(async () => {
  server = await serveOnLoopback((request) => (intercept ?? brevo.fetch)(request));
  [local, browser] = await Promise.all([startLocal(), launchBrowser()]);
  const config = { apiKey: brevo.apiKey, baseUrl: `${server.url}/v3` };
  await local.call("connections.create", { name: connection, connector: "brevo", config }, local.adminToken);
  page = await signedInPage(browser, local);
});
beforeEach(() => {
  intercept = undefined;
});
afterAll(async () => {
  await Promise.all([browser?.close(), local?.stop()]);
  server?.close();
});

const propose = (action, input) => local.call("brevo.propose", { connection, action, input });
const apply = (proposalId) => local.call("brevo.apply", { connection, proposalId });

/** Starts an apply, kills the Worker when its write reaches the provider, and starts the Worker again. */
async function crashAtTheWrite(commits) {
  const killed = Promise.withResolvers();
  intercept = async (request) => {
    if (request.method === "GET") return brevo.fetch(request);
    if (commits) await brevo.fetch(request);
    killed.resolve(await local.kill());
    return new Response(null, { status: 500 });
  };
  await expect(apply()).rejects.toThrow();
  await killed.promise;
  intercept = undefined;
  await local.start();
}

test("one client proposes, a person approves, the Worker restarts, and other clients apply it once", async () => {
  const first = await connectV1(local);
  const input = { connection, action: "create_company", input: JSON.stringify({ name: "Marker Works" }) };
  const { content, structuredContent } = await first.callTool({ name: "brevo_propose", arguments: input });
  await first.close();
  const { proposalId, approvalUrl } = structuredContent;
  expect(JSON.parse(content[0].text)).toMatchObject({
    proposalId,
    approvalUrl: `${local.url}/proposals/${proposalId}`,
  });

  await decide(page, approvalUrl);
  expect(brevo.state.companies).toEqual([]);
  await local.restart();

  const second = await connectV2(local);
  const replies = await Promise.all([1, 2, 3].map(() => second.call("brevo_apply", { connection, proposalId })));
  await second.close();
  for (const { results } of replies) expect(results).toMatchObject([{ proposalId, status: "applied" }]);
  expect(brevo.state.companies).toHaveLength(1);

  const { id } = brevo.state.companies[0];
  expect(replies.flatMap(({ results }) => results[0].reply ?? [])).toEqual([{ id }]);
  for (const secret of ["Marker Works", brevo.apiKey, `"${id}"`])
    expect(local.storedText() + local.logs()).not.toContain(secret);
});

test("fetching the approval address, or posting to it with a token, decides nothing", async () => {
  const { proposalId, approvalUrl } = await propose("upsert_contact", { email: "jane@example.test" });
  const { digest } = await local.call("proposals.review", { proposalId });
  await fetch(`${approvalUrl}?decision=approve&digest=${digest}`);
  await page.goto(`${approvalUrl}?decision=approve&digest=${digest}`);
  for (const token of [local.agentToken, local.adminToken]) {
    const headers = { authorization: `Bearer ${token}`, origin: local.url, "sec-fetch-site": "same-origin" };
    await fetch(approvalUrl, { method: "POST", headers, body: new URLSearchParams({ decision: "approve", digest }) });
    const decision = local.call("proposals.decide", { proposalId, digest, decision: "approve" }, token);
    await expect(decision).rejects.toMatchObject({ code: "forbidden" });
  }
  expect(await apply()).toMatchObject({ results: [], waitingOn: { proposalId, approvalUrl } });
  await local.call("proposals.withdraw", { proposalId });
});

test.each([
  ["before", false],
  ["after", true],
])("killed just %s the provider takes a message, the next apply has it arrive once", async (subject, commits) => {
  const mail = { sender: "hello@shop.example", to: "jane@example.test", subject, textContent: "Hello" };
  await decide(page, (await propose("send_email", mail)).approvalUrl);
  await crashAtTheWrite(commits);
  expect((await apply()).results).toMatchObject([{ status: "applied" }]);
  expect(brevo.state.emails.filter((email) => email.subject === subject)).toHaveLength(1);
});

test("killed during a write that cannot be repeated, it waits for a person", async () => {
  const { proposalId, approvalUrl } = await propose("create_deal", { name: "Renewal" });
  await decide(page, approvalUrl);
  await crashAtTheWrite(true);
  expect(await apply()).toMatchObject({ results: [{ status: "unknown" }], waitingOn: { proposalId, approvalUrl } });
  await decide(page, approvalUrl, "landed");
  expect((await apply(proposalId)).results).toMatchObject([{ status: "applied", code: "settled" }]);
  expect(brevo.state.deals).toHaveLength(1);
});
