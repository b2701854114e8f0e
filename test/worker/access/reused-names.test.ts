import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { adminToken, agent, approver } from "../../support/callers.ts";
import { oauthClient } from "../../support/oauth.ts";
import { api, rpc, send, signedIn, submit } from "../../support/site.ts";
import { call, origin } from "../../support/worker.ts";
import { carryOut, company, openAccount } from "../proposals/support.ts";

const remove = ({ connection }) => call("connections.delete", { name: connection }, adminToken);
const create = ({ connection, config }) =>
  call("connections.create", { name: connection, connector: "brevo", config }, adminToken);

async function namesSeenBy(token) {
  const { result } = await rpc(token, "tools/call", { name: "connections_list" });
  return result.structuredContent.connections.map(({ name }) => name);
}

test("a connection that takes a deleted one's name is closed to the tokens and grants that were limited to that", async () => {
  const [account, other, admin] = [await openAccount(), await openAccount(), await signedIn("admin")];
  const tokenFor = async (connections) =>
    (await call("tokens.create", { name: "agent", scope: "admin", connections }, admin)).token;
  const [both, one] = [await tokenFor([account.connection, other.connection]), await tokenFor([account.connection])];
  const [oauth, redirect] = [oauthClient(send, origin), "https://app.example.test/callback"];
  const flow = oauth.begin(await oauth.register([redirect]), redirect);
  const fields = { decision: "approve", scope: "write", connections: account.connection };
  const consent = await submit(flow.path, fields, { cookie: admin.cookie });
  const grant = (await flow.redeem(consent.headers.get("location"))).access_token;
  expect(await namesSeenBy(grant)).toEqual([account.connection]);

  await remove(account);
  const again = { name: account.connection, connector: "brevo", config: account.config };
  expect((await api(one, "connections.create", again)).http).toBe(403);
  await create(account);
  expect(await Promise.all([both, one, grant].map(namesSeenBy))).toEqual([[other.connection], [], []]);
});

test("so is it to a token in whose limit an earlier version left the name", async () => {
  const [account, admin] = [await openAccount(), await signedIn("admin")];
  const limited = { name: "agent", scope: "read", connections: [account.connection] };
  const { token } = await call("tokens.create", limited, admin);
  await env.DB.prepare("delete from connections where name = ?").bind(account.connection).run();
  await create(account);
  expect(await namesSeenBy(token)).toEqual([]);
});

test("it has none of the deleted one's proposals or overrides, and a person can still open their receipts", async () => {
  const account = await openAccount();
  const { connection } = account;
  const { proposalId } = await carryOut("brevo", connection, "delete_contact", { email: "ada@example.test" });
  account.intercept = () => new Response("", { status: 504 });
  await carryOut("brevo", connection, ...company());
  account.intercept = account.brevo.fetch;
  const limited = { ...agent, connections: [connection] };
  expect((await call("proposals.waiting", {}, limited)).total).toBe(1);

  await remove(account);
  await create(account);
  expect((await call("state.list", { kind: "proposal", connection })).items).toEqual([]);
  expect((await call("state.list", { kind: "proposal" }, limited)).items).toEqual([]);
  expect((await call("proposals.waiting", {}, limited)).total).toBe(0);
  await expect(call("state.get", { id: proposalId }, limited)).rejects.toMatchObject({ code: "not_found" });
  expect((await call("proposals.review", { proposalId }, approver)).proposal.status).toBe("applied");
  expect(await env.DB.prepare("select count(*) as n from overrides").first("n")).toBe(0);
});
