import { statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startLocal } from "../support/local.ts";

let local;
beforeAll(async () => {
  local = await startLocal();
});
afterAll(() => local.stop());

const listening = () =>
  new Promise((resolve) => {
    const socket = connect(Number(new URL(local.url).port), "127.0.0.1");
    socket.on("connect", () => resolve(!!socket.destroy())).on("error", () => resolve(false));
  });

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
