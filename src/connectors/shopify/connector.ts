import type { Connector } from "../contract/connector.ts";
import { testShop } from "./account.ts";
import { createShopifyApi } from "./api.ts";
import { type ShopifyConfig, shopAddress, shopifyConfig } from "./config.ts";
import { setMetafields } from "./metafields.ts";
import { shopifyPeople } from "./people.ts";
import { resources } from "./resources.ts";
import { shopifyStream } from "./streams.ts";
import { changeTags } from "./tags.ts";
import { unsubscribe } from "./unsubscribe.ts";
import { verifyShopifyWebhook } from "./webhook.ts";

export const shopify: Connector<ShopifyConfig> = {
  id: "shopify",
  title: "Shopify",
  config: shopifyConfig,
  setup: [
    "Create an app in the Dev Dashboard of the organisation that owns the shop.",
    "Give a version of it the scopes read_customers, read_orders and read_products. Add read_all_orders for orders older than 60 days, the write scopes for actions, and write_customer_data_erasure to erase a person.",
    "Release that version and install the app on the shop.",
    "Copy the client ID and secret from the app's settings.",
  ],
  hasActions: true,
  impersonalStreams: ["products", "collections"],
  address: shopAddress,
  verifyWebhook: verifyShopifyWebhook,
  open(config, host) {
    const api = createShopifyApi(config, host);
    return {
      test: () => testShop(api),
      streams: async () =>
        Object.fromEntries(Object.values(resources).map((each) => [each.stream, shopifyStream(api, each)])),
      people: shopifyPeople(api),
      actions: {
        add_tags: changeTags(api, "add"),
        remove_tags: changeTags(api, "remove"),
        set_metafields: setMetafields(api),
        unsubscribe: unsubscribe(api),
      },
    };
  },
};
