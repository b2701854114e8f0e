import { expect, test } from "vitest";
import { proposed } from "../../../support/passes.ts";
import { openStripe } from "./open.ts";

/** Stripe carries out the first write, and its answer is lost. */
function openLosingOneAnswer() {
  let lost = false;
  return openStripe({
    async intercept(request, account) {
      if (lost || request.method === "GET") return;
      lost = true;
      await account.fetch(request);
      throw new TypeError("connection reset");
    },
  });
}

test("an update changes what it names, clears what is null and keeps other metadata", async () => {
  const { account, opened } = openStripe();
  const ada = account.add("customers", {
    name: "Ada",
    phone: "+33612345678",
    address: { city: "Lyon", line2: "Flat 2" },
    metadata: { tier: "gold", old: "yes", kept: "yes" },
  });
  const changes = { phone: null, address: { city: "Nice & Co=1" }, metadata: { tier: "silver", old: null } };
  const action = proposed(opened, "update_customer", { customerId: ada.id, ...changes });
  expect((await action.preview()).changes).toMatchObject([
    {
      label: `Ada (${ada.id})`,
      before: { phone: "+33612345678", address_line2: "Flat 2", "metadata.tier": "gold" },
      after: { phone: null, address_line2: null, "metadata.tier": "silver" },
    },
  ]);
  await action.run();
  expect(ada).toMatchObject({ name: "Ada", phone: null, address: { city: "Nice & Co=1", line2: null } });
  expect(ada.metadata).toEqual({ tier: "silver", kept: "yes" });
});

test.each([{}, { metadata: {} }, { metadata: null }, { metadata: { "a][b": "c" } }, { name: "" }, { balance: 5 }])(
  "the update %j is refused",
  (changes) => {
    const { input } = openStripe().opened.client.actions.update_customer;
    expect(input.safeParse({ customerId: "cus_1", name: "Ada" }).success).toBe(true);
    expect(input.safeParse({ customerId: "cus_1", ...changes }).success).toBe(false);
  },
);

test("an update of a deleted customer is refused at propose", async () => {
  const { account, opened } = openStripe();
  const { id } = account.add("customers");
  account.remove("customers", id);
  const action = proposed(opened, "update_customer", { customerId: id, name: "Ada" });
  await expect(action.check()).rejects.toMatchObject({ code: "invalid_input" });
});

test("a refund states its sum, always needs a person, and lands once after a lost answer", async () => {
  const { account, opened } = openLosingOneAnswer();
  const charge = account.add("charges", { amount: 5000, receipt_email: "ada@example.test" });
  const action = proposed(opened, "refund", { chargeId: charge.id, amountMinor: 1250, currency: "EUR" });
  expect(action).toMatchObject({ summary: `Refund 12.50 EUR of the charge ${charge.id}`, hazards: ["moves_money"] });
  expect((await action.preview()).changes).toEqual([
    {
      label: `50.00 EUR paid by ada@example.test (${charge.id})`,
      before: { refunded: "0.00 EUR" },
      after: { refunded: "12.50 EUR" },
    },
  ]);
  await expect(action.run()).rejects.toMatchObject({ fault: { kind: "unavailable" } });
  expect((await action.run()).reply.status).toBe("succeeded");
  expect(charge.amount_refunded).toBe(1250);
});

test.each([
  [{ currency: "jpy" }, "in JPY"],
  [{ amount_refunded: 500 }, "Only 4.00 EUR"],
  [{ status: "failed" }, "not been paid"],
])("a refund of a charge with %j is refused at propose", async (values, cause) => {
  const { account, opened } = openStripe();
  const action = proposed(opened, "refund", {
    chargeId: account.add("charges", values).id,
    amountMinor: 900,
    currency: "eur",
  });
  await expect(action.check()).rejects.toMatchObject({
    code: "invalid_input",
    message: expect.stringContaining(cause),
  });
});

test.each([
  [409, { error: { code: "idempotency_key_in_use" } }, "unavailable"],
  [402, { error: { type: "card_error" } }, "refused"],
  [200, { id: "re_1", status: "failed" }, "refused"],
])("a refund answered with %i %j counts as %s", async (status, body, kind) => {
  const { opened } = openStripe({ intercept: () => Response.json(body, { status }) });
  const action = proposed(opened, "refund", { chargeId: "ch_1", amountMinor: 1, currency: "eur" });
  await expect(action.run()).rejects.toMatchObject({ code: "provider_error", fault: { kind } });
  expect(opened.requests()).toBe(1);
});

test("a subscription is cancelled at the end of its period unless told otherwise", async () => {
  const { account, opened } = openStripe();
  const subscription = account.add("subscriptions", { customer: account.add("customers").id });
  const action = proposed(opened, "cancel_subscription", { subscriptionId: subscription.id });
  expect(action.hazards).toEqual(["deletes"]);
  expect((await action.preview()).changes[0].after).toEqual({ ends: "2027-01-31T00:00:00.000Z" });
  await action.run();
  expect(subscription).toMatchObject({ status: "active", cancel_at_period_end: true });
});

test("cancelling at once succeeds after a lost answer, though Stripe refuses the repeat", async () => {
  const { account, opened } = openLosingOneAnswer();
  const action = proposed(opened, "cancel_subscription", {
    subscriptionId: account.add("subscriptions").id,
    when: "now",
  });
  await expect(action.run()).rejects.toMatchObject({ fault: { kind: "unavailable" } });
  expect((await action.run()).reply.status).toBe("canceled");
  await expect(action.check()).rejects.toMatchObject({ code: "invalid_input" });
});
