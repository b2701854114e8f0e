import * as fc from "fast-check";
import { expect, test } from "vitest";
import { follow, idsOf } from "../../../support/passes.ts";
import { DAY, HOUR, MINUTE } from "../../../support/time.ts";
import { openStripe } from "./open.ts";

/** An account whose objects are an hour old, and a sync that has read them all. */
async function backfilled(stream, fields, fill) {
  const opened = openStripe();
  const filled = fill(opened);
  await opened.clock.sleep(HOUR);
  const reader = await follow(opened.opened, stream, { fields });
  const records = await reader.pass();
  await opened.clock.sleep(HOUR);
  return { ...opened, filled, reader, records };
}

const someCustomers = ({ addMany }) => addMany("customers", 250, { email: "old@example.test" });

test("an old customer's new address arrives, and of two changes in one second the last wins", async () => {
  const { account, reader, records, filled } = await backfilled("customers", ["email"], someCustomers);
  expect(records).toHaveLength(250);
  account.update("customers", filled[3].id, { email: "first@example.test" });
  account.update("customers", filled[3].id, { email: "second@example.test" });
  account.requests.length = 0;
  expect(await reader.pass()).toEqual([{ id: filled[3].id, email: "second@example.test" }]);
  expect(account.requests).toHaveLength(2);
});

test("a cursor that is 31 days old is followed by a full read, and then by events again", async () => {
  const { account, reader, filled, clock } = await backfilled("customers", ["email"], someCustomers);
  account.update("customers", filled[3].id, { email: "moved@example.test" });
  await clock.sleep(31 * DAY);
  const records = await reader.pass();
  expect(records).toHaveLength(250);
  expect(records).toContainEqual({ id: filled[3].id, email: "moved@example.test" });
  expect(await reader.pass()).toEqual([]);
});

test("a pass of events that is paused for 31 days starts over too", async () => {
  const { account, reader, filled, clock } = await backfilled("customers", [], someCustomers);
  for (const { id } of filled.slice(0, 120)) account.update("customers", id, { name: "Changed" });
  expect((await reader.page()).done).toBe(false);
  await clock.sleep(31 * DAY);
  expect(await reader.pass()).toHaveLength(250);
});

test("a quiet account that is polled is never read in full again", async () => {
  const { reader, clock } = await backfilled("customers", [], someCustomers);
  for (let day = 0; day < 40; day++) {
    expect(await reader.pass()).toEqual([]);
    await clock.sleep(DAY);
  }
});

test("an event that becomes visible late arrives", async () => {
  const { account, reader, filled, clock } = await backfilled("customers", [], someCustomers);
  account.settings.eventLagMs = 4 * MINUTE;
  account.update("customers", filled[0].id, { name: "Late" });
  account.settings.eventLagMs = 0;
  await clock.sleep(3 * MINUTE);
  account.update("customers", filled[1].id, { name: "Prompt" });
  expect(idsOf(await reader.pass())).toEqual([filled[1].id]);
  await clock.sleep(15 * MINUTE);
  expect(idsOf(await reader.pass())).toContain(filled[0].id);
  await clock.sleep(15 * MINUTE);
  expect(await reader.pass()).toEqual([]);
});

test("a backfill gives every object once, oldest first, however their times are spread", async () => {
  const bursts = fc.array(fc.tuple(fc.integer({ min: 1, max: 130 }), fc.constantFrom(1000, HOUR, 400 * DAY)), {
    maxLength: 5,
  });
  const property = fc.asyncProperty(bursts, fc.constantFrom(30, 100), async (spread, limit) => {
    const { opened, clock, addMany } = openStripe();
    const all = [];
    for (const [count, gap] of spread) {
      all.push(...addMany("charges", count));
      await clock.sleep(gap);
    }
    expect(idsOf(await (await follow(opened, "charges", { limit })).pass())).toEqual(idsOf(all));
  });
  await fc.assert(property, { seed: 7, numRuns: 30 });
});

test("a backfill survives the deletion of the object that marks its place, and changes made during it follow", async () => {
  const { account, opened, clock, addMany } = openStripe();
  const all = addMany("customers", 6);
  await clock.sleep(HOUR);
  const reader = await follow(opened, "customers", { limit: 2 });
  await reader.page();
  account.remove("customers", all[1].id);
  account.update("customers", all[0].id, { name: "Changed" });
  await clock.sleep(HOUR);
  expect(idsOf(await reader.pass())).toEqual(expect.arrayContaining(idsOf(all.slice(2))));
  expect(idsOf(await reader.pass())).toEqual([all[0].id]);
  expect(idsOf((await reader.lookup(idsOf(all.slice(0, 2)))).records)).toEqual([all[0].id]);
});

test("from a starting point, new and changed objects arrive and untouched ones do not", async () => {
  const { account, opened, clock, addMany } = openStripe();
  const [, changed] = addMany("customers", 2);
  await clock.sleep(MINUTE);
  const reader = await follow(opened, "customers", { since: new Date(clock.now()).toISOString() });
  const fresh = account.add("customers");
  account.update("customers", changed.id, { name: "Changed" });
  expect(new Set(idsOf([...(await reader.pass()), ...(await reader.pass())]))).toEqual(
    new Set(idsOf([fresh, changed])),
  );
});

const subscriber = ({ account }) => {
  const customer = account.add("customers", { email: "ada@example.test" }).id;
  const old = account.cancel(account.add("subscriptions", { customer }).id);
  return { customer, old, current: account.add("subscriptions", { customer }) };
};

test("a customer's new address reaches its subscriptions, and other edits cost no request", async () => {
  const { account, reader, filled } = await backfilled("subscriptions", ["customer_email"], subscriber);
  account.update("customers", filled.customer, { phone: "+33612345678" });
  expect(await reader.pass()).toEqual([]);
  account.update("customers", filled.customer, { email: "new@example.test" });
  expect(await reader.pass()).toMatchObject(Array(2).fill({ customer_email: "new@example.test" }));
});

test("all of a customer's subscriptions give one customer_status, so an old one never hides a running one", async () => {
  const { account, reader, records, filled } = await backfilled("subscriptions", ["customer_status"], subscriber);
  expect(records).toMatchObject(Array(2).fill({ customer_status: "active" }));
  account.cancel(filled.current.id);
  expect(await reader.pass()).toMatchObject(Array(2).fill({ customer_status: "canceled" }));
});

test("a subscription's change reaches its customer's subscription_status", async () => {
  const { account, reader, filled } = await backfilled("customers", ["subscription_status"], subscriber);
  account.update("subscriptions", filled.current.id, { status: "past_due" });
  expect(await reader.pass()).toEqual([{ id: filled.customer, subscription_status: "past_due" }]);
});

test("deleting a customer ends its subscriptions, which then have no address", async () => {
  const fields = ["customer_email", "customer_status"];
  const { account, reader, filled } = await backfilled("subscriptions", fields, subscriber);
  account.remove("customers", filled.customer);
  expect(await reader.pass()).toContainEqual({
    id: filled.current.id,
    customer_email: null,
    customer_status: "canceled",
  });
});

test.each(["finalized", "paid", "payment_failed", "voided", "marked_uncollectible"])(
  "invoice.%s alone refreshes the invoice",
  async (type) => {
    const { account, reader, filled } = await backfilled("invoices", [], ({ account }) => account.add("invoices"));
    account.emit("invoice.upcoming", { id: "upcoming_in_1" });
    account.update("invoices", filled.id, {}, `invoice.${type}`);
    expect(await reader.pass()).toEqual([{ id: filled.id }]);
  },
);

test("a dispute refreshes its charge", async () => {
  const { account, reader, filled } = await backfilled("charges", ["disputed"], ({ account }) =>
    account.add("charges"),
  );
  filled.disputed = true;
  account.emit("charge.dispute.created", { id: "dp_1", charge: filled.id });
  expect(await reader.pass()).toEqual([{ id: filled.id, disputed: true }]);
});

test("products are looked up a hundred at a time", async () => {
  const { account, reader, filled } = await backfilled("products", [], ({ addMany }) => addMany("products", 150));
  account.requests.length = 0;
  expect((await reader.lookup(idsOf(filled))).records).toHaveLength(150);
  expect(account.requests).toHaveLength(2);
});

test("a 404 that is not Stripe's word on the object is no deletion", async () => {
  const { opened } = openStripe({ intercept: () => new Response("Not here", { status: 404 }) });
  await expect((await follow(opened, "customers")).lookup(["cus_1"])).rejects.toMatchObject({ code: "not_found" });
});

test("a sync is refused when saved if its cursor is on created_at, or its key cannot read events", async () => {
  const { account, opened } = openStripe();
  const { source, selection } = await follow(opened, "customers");
  await expect(source.check({ ...selection, cursorField: "created_at" })).rejects.toMatchObject({
    code: "invalid_input",
  });
  account.settings.denied = ["event_read"];
  await expect(source.check(selection)).rejects.toMatchObject({
    fault: { kind: "account", summary: expect.stringContaining("rak_event_read") },
  });
});

test("all five streams, polled as often as allowed, stay within 10,000 reads a month", async () => {
  let reads = 0;
  for (const stream of ["customers", "subscriptions", "invoices", "charges", "products"]) {
    const { account, reader, clock } = await backfilled(stream, [], ({ account, clock }) => {
      for (let age = 2000; age > 0; age--) account.add(stream, { created: clock.now() / 1000 - age * 43_200 });
    });
    const { minIntervalMinutes, fullPassHours } = reader.source;
    reads += account.requests.splice(0).length * Math.ceil((30 * 24) / fullPassHours);
    account.events.length = 0;
    for (let minute = 0; minute < 24 * 60; minute += minIntervalMinutes) {
      await clock.sleep(minIntervalMinutes * MINUTE);
      await reader.pass();
    }
    reads += account.requests.length * 30;
  }
  expect(reads).toBe(8645);
});
