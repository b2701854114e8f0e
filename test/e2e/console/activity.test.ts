import { beforeAll, describe, expect, test } from "vitest";
import { signInApprover } from "../../support/approver.ts";
import { devices, hostile, inspect, phone, press, textOf, useConsole } from "../../support/console.ts";

const site = useConsole();

const entriesOn = async (page) =>
  (await page.locator("#entries li").allInnerTexts()).map((text) => text.replace(/\s+/g, " "));

test("a new installation's activity says that nothing has happened", async () => {
  const page = await site.open(phone, "/activity");
  expect(await textOf(page, "#entries")).toContain("Nothing has happened yet");
  expect(await page.locator(".masthead .tabs").evaluate((tabs) => tabs.scrollWidth - tabs.clientWidth)).toBe(0);
  await inspect(page, "activity-empty");
});

test("an address with a filter or a page that does not exist says so, and keeps the form", async () => {
  const page = await site.open(phone);
  for (const [query, status] of Object.entries({ "cursor=x": 400, "outcome=x": 400, "sync=gone": 404 })) {
    expect((await page.goto(`/activity?${query}`)).status()).toBe(status);
    expect(await textOf(page)).toMatch(/Choose the filters again.*Show all/);
  }
});

describe("after some work", () => {
  let shop;

  beforeAll(async () => {
    const { call } = site.local;
    const decide = await signInApprover(site.local);
    for (let index = 0; index < 26; index++) {
      const { proposalId } = await site.propose("create_company", { name: `Early ${index}` });
      await call("proposals.withdraw", { proposalId });
    }
    shop = await site.draft({ rows: 20, mode: "mirror", undoDays: 7, schedule: undefined });
    const { planId, approvalUrl } = await shop.plan();
    await decide(approvalUrl);
    await call("syncs.apply", { planId });
    await shop.edit(1, { first_name: "Ada" });
    const { runId } = await call("syncs.run", { sync: shop.name });
    await decide((await call("syncs.dryRun", { sync: shop.name, undo: runId })).approvalUrl, "reject");
    await shop.keep(10);
    await call("syncs.run", { sync: shop.name });
    await decide((await site.propose("create_company", { name: hostile })).approvalUrl, "approve_and_apply");
    await decide((await site.propose("create_company", { name: "Refused" })).approvalUrl);
    site.brevo.interrupt({ route: /^POST \/companies/, status: 400 });
    await call("brevo.apply", { connection: "brevo" });
  });

  test.for(devices)("it says who asked, who decided and what came of it, on a $name screen", async (device) => {
    const page = await site.open(device);
    await press(page, "Activity");
    const owner = site.local.ownerEmail;
    expect((await entriesOn(page)).slice(0, 7)).toEqual([
      expect.stringMatching(`Refused.* Failed .*HTTP 400.* Asked by .* Approved by ${owner}`),
      expect.stringContaining(hostile),
      expect.stringMatching("Delete up to 10 records held back .* Waiting for approval"),
      expect.stringMatching(`Undo a run .* Rejected .* Rejected by ${owner}`),
      expect.stringMatching("Run of the sync .* Done .* 1 updated Started by"),
      expect.stringMatching(`Turn on .* Done .* 20 added Asked by .* Approved by ${owner}.* Applied by`),
      expect.stringMatching("Early 25.* Withdrawn by"),
    ]);
    await inspect(page, "activity");
    await press(page, "Older");
    expect(await entriesOn(page)).toEqual([expect.stringContaining("Early 1"), expect.stringContaining("Early 0")]);

    await page.getByLabel("Connection").selectOption("brevo");
    await page.getByLabel("Person or agent").fill(owner);
    await page.getByLabel("Outcome").selectOption("Rejected");
    await press(page, "Filter");
    expect(await entriesOn(page)).toEqual([expect.stringContaining("Undo a run")]);
    await inspect(page, "activity-filtered");
    await page.getByLabel("Sync").selectOption(shop.name);
    await page.getByLabel("Outcome").selectOption("Failed");
    await press(page, "Filter");
    expect(await textOf(page, "#entries")).toContain("Nothing matches these filters");

    await press(page, "Show all");
    await press(page, `Run of the sync “${shop.name}”`);
    expect(await textOf(page)).toMatch(/Succeeded.*1 updated.*Undo/);
    await inspect(page, "run");
  });
});
