import { text } from "node:stream/consumers";
import Papa from "papaparse";
import { describe, expect, test } from "vitest";
import { decide } from "../../support/browser.ts";
import {
  decisionsOn,
  desktop,
  devices,
  hostile,
  inspect,
  phone,
  press,
  textOf,
  useConsole,
} from "../../support/console.ts";

const site = useConsole();
const status = async (shop) => (await site.local.call("syncs.get", { sync: shop.name })).status;

async function turnOn(page, shop) {
  const { planId, approvalUrl } = await shop.plan();
  await decide(page, approvalUrl);
  await site.local.call("syncs.apply", { planId });
  await page.goto(`/syncs/${shop.name}`);
}

async function runNow(page, shop) {
  await press(page, "Run now");
  await expect.poll(() => status(shop), { timeout: 20_000 }).not.toBe("running");
  await page.goto(`/syncs/${shop.name}`);
}

describe.for(devices)("on a $name screen", (device) => {
  test("a sync is planned, run, explained, paused, resumed and deleted from its page", async () => {
    const shop = await site.draft({ rows: 20 });
    await shop.edit(2, { email: "not an address" });
    const page = await site.open(device, `/syncs/${shop.name}`);
    await inspect(page, "sync-draft");
    await press(page, "Make a plan");
    expect(page.url()).toContain("/plans/");
    await turnOn(page, shop);

    await shop.edit(1, { first_name: "Ada" });
    await runNow(page, shop);
    expect(site.brevo.contact(shop.address(1)).attributes.FIRSTNAME).toBe("Ada");
    expect(await page.locator(".chart g").count()).toBe(2);
    expect(await textOf(page)).toMatch(/1 updated.*19 added.*FIRSTNAME first_name.*Cursor.*Lease Free/);
    expect(await textOf(page, "#rejected")).toContain("1 record is set aside");

    for (const [who, answer] of [
      ["2", "Rejected"],
      ["nobody@shop.example", "Not"],
      [shop.address(1), "Delivered"],
    ]) {
      await page.getByLabel("Email or source key").fill(who);
      await press(page, "Explain");
      expect(await textOf(page, "#why .badge")).toContain(answer);
    }
    await inspect(page, "sync");

    await press(page, "Pause");
    expect(await status(shop)).toBe("paused");
    await press(page, "Resume");
    await press(page, "Preview");
    expect(await textOf(page, "h1")).toContain("Nothing needs to change");
    expect(await decisionsOn(page)).toEqual([]);
    await inspect(page, "plan-ready");
    await press(page, "See the sync");
    await press(page, "All runs");
    await inspect(page, "runs");
    await press(page, "Syncs");
    expect(await textOf(page)).toMatch(/Healthy.*just now.*in /);
    await inspect(page, "syncs");

    await press(page, shop.name);
    await page.getByText("Delete this sync").click();
    await press(page, `Delete ${shop.name}`);
    await expect(status(shop)).rejects.toMatchObject({ code: "not_found" });
  });
});

test.for([phone, desktop])("progress turns into the result without a reload, on a $name screen", async (device) => {
  const shop = await site.draft({ rows: 5 });
  const page = await site.open(device);
  await turnOn(page, shop);
  await shop.edit(1, { first_name: "Ada" });
  const held = Promise.withResolvers();
  site.brevoFault = () => held.promise;
  await site.local.call("syncs.run", { sync: shop.name, waitSeconds: 0 });
  await page.reload();
  expect(await page.getByRole("progressbar").count()).toBe(1);
  expect(await textOf(page)).toContain("Held by");
  await inspect(page, "sync-running");
  held.resolve();
  await page.getByRole("button", { name: "Run now" }).waitFor();
  expect(await textOf(page)).toContain("1 updated");
});

test("the history leads back to an earlier version, whose plan offers to clear what the later one wrote", async () => {
  const shop = await site.draft({ rows: 8, mapping: { email: "email", FIRSTNAME: "first_name" } });
  const page = await site.open(phone);
  await turnOn(page, shop);
  const mapping = { email: "email", FIRSTNAME: { value: hostile }, LASTNAME: "last_name" };
  await site.local.call("syncs.save", { ...shop.definition, mapping });
  await turnOn(page, shop);
  expect(await textOf(page, "#history")).toMatch(
    /Version 2 Live.*Approved by.*onerror.*LASTNAME \+ New last_name.*Version 1/,
  );
  await inspect(page, "sync-history");

  await press(page, "Plan a return to version 1");
  expect(await textOf(page, "#revert")).toContain("Only later versions wrote LASTNAME. This plan leaves");
  for (const choice of ["clear", "leave", "clear"]) await press(page, `Plan again, and ${choice} them`);
  expect(await textOf(page)).toContain("8 fields will be cleared");
  await inspect(page, "plan-revert");
  await press(page, "Approve and turn on the sync");
  await expect.poll(() => site.brevo.contact(shop.address(8)).attributes).toEqual({ FIRSTNAME: "Name 8" });
});

test("a failed run is named on the sync's page and in the inbox", async () => {
  const shop = await site.draft({ rows: 5 });
  const page = await site.open(phone);
  await turnOn(page, shop);
  await shop.edit(1, { first_name: "Ada" });
  site.brevoFault = () => Response.json({ code: "unauthorized", message: "Key not found" }, { status: 401 });
  await runNow(page, shop);
  expect(await textOf(page, "[role=alert]")).toMatch(/The last run failed.*brevo/i);
  await inspect(page, "sync-failing");
  await press(page, "Inbox");
  expect(await textOf(page)).toMatch(new RegExp(`need attention.*${shop.name} Failing`));
});

test("the CSV has every rejected record, and no cell that a spreadsheet would run", async () => {
  const shop = await site.draft({ rows: 260 });
  await site.database.sql`update ${site.database.sql(shop.name)} set email = '=cmd|"a,b"!' || id where id > 10`;
  await site.local.call("syncs.save", { ...shop.definition, source: { ...shop.definition.source, key: "email" } });
  const page = await site.open(desktop);
  await turnOn(page, shop);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download CSV").click()]);
  const file = await text(await download.createReadStream());
  const { data: rows, errors } = Papa.parse(file, { header: true, skipEmptyLines: true });
  expect(errors).toEqual([]);
  expect(new Set(rows.map((row) => row["Source key"])).size).toBe(250);
  expect(rows.map((row) => row["Source key"])).toContain(`'=cmd|"a,b"!11`);
  expect(rows.flatMap(Object.values).filter((cell) => /^[=+\-@]/.test(cell))).toEqual([]);
});

test("a run that held deletes links to their plan", async () => {
  const shop = await site.draft({ rows: 20, mode: "mirror" });
  const page = await site.open(phone);
  await turnOn(page, shop);
  await shop.keep(5);
  await site.local.call("syncs.run", { sync: shop.name, full: true });
  await page.goto(`/syncs/${shop.name}/runs`);
  await press(page, "See what is held");
  expect(await textOf(page, "h1")).toContain("15 records");
});

test("a run is cancelled from the page", async () => {
  const shop = await site.draft({ rows: 5 });
  const page = await site.open(phone);
  await turnOn(page, shop);
  await shop.edit(1, { first_name: "Ada" });
  const held = Promise.withResolvers();
  site.brevoFault = () => held.promise;
  const { runId } = await site.local.call("syncs.run", { sync: shop.name, waitSeconds: 0 });
  await page.reload();
  await press(page, "Cancel the run");
  held.resolve();
  expect((await site.state(runId, 20)).status).toBe("cancelled");
});

test("a record that was changed at the destination is explained and sent again", async () => {
  const shop = await site.draft({ rows: 3 });
  const page = await site.open(desktop);
  await turnOn(page, shop);
  for (const id of [1, 2]) site.brevo.addContact({ email: shop.address(id), attributes: { FIRSTNAME: "Edited" } });
  const names = () => [1, 2].map((id) => site.brevo.contact(shop.address(id)).attributes.FIRSTNAME);
  await page.goto(`/syncs/${shop.name}?who=1`);
  expect(await textOf(page, "#why")).toContain("was Edited → becomes Name 1");
  expect(await textOf(page, "#why")).toContain("Changed since it was delivered");
  await press(page, "Send this record again");
  await expect.poll(() => status(shop), { timeout: 20_000 }).toBe("healthy");
  expect(names()).toEqual(["Name 1", "Edited"]);
  await page.goto(`/syncs/${shop.name}`);

  await page.locator("summary", { hasText: "Send everything again" }).click();
  await press(page, "Send everything again");
  await runNow(page, shop);
  expect(names()).toEqual(["Name 1", "Name 2"]);
});

test("the cursor is reset, and a full pass finds a change that moved no cursor", async () => {
  const shop = await site.draft({ rows: 3 });
  const { sql } = site.database;
  await sql`alter table ${sql(shop.name)} add changed timestamptz`;
  await sql`update ${sql(shop.name)} set changed = now() - (4 - id) * interval '1 day'`;
  await site.local.call("syncs.save", {
    ...shop.definition,
    source: { ...shop.definition.source, cursorField: "changed" },
  });
  const page = await site.open(desktop);
  await turnOn(page, shop);
  await runNow(page, shop);
  const name = () => site.brevo.contact(shop.address(1)).attributes.FIRSTNAME;
  await shop.edit(1, { first_name: "Ada" });
  await runNow(page, shop);
  expect(name()).toBe("Name 1");
  await page.getByText("Check every record now").click();
  await press(page, "Start a full pass");
  await expect.poll(() => status(shop), { timeout: 20_000 }).toBe("healthy");
  expect(name()).toBe("Ada");

  await shop.edit(1, { first_name: "Grace" });
  await page.goto(`/syncs/${shop.name}`);
  await page.getByText("Read from the start", { exact: true }).click();
  await press(page, "Reset the cursor");
  expect(name()).toBe("Ada");
  await runNow(page, shop);
  expect(name()).toBe("Grace");
});

test("a record that the destination refused is tried again from the page", async () => {
  const { sql } = site.database;
  await sql`create table subscribers (email text primary key, name text constraint picky check (name <> 'Name 1'))`;
  const destination = { connection: "shop", stream: "subscribers", matchOn: "email" };
  const shop = await site.draft({ rows: 3, destination, mapping: { email: "email", name: "first_name" } });
  const page = await site.open(desktop);
  await turnOn(page, shop);
  expect(await textOf(page, "#rejected")).toContain("1 record is set aside");
  await sql`alter table subscribers drop constraint picky`;
  await press(page, "Try them again");
  await expect.poll(() => status(shop), { timeout: 20_000 }).toBe("healthy");
  await page.goto(`/syncs/${shop.name}`);
  expect(await sql`select from subscribers`).toHaveLength(3);
  expect(await page.locator("#rejected").count()).toBe(0);
});
