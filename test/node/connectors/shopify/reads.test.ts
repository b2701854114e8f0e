import { expect, test } from "vitest";
import { idsOf } from "../../../support/passes.ts";
import { openShop } from "./open.ts";

test.each(["customers", "orders", "products", "collections"])("%s have just the declared fields", async (stream) => {
  const { shop, opened, read } = openShop();
  const { id } = shop.add(stream);
  const names = (await (await opened.stream(stream)).fields()).map(({ name }) => name);
  const [record] = (await read(stream)).records;
  expect(Object.keys(record)).toEqual(names);
  expect((await read(stream, { id: String(id) })).records).toEqual([record]);
});

test.each([
  ["SUBSCRIBED", true, false],
  ["PENDING", false, false],
  ["NOT_SUBSCRIBED", false, false],
  ["INVALID", false, false],
  ["UNSUBSCRIBED", false, true],
])("%s: consent is %s, and opt-out is %s", async (marketingState, email_subscribed, email_unsubscribed) => {
  const { shop, read } = openShop();
  shop.add("customers", { email: "ada@example.test", marketingState, amountSpent: "12.5" });
  expect((await read("customers")).records).toMatchObject([
    { email_subscribed, email_unsubscribed, total_spent: 12.5, orders_count: 0, phone: null, sms_subscribed: false },
  ]);
});

test("an order has all its line items, and a deleted product leaves its id null", async () => {
  const { shop, read } = openShop();
  const product = shop.add("products");
  const lineItems = Array.from({ length: 130 }, (_, at) => ({
    productId: product.id,
    price: "2.50",
    quantity: at + 1,
  }));
  shop.add("orders", { lineItems: [...lineItems, { price: "1.00", quantity: 1 }], cancelledAt: 1000 });
  const [order] = (await read("orders")).records;
  expect(order.status).toBe("cancelled");
  expect(order.line_items).toMatchObject([
    ...lineItems.map(({ quantity }) => ({ product_id: String(product.id), price: 2.5, quantity })),
    { product_id: null },
  ]);
});

test("a product has all its variants and collections", async () => {
  const { shop, read, addMany } = openShop();
  const collections = addMany("collections", 12);
  const variants = Array.from({ length: 70 }, (_, at) => ({ price: `${at + 5}.00` }));
  shop.add("products", { variants, collectionIds: collections.map(({ id }) => id) });
  const [product] = (await read("products")).records;
  expect(product).toMatchObject({ price: 5, max_price: 74, collection_ids: idsOf(collections) });
  expect(product.variants).toHaveLength(70);
});

test("only the fields in use need a scope, and a missing one is named", async () => {
  const { shop, read } = openShop();
  shop.settings.scopes = ["read_orders"];
  shop.add("orders", { lineItems: [{ price: "3.00", quantity: 2 }] });
  expect((await read("orders", { fields: ["total"] })).records).toMatchObject([{ total: 6 }]);
  await expect(read("orders", { fields: ["line_items"] })).rejects.toMatchObject({
    code: "provider_error",
    fault: { kind: "account", summary: expect.stringContaining("read_products") },
  });
});

test("Shopify filters on an address, and a user's text cannot add terms", async () => {
  const { shop, read, addMany } = openShop();
  addMany("customers", 3, { email: "other@example.test" });
  const ada = shop.add("customers", { email: "ada@example.test" });
  const withEmail = async (value) =>
    (await read("customers", { where: [{ field: "email", op: "eq", value }] })).records;
  expect(idsOf(await withEmail("Ada@example.test"))).toEqual(idsOf([ada]));
  expect(await withEmail('ada@example.test" id:"1')).toEqual([]);
  expect(shop.requests.at(-1).variables.search).toBe('email:"ada@example.test\\" id:\\"1"');
});

test("pages follow one another, and an id that is none of Shopify's finds nothing", async () => {
  const { read, addMany } = openShop();
  const all = addMany("collections", 3);
  const first = await read("collections", { limit: 2 });
  const second = await read("collections", { limit: 2, page: first.nextPage });
  expect(idsOf([...first.records, ...second.records])).toEqual(idsOf(all));
  expect(second.nextPage).toBeUndefined();
  expect((await read("collections", { id: "nonsense" })).records).toEqual([]);
});
