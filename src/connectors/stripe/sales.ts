import type Stripe from "stripe";
import { majorUnits } from "./money.ts";
import { amounts, column, commonColumns, currency, idOf, type Resource, type StripeColumn, time } from "./resource.ts";

export const invoices: Resource<Stripe.Invoice> = {
  stream: "invoices",
  description: "Invoices with all their lines",
  minIntervalMinutes: 60,
  filters: { customer_id: "customer", subscription_id: "subscription", status: "status" },
  watches: [
    {
      // Every type but `invoice.upcoming`, whose invoice does not exist yet.
      types: [
        "invoice.created",
        "invoice.updated",
        "invoice.deleted",
        "invoice.finalized",
        "invoice.finalization_failed",
        "invoice.sent",
        "invoice.paid",
        "invoice.overpaid",
        "invoice.overdue",
        "invoice.will_be_due",
        "invoice.payment_succeeded",
        "invoice.payment_failed",
        "invoice.payment_action_required",
        "invoice.payment_attempt_required",
        "invoice.voided",
        "invoice.marked_uncollectible",
      ],
      from: "id",
    },
  ],
  columns: {
    ...commonColumns,
    number: column("string", ({ number }) => number),
    status: {
      ...column("string", ({ status }: Stripe.Invoice) => status),
      options: ["draft", "open", "paid", "uncollectible", "void"],
    },
    customer_id: column("string", ({ customer }) => idOf(customer)),
    customer_email: column("email", ({ customer_email }) => customer_email, "As it was when the invoice was finalised"),
    customer_name: column("string", ({ customer_name }) => customer_name),
    subscription_id: column("string", ({ parent }) => idOf(parent?.subscription_details?.subscription)),
    currency,
    ...amounts<Stripe.Invoice>("total", ({ total }) => total),
    ...amounts<Stripe.Invoice>("amount_paid", ({ amount_paid }) => amount_paid),
    ...amounts<Stripe.Invoice>("amount_remaining", ({ amount_remaining }) => amount_remaining),
    due_at: time(({ due_date }) => due_date),
    paid_at: time(({ status_transitions }) => status_transitions.paid_at),
    lines: {
      type: "array",
      description: "Each has description, product_id, quantity, amount",
      list: ({ lines }) => lines,
      value: ({ lines }) =>
        lines.data.map((line) => ({
          description: line.description,
          product_id: line.pricing?.price_details?.product ?? null,
          quantity: line.quantity,
          amount: majorUnits(line.amount, line.currency),
        })),
    },
  },
};

export const charges: Resource<Stripe.Charge> = {
  stream: "charges",
  description: "Payments, failed ones included",
  minIntervalMinutes: 60,
  filters: { customer_id: "customer", payment_intent_id: "payment_intent" },
  watches: [
    {
      types: [
        "charge.pending",
        "charge.succeeded",
        "charge.failed",
        "charge.captured",
        "charge.expired",
        "charge.updated",
        "charge.refunded",
      ],
      from: "id",
    },
    { types: ["charge.dispute.created", "charge.dispute.closed", "charge.refund.updated"], from: "charge" },
  ],
  columns: {
    ...commonColumns,
    status: column("string", ({ status }) => status),
    customer_id: column("string", ({ customer }) => idOf(customer), "Null for a guest"),
    email: column("email", ({ billing_details, receipt_email }) => billing_details.email ?? receipt_email),
    name: column("string", ({ billing_details }) => billing_details.name),
    description: column("string", ({ description }) => description),
    currency,
    ...amounts<Stripe.Charge>("amount", ({ amount }) => amount),
    ...amounts<Stripe.Charge>("amount_refunded", ({ amount_refunded }) => amount_refunded),
    captured: column("boolean", ({ captured }) => captured),
    refunded: column("boolean", ({ refunded }) => refunded, "In full"),
    disputed: column("boolean", ({ disputed }) => disputed),
    failure_code: column("string", ({ failure_code }) => failure_code),
    payment_intent_id: column("string", ({ payment_intent }) => idOf(payment_intent)),
  },
};

function ofPrice(type: "string" | "number", value: (price: Stripe.Price) => unknown): StripeColumn<Stripe.Product> {
  return {
    type,
    description: "Of the default price",
    expand: "default_price",
    value: ({ default_price: price }) => (price && typeof price === "object" ? value(price) : null),
  };
}

export const products: Resource<Stripe.Product> = {
  stream: "products",
  description: "Products with their default price",
  minIntervalMinutes: 60,
  filters: {},
  watches: [{ types: ["product.created", "product.updated", "product.deleted"], from: "id" }],
  columns: {
    ...commonColumns,
    name: column("string", ({ name }) => name),
    description: column("string", ({ description }) => description),
    active: column("boolean", ({ active }) => active),
    url: column("string", ({ url }) => url),
    image_url: column("string", ({ images }) => images[0]),
    price: ofPrice("number", (price) => majorUnits(price.unit_amount, price.currency)),
    price_minor: ofPrice("number", (price) => price.unit_amount),
    currency: ofPrice("string", currency.value),
    updated_at: time(({ updated }) => updated),
  },
};
