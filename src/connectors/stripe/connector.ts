import type { Connector } from "../contract/connector.ts";
import { testAccount } from "./account.ts";
import { createStripeApi } from "./api.ts";
import { cancelSubscription } from "./cancel-subscription.ts";
import { type StripeConfig, stripeAddress, stripeConfig } from "./config.ts";
import { stripePeople } from "./people.ts";
import { refund } from "./refund.ts";
import { resources, stripeStream } from "./streams.ts";
import { updateCustomer } from "./update-customer.ts";
import { verifyStripeWebhook } from "./webhook.ts";

export const stripe: Connector<StripeConfig> = {
  id: "stripe",
  title: "Stripe",
  config: stripeConfig,
  setup: [
    "In Stripe's Dashboard, under API keys, create a restricted key with no limit on IP addresses.",
    "Let it read customers, subscriptions, invoices, charges, products, prices and events.",
    "For actions, also let it write customers, subscriptions, or charges and refunds.",
  ],
  hasActions: true,
  impersonalStreams: ["products"],
  address: stripeAddress,
  verifyWebhook: verifyStripeWebhook,
  open(config, host) {
    const api = createStripeApi(config, host);
    return {
      test: () => testAccount(api, config),
      streams: async () => Object.fromEntries(resources.map((each) => [each.stream, stripeStream(api, each)])),
      people: stripePeople(api),
      actions: {
        update_customer: updateCustomer(api),
        refund: refund(api),
        cancel_subscription: cancelSubscription(api),
      },
    };
  },
};
