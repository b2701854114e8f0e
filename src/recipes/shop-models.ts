// Recipes that relate a shop's tables. They take the usual names of tables and columns, and leave a blank for any other.
import type { Relation } from "../records/model.ts";
import type { Condition } from "../records/where.ts";
import type { Recipe, RecipeParameters } from "./recipe.ts";

const UNPAID = ["refunded", "cancelled", "canceled"];

function tableOf({ columnsOf, blank }: RecipeParameters, table: string) {
  const columns = columnsOf(table);
  const stream = columns ? table : blank(table.toUpperCase(), `the table of ${table}`);
  return {
    stream,
    has: (name: string) => columns?.includes(name) === true,
    /** The first of `names` that the table has. */
    column: (meaning: string, ...names: [string, ...string[]]) =>
      names.find((name) => columns?.includes(name)) ??
      blank(names[0].toUpperCase(), `the column of ${stream} ${meaning}`),
  };
}

/** The customers, and each one's orders that were not refunded or cancelled. */
function shopOf(account: RecipeParameters) {
  const [customers, orders] = [tableOf(account, "customers"), tableOf(account, "orders")];
  const id = customers.column("that identifies a customer", "id", "customer_id");
  const where = orders.has("status") ? UNPAID.map((value): Condition => ({ field: "status", op: "ne", value })) : [];
  const paid = { stream: orders.stream, on: { [orders.column("that names the customer", "customer_id")]: id }, where };
  return {
    customers,
    orders,
    id,
    paid: paid satisfies Relation,
    email: customers.column("with the address", "email", "email_address"),
    total: orders.column("with the amount", "total", "total_price", "total_amount", "amount"),
  };
}

const ends = { from: "postgres", to: "brevo", tables: ["customers", "orders"] };
const UNPAID_NOTE = "Orders whose status is refunded or cancelled do not count.";

export const lifetimeValue: Recipe = {
  ...ends,
  name: "postgres-lifetime-value",
  title: "Lifetime value on Brevo contacts",
  notes: [
    "LIFETIME_VALUE is the sum of a customer's orders, and 0 if there are none. It is created if need be.",
    UNPAID_NOTE,
    "Only existing contacts are updated, since buying is no consent to marketing. A blocked one stays blocked.",
  ],
  write(account) {
    const { customers, id, email, total, paid } = shopOf(account);
    return {
      source: {
        stream: customers.stream,
        key: id,
        with: { paid: { ...paid, aggregate: [{ fn: "sum", field: total, as: "total" }] } },
        where: [{ field: email, op: "is_null", value: false }],
      },
      destination: { stream: "contacts", matchOn: "email", create: true },
      mode: "update_only",
      mapping: { email, LIFETIME_VALUE: "paid.total" },
      schedule: "0 * * * *",
    };
  },
};

export const winBack: Recipe = {
  ...ends,
  name: "postgres-win-back",
  title: "A win-back list: spent over 200 in 90 days, nothing in 30",
  notes: [
    'Only customers who accept marketing join the list "Win-back". It and their contacts are created if need be.',
    UNPAID_NOTE,
    "Whoever orders again, or has spent too little in the last 90 days, leaves the list and stays a contact.",
  ],
  write(account) {
    const { customers, orders, id, email, total, paid } = shopOf(account);
    const placed = orders.column("with the time of the order", "placed_at", "ordered_at", "created_at");
    const consent = customers.column("that is true for those who agreed to marketing", "accepts_marketing");
    return {
      source: {
        stream: customers.stream,
        key: id,
        with: {
          recent: {
            ...paid,
            where: [...paid.where, { field: placed, op: "gte", value: "now-90d" }],
            aggregate: [
              { fn: "sum", field: total, as: "spent" },
              { fn: "max", field: placed, as: "last" },
            ],
          },
        },
        where: [
          { field: consent, op: "eq", value: true },
          { field: "recent.spent", op: "gt", value: 200 },
          { field: "recent.last", op: "lt", value: "now-30d" },
        ],
      },
      destination: { stream: "contacts", matchOn: "email", options: { lists: ["Win-back"] }, create: true },
      mode: "upsert",
      mapping: { email },
      schedule: "0 5 * * *",
    };
  },
};

export const abandonedCarts: Recipe = {
  ...ends,
  tables: ["customers", "carts", "cart_lines"],
  name: "postgres-abandoned-carts",
  title: "Abandoned carts as Brevo events",
  notes: [
    "A cart with no order that has been left for an hour gives one event, cart_abandoned, with its total and items.",
    "Carts that were left over a day ago give none, so that nobody gets a late reminder.",
    "Only customers who accept marketing get the event, once they are Brevo contacts who can be mailed.",
  ],
  write(account) {
    const [customers, carts, lines] = [
      tableOf(account, "customers"),
      tableOf(account, "carts"),
      tableOf(account, "cart_lines"),
    ];
    const id = carts.column("that identifies a cart", "id", "cart_id");
    const touched = carts.column("with the time of the last change", "updated_at");
    const buyerId = customers.column("that identifies a customer", "id", "customer_id");
    const consent = customers.column("that is true for those who agreed to marketing", "accepts_marketing");
    const email = customers.column("with the address", "email", "email_address");
    const contact = { connection: account.destination, stream: "contacts", on: { email } };
    return {
      source: {
        stream: carts.stream,
        key: id,
        with: {
          buyer: {
            stream: customers.stream,
            on: { [buyerId]: carts.column("that names the customer", "customer_id") },
            with: { contact },
          },
          lines: { stream: lines.stream, on: { [lines.column("that names the cart", "cart_id")]: id }, list: true },
        },
        where: [
          { field: carts.column("that names the cart's order, if it has one", "order_id"), op: "is_null", value: true },
          { field: touched, op: "lt", value: "now-1h" },
          { field: touched, op: "gt", value: "now-1d" },
          { field: `buyer.${consent}`, op: "eq", value: true },
          { field: "buyer.contact.emailBlacklisted", op: "eq", value: false },
        ],
      },
      destination: { stream: "events" },
      mode: "append",
      mapping: {
        email: `buyer.${email}`,
        event: { value: "cart_abandoned" },
        at: touched,
        "properties.total": { from: carts.column("with the amount", "total", "total_price", "amount"), as: "number" },
        "properties.items": {
          from: "lines",
          each: {
            sku: lines.column("that names the product", "sku", "product_id"),
            quantity: lines.column("with the quantity", "quantity"),
          },
        },
      },
      schedule: "*/15 * * * *",
    };
  },
};
