import { createShopifySimulator } from "../../../../simulators/shopify/index.ts";
import { shopify } from "../../../../src/connectors/shopify/connector.ts";
import { openTestConnection, testClock } from "../../../support/client.ts";

/** `intercept` may answer a request in the simulator's place. */
export function openShop({ config, intercept, retries } = {}) {
  const clock = testClock(Date.parse("2027-01-01T03:00:00Z"));
  const shop = createShopifySimulator({ now: clock.now });
  const credentials = config ?? { clientId: shop.clientId, clientSecret: shop.clientSecret };
  const opened = openTestConnection(
    shopify,
    { shop: "example.myshopify.com", baseUrl: "http://127.0.0.1:1", ...credentials },
    async (request) => (await intercept?.(request)) ?? shop.fetch(request),
    { clock, retries },
  );
  const read = async (stream, request) => (await opened.stream(stream)).read({ where: [], limit: 50, ...request });
  const addMany = (kind, count, values) => Array.from({ length: count }, () => shop.add(kind, values));
  return { clock, shop, opened, read, addMany };
}
