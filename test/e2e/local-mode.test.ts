import { mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { commandIn } from "../support/command.ts";
import { startLocal } from "../support/local.ts";
import { isListening } from "../support/loopback.ts";

let local;
beforeAll(async () => {
  local = await startLocal({ vars: { ALLOWED_ORIGINS: "https://app.example.test" } });
});
afterAll(() => local.stop());

const listening = () => isListening(local.url);

test("local.json can be read by its owner alone", () => {
  expect(statSync(join(local.state, "local.json")).mode & 0o777).toBe(0o600);
});

test("the Worker migrates its own database", () => {
  expect(local.query("select name from d1_migrations")).toContainEqual({ name: "0000_tables.sql" });
});

test("a second start on the same state is refused", async () => {
  await expect(startLocal({ state: local.state })).rejects.toThrow("already running");
  expect(await listening()).toBe(true);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])(
  "%s to Node alone frees the port, and the next start has the same secrets",
  async (signal) => {
    const { agentToken, adminToken, ownerPassword, url } = local;
    process.kill(local.pid(), signal);
    await expect.poll(listening, { timeout: 20_000 }).toBe(false);
    await local.start();
    expect(local).toMatchObject({ agentToken, adminToken, ownerPassword, url });
  },
);

test("it starts again after a kill -9 of every process", async () => {
  await local.kill();
  await local.start();
  expect(await listening()).toBe(true);
});

test("--empty adds no connection", async () => {
  expect(await local.call("connections.list")).toMatchObject({ connections: [] });
});

test("--var reaches the Worker", async () => {
  const from = (origin) =>
    fetch(`${local.url}/api/connections.list`, {
      method: "POST",
      headers: { origin, authorization: `Bearer ${local.agentToken}` },
    });
  expect((await from("https://app.example.test")).status).toBe(200);
  expect((await from("https://other.example.test")).status).toBe(403);
});

test("no secret of the Worker's is printed", () => {
  const { sealingKey, setupKey } = JSON.parse(readFileSync(join(local.state, "secrets.json"), "utf8"));
  for (const secret of [sealingKey, setupKey, local.adminToken]) expect(local.logs()).not.toContain(secret);
});

test("a port in use is named, with the way out", async () => {
  const { port } = new URL(local.url);
  const { code, stderr } = await commandIn(local.state)(`local --empty --state second --port ${port}`);
  expect(code).toBe(6);
  expect(stderr).toContain(`Port ${port} is in use`);
});

test("state whose key is lost gets no new key", async () => {
  mkdirSync(join(local.state, "keyless", "worker"), { recursive: true });
  const { code, stderr } = await commandIn(local.state)("local --empty --state keyless --port 0");
  expect(code).toBe(6);
  expect(stderr).toContain("secrets.json is missing");
});

test.each(["--port 70000", "--port x", "--var NAME"])("%s is refused", async (flags) => {
  expect(await commandIn(local.state)(`local ${flags}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("(invalid_input)"),
  });
});
