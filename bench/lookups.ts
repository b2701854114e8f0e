// What one record costs in a large sync, and what a pass that finds no change takes from the database.
import { equal, ok } from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { type Figure, median, type Settings } from "./figures.ts";
import { openRig } from "./rig.ts";

const SMALL = 10_000;
const TIMES = 15;

/** The source has an index on the address, as a shop's has, so that the times are the ledger's. */
async function timesAt(rows: number) {
  await using rig = await openRig("plain", rows);
  await rig.sql.unsafe("create unique index on customers (lower(email)); analyze customers");
  const sync = await rig.approved();
  await rig.run(sync, 0);
  const [renames, explains]: [number[], number[]] = [[], []];
  for (let round = 1; round <= TIMES; round++) {
    const id = Math.ceil((round * rows) / (TIMES + 1));
    const started = performance.now();
    const { records } = await rig.local.call("syncs.explain", { sync, match: `user${id}@example.test` });
    explains.push(performance.now() - started);
    equal(records[0].state, "delivered");
    await rig.sql.unsafe(`update customers set email = 'moved${id}@example.test', updated_at = now() where id = ${id}`);
    const run = await rig.run(sync, 0);
    // A record that has opted out is sent under both addresses.
    ok(run.rows === 1 || run.rows === 2);
    renames.push(1000 * run.seconds);
  }
  return { "a run with one changed address": median(renames), "syncs.explain of an address": median(explains) };
}

export async function lookups({ rows }: Settings): Promise<Figure[]> {
  const [small, large] = [await timesAt(SMALL), await timesAt(rows)];
  return (Object.keys(small) as (keyof typeof small)[]).map((name) => ({
    name,
    value: large[name] / small[name],
    target: 2,
    detail: `${large[name].toFixed(0)} ms, against ${small[name].toFixed(0)} ms with 10,000 rows`,
  }));
}

export async function passBytes({ rows }: Settings): Promise<Figure[]> {
  await using rig = await openRig("plain", rows);
  const url = new URL(rig.database);
  const database = { host: url.hostname, port: Number(url.port) };
  let bytes = 0;
  const relay = createServer((client) => {
    const server = connect(database).on("data", ({ length }) => {
      bytes += length;
    });
    for (const socket of [client, server]) socket.on("error", () => {}).unref();
    client.pipe(server).pipe(client);
  }).unref();
  await once(relay.listen(0, "127.0.0.1"), "listening");
  url.port = String((relay.address() as AddressInfo).port);
  const connection = { name: "counted", connector: "postgres", config: { url: url.href } };
  await rig.local.call("connections.create", connection, rig.local.adminToken);
  const source = { connection: "counted", stream: "customers", key: "id", cursorField: "updated_at" };
  const sync = await rig.approved({ source });
  await rig.run(sync, 0);
  bytes = 0;
  equal((await rig.run(sync, 0, { full: true })).rows, 0);
  relay.close();
  return [{ name: "MB read by a pass that finds no change", value: bytes / 1e6, target: (25 * rows) / 1e6 }];
}
