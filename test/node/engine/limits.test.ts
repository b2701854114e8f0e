// Local workerd enforces none of production's limits, so these count what each alarm uses.
import { expect, test } from "vitest";
import { connectors } from "../../../src/connectors/registry.ts";
import { createWorld } from "../../simulation/world.ts";

const LIMITS = { subrequests: 10_000, d1: 1000, ms: 15 * 60_000, connections: 6 };

/** Syncs the shop to an `http` destination, and gives the most that any one slice used. */
async function measure({
  count,
  batchSize,
  name = "Name",
  pageSize = 5000,
  latency = () => 5,
  reply = () => 200,
  limit,
}) {
  const most = { subrequests: 0, d1: 0, ms: 0, connections: 0, bytesHeld: 0, slices: 0 };
  let [slice, open, read, sent] = [undefined, 0, 0, 0];
  const fetch = (_, { body }) => {
    const records = JSON.parse(new TextDecoder().decode(body));
    const status = reply(records);
    open--;
    if (status === 200) sent += records.length;
    return new Response(null, { status });
  };
  const paced = (host) => ({
    ...host,
    http: (profile) => host.http({ ...profile, bucket: () => ({ name: "all", limit }) }),
  });
  const limited = connectors.map((each) => ({ ...each, open: (config, host) => each.open(config, paced(host)) }));
  const world = createWorld({ shop: { pageSize }, connectors: limit ? limited : connectors, fetch, latency });
  world.connect("api", "http", {
    baseUrl: "http://127.0.0.1:1",
    streams: { contacts: { write: { path: "/contacts", batchSize } } },
  });
  world.shop.fill(count, () => ({ name }));
  await world.activated({ destination: { connection: "api", stream: "contacts", matchOn: "email" } });

  world.onAlarm = () => {
    slice = { subrequests: 0, d1: 0, startedAt: world.timeline.now() };
    most.slices++;
    read = sent;
  };
  world.onRequest = (label, instance) => {
    if (!instance.ringing) return;
    slice.subrequests++;
    if (label === "d1") slice.d1++;
    if (label === "fetch") open++;
    if (label === "scan") read = Math.min(count, read + pageSize);
    const used = {
      ...slice,
      ms: world.timeline.now() - slice.startedAt,
      connections: open,
      bytesHeld: (read - sent) * name.length,
    };
    for (const key of Object.keys(most)) most[key] = Math.max(most[key], used[key] ?? 0);
  };
  const run = await world.run();
  for (const [key, limit] of Object.entries(LIMITS)) expect(most[key], key).toBeLessThanOrEqual(limit);
  return { ...most, run, world, rows: world.logs.findLast(({ event }) => event === "run").rowsWritten };
}

test("a destination that takes one record a request is served in several slices, each within the limits", async () => {
  const { run, slices, connections } = await measure({ count: 9000, batchSize: 1 });
  expect([run.counts.insert, connections]).toEqual([9000, 6]);
  expect(slices).toBeGreaterThan(2);
});

test("requests that queue for a rate limiter keep a slice within the limits", async () => {
  let turn = 0;
  const latency = () => 1 + ((turn++ * 7) % 23);
  const { run } = await measure({ count: 4000, batchSize: 1, latency, limit: { requests: 2, perMs: 200 } });
  expect(run.counts.insert).toBe(4000);
});

test("a slow destination does not hold an alarm past its time", async () => {
  const { run, slices } = await measure({ count: 600, batchSize: 1, latency: () => 9000 });
  expect(run.counts.insert).toBe(600);
  expect(slices).toBeGreaterThan(1);
});

test("a destination that refuses everything fails the run, and no record is blamed", async () => {
  const { run } = await measure({ count: 4000, batchSize: 1000, reply: () => 400 });
  expect(run).toMatchObject({ status: "failed", counts: { rejected: 0 } });
});

test("records of 100 KB are held a few at a time", async () => {
  const { run, bytesHeld, slices } = await measure({
    count: 2000,
    batchSize: 1000,
    name: "x".repeat(100_000),
    pageSize: 40,
  });
  expect(run.counts.insert).toBe(2000);
  expect(bytesHeld).toBeLessThan(20_000_000);
  expect(slices).toBeGreaterThan(1);
});

test("a delivered record costs at most 1.05 written rows, and a run that finds nothing under 10", async () => {
  const { rows, world } = await measure({ count: 30_000, batchSize: 100 });
  expect(rows / 30_000).toBeLessThanOrEqual(1.05);
  await world.run();
  expect(world.logs.findLast(({ event }) => event === "run").rowsWritten).toBeLessThan(10);
});
