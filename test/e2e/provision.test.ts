// Jobs that set up their own destination, done over MCP with an agent's token and approved on the real page.
import { afterAll, beforeAll, expect, test } from "vitest";
import { attempt } from "../../bench/eval/task.ts";
import { contactsWithCompanies, stripeIntoTable } from "../../bench/eval/tasks/other-systems.ts";
import { openWorld } from "../../bench/eval/world.ts";
import { ownerCookie } from "../support/approver.ts";

let world;
beforeAll(async () => {
  world = await openWorld(300);
});
afterAll(() => world?.close());

test.each([
  ["Stripe reaches a new table", stripeIntoTable, 5, 1, "approve"],
  ["contacts are tied to their companies in HubSpot", contactsWithCompanies(), 7, 2, "approve"],
  ["they are so too if the approver turns both syncs on", contactsWithCompanies(), 7, 2, "turnOn"],
])("%s, within seven calls", async (_, task, expectedCalls, expectedApprovals, button) => {
  let approvals = 0;
  const counting = (decide) => (url) => [approvals++, decide(url)][1];
  const watched = { ...world, approve: counting(world[button]) };
  const { calls } = await attempt(watched, task, "reads");
  // A busy machine can make a run outlast the call that waits for it.
  expect([calls.filter((tool) => tool !== "state_get").length, approvals]).toEqual([expectedCalls, expectedApprovals]);
});

test("a plan's page lists what it creates and the fields that * stands for, and so does its receipt", async () => {
  const { local } = world;
  await local.call("syncs.save", {
    name: "everything",
    source: { connection: "shop", stream: "customers", where: [{ field: "id", op: "lte", value: 5 }] },
    destination: { connection: "brevo", stream: "contacts", create: true, options: { lists: ["VIP", "<b>New</b>"] } },
    mapping: { FIRSTNAME: "first_name", "*": "*" },
  });
  const { approvalUrl } = await local.call("syncs.dryRun", { sync: "everything" });
  const headers = { cookie: await ownerCookie(local) };
  const textOf = async (url) => (await (await fetch(url, { headers })).text()).replace(/(<[^>]*>)+/g, "|");
  const open = await textOf(approvalUrl);
  expect(open).toContain("5 attributes and 1 list will be created in Brevo.");
  expect(open).toContain("|ACCEPTS_MARKETING|Attribute|boolean|");
  expect(open).toMatch(/\|Joins the lists\|“VIP”, “&lt;b&gt;New&lt;\/b&gt;”\|/);
  expect(open).toContain("|TOTAL_SPENT|total_spent|");
  await world.turnOn(approvalUrl);
  expect(await textOf(approvalUrl)).toMatch(/\|Created in brevo\|.*“VIP”, “&lt;b&gt;New&lt;\/b&gt;”\|/s);
  expect(await textOf(`${local.url}/syncs/everything`)).toContain("|TOTAL_SPENT|total_spent|");
});
