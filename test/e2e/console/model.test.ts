import { expect, test } from "vitest";
import { desktop, hostile, inspect, phone, textOf, useConsole } from "../../support/console.ts";

const site = useConsole();

const winBack = (stream, days) => ({
  connection: "shop",
  stream,
  with: {
    recent: {
      stream: "orders",
      on: { customer_id: "id" },
      where: [{ field: "placed_at", op: "gte", value: `now-${days}d` }],
      aggregate: [
        { fn: "sum", field: "total", as: "spent" },
        { fn: "max", field: "placed_at", as: "last" },
      ],
    },
    contact: { connection: "brevo", stream: "contacts", on: { email: "email" } },
  },
  where: [
    { field: "recent.spent", op: "gt", value: 200 },
    { field: "recent.last", op: "lt", value: "now-30d" },
    {
      any: [
        { field: "last_name", op: "eq", value: hostile },
        { field: "contact.id", op: "is_null" },
      ],
    },
  ],
});

test("a plan's page and the sync's put the model into sentences, and show how a draft changes it", async () => {
  const shop = await site.draft({ rows: 5 });
  await site.database.sql`create table orders as
    select id, id as customer_id, 100 * id as total, now() - interval '40 days' as placed_at from generate_series(1, 5) id`;
  site.brevo.addAttribute("SPENT", "float");
  const save = (days) =>
    site.local.call("syncs.save", {
      ...shop.definition,
      source: winBack(shop.name, days),
      mapping: { email: "email", SPENT: "recent.spent" },
      timezone: "Europe/Paris",
    });
  await save(90);
  const { planId, counts } = await shop.plan();
  expect(counts.insert).toBe(3);

  const orders = "its orders (those where placed_at is at most 90 days ago)";
  for (const [device, path] of [
    [phone, `/syncs/${shop.name}`],
    [desktop, `/plans/${planId}`],
  ]) {
    const page = await site.open(device, path);
    expect(await page.locator("#model li").allTextContents()).toEqual([
      `the sum of total over ${orders} is more than 200`,
      `the latest placed_at among ${orders} is more than 30 days ago`,
      `either last_name is “${hostile}”, or it has no match among the contacts in brevo`,
    ]);
    expect(await page.locator("#model").textContent()).toMatch(
      /whose customer_id is the same as its id.*Europe\/Paris/,
    );
    expect(await page.locator("main").textContent()).toContain(`recent.spent: the sum of total over ${orders}`);
    await inspect(page, `model-${device.name}`);
    if (device !== desktop) continue;
    await page.click("[name=decision][value=approve]");
    await site.local.call("syncs.apply", { planId, waitSeconds: 30 });
    await save(60);
    await page.goto(`/plans/${(await shop.plan()).planId}`);
    expect(await page.locator("#differences").textContent()).toMatch(/Related recent.*90 days ago.*60 days ago/);
  }
});

test("the pages of orders and then of a list say who is created, who joins and leaves, and who becomes mailable", async () => {
  const at = { value: "2026-01-01T00:00:00Z" };
  const products = { value: [{ productId: "tea", price: 1, quantity: 1 }] };
  const shop = await site.draft({
    rows: 4,
    destination: { connection: "brevo", stream: "orders" },
    mapping: { id: "id", email: "email", status: "last_name", amount: "id", createdAt: at, updatedAt: at, products },
  });
  for (const id of [1, 2]) site.brevo.addContact({ email: shop.address(id) });
  const { planId } = await shop.plan();
  const page = await site.open(desktop, `/plans/${planId}`);
  expect(await textOf(page)).toContain("A buyer who is not a contact yet is created as a blocked contact.");
  await inspect(page, "plan-orders");
  await page.click("[name=decision][value=approve]");
  await site.local.call("syncs.apply", { planId, waitSeconds: 30 });

  const other = await site.draft({ rows: 1, mapping: { email: "email", LASTNAME: "last_name" } });
  const { planId: otherPlan, approvalUrl } = await other.plan();
  await page.goto(approvalUrl);
  await page.click("[name=decision][value=approve]");
  await site.local.call("syncs.apply", { planId: otherPlan, waitSeconds: 30 });
  await site.local.call("syncs.save", {
    name: "friends",
    source: { ...shop.definition.source, where: [{ field: "id", op: "lt", value: 9 }] },
    destination: { connection: "brevo", stream: "contacts", options: { lists: ["Friends"] }, create: true },
    mapping: { email: "email", LASTNAME: "last_name" },
  });
  await page.goto((await site.local.call("syncs.dryRun", { sync: "friends" })).approvalUrl);
  const text = await textOf(page);
  expect(text).toContain("2 blocked buyers will become mailable.");
  expect(text).toContain("4 records will be put on the list “Friends”.");
  expect(text).toContain(
    "Later runs take records off the list “Friends”. That happens once a record no longer matches",
  );
  expect(text).toContain(`The live sync “${other.name}” also writes LASTNAME.`);
  expect(text).not.toContain("overwritten");
  await inspect(page, "plan-list");
});
