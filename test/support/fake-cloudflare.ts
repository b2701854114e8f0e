// The part of Cloudflare's API that a deploy uses, for one account. The real wrangler can deploy to it.
import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { onTestFinished } from "vitest";
import { serveOnLoopback } from "./loopback.ts";

export const ACCOUNT = "0123456789abcdef0123456789abcdef";
export const TOKEN = "a-token-of-the-fake-account";

const ok = (result, more) => Response.json({ success: true, errors: [], messages: [], result, ...more });
export const refuse = (code, message, status = 400) =>
  Response.json({ success: false, errors: [{ code, message }], messages: [], result: null }, { status });

function paged(c, items) {
  const [page, size] = [Number(c.req.query("page") ?? 1), Number(c.req.query("per_page") ?? 20)];
  const result_info = { page, per_page: size, total_count: items.length };
  return ok(items.slice((page - 1) * size, page * size), { result_info });
}

const add = (items, item) => items[items.push({ id: randomUUID(), ...item }) - 1];

function storageRoutes(app, { databases, namespaces }) {
  app.get("/d1/database", (c) => paged(c, databases));
  app.post("/d1/database", async (c) => ok(add(databases, { uuid: randomUUID(), ...(await c.req.json()) })));
  app.get("/d1/database/:key", (c) => {
    const found = databases.find(({ uuid, name }) => [uuid, name].includes(c.req.param("key")));
    return found ? ok(found) : refuse(7404, "The database could not be found", 404);
  });
  app.get("/storage/kv/namespaces", (c) => paged(c, namespaces));
  app.post("/storage/kv/namespaces", async (c) => {
    const { title } = await c.req.json();
    if (namespaces.some((each) => each.title === title)) return refuse(10014, "A namespace has this title already");
    return ok(add(namespaces, { title }));
  });
}

function hyperdriveRoutes(app, { hyperdrives, certificates, servers, mergesMtls }) {
  const shown = ({ origin: { password: _, ...origin }, ...rest }) => ({ ...rest, origin });
  /** Hyperdrive connects before it stores anything. */
  function fault({ origin, mtls }) {
    const server = servers[origin.host];
    const trusted = certificates.find(({ id }) => id === mtls?.ca_certificate_id)?.certificates;
    if (!server) return refuse(2008, "Bad hostname");
    if (server.firewall) return refuse(2011, "Connection refused");
    if (server.authority?.trim() !== trusted?.trim()) return refuse(2015, "Failed to connect");
    if (server.password !== origin.password) return refuse(2013, "Invalid database credentials");
  }
  app.get("/hyperdrive/configs", (c) => paged(c, hyperdrives.map(shown)));
  app.post("/hyperdrive/configs", async (c) => {
    const config = { caching: { disabled: false }, ...(await c.req.json()) };
    if (hyperdrives.some(({ name }) => name === config.name)) return refuse(2017, "The name is in use");
    return fault(config) ?? ok(shown(add(hyperdrives, config)));
  });
  app.patch("/hyperdrive/configs/:id", async (c) => {
    const [config, changes] = [hyperdrives.find(({ id }) => id === c.req.param("id")), await c.req.json()];
    // Cloudflare's reference allows either reading.
    if (mergesMtls && changes.mtls) changes.mtls = { ...config.mtls, ...changes.mtls };
    return fault({ ...config, ...changes }) ?? ok(shown(Object.assign(config, changes)));
  });
  app.get("/mtls_certificates", (c) => paged(c, certificates));
  app.post("/mtls_certificates", async (c) => {
    const upload = await c.req.json();
    if (!upload.ca || upload.certificates.match(/BEGIN/g).length !== 1) return refuse(1400, "Give one certificate");
    if (certificates.some((each) => each.certificates === upload.certificates)) return refuse(1471, "It exists");
    return ok(add(certificates, upload));
  });
  app.delete("/mtls_certificates/:id", (c) => {
    const index = certificates.findIndex(({ id }) => id === c.req.param("id"));
    return ok(certificates.splice(index, 1)[0]);
  });
}

function workerRoutes(app, account) {
  const { workers } = account;
  /** An upload replaces every binding but those of the kinds that it says to keep. */
  async function upload(c) {
    const metadata = JSON.parse((await c.req.formData()).get("metadata"));
    if (metadata.limits && account.plan === "free")
      return refuse(100328, "CPU limits are not supported for the Free plan.");
    const earlier = workers[c.req.param("name")]?.bindings ?? [];
    const given = metadata.bindings.map((each) =>
      each.type === "inherit" ? earlier.find(({ name }) => name === each.name) : { id: each.database_id, ...each },
    );
    const kept = earlier.filter(
      ({ name, type }) => metadata.keep_bindings.includes(type) && !given.some((each) => each.name === name),
    );
    workers[c.req.param("name")] = { ...metadata, bindings: [...given, ...kept] };
    const id = randomUUID();
    return ok({ id, deployment_id: id, resources: { script: { etag: id } } });
  }
  app.get("/workers/subdomain", () => ok({ subdomain: "example" }));
  app.get("/workers/scripts", () => ok(Object.keys(workers).map((id) => ({ id, migration_tag: "v1" }))));
  app.put("/workers/scripts/:name", upload);
  app.use("/workers/:kind/:name/*", (c, next) => {
    c.set("worker", workers[c.req.param("name")]);
    return c.get("worker") ? next() : refuse(10007, "This Worker does not exist on your account.", 404);
  });
  app.get("/workers/services/:name", () =>
    ok({ default_environment: { script: { tag: "tag", migration_tag: "v1", last_deployed_from: "wrangler" } } }),
  );
  app.get("/workers/workers/:name", () => ok({ subdomain: { enabled: true, previews_enabled: true } }));
  app.post("/workers/scripts/:name/versions", upload);
  app.get("/workers/scripts/:name/settings", (c) => ok(c.get("worker")));
  app.get("/workers/scripts/:name/secrets", (c) =>
    ok(c.get("worker").bindings.filter(({ type }) => type === "secret_text")),
  );
  app.patch("/workers/scripts/:name/secrets-bulk", async (c) => {
    c.get("worker").bindings.push(...Object.values((await c.req.json()).secrets));
    return ok({});
  });
  app.get("/workers/scripts/:name/deployments", () => ok({ deployments: [] }));
  app.all("/workers/scripts/:name/:part{deployments|schedules|script-settings}", () => ok({}));
  app.all("/workers/scripts/:name/subdomain", () => ok({ enabled: true, previews_enabled: true }));
}

/**
 * Serves an empty account for one test. `servers` are the databases that Hyperdrive can find, by host, and `intercept`
 * may answer a request in the account's place.
 */
export async function startCloudflare(start = {}) {
  const empty = { workers: {}, databases: [], namespaces: [], hyperdrives: [], certificates: [], servers: {} };
  const account = { plan: "paid", writes: [], ...empty, ...start };
  const app = new Hono().basePath(`/accounts/${ACCOUNT}`);
  app.use(async (c, next) => {
    if (c.req.header("authorization") !== `Bearer ${TOKEN}`) return refuse(10000, "Authentication error", 403);
    if (c.req.method !== "GET") account.writes.push(`${c.req.method} ${c.req.path}`);
    return (await account.intercept?.(c.req)) ?? next();
  });
  for (const routes of [storageRoutes, hyperdriveRoutes, workerRoutes]) routes(app, account);
  app.notFound((c) => refuse(7003, `No route for ${c.req.method} ${c.req.path}`, 404));
  const { url, close } = await serveOnLoopback(app.fetch);
  onTestFinished(close);
  return Object.assign(account, { url });
}
