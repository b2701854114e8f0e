import { Hono } from "hono";
import { z } from "zod";
import { type ContactBook, isEmail } from "./contact-book.ts";
import { after, bodyOf, invalid, missing, pageOf, Refusal } from "./protocol.ts";
import { isoNow, nextId, type World } from "./state.ts";

const text = z.string().optional();
const category = z.object({ id: z.string().min(1), name: text, url: text, isDeleted: z.boolean().optional() });
const product = category.extend({
  name: z.string().min(1),
  price: z.number().optional(),
  stock: z.number().optional(),
  sku: text,
  imageUrl: text,
  parentId: text,
  brand: text,
  description: text,
  categories: z.array(z.string()).optional(),
  metaInfo: z
    .record(z.string(), z.union([z.string(), z.number()]))
    .refine((info) => Object.keys(info).length <= 20)
    .optional(),
});
const line = z
  .looseObject({ productId: z.string(), price: z.number(), quantity: z.int().optional() })
  .refine((item) => item.quantity !== undefined || item.quantityFloat !== undefined);
const order = z.looseObject({
  id: z.string().min(1),
  createdAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
  status: z.string(),
  amount: z.number(),
  products: z.array(line),
  identifiers: z.looseObject({ email_id: z.string().refine(isEmail).optional() }).optional(),
});
const isIdentified = ({ identifiers = {} }: z.infer<typeof order>) => Object.keys(identifiers).length > 0;
const orderBatch = z.object({ orders: z.array(order).min(1).max(1000), historical: z.boolean().default(true) });

/** Products, categories and orders. */
export function shopRoutes(world: World, book: ContactBook): Hono {
  const { state } = world;
  const app = new Hono();

  for (const path of ["/products/*", "/categories/*", "/orders/*"]) {
    app.use(path, (_, next) => {
      if (!state.ecommerceActive) throw new Refusal(403, "permission_denied", "eCommerce is not activated");
      return next();
    });
  }
  app.post("/ecommerce/activate", (c) => {
    state.ecommerceActive = true;
    return c.body(null, 200);
  });

  for (const [kind, item, most] of [
    ["products", product, 1000],
    ["categories", category, 100],
  ] as const) {
    const stored = (id: string) => (Object.hasOwn(state[kind], id) ? state[kind][id] : undefined);

    app.get(`/${kind}`, (c) => {
      const ids = c.req.queries("ids");
      const changed = after(c, "modifiedSince", Object.values(state[kind]), (each) => each.modifiedAt);
      const found = changed.filter(({ id }) => !ids || ids.includes(String(id)));
      return c.json({ [kind]: pageOf(c, found, 50, most), count: found.length });
    });
    app.get(`/${kind}/:id`, (c) => c.json(stored(c.req.param("id")) ?? missing("Record")));

    app.post(`/${kind}/batch`, async (c) => {
      const body = await bodyOf(c, z.looseObject({ updateEnabled: z.boolean().optional() }));
      const items = z.array(item).min(1).max(100).safeParse(body[kind]).data ?? invalid(`Invalid ${kind}`);
      const updatedCount = items.filter(({ id }) => stored(id)).length;
      if (new Set(items.map(({ id }) => id)).size < items.length || (updatedCount > 0 && !body.updateEnabled))
        throw new Refusal(400, "duplicate_parameter", "An id is already in use");
      const now = isoNow(world);
      for (const each of items)
        state[kind][each.id] = { isDeleted: false, createdAt: now, ...stored(each.id), ...each, modifiedAt: now };
      return c.json({ createdCount: items.length - updatedCount, updatedCount }, 201);
    });
  }

  function record(placed: z.infer<typeof order>, historical: boolean): void {
    // An order from an unknown address creates a contact who can be mailed.
    const email = placed.identifiers?.email_id;
    if (email && (world.faults.ordersModifyContacts || !book.find("email", email))) book.upsert({ email });
    state.orders[placed.id] = { ...placed, email };
    if (!historical) state.orderAutomations.push(placed.id);
  }

  app.get("/orders", (c) => {
    const found = after(c, "modifiedSince", Object.values(state.orders), (each) => each.updatedAt);
    return c.json({ orders: pageOf(c, found, 50, 100), count: found.length });
  });
  app.post("/orders/status", async (c) => {
    const placed = await bodyOf(c, order);
    record(isIdentified(placed) ? placed : invalid("At least one identifier is required"), false);
    return c.body(null, 204);
  });
  app.post("/orders/status/batch", async (c) => {
    const { orders, historical } = await bodyOf(c, orderBatch);
    // A batch is accepted before it is read, so an order without an identifier is lost without a word.
    for (const each of orders.filter(isIdentified)) record(each, historical);
    return c.json({ batch_id: nextId(state, "batch"), count: orders.length }, 202);
  });

  return app;
}
