import { createHttpSimulator } from "../../../../simulators/http/simulator.ts";
import { http } from "../../../../src/connectors/http/connector.ts";
import { openTestLink, testClock } from "../../../support/client.ts";

export const baseUrl = "http://127.0.0.1:4000";

/** A simulator, and a link to it with this config. */
export function connect(config) {
  const clock = testClock();
  const api = createHttpSimulator({ now: clock.now });
  const headers = { authorization: `Bearer ${api.apiKey}` };
  return { api, clock, link: openTestLink(http, { baseUrl, headers, ...config }, api.fetch, { clock }) };
}
