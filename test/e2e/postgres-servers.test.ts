// The built Worker against a server that takes only TLS, and that restarts.
import postgres from "postgres";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startPostgres } from "../../scripts/postgres.js";
import { createHttpSimulator } from "../../simulators/http/simulator.ts";
import { signInApprover } from "../support/approver.ts";
import { startLocal } from "../support/local.ts";
import { serveOnLoopback } from "../support/loopback.ts";

const ROWS = 30_000;
const api = createHttpSimulator();
let trusted;
let untrusted;
let local;
let sink;
let beforeRequest = async () => {};

const connect = (name, connector, config) =>
  local.call("connections.create", { name, connector, config }, local.adminToken);
const urlOf = (server) => `${server.url.replace("127.0.0.1", "localhost")}?sslmode=require`;

beforeAll(async () => {
  [trusted, untrusted] = await Promise.all([startPostgres({ tls: true }), startPostgres({ tls: true })]);
  vi.stubEnv("NODE_EXTRA_CA_CERTS", trusted.certificate);
  local = await startLocal();
  sink = await serveOnLoopback((request) => beforeRequest().then(() => api.fetch(request)));
});

afterAll(async () => {
  vi.unstubAllEnvs();
  sink?.close();
  await Promise.all([local?.stop(), trusted?.stop(), untrusted?.stop()]);
});

test("a certificate from an unknown authority is refused, and the error names Hyperdrive", async () => {
  await expect(connect("private", "postgres", { url: urlOf(untrusted) })).rejects.toMatchObject({
    code: "provider_error",
    next: expect.stringContaining("Hyperdrive"),
  });
});

test("a run over TLS delivers every row once, though the server restarts in the middle of it", async () => {
  const sql = postgres(trusted.url, { ssl: "require" });
  await sql.unsafe(`create table people (id int primary key, email text, at timestamptz); create index on people (at, id);
    insert into people select i, i || '@example.test', now() from generate_series(1, ${ROWS}) i`);
  await sql.end();
  await connect("shop", "postgres", { url: urlOf(trusted) });
  await connect("api", "http", {
    baseUrl: sink.url,
    headers: { authorization: `Bearer ${api.apiKey}` },
    streams: { contacts: { write: { path: "/contacts", batchSize: 1000 } } },
  });
  await local.call("syncs.save", {
    name: "people",
    source: { connection: "shop", stream: "people", cursorField: "at" },
    destination: { connection: "api", stream: "contacts", matchOn: "email" },
    mapping: { email: "email" },
  });
  const plan = await local.call("syncs.dryRun", { sync: "people", limit: ROWS });
  await (await signInApprover(local))(plan.approvalUrl);

  // The first batches wait for the restart, so most of the table is still unread when the session ends.
  let restarted;
  beforeRequest = () => (restarted ??= trusted.restart());
  let run = await local.call("syncs.apply", { planId: plan.planId });
  while (run.status === "running") run = await local.call("state.get", { id: run.runId, waitSeconds: 20 });
  expect(restarted).toBeDefined();
  expect(run).toMatchObject({ status: "succeeded", counts: { insert: ROWS } });
  expect(api.requests.flatMap(({ body }) => JSON.parse(body || "[]"))).toHaveLength(ROWS);
  expect(api.received.size).toBe(ROWS);
});
