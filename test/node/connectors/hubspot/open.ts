import { createHubspotSimulator } from "../../../../simulators/hubspot/index.ts";
import { hubspot } from "../../../../src/connectors/hubspot/connector.ts";
import { openTestConnection, testClock } from "../../../support/client.ts";

/** `intercept` may answer a request in the simulator's place. */
export function openHubspot({ intercept, retries } = {}) {
  const clock = testClock();
  const portal = createHubspotSimulator({ now: clock.now });
  for (const type of ["contacts", "companies", "deals"]) {
    portal.define(type, { name: "erp_id", type: "string", hasUniqueValue: true });
  }
  const opened = openTestConnection(
    hubspot,
    { apiKey: portal.apiKey, baseUrl: "http://127.0.0.1:1" },
    async (request) => (await intercept?.(request, portal)) ?? portal.fetch(request),
    { clock, retries },
  );
  const read = async (stream, request) => (await opened.stream(stream)).read({ where: [], limit: 50, ...request });
  const addMany = (type, count, values) => Array.from({ length: count }, () => portal.add(type, values));
  return { clock, portal, opened, read, addMany };
}
