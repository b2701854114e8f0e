import { env } from "cloudflare:workers";
import { expect, onTestFinished } from "vitest";
import { createBrevoSimulator } from "../../../simulators/brevo/index.ts";
import { createShopifySimulator } from "../../../simulators/shopify/index.ts";
import { approver } from "../../support/callers.ts";
import { createDatabase } from "../../support/postgres.ts";
import { addConnection, call, serve } from "../../support/worker.ts";

let made = 0;

/** Connects a simulator under a new name. */
export async function connect(connector, sim, config = { apiKey: sim.apiKey }, path = "") {
  const { name } = await addConnection(`${connector}${++made}`, connector, {
    ...config,
    baseUrl: serve(sim.fetch) + path,
  });
  return { ...sim, name };
}

/** It has no rate limits, since a proposal that meets one just after a run would stay unsent. */
export const connectBrevo = () => connect("brevo", createBrevoSimulator({ rateLimits: false }), undefined, "/v3");

export function connectShopify() {
  const sim = createShopifySimulator();
  return connect("shopify", sim, {
    shop: "example.myshopify.com",
    clientId: sim.clientId,
    clientSecret: sim.clientSecret,
  });
}

/** The addresses that a campaign to this list would reach. */
export function audienceOf(brevo, listId = 2) {
  const reached = (each) => each.listIds.includes(listId) && !each.emailBlacklisted;
  return brevo
    .contacts()
    .filter(reached)
    .map(({ email }) => email)
    .sort();
}

export async function connectPostgres(schema, queries?, atEnd = onTestFinished) {
  const db = await createDatabase(env.TEST_POSTGRES_URL);
  atEnd(() => db.drop());
  await db.sql.unsafe(schema);
  const { name } = await addConnection(`postgres${++made}`, "postgres", { url: db.url, queries });
  return { name, sql: db.sql, url: db.url };
}

/** Waits for a run, which must succeed. */
async function ended(started) {
  let run = started;
  while (run.status === "running") run = await call("state.get", { id: run.runId, waitSeconds: 20 });
  expect(run).toMatchObject({ status: "succeeded" });
  return run;
}

/** Approves a plan and applies it. Gives its run. */
export async function carryOut({ planId }, choices = {}) {
  const { digest } = await call("plans.review", { planId }, approver);
  await call("plans.decide", { planId, digest, decision: "approve", ...choices }, approver);
  return ended(await call("syncs.apply", { planId }));
}

/** Saves, plans, approves and applies a definition. Gives the plan, and a function that runs the sync again. */
export async function turnOn(definition, sync = `${definition.name}${++made}`) {
  await call("syncs.save", { ...definition, name: sync });
  const { planId, ...plan } = await call("syncs.dryRun", { sync });
  const { counts, readBack } = await carryOut({ planId });
  return {
    sync,
    definition,
    plan,
    applied: counts,
    readBack,
    run: async (full = false) => (await ended(await call("syncs.run", { sync, full }))).counts,
  };
}

/** Turns a recipe on, with its blanks filled in. What is read back afterwards must be as it was sent. */
export async function followRecipe(recipe, source, destination, blanks = {}) {
  const { definition, todo } = await call("recipes.get", {
    recipe,
    source: source.name,
    destination: destination.name,
  });
  expect(todo).toHaveLength(Object.keys(blanks).length);
  const filled = JSON.stringify(definition).replace(/"([A-Z_]+)"/g, (word, name) =>
    name in blanks ? JSON.stringify(blanks[name]) : word,
  );
  const turnedOn = await turnOn(JSON.parse(filled));
  expect(turnedOn.readBack).toEqual(
    turnedOn.readBack && { checked: turnedOn.readBack.checked, asSent: turnedOn.readBack.checked },
  );
  return turnedOn;
}

export const NO_WRITES = { insert: 0, update: 0, delete: 0, rejected: 0, failed: 0 };
