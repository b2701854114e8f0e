import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import { OperationError } from "../../../errors.ts";
import { type Field, fieldList, foldMatch } from "../../../records/values.ts";
import type { Stream } from "../../contract/connector.ts";
import type { Destination } from "../../contract/destination.ts";
import type { Api } from "../api.ts";
import { contact } from "../contacts/contact.ts";
import { findContacts } from "../contacts/finding.ts";
import { createBuyer, liftOwnBlocks } from "../contacts/own-blocks.ts";
import { noteNewBuyers } from "../contacts/suppression.ts";
import { sinceIn } from "../paging.ts";
import { streamOf } from "../resources.ts";
import { ofOrders } from "../side-effects.ts";
import { writeValid } from "./batches.ts";

/**
 * Brevo's guide requires an identifier on each order, and a batch reports no failure. An order with no buyer therefore
 * names this contact, which has no address.
 */
const GUEST = { ext_id: "countersign-guest" };

const time = z.coerce.date().transform((date) => date.toISOString());
const word = z.union([z.string(), z.number()]).transform(String);
const amount = z.union([z.number(), z.string().trim().min(1).transform(Number)]).pipe(z.number());
const text = word.optional();

const line = z
  .object({
    productId: word,
    variantId: text,
    price: amount,
    quantity: amount.optional(),
    quantityFloat: amount.optional(),
  })
  .transform(({ quantityFloat, quantity = quantityFloat, ...rest }) => ({ ...rest, quantity }))
  .refine(({ quantity }) => quantity !== undefined)
  .transform(({ quantity, ...rest }) => ({
    ...rest,
    [Number.isInteger(quantity) ? "quantity" : "quantityFloat"]: quantity,
  }));
const billingParts = [
  "address",
  "city",
  "country",
  "countryCode",
  "paymentMethod",
  "phone",
  "postCode",
  "region",
] as const;

const order = z.object({
  id: z.string().min(1),
  createdAt: time,
  updatedAt: time,
  status: z.string().min(1),
  amount: z.number(),
  products: z.array(line),
  email: z.string().optional(),
  buyerSubscribed: z.boolean().optional(),
  identifiers: z.strictObject({ email_id: text, ext_id: text, phone_id: text }).optional(),
  billing: z.partialRecord(z.enum(billingParts), word).optional(),
  coupons: z.array(word).optional(),
  storeId: text,
  metaInfo: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
});
type Order = z.infer<typeof order>;

const required = {
  id: "string",
  createdAt: "datetime",
  updatedAt: "datetime",
  status: "string",
  amount: "number",
} as const;
const optional = {
  email: "email",
  identifiers: "json",
  billing: "json",
  coupons: "array",
  storeId: "string",
  metaInfo: "json",
} as const;
const writable: Field[] = [
  ...fieldList(required).map((each) => ({ ...each, required: true })),
  { name: "products", type: "array", required: true, description: "Each has productId, price, quantity, variantId?" },
  ...fieldList(optional),
  {
    name: "buyerSubscribed",
    type: "boolean",
    description: "True lets a buyer who is no contact yet become a mailable one",
  },
];

const options = z.strictObject({
  unknownBuyers: z
    .enum(["block", "unlink", "subscribe"])
    .optional()
    .describe(
      "A buyer who is no contact: is created blocked until they consent (default), is left off the order, or is created mailable",
    ),
});
type Options = z.infer<typeof options>;

export function orderStream(api: Api): Stream {
  const stream = streamOf(api, {
    path: "/orders",
    key: "orders",
    pageSize: 100,
    fields: { ...required, products: "array", ...optional, contact_id: "number" },
    query: (where) => ({ modifiedSince: sinceIn(where, "updatedAt"), createdSince: sinceIn(where, "createdAt") }),
  });
  return {
    ...stream,
    async read(request) {
      if (request.id === undefined && stream.read) return stream.read(request);
      const next = "Read the orders with a where on createdAt or updatedAt.";
      throw new OperationError("invalid_input", "id: Brevo cannot fetch one order by its id.", next);
    },
    destination: orderDestination(api),
  };
}

function orderDestination(api: Api): Destination<Options> {
  return {
    options,
    matchOn: ["id"],
    batch: { records: 1000, bytes: 3_000_000 },
    fields: async () => writable,
    linksTo: "contacts",
    sideEffects: ofOrders,
    write: (target, records) =>
      writeValid(order, records, async (orders) => {
        const admitted = await admitBuyers(api, orders, target.options);
        if (orders.some((each) => linksOf(each, admitted).length === 0)) await createGuest(api);
        // `historical` keeps automations from firing. It covers a whole batch, and is true unless it is sent.
        const ages = Map.groupBy(orders, ({ createdAt }) => Date.parse(createdAt) < target.syncCreatedAt);
        for (const [historical, group] of ages) {
          const json: Brevo.CreateBatchOrderRequest = {
            historical,
            orders: group.map((each) => bodyOf(each, admitted)),
          };
          await api.send({ method: "POST", path: "/orders/status/batch", json });
        }
      }),
  };
}

const buyerOf = ({ email, identifiers }: Order) => foldMatch(email ?? identifiers?.email_id ?? "");

function identifiersOf(placed: Order): [type: string, value: string][] {
  return Object.entries({ ...placed.identifiers, email_id: buyerOf(placed) }).filter(([, value]) => value);
}

/** `admitted` holds the identifiers that lead to a contact, as `type:value`. */
function linksOf(placed: Order, admitted: Set<string>) {
  return identifiersOf(placed).filter((pair) => admitted.has(pair.join(":")));
}

function bodyOf(placed: Order, admitted: Set<string>): Brevo.Order {
  const { email: _, buyerSubscribed: __, identifiers: ___, ...rest } = placed;
  const links = linksOf(placed, admitted);
  return { ...rest, identifiers: links.length > 0 ? Object.fromEntries(links) : GUEST };
}

function createGuest(api: Api): Promise<unknown> {
  const json: Brevo.CreateContactRequest = { ...GUEST, updateEnabled: true };
  return api.once("guest", () => api.send({ method: "POST", path: "/contacts", json }));
}

/**
 * An order from an unknown buyer may create a contact who can be mailed, although buying is not consent. Returns the
 * identifiers that orders may safely name.
 */
async function admitBuyers(api: Api, orders: Order[], { unknownBuyers = "block" }: Options): Promise<Set<string>> {
  // An opt-out in the suppression list overrides what the shop says.
  const buyers = [...new Set(orders.map(buyerOf))].filter(Boolean);
  const recorded = await api.host.recallOptOuts(buyers);
  // A buyer whom a proposal deleted is linked only if Brevo has the contact again.
  const overridden = await api.host.overridden("contacts", "email", buyers);
  const mayCreate = (email: string) => !overridden.get(email)?.deleted;
  const consenting = orders.filter(
    (each) => (each.buyerSubscribed || unknownBuyers === "subscribe") && mayCreate(buyerOf(each)),
  );
  const consents = new Set(consenting.map(buyerOf).filter(Boolean));
  const lifted = await liftOwnBlocks(api, [...consents]);
  const contacts = await findContacts(api, buyers);
  await noteNewBuyers(api, [...lifted, ...consents.keys().filter((email) => !contacts.get(email))]);
  const unguarded = consenting.filter((each) => !recorded.has(buyerOf(each)));
  const admitted = new Set(unguarded.flatMap(identifiersOf).map((pair) => pair.join(":")));
  for (const [email, found] of contacts) {
    if (admitted.has(`email_id:${email}`)) continue;
    const create = () => createBuyer(api, email, recorded.get(email) ?? [], consents.has(email));
    if (found || (unknownBuyers !== "unlink" && mayCreate(email) && (await create())))
      admitted.add(`email_id:${email}`);
  }

  // The other identifiers take a request each, so they are tried only if the address matches no contact.
  const unlinked = orders.filter((each) => !admitted.has(`email_id:${buyerOf(each)}`));
  for (const [key, [identifierType, value]] of new Map(
    unlinked.flatMap(identifiersOf).map((pair) => [pair.join(":"), pair]),
  )) {
    if (identifierType === "email_id" || admitted.has(key) || /^\.+$/.test(value)) continue;
    if (await api.find(contact, `/contacts/${encodeURIComponent(value)}`, { identifierType })) admitted.add(key);
  }
  return admitted;
}
