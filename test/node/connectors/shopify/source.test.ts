import { expect, test } from "vitest";
import { follow, idsOf } from "../../../support/passes.ts";
import { DAY, HOUR, MINUTE } from "../../../support/time.ts";
import { openShop } from "./open.ts";

test("the first pass sends no filter, and later ones give only what changed", async () => {
  const { shop, opened, clock, addMany } = openShop();
  const all = addMany("products", 5);
  await clock.sleep(HOUR);
  const reader = await follow(opened, "products", { fields: ["title"], limit: 2 });
  expect(idsOf(await reader.pass())).toEqual(idsOf(all));
  expect(shop.requests[0].variables.search).toBeNull();

  // Before eight in the morning, UTC, an unquoted bound would fall on the shop's next day and hide this edit.
  await clock.sleep(HOUR);
  shop.update("products", all[0].id, { title: "Renamed" });
  expect(await reader.pass()).toMatchObject([{ id: String(all[0].id), title: "Renamed" }]);
});

test("a pass that finds nothing new keeps its cursor", async () => {
  const { shop, opened, clock } = openShop();
  shop.add("orders");
  const reader = await follow(opened, "orders");
  await reader.pass();
  const { cursor } = reader;
  await clock.sleep(MINUTE);
  await reader.pass();
  expect(reader.cursor).toBe(cursor);
});

test("customers from earlier in the day are dropped, though Shopify returns them", async () => {
  const { shop, opened, clock, addMany } = openShop();
  const [, , edited] = addMany("customers", 3);
  await clock.sleep(HOUR);
  const reader = await follow(opened, "customers", { limit: 2 });
  await reader.pass();
  shop.update("customers", edited.id);
  expect(idsOf(await reader.pass())).toEqual(idsOf([edited]));
});

test("an edit that the index shows late arrives, whatever passes ran meanwhile", async () => {
  const { shop, opened, clock, addMany } = openShop();
  const [late, prompt] = addMany("orders", 2);
  await clock.sleep(HOUR);
  const reader = await follow(opened, "orders");
  await reader.pass();
  await clock.sleep(HOUR);
  shop.settings.indexLagMs = 8 * MINUTE;
  shop.update("orders", late.id);
  shop.settings.indexLagMs = 0;
  await clock.sleep(7 * MINUTE);
  shop.update("orders", prompt.id);
  expect(idsOf(await reader.pass())).toEqual(idsOf([prompt]));
  await clock.sleep(HOUR);
  expect(idsOf(await reader.pass())).toContain(String(late.id));
});

test("a record edited behind the position of a pass comes with the next", async () => {
  const { shop, opened, clock, addMany } = openShop();
  const all = addMany("orders", 4);
  await clock.sleep(HOUR);
  const reader = await follow(opened, "orders", { limit: 1 });
  await reader.page();
  await reader.page();
  shop.update("orders", all[0].id);
  await clock.sleep(HOUR);
  expect(idsOf(await reader.pass())).toEqual(idsOf(all.slice(2)));
  expect(idsOf(await reader.pass())).toEqual(idsOf([all[0]]));
});

test("more changes in one second than Shopify will page through all arrive", async () => {
  const { shop, opened, addMany } = openShop();
  shop.settings.pagingCap = 5500;
  const reader = await follow(opened, "collections");
  await reader.pass();
  const all = addMany("collections", 6000);
  expect(new Set(idsOf(await reader.pass()))).toEqual(new Set(idsOf(all)));
});

test("nothing last changed before the starting point is scanned or looked up", async () => {
  const { shop, opened, clock } = openShop();
  const old = shop.add("customers");
  await clock.sleep(MINUTE);
  const reader = await follow(opened, "customers", { since: new Date(clock.now()).toISOString() });
  const fresh = shop.add("customers");
  expect(idsOf([...(await reader.pass()), ...(await reader.pass())])).toEqual(idsOf([fresh, fresh]));
  expect(idsOf((await reader.lookup([old.id, fresh.id])).records)).toEqual(idsOf([fresh]));
});

test("throttling inside an HTTP 200 is waited out, and the page is whole", async () => {
  const { shop, opened, clock, addMany } = openShop();
  const all = addMany("customers", 3);
  shop.bucket.spend(1000);
  const began = clock.now();
  const page = await (await follow(opened, "customers", { limit: 100 })).page();
  expect(idsOf(page.records)).toEqual(idsOf(all));
  expect(shop.requests.map(({ throttled }) => throttled)).toEqual([true, undefined]);
  // 102 points, refilled at 100 a second.
  expect(clock.now() - began).toBe(1020);
});

test("throttling that outlasts the wait is an error with a time, never an empty page", async () => {
  const { shop, opened, addMany } = openShop();
  addMany("customers", 3);
  shop.bucket.spend(5000);
  await expect((await follow(opened, "customers", { limit: 100 })).page()).rejects.toMatchObject({
    code: "rate_limited",
    fault: { retryAfterMs: 41_020 },
  });
});

test("pages shrink to the cost that Shopify allows, and wide orders all arrive on the smallest plan", async () => {
  const { opened, addMany } = openShop();
  const all = addMany("orders", 40, { lineItems: Array(25).fill({ price: "1.00", quantity: 1 }) });
  const reader = await follow(opened, "orders", { fields: ["line_items", "total"] });
  const records = await reader.pass();
  expect(records.map(({ line_items }) => line_items.length)).toEqual(Array(40).fill(25));
  expect((await reader.lookup(idsOf(all))).records).toEqual(records);
});

test.each([
  ["an error beside partial data", { data: { page: { nodes: [] } }, errors: [{ message: "Internal error" }] }],
  ["no data", {}],
  ["more pages but no cursor", { data: { page: { nodes: [], pageInfo: { hasNextPage: true, endCursor: null } } } }],
])("a reply with %s does not end a pass", async (_, body) => {
  const { opened } = openShop({ config: { accessToken: "token" }, intercept: () => Response.json(body) });
  await expect((await follow(opened, "orders")).page()).rejects.toMatchObject({ fault: { kind: "unavailable" } });
});

test("a filter that Shopify ignores is a fault, not a quiet full scan", async () => {
  const { shop, opened } = openShop();
  const reader = await follow(opened, "products");
  await reader.pass();
  shop.settings.ignoredFilters = ["updated_at"];
  await expect(reader.page()).rejects.toMatchObject({ code: "provider_error", fault: { reason: "filter_ignored" } });
});

test("a lookup leaves out what was deleted, but does not take an order hidden by its age for deleted", async () => {
  const { shop, opened, clock, addMany } = openShop();
  const [aged, deleted] = addMany("orders", 2);
  shop.remove("orders", deleted.id);
  await clock.sleep(61 * DAY);
  const reader = await follow(opened, "orders");
  expect(await reader.lookup([aged.id, deleted.id])).toEqual({
    records: [expect.objectContaining({ id: `${aged.id}` })],
  });
  shop.settings.scopes = ["read_orders"];
  expect(await reader.lookup([aged.id])).toEqual({ records: [], unknown: idsOf([aged]) });
  expect(await reader.source.check(reader.selection)).toEqual([expect.stringContaining("read_all_orders")]);
});

test.each([{ cursorField: "created_at" }, { key: "email" }])("a sync on %j is refused when saved", async (chosen) => {
  const { source, selection } = await follow(openShop().opened, "customers", chosen);
  await expect(source.check(selection)).rejects.toMatchObject({ code: "invalid_input" });
});

test("a whole stream is counted, and a filtered one is not guessed at", async () => {
  const { opened, addMany } = openShop();
  addMany("customers", 3);
  const { source, selection } = await follow(opened, "customers");
  expect(await source.count(selection)).toBe(3);
  expect(await source.count({ ...selection, where: [{ field: "city", op: "eq", value: "Lyon" }] })).toBeUndefined();
});
