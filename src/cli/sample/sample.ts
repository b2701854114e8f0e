import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { call, type Target } from "../client.ts";
import { readPrivate, writePrivate } from "../private-file.ts";
import { brevoKey, seedBrevo, serveBrevo } from "./brevo.ts";
import { customers } from "./definition.ts";
import { openShop, serveShop } from "./shop.ts";

interface Ports {
  shop: number;
  brevo: number;
}

/** `sample.json`. It exists once both systems are seeded, and holds the ports that the connections name. */
interface SampleState extends Ports {
  added?: boolean;
}

const shopUrl = (port: number) => `postgres://postgres@127.0.0.1:${port}/postgres?sslmode=disable`;

const connectionsAt = (ports: Ports) => [
  { name: "shop" as const, connector: "postgres", config: { url: shopUrl(ports.shop) } },
  {
    name: "brevo" as const,
    connector: "brevo",
    config: { apiKey: brevoKey, baseUrl: `http://127.0.0.1:${ports.brevo}/v3` },
  },
];

/**
 * Tells whether a connection belongs to the sample or to the user. One that the user has pointed elsewhere under the
 * same name is never changed.
 */
async function ownerOf(target: Target, name: string, ports: number[]): Promise<"nobody" | "sample" | "user"> {
  const { connections } = await call<{ connections: { name: string }[] }>(target, "connections.list");
  if (!connections.some((each) => each.name === name)) return "nobody";
  const { address } = await call<{ address: string }>(target, "connections.get", { name });
  return ports.some((port) => address.includes(`127.0.0.1:${port}`)) ? "sample" : "user";
}

export interface Sample {
  shopUrl: string;
  /** Adds the connections and the draft, once. False if the names are the user's own, so that there is no sample. */
  connect(target: Target): Promise<boolean>;
}

/** Serves the shop and the Brevo simulator from `directory`, and seeds them at the first start. */
export async function startSample(directory: string): Promise<Sample> {
  const file = join(directory, "sample.json");
  const account = join(directory, "brevo.json");
  const database = join(directory, "shop.pglite");
  const found = readPrivate<SampleState>(file);
  // A first start that was cut short may have left half a database.
  if (!found) rmSync(database, { recursive: true, force: true });
  mkdirSync(directory, { recursive: true });
  const shop = await openShop(database, !found);
  if (!found) await seedBrevo(account, shop);
  const ports = { shop: await serveShop(shop, found?.shop), brevo: await serveBrevo(account, found?.brevo) };
  const state: SampleState = found ?? ports;
  writePrivate(file, state);

  async function connect(target: Target): Promise<boolean> {
    const wanted = connectionsAt(ports);
    const owners = await Promise.all(wanted.map(({ name }) => ownerOf(target, name, [state[name], ports[name]])));
    const isSample = !owners.includes("user");
    const adds = isSample && !state.added;
    for (const [index, connection] of wanted.entries()) {
      const moved = ports[connection.name] !== state[connection.name];
      if (owners[index] === "sample" && moved)
        await call(target, "connections.update", { ...connection, confirm: true });
      if (owners[index] === "nobody" && adds) await call(target, "connections.create", connection);
    }
    if (adds) {
      const { syncs } = await call<{ syncs: { name: string }[] }>(target, "syncs.list");
      if (!syncs.some(({ name }) => name === customers.name)) await call(target, "syncs.save", customers);
    }
    writePrivate(file, { ...ports, added: state.added || adds });
    return adds || owners.every((owner) => owner === "sample");
  }
  return { shopUrl: shopUrl(ports.shop), connect };
}
