import { describe, expect, test } from "vitest";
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

/** Approves and applies the plan on `page`, and loads its receipt. */
async function carryOut(page, planId, button = "Approve and turn on the sync") {
  await press(page, button);
  await site.local.call("syncs.apply", { planId });
  await page.goto(`/plans/${planId}`);
}

describe.for(devices)("on a $name screen", (device) => {
  test("a draft's plan is found in the inbox, searched, approved, and becomes its receipt", async () => {
    const shop = await site.draft();
    site.brevo.addContact({ email: shop.address(1), attributes: { FIRSTNAME: "Old name", LASTNAME: "Family 1" } });
    const mapping = { ...shop.definition.mapping, LASTNAME: { from: "last_name", ifNull: "clear" } };
    await site.local.call("syncs.save", { ...shop.definition, mapping });
    await shop.edit(1, { last_name: null });
    await shop.edit(2, { email: "not an address" });
    const { planId } = await shop.plan();
    await shop.edit(3, { first_name: "Changed since" });

    const page = await site.open(device);
    await inspect(page, "inbox-plan");
    await press(page, `Turn on the sync “${shop.name}”, for about 60 records`);
    expect(await textOf(page, "h1")).toMatch(/^Turn on the sync .* about 60 records from shop to Brevo \(Example Shop/);
    expect(await textOf(page, ".counts")).toMatch(/58 \+ Add 1 ~ Update 0 − Delete 1 ! Rejected/);
    expect(await textOf(page, "#risks")).toMatch(
      /all later runs.*every 15 minutes.*1 field will be cleared.*1 record changed after/,
    );
    expect(await decisionsOn(page)).toEqual(["approve_and_apply", "approve", "reject"]);
    await inspect(page, "plan");

    await press(page, "Next");
    expect(await textOf(page, "#records")).toContain("51–60 of 60; 50 on other pages");
    await page.getByLabel("Find a record").fill(shop.address(3));
    await press(page, "Search");
    expect(await textOf(page, "#records")).toContain("Changed since the plan");
    await press(page, "Show all");
    await press(page, "1 Update");
    expect(await textOf(page, "#records")).toMatch(/Old name → becomes Name 1.*Family 1 → becomes cleared/);
    expect(shop.delivered()).toBe(1);

    await carryOut(page, planId);
    expect(shop.delivered()).toBe(58);
    const receipt = await textOf(page, "#receipt");
    expect(receipt).toContain(`Approved by ${site.local.ownerEmail}`);
    expect(receipt).toMatch(/Added 58 57.*Left for the next run 0 1/);
    expect(await textOf(page, "#rejected")).toMatch(/Rejected .*email/i);
    expect(await decisionsOn(page)).toEqual([]);
    await inspect(page, "plan-receipt");
  });

  test("an expired plan has no approval, and is planned again in one press", async () => {
    const shop = await site.draft({ rows: 3 });
    await site.local.call("syncs.save", { ...shop.definition, planHours: 1e-7 });
    const { planId } = await shop.plan();
    await site.local.call("syncs.save", shop.definition);
    const page = await site.open(device, `/plans/${planId}`);
    expect(await decisionsOn(page)).toEqual([]);
    await inspect(page, "plan-expired");
    await press(page, "Plan again");
    expect(page.url()).not.toContain(planId);

    await page.getByLabel("Note for the agent").fill("Leave out the last name.");
    await press(page, "Reject");
    const rejected = await site.state(page.url().split("/").pop());
    expect(rejected).toMatchObject({ status: "rejected", decision: { note: "Leave out the last name." } });
    expect(shop.delivered()).toBe(0);
  });
});

test.for([phone, desktop])("a new version shows what differs from the live one, on a $name screen", async (device) => {
  const shop = await site.draft({ rows: 3 });
  const first = await shop.plan();
  const page = await site.open(device, first.approvalUrl);
  await carryOut(page, first.planId);
  await site.local.call("syncs.save", {
    ...shop.definition,
    mode: "mirror",
    mapping: { email: "email", FIRSTNAME: { template: "{{ first_name | upcase }}" } },
    scopes: {
      early: { where: [{ field: "id", op: "lt", value: 3 }] },
      late: { where: [{ field: "id", op: "gte", value: 3 }] },
    },
  });
  await page.goto((await shop.plan()).approvalUrl);
  expect(await textOf(page, "h1")).toContain("Turn on a new version");
  expect(await textOf(page, "#risks")).toContain("Later runs can delete.");
  const differences = await textOf(page, "#differences");
  expect(differences).toMatch(/Scope “early” \+ New Those where id is less than 3.*Scope “late”/);
  expect(differences).toMatch(/Field FIRSTNAME was first_name → becomes The text.*Field LASTNAME − Removed/);
  await inspect(page, "plan-revision");

  await press(page, "Approve for later");
  expect(site.brevo.contact(shop.address(1)).attributes.FIRSTNAME).toBe("Name 1");
  await inspect(page, "plan-approved");
  await press(page, "Apply now");
  await expect.poll(() => site.brevo.contact(shop.address(1)).attributes.FIRSTNAME, { timeout: 20_000 }).toBe("NAME 1");
});

test.for([phone, desktop])("held deletes name their count on the button, on a $name screen", async (device) => {
  const shop = await site.draft({ rows: 12, mode: "mirror" });
  const first = await shop.plan();
  const page = await site.open(device, first.approvalUrl);
  await carryOut(page, first.planId);
  await shop.keep(4);
  const { approvalUrl } = await site.local.call("syncs.run", { sync: shop.name, full: true });
  await page.goto(approvalUrl);
  expect(await textOf(page, "h1")).toMatch(/^Delete 8 records in Brevo/);
  expect(await textOf(page, "#risks")).toContain("This cannot be undone, unless you choose below");
  await inspect(page, "plan-deletes");
  expect(shop.delivered()).toBe(12);
  await carryOut(page, approvalUrl.split("/").pop(), "Approve and delete 8 records");
  expect(shop.delivered()).toBe(4);
});

test("markup in a customer's values, a definition and a search stays text", async () => {
  const shop = await site.draft({
    rows: 5,
    mapping: { email: "email", FIRSTNAME: "first_name", LASTNAME: { value: hostile } },
  });
  await shop.edit(1, { first_name: hostile });
  const { approvalUrl } = await shop.plan();
  const page = await site.open(phone, `${approvalUrl}?search=${encodeURIComponent(hostile)}`);
  expect(await page.getByLabel("Find a record").inputValue()).toBe(hostile);
  await page.goto(approvalUrl);
  expect(await textOf(page, "#records")).toContain(`FIRSTNAME ${hostile}`);
  expect(await textOf(page)).toContain(`Always “${hostile}”`);
  expect(await page.locator("main img, main script").count()).toBe(0);
  await inspect(page, "plan-hostile");
});

test("while the destination is down, the page says so and offers only rejection", async () => {
  const { approvalUrl } = await (await site.draft({ rows: 3 })).plan();
  site.brevoFault = () => new Response("Unavailable", { status: 503 });
  const page = await site.open(phone, approvalUrl);
  expect(await textOf(page, "[role=alert]")).toContain("cannot be approved now");
  expect(await decisionsOn(page)).toEqual(["reject"]);
  await inspect(page, "plan-down");
});

test("a decision on a plan that went out of date while it was open is refused", async () => {
  const shop = await site.draft({ rows: 3 });
  const page = await site.open(desktop, (await shop.plan()).approvalUrl);
  await site.local.call("syncs.save", { ...shop.definition, mapping: { email: "email" } });
  await press(page, "Approve and turn on the sync");
  expect(await page.getByRole("alert").count()).toBe(1);
  expect(await textOf(page)).toContain("Plan again");
  expect(shop.delivered()).toBe(0);
});

test("a draft that was planned for one scope does not pass that scope off as its whole size", async () => {
  const part = (op) => ({ where: [{ field: "id", op, value: 3 }] });
  const shop = await site.draft({ rows: 40, scopes: { few: part("lt"), many: part("gte") } });
  const { approvalUrl } = await site.local.call("syncs.dryRun", { sync: shop.name, scope: "few" });
  const page = await site.open(desktop, approvalUrl);
  expect(await textOf(page, "h1")).toContain("about 40 records");
  expect(await textOf(page, "#risks")).toContain("This plan covers only 2 records.");
});

test("a draft's plan names the list that contacts will join", async () => {
  const listId = site.brevo.addList(hostile);
  const destination = { connection: "brevo", stream: "contacts", matchOn: "email", options: { listIds: [listId] } };
  const shop = await site.draft({ rows: 2, destination });
  const page = await site.open(phone, (await shop.plan()).approvalUrl);
  expect(await textOf(page)).toContain(`Joins the lists “${hostile}” Fields`);
  await press(page, "Reject");
  expect(await textOf(page)).toContain(`Joins the lists “${hostile}” Fields`);
});
