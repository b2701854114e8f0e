import { createHmac } from "node:crypto";
import Stripe from "stripe";
import { describe, expect, test } from "vitest";
import { brevo } from "../../../src/connectors/brevo/index.ts";
import { shopify } from "../../../src/connectors/shopify/connector.ts";
import { stripe } from "../../../src/connectors/stripe/connector.ts";

const now = Date.parse("2027-01-01T00:00:00Z");
const secret = "a-secret-of-enough-length";
const delivery = (body, headers) => ({ body: Buffer.from(body), headers: new Headers(headers), now });

describe("Shopify", () => {
  const body = '{"id": 1, "note": "café"}';
  const signed = (key, topic = "customers/update") => ({
    "x-shopify-hmac-sha256": createHmac("sha256", key).update(body).digest("base64"),
    "x-shopify-topic": topic,
  });

  test.each([{ clientSecret: secret }, { clientSecret: "another", webhookSecret: secret }])(
    "a delivery signed with a secret of %j is verified",
    (config) => {
      expect(shopify.verifyWebhook(config, delivery(body, signed(secret)))).toEqual({ streams: ["customers"] });
    },
  );

  test.each([
    ["another key", { clientSecret: secret }, body, signed("another")],
    ["the same JSON in other bytes", { clientSecret: secret }, JSON.stringify(JSON.parse(body)), signed(secret)],
    ["no signature", { clientSecret: secret }, body, {}],
    ["an empty key, to a connection that has none", { accessToken: secret }, body, signed("")],
  ])("a delivery with %s is not", (_, config, sent, headers) => {
    expect(shopify.verifyWebhook(config, delivery(sent, headers))).toBeUndefined();
  });

  test.each([
    ["customers_email_marketing_consent/update", ["customers"]],
    ["orders/updated", ["orders", "customers"]],
    ["app/uninstalled", []],
  ])("%s concerns %j", (topic, streams) => {
    expect(shopify.verifyWebhook({ clientSecret: secret }, delivery(body, signed(secret, topic)))).toEqual({ streams });
  });
});

describe("Stripe", () => {
  const payload = '{"type": "invoice.paid"}';
  const header = (options) =>
    Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp: now / 1000, ...options });
  const verify = (signature, body = payload, config = { webhookSecret: secret }) =>
    stripe.verifyWebhook(config, delivery(body, { "stripe-signature": signature }));

  test.each([
    ["invoice.paid", ["invoices"]],
    ["v1.charge.refunded", ["charges"]],
    ["customer.subscription.deleted", ["customers", "subscriptions"]],
    ["customer.source.created", []],
  ])("%s, signed by Stripe's own package, concerns %j", (type, streams) => {
    const body = JSON.stringify({ type });
    expect(verify(header({ payload: body }), body)).toEqual({ streams });
  });

  test("any one signature will do while the secret is being rolled", () => {
    expect(verify(`${header({ secret: "the-old-secret" })},${header().split(",")[1]}`)).toBeDefined();
  });

  test.each([
    ["another secret", header({ secret: "another" })],
    ["another body", header({ payload: "{}" })],
    ["a time over five minutes ago", header({ timestamp: now / 1000 - 301 })],
    ["a time that was changed", header({ timestamp: now / 1000 - 301 }).replace(/t=\d+/, `t=${now / 1000}`)],
    ["another scheme", header({ scheme: "v0" })],
    ["nothing", ""],
  ])("a signature with %s is refused", (_, signature) => {
    expect(verify(signature)).toBeUndefined();
  });

  test("a connection without a secret verifies nothing", () => {
    expect(verify(header(), payload, {})).toBeUndefined();
  });
});

test("Brevo's deliveries are verified by their bearer token alone", () => {
  const verify = (config, authorization) => brevo.verifyWebhook(config, delivery("{}", { authorization }));
  expect(verify({ webhookSecret: secret }, `Bearer ${secret}`)).toEqual({});
  expect(verify({ webhookSecret: secret }, `Bearer ${secret}x`)).toBeUndefined();
  expect(verify({}, "Bearer undefined")).toBeUndefined();
});
