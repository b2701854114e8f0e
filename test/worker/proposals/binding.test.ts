import { beforeEach, describe, expect, test } from "vitest";
import { approver } from "../../support/callers.ts";
import { call } from "../../support/worker.ts";
import { openAccount } from "./support.ts";

const email = "jane@example.test";
const draft = { name: "Spring", subject: "Sale", sender: "hello@shop.example", templateId: 1, lists: [2] };
const send = ["send_campaign", { campaign: "Spring" }];
const changed = { status: "failed", error: { code: "conflict" } };

let account;
let state;
beforeEach(async () => {
  account = await openAccount();
  state = account.brevo.state;
});

async function applied(write) {
  await account.approved(write);
  return (await account.apply()).results[0];
}

describe("an approval covers the message that the person saw", () => {
  test("a draft that stayed as it was is sent", async () => {
    await applied(["create_campaign", draft]);
    expect(await applied(send)).toMatchObject({ status: "applied" });
    expect(state.campaigns).toMatchObject([{ status: "sent" }]);
  });

  test.each([
    ["subject", { subject: "Other" }],
    ["content", { htmlContent: "<p>Something else</p>" }],
    ["reply address", { replyTo: "other@example.test" }],
    ["audience", { recipients: { lists: [2], exclusionLists: [], segments: [9] } }],
    ["identity", { id: 77 }],
  ])("a draft whose %s changed after the approval is not sent", async (_, edit) => {
    await applied(["create_campaign", draft]);
    await account.approved(send);
    Object.assign(state.campaigns[0], edit);
    expect((await account.apply()).results).toMatchObject([changed]);
    expect(state.campaigns).toMatchObject([{ status: "draft" }]);
  });

  test("the page never shows another draft than the one that would go out", async () => {
    await applied(["create_campaign", draft]);
    const proposalId = await account.pending(send);
    state.campaigns[0].subject = "Harmless";
    const { preview, unavailable } = await call("proposals.review", { proposalId }, approver);
    expect([preview, unavailable?.code]).toEqual([undefined, "conflict"]);
  });

  test("a draft that does not exist yet cannot be put up for sending", async () => {
    await expect(account.propose(send)).rejects.toMatchObject({ code: "invalid_input" });
  });

  test("an email whose template changed after the approval is not sent", async () => {
    const write = ["send_email", { to: email, templateId: 1 }];
    expect(await applied(write)).toMatchObject({ status: "applied" });
    await account.approved(write);
    state.templates[0].htmlContent = "<p>Something else</p>";
    expect((await account.apply()).results).toMatchObject([changed]);
    expect(state.emails).toHaveLength(1);
  });
});

test.each(["add_to_list", "remove_from_list"])("%s does not follow a name to another list", async (action) => {
  const first = account.brevo.addList("News");
  await account.approved([action, { list: "News", emails: [email] }]);
  state.lists.find(({ id }) => id === first).name = "Old news";
  account.brevo.addList("News");
  expect((await account.apply()).results).toMatchObject([changed]);
  expect(account.writes()).toEqual([]);
});

test("an address that was unsubscribed, then deleted in Brevo, comes back blocked", async () => {
  await applied(["unsubscribe", { email }]);
  account.brevo.deleteContact(email);
  const proposalId = await account.pending(["upsert_contact", { email, listIds: [2] }]);
  const { preview } = await call("proposals.review", { proposalId }, approver);
  await call("proposals.withdraw", { proposalId });
  await applied(["upsert_contact", { email, listIds: [2] }]);
  expect(account.brevo.contact(email)).toMatchObject({ emailBlacklisted: true, listIds: [] });
  expect(preview.notes).toEqual([expect.stringContaining("created blocked")]);
});
