import { expect, test } from "vitest";
import { createShopifySimulator } from "../../../simulators/shopify/index.ts";
import { reader } from "../../support/callers.ts";
import { addConnection, call } from "../../support/worker.ts";
import { connect, connectBrevo } from "./setup.ts";

async function connectBoth() {
  const shop = await connect("shopify", createShopifySimulator(), { shop: "example.myshopify.com", accessToken: "t" });
  const brevo = await connectBrevo();
  const caller = { ...reader, connections: [shop.name, brevo.name] };
  const describe = (recipe?) => call("connections.describe", { connection: brevo.name, recipe }, caller);
  return { shop, brevo, caller, describe };
}

test("an agent finds a recipe by describing a connection, fitted to the account's language and only list", async () => {
  const { shop, brevo, describe } = await connectBoth();
  brevo.state.attributes[0].name = "PRENOM";
  expect((await describe()).recipes).toContainEqual({ name: "shopify-customers", title: expect.any(String) });
  const [{ definition, todo }] = (await describe("shopify-customers")).recipes;
  expect(todo).toEqual([]);
  expect(definition).toMatchObject({
    source: { connection: shop.name },
    destination: { connection: brevo.name, options: { listIds: [2] } },
    mapping: { PRENOM: "first_name", LASTNAME: "last_name" },
  });
});

test("among several lists none is guessed", async () => {
  const { brevo, describe } = await connectBoth();
  brevo.addList("Newsletter");
  const [{ definition, todo }] = (await describe("shopify-customers")).recipes;
  expect(definition.destination.options).toEqual({ listIds: ["LIST_ID"] });
  expect(todo).toEqual([expect.stringContaining("3 (Newsletter)")]);
});

test("a recipe uses only connections that the caller may see, and says which is missing", async () => {
  const { caller, describe } = await connectBoth();
  await addConnection("hidden", "stripe", { apiKey: "rk_test_1" });
  await expect(describe("stripe-subscriptions")).rejects.toMatchObject({ code: "not_found" });
  const { recipes } = await call("recipes.list", {}, caller);
  expect(recipes.find(({ name }) => name === "stripe-subscriptions")).toMatchObject({
    sources: [],
    missing: ["stripe"],
  });
});

test("a misspelt recipe is refused with the nearest name", async () => {
  const error = { code: "invalid_input", next: expect.stringContaining('"shopify-orders"') };
  await expect((await connectBoth()).describe("shopify-order")).rejects.toMatchObject(error);
});
