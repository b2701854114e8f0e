import { afterEach, describe, expect, test } from "vitest";
import { signInApprover } from "../../support/approver.ts";
import { decisionsOn, desktop, devices, inspect, phone, press, textOf, useConsole } from "../../support/console.ts";

const site = useConsole();

let made = 0;
const upsert = () => site.propose("upsert_contact", { email: `queued${++made}@shop.example`, attributes: {} });
const company = (name) => site.propose("create_company", { name });
const statusesOf = (proposals) =>
  Promise.all(proposals.map(async (each) => (await site.state(each.proposalId)).status));

/** Brevo answers each write whose address matches with this status. */
function refuse(route, status) {
  site.brevoFault = ({ method, url }) =>
    method !== "GET" && route.test(url) ? Response.json({ message: "Not today" }, { status }) : undefined;
}

afterEach(async () => {
  for (const { proposalId } of (await site.local.call("proposals.waiting", {})).proposals)
    await site.local.call("proposals.withdraw", { proposalId });
});

describe.for(devices)("on a $name screen", (device) => {
  test("proposals are ticked and sent together, and each one's outcome is shown", async () => {
    const proposals = [await upsert(), await company("Acme"), await upsert(), await upsert()];
    const page = await site.open(device);
    await press(page, "Tick all 4");
    await inspect(page, "inbox-ticked");
    refuse(/companies/, 400);
    await press(page, "Approve and send ticked");
    expect(await statusesOf(proposals)).toEqual(["applied", "failed", "approved", "approved"]);
    expect(await textOf(page, "[role=alert]")).toContain("Not today");
    expect(await textOf(page, "#results")).toMatch(
      /Applied: 1\. Failed: 1\. Approved, not sent yet: 2\. Sending stops at a failure.*Acme/,
    );
    expect(await textOf(page, "#queue-brevo")).toContain("It waits for an approver or an agent to send it.");
    await inspect(page, "inbox-results");

    const later = await upsert();
    await (await signInApprover(site.local))(later.approvalUrl);
    await press(page, "Send all 2 approved");
    await page.reload();
    expect(await textOf(page, "#results")).toContain("Applied: 2.");
    expect(await statusesOf([...proposals, later])).toEqual(["applied", "failed", "applied", "applied", "approved"]);
  });

  test("after a provider's 500 a proposal says that it is not confirmed, and can be tried again", async () => {
    const proposal = await upsert();
    const page = await site.open(device, proposal.approvalUrl);
    refuse(/contacts/, 500);
    await press(page, "Approve and write to Brevo");
    expect(await textOf(page)).toMatch(/^Sent, not confirmed.*Brevo did not confirm it.*HTTP 500/);
    expect(await textOf(page)).not.toContain("Being sent");
    await inspect(page, "proposal-unanswered");
    await page.goto("/");
    expect(await textOf(page, "#queue-brevo")).toMatch(/Sent, not confirmed.*It waits to be tried again/);

    site.brevoFault = undefined;
    await page.goto(proposal.approvalUrl);
    await press(page, "Try again");
    expect(await textOf(page, "#receipt")).toMatch(/Approved by.*Sent, not confirmed.*HTTP 500.*Applied/);
    expect(await decisionsOn(page)).toEqual([]);
  });
});

test("an approved proposal names the one that it waits for, and stops saying so once it is applied", async () => {
  const [first, second] = [await company("First"), await upsert()];
  const page = await site.open(phone, second.approvalUrl);
  await press(page, "Approve and write to Brevo");
  expect(await textOf(page)).toMatch(/It waits for a decision on “[^”]*First”/);
  expect(await decisionsOn(page)).toEqual(["reject"]);
  await inspect(page, "proposal-behind");
  const inbox = await site.open(phone);
  expect(await textOf(inbox, "#queue-brevo")).toMatch(/It waits for a decision on “[^”]*First”/);

  await (await signInApprover(site.local))(first.approvalUrl);
  await site.local.call("brevo.apply", { connection: "brevo" });
  await page.reload();
  expect(await textOf(page)).toMatch(/^Applied/);
  expect(await textOf(page)).not.toMatch(/not sent|waits/i);
});

test("an earlier proposal's failure is shown as its own, and it can be proposed again", async () => {
  const [first, second] = [await company("Earlier"), await upsert()];
  await (await signInApprover(site.local))(first.approvalUrl);
  const page = await site.open(desktop, second.approvalUrl);
  refuse(/companies/, 400);
  await press(page, "Approve and write to Brevo");
  expect(await textOf(page)).toMatch(/^This one was not sent, since an earlier proposal did not go through.*Earlier/);
  expect(await page.getByRole("alert").count()).toBe(0);
  await inspect(page, "proposal-earlier-failed");
  await press(page, "Apply now");
  expect(await statusesOf([first, second])).toEqual(["failed", "applied"]);

  site.brevoFault = undefined;
  await page.goto(first.approvalUrl);
  await inspect(page, "proposal-failed");
  await press(page, "Propose this again");
  await press(page, "Approve and write to Brevo");
  expect(await textOf(page)).toMatch(/^Applied .*Earlier/);
});

test("a proposal that the provider turned away says so after a reload too, and is approved only once", async () => {
  const proposal = await company("Limited");
  const page = await site.open(phone, proposal.approvalUrl);
  refuse(/companies/, 401);
  await press(page, "Approve and write to Brevo");
  await page.goto(proposal.approvalUrl);
  expect(await textOf(page)).toMatch(/^Could not be sent.*stays approved.*HTTP 401/);
  expect((await textOf(page, "#receipt")).match(/Approved/g)).toHaveLength(1);
  await inspect(page, "proposal-not-sent");
  await press(page, "Check the connection");
  expect(await textOf(page, "h1")).toBe("brevo");
  await page.goBack();
  site.brevoFault = undefined;
  await press(page, "Try again");
  expect(await statusesOf([proposal])).toEqual(["applied"]);
});

test("sending all goes on past what one apply sends", async () => {
  const proposals = [];
  for (let index = 0; index < 52; index++) proposals.push(await company(`Company ${index}`));
  const page = await site.open(desktop, "/?tick=brevo");
  await press(page, "Approve and send ticked");
  expect(await textOf(page, "#results")).toContain("Applied: 52.");
});

test("a note with line breaks that fills the box is accepted as it was typed", async () => {
  const note = `${"No.\n".repeat(249)}Stop`;
  const [rejected, lost] = [await upsert(), await company("Lost")];
  const plan = await (await site.draft({ rows: 1 })).plan();
  const page = await site.open(desktop);
  for (const { approvalUrl } of [rejected, plan]) {
    await page.goto(approvalUrl);
    await page.getByLabel("Note for the agent").fill(note);
    await press(page, "Reject");
  }
  await page.goto(lost.approvalUrl);
  refuse(/companies/, 504);
  await press(page, "Approve and write to Brevo");
  await page.getByLabel("What you found").fill(note);
  await press(page, "No, it did not happen");
  expect(await site.state(rejected.proposalId)).toMatchObject({ status: "rejected", note });
  expect(await site.state(lost.proposalId)).toMatchObject({ status: "failed", note });
  expect(await site.state(plan.planId)).toMatchObject({ status: "rejected", decision: { note } });
});

test.for([phone, desktop])("an email is previewed as it will be sent, on a $name screen", async (device) => {
  const { approvalUrl } = await site.propose("send_email", {
    sender: { email: "hello@shop.example", name: "The Shop" },
    replyTo: "help@shop.example",
    to: "ada@shop.example",
    cc: "copy@shop.example",
    bcc: ["blind@shop.example", "archive@shop.example"],
    subject: "Order {{ params.order }}",
    htmlContent: "<h1>Hello {{ params.name }}</h1><p>Code: {{ params.code }}</p><p>{{ contact.CITY }}</p>",
    params: { order: 1042, name: "Ada <b>" },
  });
  const page = await site.open(device, approvalUrl);
  expect(await textOf(page, "h1")).toContain("Order 1042");
  expect(await textOf(page, "#message dl")).toBe(
    "From hello@shop.example (The Shop) Reply to help@shop.example To ada@shop.example Cc copy@shop.example " +
      "Bcc blind@shop.example archive@shop.example Subject Order 1042",
  );
  expect(await page.frameLocator("iframe").locator("h1").innerText()).toBe("Hello Ada <b>");
  expect(await textOf(page, "#risks")).toMatch(/gap where it uses params\.code.*as written: \{\{ contact\.CITY \}\}/);
  await inspect(page, "proposal-email-filled");
});
