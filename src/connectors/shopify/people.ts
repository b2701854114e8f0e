import { z } from "zod";
import type { People, Treatment } from "../contract/people.ts";

import type { ShopifyApi } from "./api.ts";
import { mutateEach } from "./mutate.ts";
import { grantedScopes, hidesOldOrders } from "./old-orders.ts";
import { customers } from "./resources.ts";
import { gidOf, node, numberOf } from "./selection.ts";

const SCOPE = "write_customer_data_erasure";
/** Orders cannot be filtered by phone number. */
const PHONE_PAGES = 4;

const identified = z.object({ customer: node.nullable() });

const treatments = {
  customer: {
    effect: "request",
    note: "Shopify is asked to erase the customer's personal data, and does so in its own time. It mails nobody who has not subscribed again.",
  },
  order: { effect: "follows", note: "The order stays, and Shopify takes the personal data out with the customer's." },
  unpermitted: {
    effect: "by_hand",
    note: `Choose "Erase personal data" on the customer's page in Shopify, or give the app the scope ${SCOPE} and ask again.`,
  },
  otherOrder: {
    effect: "by_hand",
    note: "This order names them, and is not their customer's. Edit its contact details in Shopify.",
  },
} satisfies Record<string, Treatment>;

export function shopifyPeople(api: ShopifyApi): People {
  /** By identifier, because the search index trails. */
  async function customerOf({ kind, value }: Parameters<People["find"]>[0]): Promise<string | undefined> {
    const identifier = kind === "email" ? "emailAddress" : "phoneNumber";
    const query = `query($value: String!) { customer: customerByIdentifier(identifier: { ${identifier}: $value }) { id } }`;
    const { customer } = await api.run(identified, query, { value });
    return customer ? numberOf(customer.id) : undefined;
  }

  return {
    async find(person, search) {
      const { kind, value } = person;
      const id = await customerOf(person);
      if (id && (await search.read("customers", { id })).length > 0) {
        const where = [{ field: "customer_id", op: "eq" as const, value: id }];
        await search.read("orders", { where, holds: (order) => order.customer_id === id });
      }
      const guests =
        kind === "email" ? { where: [{ field: "email", op: "eq" as const, value }] } : { pages: PHONE_PAGES };
      await search.read("orders", guests);
      if (await hidesOldOrders(api))
        search.skip("orders", "The app cannot see orders older than 60 days without the scope read_all_orders.");
    },

    async plan(person, stream, records) {
      const [own, permitted] = [await customerOf(person), (await grantedScopes(api)).has(SCOPE)];
      return records.map((record) => {
        const id = String(record.id);
        if (stream === "orders") return { id, ...treatments[record.customer_id === own ? "order" : "otherOrder"] };
        return permitted ? { id, ...treatments.customer, target: id } : { id, ...treatments.unpermitted };
      });
    },

    async erase({ targets }) {
      const calls = targets.map((id, at) => ({ positions: [at], variables: { customerId: gidOf(customers, id) } }));
      await mutateEach(api, "customerRequestDataErasure", { customerId: "ID!" }, calls);
    },
  };
}
