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
import { serveOnLoopback } from "../../support/loopback.ts";

const site = useConsole();

const upsert = (email, FIRSTNAME = "Ada", reason = undefined) =>
  site.propose("upsert_contact", { email, attributes: { FIRSTNAME } }, reason);
const withdraw = ({ proposalId }) => site.local.call("proposals.withdraw", { proposalId });
const email = (rest) =>
  site.propose(
    "send_email",
    { sender: { email: "hello@shop.example" }, to: [{ email: "ada@shop.example" }], ...rest },
    "She asked where her order is.",
  );

describe.for(devices)("on a $name screen", (device) => {
  test("a proposal shows old and new values, lands when approved, and becomes its receipt", async () => {
    const address = `${device.name}@shop.example`;
    site.brevo.addContact({ email: address, attributes: { FIRSTNAME: "Augusta" } });
    const { approvalUrl } = await upsert(address, "Ada", "She asked us to use her short name.");
    const page = await site.open(device, approvalUrl);
    expect(await textOf(page, "h1")).toMatch(new RegExp(`${address}.*Brevo \\(Example Shop`));
    expect(await textOf(page, "figure")).toMatch(/agent's own words.*She asked us/);
    expect(await textOf(page, "#records")).toMatch(/FIRSTNAME was Augusta → becomes Ada/);
    expect(await decisionsOn(page)).toEqual(["approve_and_apply", "approve", "reject"]);
    await inspect(page, "proposal");

    await press(page, "Approve and write to Brevo");
    expect(site.brevo.contact(address).attributes.FIRSTNAME).toBe("Ada");
    expect(page.url()).toBe(approvalUrl);
    expect(await textOf(page, "#receipt")).toMatch(new RegExp(`Approved by ${site.local.ownerEmail}.*Applied`));
    expect(await decisionsOn(page)).toEqual([]);
    await inspect(page, "proposal-receipt");
  });

  test("a rejection's note reaches the agent", async () => {
    const { proposalId, approvalUrl } = await upsert("nobody@shop.example");
    const page = await site.open(device, approvalUrl);
    await page.getByLabel("Note for the agent").fill("Wrong person.");
    await press(page, "Reject");
    expect(await site.state(proposalId)).toMatchObject({ status: "rejected", note: "Wrong person." });
    expect(site.brevo.contact("nobody@shop.example")).toBeUndefined();
  });

  test("the inbox lists the queue in order, and decides only the ticked low-risk proposals together", async () => {
    const [first, second, third] = [
      await upsert("a@shop.example"),
      await upsert("b@shop.example"),
      await upsert("c@shop.example"),
    ];
    const message = await email({ subject: "Your order", textContent: "It is on its way." });
    const page = await site.open(device);
    const items = await page.locator(".queue li").allInnerTexts();
    expect(items.map((item) => /\w+@shop/.exec(item)?.[0]).slice(0, 3)).toEqual(["a@shop", "b@shop", "c@shop"]);
    expect(items[3]).toContain("Sends a message");
    expect(await page.getByRole("checkbox").count()).toBe(3);
    await inspect(page, "inbox");

    await page.getByRole("checkbox").nth(0).check();
    await page.getByRole("checkbox").nth(2).check();
    await press(page, "Approve ticked");
    expect(await textOf(page)).toContain("Approved, not sent yet: 2.");
    const states = await Promise.all([first, second, third].map(({ proposalId }) => site.state(proposalId)));
    expect(states.map(({ status }) => status)).toEqual(["approved", "pending", "approved"]);

    await page.goto(third.approvalUrl);
    expect(await textOf(page, "#ahead")).toContain("It waits behind 2 other proposals");
    await press(page, "Apply now");
    expect(await textOf(page)).toMatch(/It waits for a decision on “[^”]*b@shop/);
    expect((await site.state(first.proposalId)).status).toBe("applied");
    expect(site.brevo.contact("c@shop.example")).toBeUndefined();
    await inspect(page, "proposal-queued");
    await Promise.all([second, third, message].map(withdraw));
  });

  test("a person settles a write whose answer was lost", async () => {
    const { proposalId, approvalUrl } = await site.propose("create_company", { name: `Works ${device.name}` });
    const page = await site.open(device, approvalUrl);
    site.brevo.interrupt({ route: /^POST \/companies/, afterCommit: true, status: 504 });
    await press(page, "Approve and write to Brevo");
    expect(await textOf(page, "#decision")).toContain("Did it reach Brevo?");
    await inspect(page, "proposal-unknown");
    await press(page, "Yes, it happened");
    expect((await site.state(proposalId)).status).toBe("applied");
  });
});

test("a tick in the inbox is bound to the digest that was shown", async () => {
  const proposals = [await upsert("d@shop.example"), await upsert("e@shop.example")];
  const page = await site.open(desktop);
  await page
    .getByRole("checkbox")
    .first()
    .evaluate((box) => {
      box.value = box.value.replace(/:.*/, ":other");
      box.checked = true;
    });
  await press(page, "Approve ticked");
  expect(await textOf(page)).toContain("One was not decided.");
  expect((await site.state(proposals[0].proposalId)).status).toBe("pending");
  await Promise.all(proposals.map(withdraw));
});

test.for([phone, desktop])(
  "an email is previewed with its styles and no script or network, on a $name screen",
  async (device) => {
    const fetched = [];
    const tracker = await serveOnLoopback((request) => Response.json(fetched.push(request.url)));
    const htmlContent = `<meta http-equiv="refresh" content="0;url=${tracker.url}"><link rel="stylesheet" href="${tracker.url}/s">
    <h1 style="color: rgb(20, 102, 60)">On its way</h1><img src="${tracker.url}/pixel" alt="">
    <script>document.querySelector("h1").textContent = "ran"</script>`;
    const proposal = await email({ subject: "Your order", htmlContent });
    const page = await site.open(device, proposal.approvalUrl);
    const heading = page.frameLocator("iframe").locator("h1");
    expect(await heading.innerText()).toBe("On its way");
    expect(await heading.evaluate((element) => getComputedStyle(element).color)).toBe("rgb(20, 102, 60)");
    expect(await textOf(page, "#risks")).toContain("It sends a message");
    await inspect(page, "proposal-email");

    await page.goto(`${proposal.approvalUrl}/message`);
    expect(await textOf(page, "h1")).toBe("On its way");
    tracker.close();
    expect(fetched).toEqual([]);
    await withdraw(proposal);
  },
);

test("markup in values and in an agent's words stays text, and hidden characters are shown", async () => {
  site.brevo.addContact({ email: "eve@shop.example", attributes: { FIRSTNAME: `old ${hostile}` } });
  const proposal = await upsert("eve@shop.example", `${hostile}\u202e${"x".repeat(200)}`, hostile);
  const page = await site.open(phone, proposal.approvalUrl);
  expect(await textOf(page, "blockquote")).toBe(hostile);
  expect(await textOf(page, "#records")).toContain(`old ${hostile} → becomes ${hostile}⟨U+202E⟩`);
  expect(await page.locator("main img, main script").count()).toBe(0);
  await inspect(page, "proposal-hostile");
  await withdraw(proposal);
});

test("while the provider is down, the page says so and offers only rejection", async () => {
  const proposal = await upsert("down@shop.example");
  site.brevoFault = () => new Response("Unavailable", { status: 503 });
  const page = await site.open(phone, proposal.approvalUrl);
  expect(await textOf(page, "[role=alert]")).toContain("cannot be approved now");
  expect(await decisionsOn(page)).toEqual(["reject"]);
  await inspect(page, "proposal-down");
  site.brevoFault = undefined;
  await press(page, "Check again");
  expect(await decisionsOn(page)).toContain("approve");
  await withdraw(proposal);
});

test("a row that was edited after the approval is named on the receipt, and proposed again from there", async () => {
  const shop = await site.draft({ rows: 3 });
  const rows = [1, 2].map((id) => ({ key: { id }, set: { first_name: "Ada" } }));
  const request = { connection: "shop", action: "update", input: { table: shop.name, rows } };
  const { approvalUrl } = await site.local.call("postgres.propose", request);
  const page = await site.open(desktop, approvalUrl);
  await shop.edit(1, { first_name: "Typed early" });
  await press(page, "Approve for later");
  expect(await textOf(page)).toMatch(/has changed since the page showed it.*was Typed early/);
  await press(page, "Approve for later");
  await shop.edit(2, { first_name: "Typed late" });
  await press(page, "Apply now");
  expect(await textOf(page, "#receipt")).toMatch(/Applied in part.*kept back 1 record: id 2\.$/);
  expect(await textOf(page, "#edited")).toMatch(/1 record was edited after the approval.*key › id 2/);
  await inspect(page, "proposal-edited");

  await press(page, "Propose this again");
  expect(await textOf(page, "h1")).toContain("Update 1 row");
  expect(await textOf(page, "#records")).toContain("was Typed late → becomes Ada");
  await press(page, "Reject");
});
