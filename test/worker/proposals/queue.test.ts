import { beforeEach, describe, expect, test } from "vitest";
import { cleanUpProposals } from "../../../src/proposals/cleanup.ts";
import { applyQueue } from "../../../src/proposals/queue.ts";
import { adminToken, approver } from "../../support/callers.ts";
import { DAY } from "../../support/time.ts";
import { call, origin, serve, services } from "../../support/worker.ts";
import { asAgent, company, decide, mail, openAccount, statuses, statusOf, travel, upsert, view } from "./support.ts";

let account;
let brevo;
beforeEach(async () => {
  account = await openAccount();
  brevo = account.brevo;
});

const names = () => brevo.state.companies.map(({ attributes }) => attributes.name);
const settle = (proposalId, outcome) => call("proposals.settle", { proposalId, outcome }, approver);
const dropAnswer = (more) => brevo.interrupt({ route: /^POST/, afterCommit: true, ...more });

describe("the queue", () => {
  test("runs in the order proposed, passes over what has ended, and stops at the first that waits", async () => {
    const ids = [];
    for (const name of "ABCDE") ids.push(await account.pending(company(name)));
    for (const index of [4, 2, 0]) await decide(ids[index]);
    await decide(ids[1], "reject");
    expect(await account.apply()).toMatchObject({
      results: [ids[0], ids[2]].map((proposalId) => ({ proposalId, status: "applied" })),
      waitingOn: { proposalId: ids[3], approvalUrl: `${origin}/proposals/${ids[3]}` },
    });
    expect(await account.apply(ids[4])).toMatchObject({ results: [], waitingOn: { proposalId: ids[3] } });
    expect(names()).toEqual(["A", "C"]);
  });

  test("goes no further than proposalId, and a repeat gives the same status", async () => {
    const ids = [await account.approved(company("A")), await account.approved(company("B"))];
    for (const _ of [1, 2])
      expect((await account.apply(ids[0])).results).toMatchObject([{ proposalId: ids[0], status: "applied" }]);
    expect(names()).toEqual(["A"]);
  });

  test("stops after one that fails, and passes over it the next time", async () => {
    await account.approved(["add_to_list", { list: "No such list", emails: ["jane@example.test"] }]);
    await account.approved(company());
    expect((await account.apply()).results).toMatchObject([{ status: "failed", error: { code: "invalid_input" } }]);
    expect(statuses(await account.apply())).toEqual(["applied"]);
  });

  test("keeps which positions of a list the provider did not take", async () => {
    brevo.addContact({ email: "known@example.test" });
    const id = await account.approved([
      "add_to_list",
      { list: 2, emails: ["known@example.test", "nobody@example.test"] },
    ]);
    await account.apply();
    expect(await view(id)).toMatchObject({ status: "applied", failedPositions: [1], failedCount: 1 });
  });

  test("stops short of the size of a result, and loses no reply", async () => {
    for (const name of "ABCD") await account.approved(company(name));
    account.intercept = () => Response.json({ text: "x".repeat(5_000) });
    const first = await account.apply();
    expect(JSON.stringify(first).length).toBeLessThan(24_000);
    expect(first.next).toMatch(/again/);
    const results = [...first.results, ...(await account.apply()).results];
    expect(results.map(({ reply }) => reply.text.length)).toEqual([5_000, 5_000, 5_000, 5_000]);
  });

  test("an approval does not outlive seven days, even before a sweep", async () => {
    const id = await account.approved(company());
    const late = await account.pending(company());
    travel(7 * DAY + 1_000);
    expect(statuses(await account.apply(id))).toEqual(["expired"]);
    await expect(decide(late)).rejects.toMatchObject({ code: "conflict" });
    expect(account.writes()).toEqual([]);
  });

  test("an unsubscribed contact whose name is changed stays unsubscribed", async () => {
    brevo.addContact({ email: "jane@example.test" });
    await account.approved(upsert("Jane@Example.test", { FIRSTNAME: "Jane" }));
    brevo.unsubscribe("jane@example.test");
    await account.apply();
    expect(brevo.contact("jane@example.test")).toMatchObject({
      emailBlacklisted: true,
      attributes: { FIRSTNAME: "Jane" },
    });
  });
});

describe("a write lands once", () => {
  test("when three callers apply at once, and each is told so", async () => {
    const id = await account.approved(company());
    const replies = await Promise.all([1, 2, 3].map(() => account.apply(id)));
    expect(replies.flatMap(statuses)).toEqual(["applied", "applied", "applied"]);
    expect(account.writes()).toHaveLength(1);
  });

  test("and in order, with only D1 between the callers", async () => {
    for (const name of "ABC") await account.approved(company(name));
    await account.approved(upsert("jane@example.test"));
    await Promise.all([1, 2, 3, 4, 5].map(() => applyQueue(asAgent, account.connection)));
    expect(names()).toEqual(["A", "B", "C"]);
    expect(account.writes()).toHaveLength(4);
  });
});

describe("a definite refusal", () => {
  test.each([
    [429, "rate_limited"],
    [401, "provider_error"],
  ])("with %i leaves it approved, and is not tried again inline", async (status, code) => {
    const id = await account.approved(company());
    await account.approved(company());
    brevo.interrupt({ route: /^POST/, status });
    expect((await account.apply()).results).toMatchObject([
      { status: "approved", httpStatus: status, error: { code } },
    ]);
    expect(account.writes()).toHaveLength(1);
    travel(5_000);
    expect(statuses(await account.apply(id))).toEqual(["applied"]);
  });

  test("includes an outage that is met before anything was written", async () => {
    brevo.addContact({ email: "jane@example.test" });
    await account.approved(["create_company", { name: "Acme", contacts: ["jane@example.test"] }]);
    brevo.interrupt({ route: /^GET/, status: 503 });
    expect(statuses(await account.apply())).toEqual(["approved"]);
    expect(statuses(await account.apply())).toEqual(["applied"]);
  });
});

describe("when the answer is lost", () => {
  test.each([undefined, 504])(
    "(%s), a write that cannot be repeated holds the queue until it is settled",
    async (status) => {
      const proposalId = await account.approved(company("A"));
      await account.approved(company("B"));
      await expect(settle(proposalId, "applied")).rejects.toMatchObject({ code: "conflict" });
      dropAnswer({ status });
      expect(await account.apply()).toMatchObject({ results: [{ status: "unknown" }], waitingOn: { proposalId } });
      travel(DAY);
      expect(await account.apply()).toMatchObject({ results: [], waitingOn: { proposalId, status: "unknown" } });
      await expect(call("proposals.withdraw", { proposalId })).rejects.toMatchObject({ code: "conflict" });
      expect(await settle(proposalId, "applied")).toMatchObject({ status: "applied", code: "settled" });
      await account.apply();
      expect(names()).toEqual(["A", "B"]);
    },
  );

  test("an idempotent write is sent again by the next apply, and cannot be called off meanwhile", async () => {
    const proposalId = await account.approved(upsert("jane@example.test"));
    dropAnswer();
    expect(statuses(await account.apply())).toEqual(["applying"]);
    brevo.interrupt({ route: /^POST/, status: 401 });
    expect(statuses(await account.apply())).toEqual(["applying"]);
    await expect(call("proposals.withdraw", { proposalId })).rejects.toMatchObject({ code: "conflict" });
    expect(statuses(await account.apply())).toEqual(["applied"]);
    expect(brevo.contacts()).toHaveLength(1);
  });

  test("a message is sent again under the same key, and arrives once", async () => {
    await account.approved(mail());
    dropAnswer();
    await account.apply();
    expect(statuses(await account.apply())).toEqual(["applied"]);
    expect(brevo.state.emails).toHaveLength(1);
  });

  test("a message is not sent again once the provider may have forgotten the key", async () => {
    await account.approved(mail());
    dropAnswer();
    await account.apply();
    travel(3_600_000);
    expect(statuses(await account.apply())).toEqual(["unknown"]);
    expect(account.writes()).toHaveLength(1);
  });

  test("a refusal of the repeat does not show that the first try failed", async () => {
    await account.approved(upsert("jane@example.test"));
    dropAnswer();
    await account.apply();
    brevo.interrupt({ route: /^POST/, status: 400 });
    expect(statuses(await account.apply())).toEqual(["unknown"]);
  });

  test("five times, a person takes over", async () => {
    await account.approved(upsert("jane@example.test"));
    dropAnswer({ status: 500, times: 9 });
    const seen = [];
    for (let tries = 0; tries < 6; tries++) seen.push(...statuses(await account.apply()));
    expect(seen).toEqual(["applying", "applying", "applying", "applying", "unknown"]);
  });

  test("nothing is repeated at a new address", async () => {
    await account.approved(upsert("jane@example.test"));
    dropAnswer();
    await account.apply();
    const config = { ...account.config, baseUrl: `${serve(brevo.fetch)}/v3` };
    await call("connections.update", { name: account.connection, config, confirm: true }, adminToken);
    expect(statuses(await account.apply())).toEqual(["unknown"]);
    expect(account.writes()).toHaveLength(1);
  });
});

describe("when the sender stops dead", () => {
  /** Starts an apply outside the object, and freezes it at its write. Gives what lets it go on. */
  async function freeze(moment) {
    const [reached, thawed] = [Promise.withResolvers(), Promise.withResolvers()];
    const fetch = async (url, init) => {
      if (init.method === "GET") return services.fetch(url, init);
      const response = moment === "after" && (await services.fetch(url, init));
      reached.resolve();
      await thawed.promise;
      return response || services.fetch(url, init);
    };
    const applying = applyQueue({ ...asAgent, services: { ...services, fetch } }, account.connection);
    await reached.promise;
    return () => {
      thawed.resolve();
      return applying;
    };
  }

  test.each(["before", "after"])(
    "%s the send, a write that cannot be repeated is unknown, never done",
    async (moment) => {
      const id = await account.approved(company());
      const thaw = await freeze(moment);
      expect(await statusOf(id)).toBe("applying");
      expect(statuses(await account.apply())).toEqual(["unknown"]);
      expect(names()).toHaveLength(moment === "after" ? 1 : 0);
      // If it was only slow, what it learns is kept.
      await thaw();
      expect(await statusOf(id)).toBe("applied");
      expect(names()).toHaveLength(1);
    },
  );

  test.each(["before", "after"])("%s the send, a message with a key still arrives once", async (moment) => {
    await account.approved(mail());
    const thaw = await freeze(moment);
    expect(statuses(await account.apply())).toEqual(["applied"]);
    await thaw();
    expect(brevo.state.emails).toHaveLength(1);
  });

  test("and nobody applies again, the sweep hands it to a person", async () => {
    const id = await account.approved(company());
    const thaw = await freeze("after");
    await cleanUpProposals(services);
    expect(await statusOf(id)).toBe("applying");
    travel(16 * 60_000);
    await cleanUpProposals(services);
    expect(await statusOf(id)).toBe("unknown");
    await thaw();
  });
});
