// What a person signs on a page is what happens.
import { expect, test } from "vitest";
import { decide } from "../../support/browser.ts";
import { decisionsOn, hostile, inspect, phone, press, textOf, useConsole } from "../../support/console.ts";

const site = useConsole();
const TURN_ON = "Approve and turn on the sync";
const syncOf = (shop) => site.local.call("syncs.get", { sync: shop.name });
const fullRun = (shop) => site.local.call("syncs.run", { sync: shop.name, full: true });
const buttonsOn = (page) => page.locator("main button").allInnerTexts();
const eventually = (read) => expect.poll(read, { timeout: 40_000 });

async function liveSync(options, prepare = () => {}) {
  const shop = await site.draft(options);
  await prepare(shop);
  const { planId, approvalUrl } = await shop.plan();
  const page = await site.open(phone);
  await decide(page, approvalUrl);
  await site.local.call("syncs.apply", { planId });
  return { shop, page };
}

function renameMost(shop) {
  const { sql } = site.database;
  return sql`update ${sql(shop.name)} set first_name = 'Changed' where id > 2`;
}

function restore(shop, from, to) {
  const { sql } = site.database;
  const rows = Array.from({ length: to - from + 1 }, (_, index) => from + index);
  const rowOf = (id) => ({ id, email: shop.address(id), first_name: `Name ${id}`, last_name: `Family ${id}` });
  return sql`insert into ${sql(shop.name)} ${sql(rows.map(rowOf))}`;
}

test("a plan whose rows change under the approver offers only a new plan, and the sync stays a draft", async () => {
  const shop = await site.draft({ rows: 20 });
  const { approvalUrl } = await site.local.call("syncs.dryRun", { sync: shop.name, reason: hostile });
  const page = await site.open(phone, approvalUrl);
  await renameMost(shop);
  const later = await site.open(phone, approvalUrl);
  expect(await textOf(later)).toContain("18 records have changed since it was made");
  expect(await buttonsOn(later)).toEqual(["Plan again"]);
  await inspect(later, "plan-outdated");

  await press(page, TURN_ON);
  expect(await textOf(page, "[role=alert]")).toContain("18 of the plan's 20 records changed");
  expect(await buttonsOn(page)).toEqual(["Plan again"]);
  expect(await textOf(page)).not.toContain("Approved");
  await inspect(page, "plan-refused");
  expect(await syncOf(shop)).toMatchObject({ status: "waiting", draft: true, lastRun: null });
  expect((await fullRun(shop)).status).toBe("awaiting_approval");
  expect(shop.delivered()).toBe(0);

  await press(page, "Plan again");
  expect(await textOf(page, ".quote")).toBe(`In the agent's own words, not checked ${hostile}`);
  expect(await decisionsOn(page)).toContain("approve_and_apply");
});

test("an approval for later can be taken back or turned into a rejection", async () => {
  const shop = await site.draft({ rows: 3 });
  const { planId, approvalUrl } = await shop.plan();
  const page = await site.open(phone, approvalUrl);
  expect(await textOf(page, "#later")).toMatch(/If nobody does, the schedule applies it in /);
  await press(page, "Approve for later");
  expect(await decisionsOn(page)).toEqual(["revoke", "reject"]);
  await inspect(page, "plan-revocable");
  await press(page, "Take the approval back");
  expect((await site.local.call("syncs.apply", { planId })).status).toBe("awaiting_approval");
  await press(page, "Approve for later");
  await press(page, "Reject");
  await expect(site.local.call("syncs.apply", { planId })).rejects.toMatchObject({ code: "plan_rejected" });
  expect(shop.delivered()).toBe(0);
});

test.for([
  [`0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`, "The next scheduled time comes after the plan expires"],
  [undefined, "The sync has no schedule"],
])("an approval for later says that a schedule of %s will not apply it", async ([schedule, cause]) => {
  const page = await site.open(phone, (await (await site.draft({ rows: 3, schedule })).plan()).approvalUrl);
  const sentence = `${cause}, so if nobody does, the sync stays a draft.`;
  expect(await textOf(page, "#later")).toContain(sentence);
  await press(page, "Approve for later");
  expect(await textOf(page, ".notice")).toContain(sentence);
});

test("a plan counts and names the delete that follows from a change of address", async () => {
  const { shop, page } = await liveSync({ rows: 20, mode: "mirror" });
  site.brevo.addContact({ email: shop.address(99) });
  await shop.edit(1, { email: shop.address(99) });
  const { planId } = await shop.plan();
  await page.goto(`/plans/${planId}`);
  expect(await textOf(page, "h1")).toMatch(/^Update 1 and delete 1 records/);
  expect(await textOf(page, "#risks")).toContain("1 record will be deleted");
  expect(await textOf(page, "#risks")).not.toContain("deletes nothing");
  const records = await textOf(page, "#records");
  expect(records).toContain(`${shop.address(1)} Delete Its source record now has another address`);
  expect(records).toContain(`${shop.address(99)} Update It was delivered as ${shop.address(1)} before.`);
  await inspect(page, "plan-address");
  await press(page, "Apply now");
  expect((await site.local.call("syncs.apply", { planId })).counts).toMatchObject({ update: 1, delete: 1 });
  expect(site.brevo.contact(shop.address(1))).toBeFalsy();
});

test("held deletes name exactly who goes, leaving out who was there before the sync or has opted out since", async () => {
  const { shop, page } = await liveSync({ rows: 20, mode: "mirror" }, ({ address }) => {
    for (const id of [18, 19, 20]) {
      site.brevo.addContact({ email: address(id) });
      site.brevo.contact(address(id)).createdAt = "2020-01-01T00:00:00.000Z";
    }
  });
  await shop.keep(5);
  const { approvalUrl, heldPlanId } = await fullRun(shop);
  site.brevo.addContact({ email: shop.address(6), emailBlacklisted: true });
  await page.goto(approvalUrl);
  expect(await textOf(page, "h1")).toMatch(/^Delete 11 records/);
  expect(await textOf(page, "#risks")).toMatch(/11 records will be deleted.*will not be deleted/);
  expect(await textOf(page, ".counts")).toMatch(/11 − Delete.*1 » Skipped/);
  await inspect(page, "plan-deletes-live");
  await press(page, "11 Delete");
  const named = await page.locator("#records h3").allInnerTexts();
  expect(named.toSorted()).toEqual(Array.from({ length: 11 }, (_, index) => shop.address(index + 7)).toSorted());

  await press(page, "Approve and delete 11 records");
  await site.local.call("syncs.apply", { planId: heldPlanId });
  expect(named.filter((email) => site.brevo.contact(email))).toEqual([]);
  expect(shop.delivered()).toBe(9);
  await page.goto(approvalUrl);
  expect(await textOf(page, "#records")).toMatch(new RegExp(`${shop.address(6)} Not deleted .*opted out`));
});

test("a draft that is planned twice has one request, and its rejection leaves none", async () => {
  const shop = await site.draft({ rows: 3 });
  const [older, newer] = [await shop.plan(), await shop.plan()];
  const page = await site.open(phone, older.approvalUrl);
  expect(await buttonsOn(page)).toEqual([]);
  await inspect(page, "plan-replaced");
  await press(page, "Open the newer plan");
  expect(page.url()).toBe(newer.approvalUrl);
  await press(page, "Reject");
  await page.goto(older.approvalUrl);
  expect(await buttonsOn(page)).toEqual([]);
  await page.goto("/");
  expect(await textOf(page)).not.toContain(shop.name);

  await page.goto(`/syncs/${shop.name}`);
  await page.getByText("Discard draft").click();
  await press(page, `Discard the draft and delete ${shop.name}`);
  expect(await textOf(page)).toContain("The draft is discarded.");
  await expect(syncOf(shop)).rejects.toMatchObject({ code: "not_found" });
});

test("held deletes that grow have one request, and those that come back have none", async () => {
  const { shop, page } = await liveSync({ rows: 30, mode: "mirror" });
  await shop.keep(20);
  const ten = await fullRun(shop);
  await shop.keep(15);
  const fifteen = await fullRun(shop);
  await page.goto("/");
  expect(await page.getByRole("link", { name: `“${shop.name}”` }).allInnerTexts()).toEqual([
    expect.stringContaining("15 records"),
  ]);
  await page.goto(ten.approvalUrl);
  expect(await buttonsOn(page)).toEqual([]);
  await press(page, "Open the newer plan");
  expect(await buttonsOn(page)).toContain("Approve and delete 15 records");

  await restore(shop, 16, 30);
  await fullRun(shop);
  await page.goto(fifteen.approvalUrl);
  expect(await textOf(page, ".notice")).toMatch(/source has changed again.*nothing is left to decide/);
  expect(await buttonsOn(page)).toEqual([]);
  await inspect(page, "plan-deletes-back");
  await press(page, "Go to the sync");
  expect(await textOf(page, ".vitals")).toContain("Healthy");
  expect(shop.delivered()).toBe(30);
});

test("the rejected draft of a live sync leaves the inbox, outlasts a new schedule, and can be discarded", async () => {
  const { shop, page } = await liveSync({ rows: 3 });
  await site.local.call("syncs.save", { ...shop.definition, mapping: { email: "email" } });
  await page.goto((await shop.plan()).approvalUrl);
  await page.getByLabel("Note for the agent").fill("Keep the names.");
  await press(page, "Reject");
  await page.goto("/");
  expect(await textOf(page)).not.toContain(shop.name);

  const retimed = { ...shop.definition, schedule: "0 * * * *" };
  const { warnings } = await site.local.call("syncs.save", retimed, site.local.adminToken);
  expect(warnings).toContainEqual(expect.stringContaining("is untouched"));
  const { draftSavedBy } = await syncOf(shop);
  await page.goto(`/syncs/${shop.name}`);
  expect(await textOf(page, "#draft")).toMatch(
    new RegExp(`Saved by ${draftSavedBy.name}.*${site.local.ownerEmail} rejected its plan.*Keep the names`),
  );
  await page.getByText("Discard draft").click();
  await inspect(page, "sync-draft-rejected");
  await press(page, "Discard the draft");
  expect(await syncOf(shop)).toMatchObject({ status: "healthy", draft: false, definition: retimed });
});

test("turning on a sync of 12,000 customers carries on past the plan, and says how far it is", async () => {
  const { sql } = site.database;
  await sql`create table members (email text primary key, name text)`;
  const destination = { connection: "shop", stream: "members", matchOn: "email" };
  const mapping = { email: "email", name: "first_name" };
  const shop = await site.draft({ rows: 12_000, destination, mapping, schedule: undefined });
  await sql`analyze ${sql(shop.name)}`;
  const members = async () => (await sql`select count(*)::int from members`)[0].count;
  const page = await site.open(phone, (await shop.plan()).approvalUrl);
  expect(await textOf(page, "h1")).toContain("about 12,000 records");
  expect(await textOf(page, "#risks")).toContain("This plan covers only 10,000 records.");

  // An open transaction holds the last customer's row, so the sync cannot finish before the pages are read.
  const blocker = await sql.reserve();
  await blocker`begin`;
  await blocker`insert into members values (${shop.address(12_000)})`;
  await press(page, TURN_ON);
  await eventually(async () => (await syncOf(shop)).lastRun.planId).toBeUndefined();
  const other = await site.open(phone, "/syncs");
  expect(await textOf(other, `tr:has-text("${shop.name}")`)).toContain("Catching up");
  await press(other, shop.name);
  await page.reload();
  for (const each of [page, other])
    expect(await textOf(each, "#catching-up")).toMatch(/1[01],\d{3} of about 12,000 records read/);
  await inspect(page, "plan-catching-up");
  await inspect(other, "sync-catching-up");

  await blocker`rollback`;
  blocker.release();
  await other.locator(".vitals", { hasText: "Healthy" }).waitFor();
  expect(await members()).toBe(12_000);
});

test("a sync that an agent's apply left part of the way, with no schedule, asks for attention", async () => {
  const shop = await site.draft({ rows: 30, schedule: undefined });
  const { planId, approvalUrl } = await site.local.call("syncs.dryRun", { sync: shop.name, limit: 10 });
  const page = await site.open(phone);
  await decide(page, approvalUrl);
  await site.local.call("syncs.apply", { planId });
  await page.goto("/");
  expect(await textOf(page)).toContain(`${shop.name} Catching up`);
  await press(page, shop.name);
  expect(await textOf(page, "#catching-up")).toMatch(/10 (of about \d+ )?records read No run is under way/);
  expect(shop.delivered()).toBe(10);
});

test("a plan totals its fields and its rejections, and labels rows that have no key", async () => {
  const shop = await site.draft({ rows: 6 });
  const { sql } = site.database;
  await sql`alter table ${sql(shop.name)} add code text, add blocked boolean default false, add phone text`;
  await sql`update ${sql(shop.name)} set code = id`;
  await shop.edit(2, { last_name: null });
  await shop.edit(3, { phone: "nonsense", blocked: true });
  site.brevo.addContact({ email: shop.address(2), attributes: { FIRSTNAME: "Old", LASTNAME: "Old" } });
  await site.local.call("syncs.save", {
    ...shop.definition,
    source: { ...shop.definition.source, key: "code" },
    mapping: {
      ...shop.definition.mapping,
      LASTNAME: { from: "last_name", ifNull: "clear" },
      SMS: "phone",
      emailBlacklisted: "blocked",
    },
  });
  await shop.edit(1, { email: null, code: "" });
  const page = await site.open(phone, (await shop.plan()).approvalUrl);
  expect(await textOf(page, "h1")).toContain("about 6 records");
  expect(await textOf(page, "#fields")).toMatch(/FIRSTNAME 3 1 0 LASTNAME 3 0 1/);
  expect(await textOf(page, "#rejected-by")).toMatch(/1 record: This record has no usable value in its key field/);
  await press(page, "2 Rejected");
  expect(await textOf(page, "#records")).toContain("A row with no key");
  expect(await textOf(page, "#records")).toContain("Its opt-out is sent all the same.");
  await inspect(page, "plan-totals");
});

test("a receipt names each record that the apply left out, with search and paging", async () => {
  const shop = await site.draft({ rows: 60, driftTolerance: 1 });
  const { planId, approvalUrl } = await shop.plan();
  const page = await site.open(phone);
  await decide(page, approvalUrl);
  await renameMost(shop);
  await site.local.call("syncs.apply", { planId });
  await page.goto(approvalUrl);
  expect(await textOf(page, "#records")).toMatch(/left out 58 records.*Not written It changed at the source/);
  await inspect(page, "plan-not-done");
  await press(page, "Next");
  expect(await textOf(page, "#records")).toContain("51–58 of 58");
  await page.getByLabel("Find a record").fill("47");
  await press(page, "Search");
  expect(await page.locator("#records h3").count()).toBe(1);
});
