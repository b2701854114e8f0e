import type { Recipe, RecipeParameters } from "./recipe.ts";
import { abandonedCarts, lifetimeValue, winBack } from "./shop-models.ts";

const QUARTER_HOURLY = "*/15 * * * *";
const HAS_EMAIL = { field: "email", op: "is_null", value: false } as const;

/** Brevo names these two attributes in the account's language. */
function names({ ifPresent }: RecipeParameters, first: string, last: string) {
  return {
    ...ifPresent(["FIRSTNAME", "PRENOM", "VORNAME", "NOMBRE", "NOME"], first),
    ...ifPresent(["LASTNAME", "NOM", "NACHNAME", "APELLIDOS", "COGNOME", "SOBRENOME"], last),
  };
}

export const recipes: Recipe[] = [
  {
    name: "shopify-customers",
    title: "Shopify subscribers to a Brevo list",
    from: "shopify",
    to: "brevo",
    notes: [
      "Subscribers join the list. Customers who never opted in are not sent to Brevo.",
      "Whoever unsubscribes in Shopify is blocked in Brevo, and nobody is resubscribed.",
      "TOTAL_SPENT and ORDERS_COUNT are filled if Brevo has those attributes.",
    ],
    write: (account) => ({
      source: {
        stream: "customers",
        where: [{ field: "email_marketing_state", op: "in", value: ["SUBSCRIBED", "UNSUBSCRIBED"] }],
      },
      destination: { stream: "contacts", matchOn: "email", options: { listIds: [account.listId()] } },
      mode: "upsert",
      mapping: {
        email: "email",
        ...names(account, "first_name", "last_name"),
        ...account.ifPresent(["TOTAL_SPENT"], "total_spent"),
        ...account.ifPresent(["ORDERS_COUNT"], "orders_count"),
        emailBlacklisted: "email_unsubscribed",
      },
      schedule: QUARTER_HOURLY,
    }),
  },
  {
    name: "shopify-orders",
    title: "Shopify orders to Brevo",
    from: "shopify",
    to: "brevo",
    notes: [
      "Needs Brevo's eCommerce app, with the shop's currency as its display currency.",
      "Each order is tied to its buyer. A buyer who is no contact becomes one, who cannot be mailed until they consent.",
      "Orders from before the sync start no automations. Test orders are left out.",
    ],
    write: () => ({
      source: { stream: "orders", where: [{ field: "test", op: "ne", value: true }] },
      destination: { stream: "orders", matchOn: "id" },
      mode: "upsert",
      mapping: {
        id: "id",
        email: "email",
        status: "status",
        amount: "total",
        createdAt: "created_at",
        updatedAt: "updated_at",
        coupons: "discount_codes",
        "billing.city": "billing_city",
        "billing.postCode": "billing_zip",
        "billing.countryCode": "billing_country_code",
        products: {
          from: "line_items",
          each: {
            // A custom item or a deleted product has no id, and Brevo needs one.
            productId: { template: "{{ product_id | default: sku | default: 'custom' }}" },
            variantId: "variant_id",
            price: "price",
            quantity: "quantity",
          },
        },
      },
      // Two minutes after the customers, so that a new subscriber is already a contact, which saves requests.
      schedule: "2-59/15 * * * *",
    }),
  },
  {
    name: "shopify-products",
    title: "Shopify products to Brevo",
    from: "shopify",
    to: "brevo",
    notes: [
      "Needs Brevo's eCommerce app.",
      "A product that is deleted or no longer active is marked deleted in Brevo.",
    ],
    write: () => ({
      source: { stream: "products", where: [{ field: "status", op: "eq", value: "ACTIVE" }] },
      destination: { stream: "products", matchOn: "id" },
      mode: "mirror",
      mapping: {
        id: "id",
        name: "title",
        url: "url",
        imageUrl: "image_url",
        price: "price",
        brand: "vendor",
        categories: "collection_ids",
      },
      schedule: "0 * * * *",
    }),
  },
  {
    name: "shopify-collections",
    title: "Shopify collections to Brevo's product categories",
    from: "shopify",
    to: "brevo",
    notes: ["Needs Brevo's eCommerce app.", "Gives names to the categories that shopify-products refers to."],
    write: () => ({
      source: { stream: "collections" },
      destination: { stream: "categories", matchOn: "id" },
      mode: "mirror",
      mapping: { id: "id", name: "title" },
      schedule: "0 * * * *",
    }),
  },
  {
    name: "stripe-subscriptions",
    title: "Stripe subscription status on Brevo contacts",
    from: "stripe",
    to: "brevo",
    notes: [
      "Only existing contacts are updated, since paying is no consent to marketing.",
      "A running subscription wins over a customer's cancelled ones.",
    ],
    write: (account) => ({
      source: { stream: "subscriptions", where: [{ ...HAS_EMAIL, field: "customer_email" }] },
      destination: { stream: "contacts", matchOn: "email" },
      mode: "update_only",
      mapping: { email: "customer_email", ...account.needed("SUBSCRIPTION_STATUS", "customer_status") },
      schedule: QUARTER_HOURLY,
    }),
  },
  {
    name: "hubspot-contacts",
    title: "HubSpot contacts to Brevo",
    from: "hubspot",
    to: "brevo",
    notes: [
      "Whoever opted out in HubSpot is blocked in Brevo, and nobody is resubscribed.",
      "All others can be mailed but join no list of yours. Add a filter and a list for those who agreed.",
    ],
    write: (account) => ({
      source: { stream: "contacts", where: [HAS_EMAIL] },
      destination: { stream: "contacts", matchOn: "email" },
      mode: "upsert",
      mapping: { email: "email", ...names(account, "firstname", "lastname"), emailBlacklisted: "optedOut" },
      schedule: QUARTER_HOURLY,
    }),
  },
  {
    name: "postgres-list",
    title: "A Postgres query as a Brevo list",
    from: "postgres",
    to: "brevo",
    notes: [
      "Whoever the query gives joins the list, and becomes a contact if need be, so select only people who agreed.",
      "Whoever drops out leaves the list and stays a contact. Other members are left alone.",
      "If the query has a lasting id, make that the source's key: an opt-out then follows a person to a new address.",
    ],
    write: ({ blank, listId }) => ({
      source: { stream: blank("QUERY", "a named query, view or table with one row for each email"), key: "email" },
      destination: { stream: "list_members", matchOn: "email", options: { listId: listId() } },
      mode: "mirror",
      mapping: { email: "email" },
      schedule: QUARTER_HOURLY,
    }),
  },
  lifetimeValue,
  winBack,
  abandonedCarts,
  {
    name: "brevo-unsubscribes",
    title: "Brevo unsubscribes back to Postgres",
    from: "brevo",
    to: "postgres",
    notes: [
      "Sets a column to true for everyone who is blocked in Brevo, matching addresses in any letter case.",
      "It adds no row, and never sets the column back.",
    ],
    write: ({ blank }) => ({
      source: { stream: "contacts", where: [{ field: "emailBlacklisted", op: "eq", value: true }, HAS_EMAIL] },
      destination: { stream: blank("TABLE", "a table whose email column is unique"), matchOn: "email" },
      mode: "update_only",
      mapping: { email: "email", [blank("COLUMN", "its boolean column for opt-outs")]: { value: true } },
      schedule: QUARTER_HOURLY,
      // Brevo does not promise that unsubscribing counts as a change.
      guards: { fullPassHours: 1 },
    }),
  },
];
