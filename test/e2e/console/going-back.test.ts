import { expect, test } from "vitest";
import { decisionsOn, desktop, inspect, phone, press, textOf, useConsole } from "../../support/console.ts";

const site = useConsole();
const tickOn = (page) => page.getByLabel("Keep the old values for 7 days");
const firstName = (shop, id) => site.brevo.contact(shop.address(id))?.attributes.FIRSTNAME;

/** Approves and applies the plan on `page`, and loads its receipt. */
async function carryOut(page, button = "Approve and turn on the sync") {
  await press(page, button);
  await site.local.call("syncs.apply", { planId: page.url().split("/").pop() });
  await page.reload();
}

test("a first load that was approved with the tick is undone from its receipt", async () => {
  const shop = await site.draft({ rows: 4 });
  for (const id of [1, 2]) site.brevo.addContact({ email: shop.address(id), attributes: { FIRSTNAME: "Old" } });
  const page = await site.open(phone, (await shop.plan()).approvalUrl);
  expect(await textOf(page, "#risks")).toMatch(/unless you choose below to keep.*An automation that fired/);
  expect(await textOf(page, "#decision")).toContain("the whole first load");
  await tickOn(page).check();
  await inspect(page, "plan-keep");
  await carryOut(page);
  expect(await textOf(page, "#receipt")).toMatch(/4 of 4 sampled records arrived as sent.*Undo Possible until/);
  await inspect(page, "plan-receipt-undo");

  site.brevo.addContact({ email: shop.address(3), attributes: { FIRSTNAME: "Edited since" } });
  await press(page, "Undo");
  expect(await textOf(page, "h1")).toMatch(/^Undo a run of .*: update 2 and delete 1 records in Brevo/);
  expect(await textOf(page, "#risks")).toMatch(/that the run created will be deleted.*will be paused/);
  expect(await textOf(page, "#records")).toContain("It has been edited since the run");
  expect(await textOf(page, "#later")).toContain("No run or schedule applies it");
  expect(await tickOn(page).count()).toBe(0);
  await inspect(page, "plan-undo");

  await page.goto(`/syncs/${shop.name}`);
  expect(await textOf(page)).toContain("An undo is planned.");
  await page.goto("/");
  await press(page, `Undo a run of the sync “${shop.name}”`);
  await carryOut(page, "Approve, undo the run and pause the sync");
  expect([1, 2, 3, 4].map((id) => firstName(shop, id))).toEqual(["Old", "Old", "Edited since", undefined]);
  expect(await textOf(page)).toMatch(/The sync is paused.*Updated 2 2.*Deleted 1 1/);

  const wide = await site.open(desktop, `/syncs/${shop.name}`);
  await inspect(wide, "sync-undo");
  await press(wide, "Undo");
  expect(await textOf(wide)).toMatch(/Nothing can be put back.*3 records are already as before the run/);
  expect(await decisionsOn(wide)).toEqual([]);
});

test("an audit repairs an edit and a delete, and a run that kept nothing points to the history", async () => {
  const shop = await site.draft({ rows: 4 });
  const page = await site.open(desktop, (await shop.plan()).approvalUrl);
  await carryOut(page);
  expect(await textOf(page, "#receipt")).toContain("this run kept no old values");
  await page.getByRole("link", { name: "the sync's history" }).click();
  await page.waitForURL(/#history$/);
  await press(page, "Audit the destination");
  expect(await textOf(page)).toMatch(/found nothing to repair.*4 records are as the sync sent them/);

  site.brevo.addContact({ email: shop.address(1), attributes: { FIRSTNAME: "Edited" } });
  const headers = { "api-key": site.brevo.apiKey };
  await fetch(`${site.server.url}/v3/contacts/${shop.address(2)}`, { method: "DELETE", headers });
  await page.goto(`/syncs/${shop.name}`);
  await press(page, "Audit the destination");
  const replaced = page.url();
  await site.local.call("syncs.dryRun", { sync: shop.name, audit: true });
  await page.goto(replaced);
  await press(page, "Open the newer plan");
  expect(await textOf(page, "h1")).toMatch(/^Repair 2 records that were edited or deleted in Brevo/);
  expect(await textOf(page, "#records")).toContain("Edited → becomes Name 1");
  await inspect(page, "plan-audit");
  await tickOn(page).check();
  await press(page, "Approve for later");
  expect(await textOf(page)).toMatch(/No run or schedule applies it.*kept for 7 days, as the approver asks/);
  await carryOut(page, "Apply now");
  expect([1, 2].map((id) => firstName(shop, id))).toEqual(["Name 1", "Name 2"]);
  expect(await textOf(page, "#receipt")).toMatch(/Possible until.*Added 1 1 ~ Updated 1 1$/);
});

test("an audit of a part of the source is continued from its page", async () => {
  const shop = await site.draft({ rows: 3 });
  const page = await site.open(desktop, (await shop.plan()).approvalUrl);
  await carryOut(page);
  site.brevo.addContact({ email: shop.address(3), attributes: { FIRSTNAME: "Edited" } });
  const { planId } = await site.local.call("syncs.dryRun", { sync: shop.name, audit: true, limit: 2 });
  await page.goto(`/plans/${planId}`);
  await press(page, "Audit the next part");
  expect(await textOf(page, "h1")).toMatch(/^Repair 1 record that was edited in/);
});

test("a value that the destination drops is named on the receipt and on the sync's page", async () => {
  const shop = await site.draft({ rows: 3 });
  const page = await site.open(desktop, (await shop.plan()).approvalUrl);
  site.brevoFault = () => {
    for (const id of [1, 2, 3]) delete site.brevo.contact(shop.address(id))?.attributes.LASTNAME;
  };
  await carryOut(page);
  expect(await textOf(page, "#receipt")).toMatch(/0 of 3 sampled records arrived as sent.*other values in LASTNAME/);
  await page.goto("/");
  await press(page, shop.name);
  expect(await textOf(page, "#lost")).toContain("other values in LASTNAME");
  await inspect(page, "sync-lost");
  await press(page, "Audit the destination", page.locator("#lost"));
  expect(await textOf(page, "h1")).toMatch(/^Repair 3 records/);
});

test("a plan says when its destination allows no undo, and offers no tick", async () => {
  const shop = await site.draft({
    rows: 1,
    mode: "append",
    destination: { connection: "brevo", stream: "events" },
    mapping: { email: "email", event: { value: "signed_up" }, at: { value: "2026-01-01T00:00:00Z" } },
  });
  const page = await site.open(desktop, (await shop.plan()).approvalUrl);
  expect(await textOf(page, "#risks")).toContain("No run of this sync can be undone.");
  expect(await tickOn(page).count()).toBe(0);
});

test("an admin's default, and then the definition, take the place of the tick", async () => {
  const page = await site.open(phone, "/settings/undo");
  await page.getByLabel("Days to keep them").fill("3");
  await press(page, "Keep old values for every sync");
  await inspect(page, "settings-undo");
  const shop = await site.draft({ rows: 1 });
  await page.goto((await shop.plan()).approvalUrl);
  expect(await textOf(page, "#risks")).toContain("kept for 3 days, as an admin's default asks");
  expect(await tickOn(page).count()).toBe(0);

  const own = await site.draft({ rows: 1, undoDays: 14, auditHours: 24 });
  await page.goto((await own.plan()).approvalUrl);
  expect(await textOf(page)).toMatch(/14 days, as the sync's definition asks.*every 24 hours/);
  await page.goto("/settings/undo");
  await press(page, "Turn off");
  expect(await textOf(page)).toContain("Runs keep none");
});
