// An installation with one of every kind of state, for the tables of who may do what.
import { env } from "cloudflare:workers";
import { createBrevoSimulator } from "../../../simulators/brevo/index.ts";
import { owner } from "../../support/callers.ts";
import { addConnection, call, serve } from "../../support/worker.ts";

export const customer = "hidden.customer@example.test";

export const definitionOf = (name) => ({
  name,
  source: { connection: "file", stream: "rows", key: "id" },
  destination: { connection: "hidden-crm", stream: "contacts", matchOn: "email" },
  mapping: { email: "email" },
});

/** Everything in it but the connections `file` and `other` belongs to `hidden-crm`. */
export async function furnish() {
  const brevo = createBrevoSimulator({ apiKey: "a-brevo-key", rateLimits: false });
  const place = { providerRequests: 0 };
  const baseUrl = serve((request) => {
    place.providerRequests++;
    return brevo.fetch(request);
  });
  await addConnection("hidden-crm", "brevo", { apiKey: "a-brevo-key", baseUrl: `${baseUrl}/v3` });
  await addConnection("file", "csv", { url: serve(() => new Response(`id,email\n1,${customer}\n`)) });
  await addConnection("other", "csv", { url: serve(() => new Response("id,email\n")) });

  await call("syncs.save", definitionOf("hidden-live"));
  const first = await call("syncs.dryRun", { sync: "hidden-live" });
  const { digest } = await call("plans.review", { planId: first.planId }, owner);
  await call("plans.decide", { planId: first.planId, digest, decision: "approve" }, owner);
  const { runId } = await call("syncs.apply", { planId: first.planId });
  const { cursors } = await call("syncs.get", { sync: "hidden-live" });

  await call("syncs.save", definitionOf("hidden-draft"));
  const { planId } = await call("syncs.dryRun", { sync: "hidden-draft" });
  const proposal = { connection: "hidden-crm", action: "create_list", input: { name: "hidden list" } };
  const { proposalId } = await call("brevo.propose", proposal);
  return Object.assign(place, { planId, runId, proposalId, cursorId: cursors[0].id });
}

/** All of D1, less what merely asking changes. */
export async function storedState() {
  const named = "select name from sqlite_master where type = 'table' and name != 'attempts' and name not glob '_cf*'";
  const { results } = await env.DB.prepare(named).all();
  const tables = await env.DB.batch(results.map(({ name }) => env.DB.prepare(`select * from ${name}`)));
  const rows = tables.map((table) => table.results);
  return JSON.stringify(rows, (name, value) => (name === "last_used_at" ? undefined : value));
}
