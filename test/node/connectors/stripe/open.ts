import { createStripeSimulator } from "../../../../simulators/stripe/index.ts";
import { stripe } from "../../../../src/connectors/stripe/connector.ts";
import { openTestConnection, testClock } from "../../../support/client.ts";

/** `intercept` may answer a request in the simulator's place. */
export function openStripe({ apiKey, intercept } = {}) {
  const clock = testClock();
  const account = createStripeSimulator({ apiKey, now: clock.now });
  const opened = openTestConnection(
    stripe,
    { apiKey: account.apiKey, baseUrl: "http://127.0.0.1:1" },
    async (request) => (await intercept?.(request, account)) ?? account.fetch(request),
    { clock },
  );
  const read = async (stream, request) => (await opened.stream(stream)).read({ where: [], limit: 50, ...request });
  const addMany = (kind, count, values) => Array.from({ length: count }, () => account.add(kind, values));
  return { clock, account, opened, read, addMany };
}
