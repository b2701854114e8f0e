import { createAdminApiClient } from "@shopify/admin-api-client";
import { expect, test } from "vitest";
import { shopify } from "../../../../src/connectors/shopify/connector.ts";
import { HOUR } from "../../../support/time.ts";
import { openShop } from "./open.ts";

test.each(["example", "Example.myshopify.com", "https://example.myshopify.com/"])("%s names the shop", (shop) => {
  expect(shopify.address(shopify.config.parse({ shop, accessToken: "token" }))).toBe("https://example.myshopify.com");
});

test.each(["example.myshopify.com.other.test", "other.test/example.myshopify.com", "other.test#", "a.b.myshopify.com"])(
  "no secret is sent to %s",
  (shop) => {
    expect(shopify.config.safeParse({ shop, accessToken: "token" }).error.issues[0].path).toEqual(["shop"]);
  },
);

test.each([{}, { clientId: "id" }, { clientId: "id", clientSecret: "secret", accessToken: "token" }])(
  "the credentials %j are refused",
  (credentials) => {
    expect(shopify.config.safeParse({ shop: "example", ...credentials }).error.message).toContain("give either");
  },
);

test("a shop with every scope is named, with no warning", async () => {
  expect(await openShop().opened.client.test()).toEqual({
    account: "Example Shop, example.myshopify.com",
    accountId: "gid://shopify/Shop/1",
    warnings: [],
  });
});

test("the test names each missing scope, unapproved customer data and a retired API version", async () => {
  const { shop, opened } = openShop();
  Object.assign(shop.settings, { scopes: ["write_customers", "read_orders"], approvedForCustomerData: false });
  shop.faults.servedVersion = "2027-04";
  shop.add("customers", { email: "ada@example.test" });
  const named = ["read_products", "write_orders", "write_products", "read_all_orders", "protected customer", "2026-10"];
  expect((await opened.client.test()).warnings).toEqual(named.map((name) => expect.stringContaining(name)));
});

test("one token serves until it nears its end, and a revoked one is renewed once", async () => {
  const { shop, read, clock } = openShop();
  await read("customers");
  await read("orders");
  expect(shop.tokens.size).toBe(1);
  shop.tokens.clear();
  await read("customers");
  expect(shop.tokens.size).toBe(1);
  await clock.sleep(25 * HOUR);
  await read("customers");
  expect(shop.tokens.size).toBe(2);
});

test("a custom app's token is used as it is", async () => {
  const { shop, opened } = openShop({ config: { accessToken: "shopify-static-token" } });
  expect((await opened.client.test()).account).toContain("Example Shop");
  expect(shop.tokens.size).toBe(0);
});

test.each(["shop_not_permitted", "app_not_installed"])("%s is told apart from a wrong secret", async (reason) => {
  const { shop, opened } = openShop();
  shop.faults.grant = reason;
  await expect(opened.client.test()).rejects.toMatchObject({
    code: "provider_error",
    fault: { kind: "account", reason },
  });
});

test("a wrong secret is the account's fault, not the request's", async () => {
  const { opened } = openShop({ config: { clientId: "shopify-client-id", clientSecret: "not-the-secret" } });
  await expect(opened.client.test()).rejects.toMatchObject({ fault: { kind: "account", reason: "bad_credentials" } });
});

test("an error never repeats an exchanged token", async () => {
  const { opened } = openShop({
    intercept: ({ headers }) =>
      headers.has("x-shopify-access-token")
        ? new Response(headers.get("x-shopify-access-token"), { status: 401 })
        : null,
  });
  const error = await opened.client.test().catch((thrown) => thrown);
  expect(error.fault.reason).toBe("bad_credentials");
  expect(error.message).toMatch(/\[secret\]$/);
});

test.each([402, 404, 423])("HTTP %i is the shop's state, and needs a person", async (status) => {
  const { opened } = openShop({ intercept: () => new Response("{}", { status }) });
  await expect(opened.client.test()).rejects.toMatchObject({ fault: { kind: "account", reason: "shop_unavailable" } });
});

test("Shopify's own client works against the simulator", async () => {
  const { shop } = openShop();
  const { id } = shop.add("customers", { email: "ada@example.test" });
  const client = createAdminApiClient({
    storeDomain: "example.myshopify.com",
    apiVersion: "2026-10",
    accessToken: shop.accessToken,
    customFetchApi: (url, init) => shop.fetch(new Request(url, init)),
  });
  const tag = 'mutation($id: ID!) { tagsAdd(id: $id, tags: ["vip"]) { userErrors { message } } }';
  await client.request(tag, { variables: { id: `gid://shopify/Customer/${id}` } });
  const list = "{ customers(first: 5) { nodes { tags } } }";
  expect((await client.request(list)).data.customers.nodes).toEqual([{ tags: ["vip"] }]);
  shop.bucket.spend(1000);
  expect((await client.request(list)).errors.graphQLErrors[0].extensions.code).toBe("THROTTLED");
});
