import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, test } from "vitest";
import { sealContent } from "../../../src/proposals/content.ts";
import { listProposals } from "../../../src/proposals/reading.ts";
import { adminToken, agent, approver, owner, reader, viewer } from "../../support/callers.ts";
import { call, origin, serve, services } from "../../support/worker.ts";
import {
  asAgent,
  company,
  decide,
  mail,
  openAccount,
  statuses,
  statusOf,
  storedText,
  upsert,
  view,
} from "./support.ts";

let account;
beforeEach(async () => {
  account = await openAccount();
});

const listed = async () => (await listProposals(asAgent, { connection: account.connection })).items;
const review = (proposalId) => call("proposals.review", { proposalId }, viewer);
const automatic = (actions, caller = owner) =>
  call("connections.setAutomatic", { name: account.connection, actions }, caller);

describe("proposing", () => {
  test("sends nothing, and gives the id and the page", async () => {
    const { proposalId, ...rest } = await account.propose(upsert("jane@example.test"));
    expect(rest).toMatchObject({ status: "pending", approvalUrl: `${origin}/proposals/${proposalId}` });
    expect(account.writes()).toEqual([]);
  });

  test.each([
    [["upsert_contcat", {}], /upsert_contact/],
    [["constructor", {}], /no action/],
    [upsert("no address"), /input\.email/],
    [upsert("jane@example.test", { FIRSTNAM: "Jane" }), /FIRSTNAME/],
    [["upsert_contact", "{not json"], /not valid JSON/],
  ])("%j is refused with its cause, and nothing is stored", async (write, cause) => {
    const error = await account.propose(write).catch((thrown) => thrown);
    expect(error.code).toBe("invalid_input");
    expect(`${error.message} ${error.next}`).toMatch(cause);
    expect(await listed()).toEqual([]);
  });

  test("an input past the size limit is refused, and one just within it is kept", async () => {
    const sized = (bytes) => ["send_email", { ...mail()[1], textContent: "x".repeat(bytes) }];
    await expect(account.propose(sized(1_400_000))).rejects.toMatchObject({ code: "limit_exceeded" });
    await account.propose(sized(1_290_000));
    const { bytes } = await env.DB.prepare("select max(length(sealed_input)) as bytes from proposals").first();
    expect(bytes).toBeLessThan(1_900_000);
  });

  test("an object that arrives as JSON text is the same input, at any level", async () => {
    const input = { email: "jane@example.test", attributes: { FIRSTNAME: '{"stays": "text"}' } };
    const spellings = [
      input,
      JSON.stringify(input),
      { attributes: JSON.stringify(input.attributes), email: input.email },
    ];
    for (const each of spellings) await account.propose(["upsert_contact", each], { requestKey: "one" });
    const [{ proposalId }, ...others] = await listed();
    expect(others).toEqual([]);
    expect((await view(proposalId)).input).toEqual(input);
  });

  test("a requestKey gives one proposal however often it is sent, and refuses another input", async () => {
    const propose = (name) => account.propose(company(name), { requestKey: "acme" });
    const ids = new Set((await Promise.all([1, 2, 3].map(() => propose("Acme")))).map((each) => each.proposalId));
    expect(ids.size).toBe(1);
    await decide([...ids][0], "approve_and_apply");
    expect(await propose("Acme")).toMatchObject({ proposalId: [...ids][0], status: "applied" });
    await expect(propose("Other")).rejects.toMatchObject({ code: "conflict" });
    expect(account.brevo.state.companies).toHaveLength(1);
  });
});

describe("deciding", () => {
  test("the review shows live values beside the new ones, and what it waits behind", async () => {
    const ahead = await account.pending(company());
    const id = await account.pending(upsert("jane@example.test", { FIRSTNAME: "Jane" }));
    account.brevo.addContact({ email: "jane@example.test", attributes: { FIRSTNAME: "Janet" } });
    expect(await review(id)).toMatchObject({
      account: expect.stringContaining("Example Shop"),
      preview: { changes: [{ before: { FIRSTNAME: "Janet" }, after: { FIRSTNAME: "Jane" } }] },
      waitsBehind: [{ proposalId: ahead, summary: "Create the company Acme" }],
    });
    account.brevo.faults.ipBlocked = true;
    expect(await review(id)).toMatchObject({
      unavailable: { code: "provider_error" },
      input: { email: "jane@example.test" },
    });
    expect(await statusOf(id)).toBe("pending");
  });

  test("no token and no viewer decides, settles or sets policy", async () => {
    const proposalId = await account.pending(company());
    const { digest } = await review(proposalId);
    for (const caller of [agent, adminToken, viewer]) {
      for (const attempt of [
        () => call("proposals.decide", { proposalId, digest, decision: "approve" }, caller),
        () => call("proposals.decideMany", { decisions: [{ proposalId, digest }], decision: "approve" }, caller),
        () => call("proposals.settle", { proposalId, outcome: "applied" }, caller),
        () => automatic(["create_company"], caller),
      ]) {
        await expect(attempt()).rejects.toMatchObject({ code: "forbidden" });
      }
    }
    expect(await statusOf(proposalId)).toBe("pending");
  });

  test("a decision must name this proposal's digest", async () => {
    const [first, proposalId] = [await account.pending(company()), await account.pending(company())];
    const decision = { proposalId, digest: (await review(first)).digest, decision: "approve" };
    await expect(call("proposals.decide", decision, approver)).rejects.toMatchObject({ code: "conflict" });
  });

  test("a rejection is final, and the agent reads its note", async () => {
    const id = await account.approved(company());
    await decide(id, "reject", "We have that one");
    await expect(decide(id, "approve", "Changed my mind")).rejects.toMatchObject({ code: "conflict" });
    expect((await account.apply(id)).results).toMatchObject([{ status: "rejected", note: "We have that one" }]);
    expect(account.writes()).toEqual([]);
  });

  test("of two decisions at once, one stands with its own note", async () => {
    const id = await account.pending(company());
    await Promise.all([decide(id, "reject", "first"), decide(id, "reject", "second")]);
    expect((await review(id)).history).toMatchObject([{ status: "rejected", by: { name: approver.name } }]);
    expect(await view(id)).toMatchObject({
      note: expect.stringMatching(/first|second/),
      decision: { approved: false },
    });
  });

  test("a list approves only routine proposals", async () => {
    const ids = [await account.pending(company()), await account.pending(mail())];
    const decisions = await Promise.all(ids.map(async (id) => ({ proposalId: id, digest: (await review(id)).digest })));
    const approve = (some) => call("proposals.decideMany", { decisions: some, decision: "approve" }, approver);
    await expect(approve(decisions)).rejects.toMatchObject({ code: "forbidden" });
    expect(await statusOf(ids[0])).toBe("pending");
    expect(statuses(await approve(decisions.slice(0, 1)))).toEqual(["approved"]);
  });

  test("withdrawing can be repeated, and is too late once it is sent", async () => {
    const [unwanted, sent] = [await account.approved(company()), await account.approved(company())];
    for (const _ of [1, 2])
      expect((await call("proposals.withdraw", { proposalId: unwanted })).status).toBe("withdrawn");
    expect((await account.apply()).results).toMatchObject([{ proposalId: sent, status: "applied" }]);
    await expect(call("proposals.withdraw", { proposalId: sent })).rejects.toMatchObject({ code: "conflict" });
  });

  test("a token limited to other connections finds nothing of it", async () => {
    const proposalId = await account.approved(company());
    const other = await openAccount();
    const caller = { ...agent, connections: [other.connection] };
    for (const id of ["proposals.review", "proposals.withdraw"]) {
      await expect(call(id, { proposalId }, caller)).rejects.toMatchObject({ code: "not_found" });
    }
    for (const { connection } of [account, other]) {
      await expect(call("brevo.apply", { connection, proposalId }, caller)).rejects.toMatchObject({
        code: "not_found",
      });
    }
    expect(await listProposals({ ...asAgent, caller }, {})).toEqual({ items: [] });
    expect(await call("proposals.waiting", {}, caller)).toEqual({ proposals: [], total: 0 });
    await expect(other.apply(proposalId)).rejects.toMatchObject({ code: "invalid_input" });
    await expect(call("brevo.apply", { connection: account.connection }, reader)).rejects.toMatchObject({
      code: "forbidden",
    });
  });
});

describe("automatic actions", () => {
  test("need no person, unless the input is hazardous", async () => {
    await automatic(["upsert_contact", "send_email", "delete_contact", "resubscribe"]);
    const proposal = await account.propose(upsert("jane@example.test"));
    expect(proposal.status).toBe("approved");
    expect(proposal.approvalUrl).toBeUndefined();
    const jane = { email: "jane@example.test" };
    for (const write of [mail(), ["delete_contact", jane], ["resubscribe", jane], company()]) {
      expect((await account.propose(write)).status).toBe("pending");
    }
    expect(statuses(await account.apply())).toEqual(["applied"]);
  });

  test("wait for a person again when the policy is taken back, unlike what a person approved", async () => {
    const signed = await account.approved(company());
    await automatic(["create_company", "upsert_contact"]);
    const ids = [signed, await account.pending(company()), await account.pending(upsert("jane@example.test"))];
    await automatic(["upsert_contact"]);
    expect(await Promise.all(ids.map(statusOf))).toEqual(["approved", "pending", "approved"]);
  });
});

describe("what was approved", () => {
  test("is void, with the policy and any open page, once the address changes", async () => {
    await automatic(["upsert_contact"]);
    const proposalId = await account.approved(company());
    const { digest } = await review(proposalId);
    const config = { ...account.config, baseUrl: `${serve(account.brevo.fetch)}/v3` };
    await call("connections.update", { name: account.connection, config, confirm: true }, adminToken);

    expect(await account.apply()).toMatchObject({ results: [], waitingOn: { proposalId } });
    const stale = call("proposals.decide", { proposalId, digest, decision: "approve" }, approver);
    await expect(stale).rejects.toMatchObject({ code: "conflict" });
    expect((await account.propose(upsert("jane@example.test"))).status).toBe("pending");
    expect((await decide(proposalId, "approve_and_apply")).status).toBe("applied");
  });

  test("does not pass to a new connection of the same name", async () => {
    const id = await account.approved(company());
    await call("connections.delete", { name: account.connection }, adminToken);
    await call(
      "connections.create",
      { name: account.connection, connector: "brevo", config: account.config },
      adminToken,
    );
    expect((await account.apply()).results).toEqual([]);
    expect((await review(id)).proposal).toMatchObject({ status: "withdrawn", code: "connection_deleted" });
  });

  test.each([
    ["its sealed input", "sealed_input = ?1"],
    ["its sealed input and digest", "sealed_input = ?1, digest = ?2"],
    ["its action", "action = 'create_deal'"],
  ])("is refused after a change in D1 to %s", async (_, change) => {
    const id = await account.approved(company());
    const connectionId = await env.DB.prepare("select connection_id from proposals where id = ?")
      .bind(id)
      .first("connection_id");
    const subject = { id, connectionId, action: "create_company" };
    const forged = await sealContent(services, subject, { nonce: crypto.randomUUID(), input: { name: "Forged" } });
    await env.DB.prepare(`update proposals set ${change} where id = ?3`)
      .bind(forged.sealedInput, forged.digest, id)
      .run();
    expect((await account.apply()).results).toMatchObject([
      { status: "failed", code: "digest_mismatch", error: { code: "conflict" } },
    ]);
    expect(account.writes()).toEqual([]);
  });

  test("is what a decision says, not what the status column says", async () => {
    const id = await account.pending(company());
    await env.DB.prepare("update proposals set status = 'approved' where id = ?").bind(id).run();
    expect(statuses(await account.apply())).toEqual(["failed"]);
    expect(account.writes()).toEqual([]);
  });
});

test("the database refuses to change or delete a decision", async () => {
  await account.approved(company());
  for (const sql of [
    "update proposal_events set digest = ''",
    "replace into proposal_events select * from proposal_events",
    "delete from proposal_events",
    "delete from proposals",
  ]) {
    await expect(env.DB.prepare(sql).run()).rejects.toThrow(/append-only/);
  }
});

test("no input, reason, key, note, reply or error text is stored in the clear", async () => {
  const write = upsert("marker-1@example.test", { FIRSTNAME: "marker-2" });
  const { proposalId } = await account.propose(write, { reason: "marker-3", requestKey: "marker-4" });
  await decide(proposalId, "approve", "marker-5");
  await account.approved(company());
  const replies = [[{ id: "marker-6" }], [{ message: "marker-7" }, { status: 400 }]];
  account.intercept = (request) =>
    request.method === "GET" ? account.brevo.fetch(request) : Response.json(...replies.shift());

  const [applied, failed] = (await account.apply()).results;
  expect(applied.reply).toEqual({ id: "marker-6" });
  expect(failed).toMatchObject({
    status: "failed",
    httpStatus: 400,
    error: { message: expect.stringContaining("marker-7") },
  });
  expect(await storedText()).not.toContain("marker-");
  const later = [await account.apply(proposalId), await review(proposalId), await review(failed.proposalId)];
  expect(JSON.stringify(later)).not.toMatch(/marker-[67]/);
});
