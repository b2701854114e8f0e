import { createHmac } from "node:crypto";
import { sameSecret } from "../../security/secrets.ts";
import type { Delivery } from "../contract/webhook.ts";
import type { ShopifyConfig } from "./config.ts";

/** A topic is named like `orders/updated` or `customers_email_marketing_consent/update`. */
const STREAMS_BY_TOPIC: [RegExp, string[]][] = [
  [/^customer/, ["customers"]],
  [/^(orders|refunds|fulfillments)\//, ["orders", "customers"]],
  [/^(products|inventory_levels)\//, ["products"]],
  [/^collections\//, ["collections", "products"]],
];

/** An app's webhooks are signed with its client secret, and those made in the admin with the shop's own key. */
export function verifyShopifyWebhook({ clientSecret, webhookSecret }: ShopifyConfig, { headers, body }: Delivery) {
  const given = headers.get("x-shopify-hmac-sha256") ?? "";
  const signs = (key?: string) => key && sameSecret(given, createHmac("sha256", key).update(body).digest("base64"));
  if (!signs(clientSecret) && !signs(webhookSecret)) return undefined;
  const topic = headers.get("x-shopify-topic") ?? "";
  return { streams: STREAMS_BY_TOPIC.find(([pattern]) => pattern.test(topic))?.[1] ?? [] };
}
