import type Stripe from "stripe";
import { column, commonColumns, currency, type Resource } from "./resource.ts";

/** Named one by one, since `customer.*` would also match sources, discounts and tax ids. */
export const SUBSCRIPTION_EVENTS: Stripe.Event.Type[] = [
  "customer.subscription.created",
  "customer.subscription.updated",
  "customer.subscription.deleted",
  "customer.subscription.paused",
  "customer.subscription.resumed",
  "customer.subscription.pending_update_applied",
  "customer.subscription.pending_update_expired",
];

/** These are ordered from the best standing to the worst. */
export const RUNNING = ["active", "trialing", "past_due", "unpaid", "paused", "incomplete"];

/** One status for a customer, so that an old, cancelled subscription never hides a running one. */
export function bestStatus(customer: Stripe.Customer | undefined): string | undefined {
  return RUNNING.find((status) => customer?.subscriptions?.data.some((each) => each.status === status));
}

export const customers: Resource<Stripe.Customer> = {
  stream: "customers",
  description: "Customers. Stripe holds no marketing consent",
  minIntervalMinutes: 15,
  filters: {},
  watches: [{ types: ["customer.created", "customer.updated", "customer.deleted"], from: "id" }],
  columns: {
    ...commonColumns,
    email: column("email", ({ email }) => email, "As typed, and not unique"),
    name: column("string", ({ name }) => name),
    individual_name: column("string", ({ individual_name }) => individual_name),
    business_name: column("string", ({ business_name }) => business_name),
    phone: column("phone", ({ phone }) => phone),
    description: column("string", ({ description }) => description),
    address_line1: column("string", ({ address }) => address?.line1),
    address_line2: column("string", ({ address }) => address?.line2),
    address_city: column("string", ({ address }) => address?.city),
    address_state: column("string", ({ address }) => address?.state),
    address_postal_code: column("string", ({ address }) => address?.postal_code),
    address_country: column("string", ({ address }) => address?.country),
    locale: column("string", ({ preferred_locales }) => preferred_locales?.[0]),
    delinquent: column("boolean", ({ delinquent }) => delinquent),
    currency,
    subscription_status: {
      type: "string",
      description: "The best status among the customer's running subscriptions",
      options: [...RUNNING, "none"],
      value: (customer) => bestStatus(customer) ?? "none",
      expand: "subscriptions",
      list: ({ subscriptions }) => subscriptions,
      watches: [{ types: SUBSCRIPTION_EVENTS, from: "customer" }],
    },
  },
};
