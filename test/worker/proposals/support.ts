import { env } from "cloudflare:workers";
import { afterEach, vi } from "vitest";
import { createBrevoSimulator } from "../../../simulators/brevo/index.ts";
import { getProposal } from "../../../src/proposals/reading.ts";
import { adminToken, agent, approver } from "../../support/callers.ts";
import { call, origin, serve, services } from "../../support/worker.ts";

export const asAgent = { services, caller: agent, origin };

export const upsert = (email, attributes) => ["upsert_contact", { email, attributes }];
/** It may never be repeated. */
export const company = (name = "Acme") => ["create_company", { name }];
/** It may be repeated while Brevo remembers its idempotency key. */
export const mail = () => [
  "send_email",
  {
    sender: { email: "hello@shop.example" },
    to: [{ email: "jane@example.test" }],
    subject: "Hi",
    textContent: "Hello",
  },
];

afterEach(() => void vi.useRealTimers());

export function travel(ms) {
  const now = Date.now() + ms;
  vi.useFakeTimers({ toFake: ["Date"], now, shouldAdvanceTime: true });
}

/** Every row of D1, as one text. */
export async function storedText() {
  const { results } = await env.DB.prepare(
    "select name from sqlite_master where type = 'table' and name not like '\\_%' escape '\\'",
  ).all();
  const tables = await env.DB.batch(results.map(({ name }) => env.DB.prepare(`select * from "${name}"`)));
  return JSON.stringify(tables.map((table) => table.results));
}

export const view = (proposalId) => getProposal(asAgent, proposalId);
export const statusOf = async (proposalId) => (await view(proposalId)).status;
export const statuses = ({ results }) => results.map(({ status }) => status);

export async function decide(proposalId, decision = "approve", note = undefined) {
  const { proposals } = await call("proposals.waiting", {}, approver);
  const { digest } =
    proposals.find((each) => each.proposalId === proposalId) ??
    (await call("proposals.review", { proposalId }, approver));
  return call("proposals.decide", { proposalId, digest, decision, note }, approver);
}

/** Proposes, approves and applies one write, and gives its result. */
export async function carryOut(connector, connection, action, input) {
  const { proposalId } = await call(`${connector}.propose`, { connection, action, input });
  await decide(proposalId);
  return (await call(`${connector}.apply`, { connection, proposalId })).results.at(-1);
}

let accounts = 0;

/** A simulated Brevo account behind a connection of its own. Set `intercept` to stand between the two. */
export async function openAccount() {
  const brevo = createBrevoSimulator({ rateLimits: false });
  const connection = `brevo${++accounts}`;
  const account = {
    brevo,
    connection,
    intercept: (request) => brevo.fetch(request),
    writes: () => brevo.requests.filter(({ method }) => method !== "GET"),
    propose: ([action, input], more) => call("brevo.propose", { connection, action, input, ...more }),
    pending: async (write) => (await account.propose(write)).proposalId,
    approved: async (write) => (await decide(await account.pending(write))).proposalId,
    apply: (proposalId) => call("brevo.apply", { connection, proposalId }),
  };
  account.config = { apiKey: brevo.apiKey, baseUrl: `${serve((request) => account.intercept(request))}/v3` };
  await call("connections.create", { name: connection, connector: "brevo", config: account.config }, adminToken);
  return account;
}

/** A webhook that keeps what it is told. Set `status` to make it fail. */
export function openWebhook() {
  const webhook = { status: 200, texts: [] };
  webhook.url = `${serve(async (request) => {
    if (webhook.status === 200) webhook.texts.push((await request.json()).text);
    return new Response("ok", { status: webhook.status });
  })}/services/hook-secret`;
  return webhook;
}
