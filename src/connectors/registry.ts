import { brevo } from "./brevo/index.ts";
import type { Connector } from "./contract/connector.ts";
import { csv } from "./csv/connector.ts";
import { http } from "./http/connector.ts";
import { hubspot } from "./hubspot/connector.ts";
import { postgres } from "./postgres/connector.ts";
import { shopify } from "./shopify/connector.ts";
import { stripe } from "./stripe/connector.ts";

export const connectors: Connector[] = [
  // One line for each connector.
  brevo,
  postgres,
  http,
  csv,
  shopify,
  stripe,
  hubspot,
];
