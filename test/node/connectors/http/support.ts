import { createHttpSimulator } from "../../../../simulators/http/simulator.ts";
import { http } from "../../../../src/connectors/http/connector.ts";
import { openTestConnection, testClock } from "../../../support/client.ts";

export const baseUrl = "http://127.0.0.1:4000";

/** A simulator, and a connection to it with this config. */
export function connect(config) {
  const clock = testClock();
  const api = createHttpSimulator({ now: clock.now });
  const headers = { authorization: `Bearer ${api.apiKey}` };
  return { api, clock, opened: openTestConnection(http, { baseUrl, headers, ...config }, api.fetch, { clock }) };
}
