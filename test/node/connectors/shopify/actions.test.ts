import { expect, test } from "vitest";
import { idsOf, proposed } from "../../../support/passes.ts";
import { openShop } from "./open.ts";

test("tags are added and removed without touching the others, as the preview shows", async () => {
  const { shop, opened } = openShop();
  const ada = shop.add("customers", { firstName: "Ada", tags: ["VIP", "old"] });
  const add = proposed(opened, "add_tags", { stream: "customers", ids: [ada.id], tags: ["vip", "new"] });
  expect(add.summary).toBe("Add 2 tags to 1 customer");
  expect((await add.preview()).changes).toEqual([
    { label: `Ada (${ada.id})`, before: { tags: ["VIP", "old"] }, after: { tags: ["VIP", "old", "new"] } },
  ]);
  await add.run();
  await add.run();
  await proposed(opened, "remove_tags", { stream: "customers", ids: idsOf([ada]), tags: ["old"] }).run();
  expect(ada.tags).toEqual(["VIP", "new"]);
});

test("250 records are tagged within the cost limit, and one deleted since is named by position", async () => {
  const { shop, opened, addMany } = openShop();
  const all = addMany("products", 250);
  const action = proposed(opened, "add_tags", { stream: "products", ids: idsOf(all), tags: ["sale"] });
  await action.check();
  expect((await action.preview()).omitted).toBe(225);
  shop.remove("products", all[130].id);
  expect((await action.run()).failedPositions).toEqual([130]);
  expect(all.filter(({ tags }) => tags.includes("sale"))).toHaveLength(249);
  await expect(action.check()).rejects.toMatchObject({ code: "invalid_input" });
});

test("a tag with a comma is refused, since Shopify would make two of it", () => {
  expect(() => proposed(openShop().opened, "add_tags", { stream: "orders", ids: [1], tags: ["a,b"] })).toThrow("comma");
});

test("a write without its scope names the scope", async () => {
  const { shop, opened } = openShop();
  shop.settings.scopes = ["read_orders"];
  const action = proposed(opened, "add_tags", { stream: "orders", ids: [shop.add("orders").id], tags: ["late"] });
  await expect(action.run()).rejects.toMatchObject({
    fault: { kind: "account", summary: expect.stringContaining("write_orders") },
  });
});

test("metafields go 25 at a time, and a bad value fails just its own 25", async () => {
  const { opened, addMany } = openShop();
  const all = addMany("customers", 30, { firstName: "Ada" });
  all[0].metafields["loyalty.points"] = "1";
  const points = { namespace: "loyalty", key: "points", type: "number_integer" };
  const metafields = all.map(({ id }, at) => ({ id, ...points, value: at === 27 ? "many" : "5" }));
  const action = proposed(opened, "set_metafields", { stream: "customers", metafields });
  expect(action.summary).toBe("Set 30 metafields on 30 customers");
  expect((await action.preview()).changes.slice(0, 2)).toMatchObject([
    { before: { "loyalty.points": "1" }, after: { "loyalty.points": "5" } },
    { before: { "loyalty.points": null } },
  ]);
  expect((await action.run()).failedPositions).toEqual([25, 26, 27, 28, 29]);
  expect(all.filter((each) => each.metafields["loyalty.points"] === "5")).toHaveLength(25);
});

test("a change that Shopify refuses inside an HTTP 200 fails", async () => {
  const { shop, opened } = openShop();
  const metafields = [{ id: shop.add("products").id, namespace: "care", key: "wash", value: "cold" }];
  await expect(proposed(opened, "set_metafields", { stream: "products", metafields }).run()).rejects.toMatchObject({
    code: "provider_error",
    fault: { kind: "refused", detail: "Type can't be blank" },
  });
});

test("unsubscribing finds an address in any case, and leaves alone someone who has left", async () => {
  const { shop, opened, clock } = openShop();
  const ada = shop.add("customers", { email: "ada@example.test", marketingState: "SUBSCRIBED" });
  const gone = shop.add("customers", { email: "gone@example.test", marketingState: "UNSUBSCRIBED" });
  await clock.sleep(5000);
  const action = proposed(opened, "unsubscribe", { emails: ["nobody@example.test", "Ada@Example.test", gone.email] });
  await action.check();
  expect((await action.preview()).changes.map(({ before }) => before?.email_marketing_state)).toEqual([
    undefined,
    "SUBSCRIBED",
    "UNSUBSCRIBED",
  ]);
  expect((await action.run()).failedPositions).toEqual([0]);
  expect(ada.marketingState).toBe("UNSUBSCRIBED");
  expect(gone.updatedAt).toBe(gone.createdAt);
});

test("unsubscribing only strangers is refused at propose", async () => {
  const action = proposed(openShop().opened, "unsubscribe", { emails: ["nobody@example.test"] });
  await expect(action.check()).rejects.toMatchObject({ code: "invalid_input" });
});
