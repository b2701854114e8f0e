// For tests that run inside workerd.
import { env } from "cloudflare:workers";
import { beforeAll, vi } from "vitest";
import { invoke } from "../../src/operations/operation.ts";
import { operations } from "../../src/operations/registry.ts";
import { createServices } from "../../src/services.ts";
import { migrate } from "../../src/state/migrate.ts";
import { connections } from "../../src/state/schema/connections.ts";
import { agent } from "./callers.ts";

export const services = createServices(env);
export const origin = "http://localhost";

beforeAll(() => migrate(env.DB));

/** Calls an operation as a transport would. */
export function call(id, input = {}, caller = agent) {
  const operation = operations.find((each) => each.id === id);
  if (!operation) throw new Error(`No operation ${id}`);
  return invoke(operation, input, { services, caller, origin });
}

const served = new Map();

/** Puts a simulator behind a new loopback address, and gives that address. No socket is opened. */
export function serve(handler) {
  const address = `http://127.0.0.1:${20000 + served.size}`;
  served.set(address, handler);
  vi.spyOn(globalThis, "fetch").mockImplementation(async (input, init) => {
    const request = new Request(input, init);
    const found = served.get(new URL(request.url).origin);
    if (!found) throw new Error(`No simulator serves ${request.url}`);
    return found(request);
  });
  return address;
}

/** Stores a connection without testing it, and gives its row. */
export async function addConnection(name, connector, config) {
  const id = services.newId("con");
  const sealedConfig = await services.sealer.seal(JSON.stringify(config), id);
  const row = { id, name, connector, sealedConfig, account: name, createdAt: Date.now() };
  return services.db.insert(connections).values(row).returning().get();
}
