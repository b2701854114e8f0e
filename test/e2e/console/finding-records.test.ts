// An approver finds any record of a plan or a proposal, and reads about it in a person's words.
import { describe, expect, test } from "vitest";
import { desktop, devices, inspect, phone, press, textOf, useConsole } from "../../support/console.ts";

const site = useConsole();
const namesOn = (page) => page.locator("#records h3").allInnerTexts();
const withdraw = ({ proposalId }) => site.local.call("proposals.withdraw", { proposalId });

async function search(page, words) {
  await page.getByLabel("Find a record").fill(words);
  await press(page, "Search");
  return namesOn(page);
}

describe.for(devices)("on a $name screen", (device) => {
  test("a plan's totals come before its records and lead to them, and the records are searched and filtered", async () => {
    const shop = await site.draft();
    const { sql } = site.database;
    await sql`alter table ${sql(shop.name)} add phone text`;
    await site.local.call("syncs.save", { ...shop.definition, mapping: { ...shop.definition.mapping, SMS: "phone" } });
    await shop.edit(57, { first_name: "Zoë", last_name: "Lovelace" });
    await shop.edit(58, { phone: "06 12 34 56 78" });
    site.brevo.addContact({ email: shop.address(1), attributes: { FIRSTNAME: "Augusta", LASTNAME: "Family 1" } });
    site.brevo.addContact({ email: shop.address(2), attributes: { FIRSTNAME: "Name 2", LASTNAME: "Byron" } });
    const { approvalUrl } = await site.local.call("syncs.dryRun", {
      sync: shop.name,
      reason: "For the spring mailing.",
    });
    await shop.edit(55, { first_name: "Later" });

    const page = await site.open(device, approvalUrl);
    expect(await textOf(page)).toMatch(/spring mailing.*Values by field.*Why records are rejected.*What changes/);
    await inspect(page, "find-plan");
    expect(await search(page, "lovelace zoe")).toEqual([shop.address(57)]);
    expect(await search(page, "Augusta Family")).toEqual([shop.address(1)]);

    await press(page, "LASTNAME", page.locator("#fields"));
    await page.getByLabel("Kind of change", { exact: true }).selectOption("Update");
    expect(await search(page, "")).toEqual([shop.address(2)]);
    await inspect(page, "find-plan-filtered");

    await press(page, "1 record", page.locator("#rejected-by"));
    expect(await namesOn(page)).toEqual([shop.address(58)]);
    expect(await textOf(page, "#records")).toContain("has no country code. Add one at the source");
    expect(await textOf(page)).not.toMatch(/countryFrom|mapping entry/);
    await inspect(page, "find-plan-reason");

    await press(page, "See the 1 record that changed since the plan");
    expect(await namesOn(page)).toEqual([shop.address(55)]);
    expect(await search(page, "zoe")).toEqual([]);
    await inspect(page, "find-plan-none");
    await page.getByLabel("Changed since the plan").uncheck();
    expect(await search(page, "zoe")).toEqual([shop.address(57)]);
  });

  test("every address of a long proposal is found, under the list's name, and leaving a list is not a delete", async () => {
    const list = site.brevo.addList(`News ${device.name}`);
    const emails = Array.from({ length: 60 }, (_, index) => `${device.name}${index + 1}@long.example`);
    for (const email of emails) site.brevo.addContact({ email, listIds: email === emails[49] ? [] : [list] });
    const proposal = await site.propose("remove_from_list", { list, emails });
    const page = await site.open(device, proposal.approvalUrl);
    expect(await textOf(page, "h1")).toContain(`Remove 60 contacts from the list News ${device.name},`);
    expect(await textOf(page)).not.toMatch(/delete/i);
    await inspect(page, "find-proposal");

    await press(page, "Next");
    await press(page, "Next");
    expect(await namesOn(page)).toEqual(emails.slice(40));
    expect(await search(page, emails[40].toUpperCase())).toEqual([emails[40]]);
    await page.getByLabel("Kind of change", { exact: true }).selectOption("Unchanged");
    expect(await search(page, "")).toEqual([emails[49]]);
    await inspect(page, "find-proposal-filtered");
    await withdraw(proposal);
  });
});

test("the rows of a long proposal are found by their present values, and a longer one says what was not read", async () => {
  const shop = await site.draft({ rows: 130 });
  await shop.edit(41, { first_name: "Augusta Ada" });
  const propose = (action, rows) =>
    site.local.call("postgres.propose", { connection: "shop", action, input: { table: shop.name, rows } });
  const ids = Array.from({ length: 130 }, (_, index) => index + 1);
  const update = await propose(
    "update",
    ids.map((id) => ({ key: { id }, set: { first_name: `New${id}x` } })),
  );
  const page = await site.open(desktop, update.approvalUrl);
  await search(page, "ada augusta");
  expect(await textOf(page, "#records")).toMatch(
    /1 record matches.*Augusta Ada → becomes New41x.*30 more records were not read/,
  );
  await search(page, "new129x");
  expect(await textOf(page, "#records")).toContain("Name 129 → becomes New129x");

  const insert = await propose(
    "insert",
    ids.map((id) => ({ id: id + 200, first_name: `Added${id}x` })),
  );
  await page.goto(insert.approvalUrl);
  expect(await search(page, "added77x")).toEqual(["Row 77"]);
  await Promise.all([update, insert].map(withdraw));
});

test("a receipt names the address that the provider did not take", async () => {
  const list = site.brevo.addList("Offers");
  site.brevo.addContact({ email: "known@shop.example" });
  const emails = ["known@shop.example", "stranger@shop.example"];
  const page = await site.open(phone, (await site.propose("add_to_list", { list, emails })).approvalUrl);
  await press(page, "Approve and write to Brevo");
  expect(await textOf(page, "h1")).toContain("Add 2 contacts to the list Offers,");
  expect(await textOf(page, "#receipt")).toContain("Brevo did not take 1 record: stranger@shop.example.");
  await inspect(page, "find-proposal-receipt");
});

test("a refused decision is explained without ids or field paths", async () => {
  const shop = await site.draft({ rows: 3 });
  const page = await site.open(phone, (await shop.plan()).approvalUrl);
  await page.getByLabel("Note for the agent").evaluate((box) => {
    box.removeAttribute("maxlength");
    box.value = "x".repeat(1001);
  });
  await press(page, "Reject");
  expect(await textOf(page, "[role=alert]")).toMatch(/^The note is too long\. Shorten it/);
  await page.getByLabel("Note for the agent").fill("");
  await shop.plan();
  await press(page, "Approve for later");
  expect(await textOf(page, "[role=alert]")).toBe("A newer plan has replaced this one.");

  const proposal = await site.propose("upsert_contact", { email: "late@shop.example" });
  await page.goto(proposal.approvalUrl);
  await withdraw(proposal);
  await press(page, "Reject");
  expect(await textOf(page, "[role=alert]")).toMatch(/^This proposal has been withdrawn/);
  expect(await textOf(page)).not.toContain("prp_");
});
