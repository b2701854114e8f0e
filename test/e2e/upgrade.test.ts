// Today's Worker opens what each release stored. `test/upgrade/history.ts` says how each sync came to its state.
// The tests use only pages, operations and what the providers receive, so they hold however the storage is migrated.
// They share one installation and run in order.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { packageRoot } from "../../src/cli/paths.ts";
import { signInApprover } from "../support/approver.ts";
import { capturedReleases, readFixture } from "../upgrade/fixture.ts";
import { clockFrom, createInstallation, origin } from "../upgrade/installation.ts";
import { emailOf, emailsOf, range, startProviders, webhookUrl } from "../upgrade/providers.ts";

describe.each(capturedReleases())("after an upgrade from %s", (release) => {
  const { storage, client, providers: saved } = readFixture(release);
  const { plans, proposals, runs } = client;
  let clock, providers, installation, approve;

  beforeAll(async () => {
    clock = clockFrom(client.capturedAt);
    providers = await startProviders(clock, saved);
    installation = createInstallation(packageRoot, clock, providers);
    await installation.restore(storage);
    await installation.start();
    approve = await signInApprover({ ...client, url: installation.url });
  });
  afterAll(async () => {
    await installation?.remove();
    await providers?.shop.drop();
  });

  const call = (id, input) => installation.call(client.agentToken, id, input);
  const get = (id) => call("state.get", { id, waitSeconds: 30 });
  const run = (sync, input) => call("syncs.run", { sync, waitSeconds: 30, ...input });
  const apply = (planId) => call("syncs.apply", { planId, waitSeconds: 30 });
  const approveById = async (id) => approve((await call("state.get", { id })).approvalUrl);
  const rejectedOf = async (sync) => (await call("syncs.explain", { sync })).records;
  const succeeded = (counts = {}) => ({ status: "succeeded", counts });

  /** A sync's addresses in all requests since the upgrade, each as often as it was sent. */
  const requested = (sync, isDelete) =>
    providers.writes
      .filter(({ method }) => (method === "DELETE") === isDelete)
      .flatMap(({ emails }) => emails.filter((email) => email.startsWith(`${sync}-`)))
      .sort();
  const written = (sync) => requested(sync, false);
  const deleted = (sync) => requested(sync, true);
  const inCrm = (sync) => [...providers.crm.received.keys()].filter((email) => email.startsWith(`${sync}-`)).sort();
  const sorted = (sync, ids) => emailsOf(sync, ids).sort();

  async function runAndFullPass(sync) {
    expect(await run(sync)).toMatchObject(succeeded());
    expect(await run(sync, { full: true })).toMatchObject(succeeded());
  }

  test.each([
    ["an apply", "applying", 20],
    ["a full pass", "running", 18],
  ])("%s in flight ends by itself, and sends only what was not delivered", async (_, sync, insert) => {
    expect(await get(runs[sync])).toMatchObject(succeeded({ insert, delete: 0 }));
    expect(written(sync)).toEqual(sorted(sync, range(5, 20)));
    expect(inCrm(sync)).toEqual(sorted(sync, range(1, 20)));
    expect(deleted(sync)).toEqual([]);
  });

  test("an open import is polled until it ends, and is not sent again", async () => {
    const polls = () => providers.brevo.requests.filter(({ path }) => path.startsWith("/processes"));
    await expect.poll(polls, { timeout: 30_000 }).not.toEqual([]);
    expect((await call("state.get", { id: runs.imported })).status).toBe("running");
    providers.brevo.finishImports();
    expect(await get(runs.imported)).toMatchObject(succeeded({ insert: 30 }));
    await runAndFullPass("imported");
    expect(written("imported")).toEqual([]);
  });

  test("held deletes, rejected records and deferred records are still counted and listed", async () => {
    expect(await call("syncs.get", { sync: "leavers" })).toMatchObject({ heldDeletes: 7, planId: plans.heldDeletes });
    expect(await call("syncs.get", { sync: "drifted" })).toMatchObject({ deferred: 1 });
    expect(await call("syncs.get", { sync: "members" })).toMatchObject({ rejected: 2 });
    expect(await rejectedOf("customers")).toMatchObject([{ key: "2", reason: "invalid_number:AGE" }]);
    expect(await rejectedOf("members")).toMatchObject([
      { key: "2", reason: "refused" },
      { key: "3", reason: "keeps_failing" },
    ]);
    expect(await rejectedOf("trials")).toMatchObject([{ key: "1", reason: "delete_refused" }]);
    expect(await rejectedOf("sheet")).toContainEqual(expect.objectContaining({ reason: "missing_key:id" }));
  });

  test("a live sync's history starts at its live revision", async () => {
    const { history } = await call("syncs.get", { sync: "customers", history: true });
    expect(history).toMatchObject([
      { revision: 1, live: true, planId: plans.customers, approvedBy: { kind: "person" } },
    ]);
  });

  test("an applied plan gives its first run again", async () => {
    const { status, runId } = await get(plans.customers);
    expect(status).toBe("applied");
    expect(await apply(plans.customers)).toMatchObject({ runId, ...succeeded({ insert: 11, rejected: 1 }) });
    expect(written("customers")).toEqual([]);
  });

  test("a run and a full pass of a sheet send nothing", async () => {
    await runAndFullPass("sheet");
    expect([...written("sheet"), ...deleted("sheet")]).toEqual([]);
  });

  test("a run and a full pass of a mirror only take those who had left the source off its list", async () => {
    const [kept, forgotten] = emailsOf("customers", [4, 5]);
    const before = structuredClone(providers.brevo.contact(kept));
    expect(await run("customers")).toMatchObject(succeeded({ insert: 0, update: 0, delete: 0 }));
    expect(await run("customers", { full: true })).toMatchObject(succeeded({ insert: 0, update: 0, delete: 0 }));
    expect([written("customers"), deleted("customers")]).toEqual([[kept, forgotten], []]);
    const { emailBlacklisted, attributes, listIds } = providers.brevo.contact(kept);
    expect([emailBlacklisted, attributes, [...listIds]]).toEqual([true, before.attributes, []]);
    expect(providers.brevo.contact(forgotten)).toBeUndefined();
  });

  test("an approved plan applies exactly its records, and the next run delivers what changed since", async () => {
    await providers.shop.changeUnstamped("approved", 2, { name: "Changed" });
    await providers.shop.add("approved", [5]);
    expect(await apply(plans.approved)).toMatchObject(succeeded({ insert: 3, deferred: 1 }));
    expect(written("approved")).toEqual(sorted("approved", [1, 3, 4]));
    expect(await run("approved")).toMatchObject(succeeded());
    expect(written("approved")).toEqual(sorted("approved", range(1, 5)));
  });

  test("a pending plan still waits for a person, and applies once it is approved", async () => {
    expect(await apply(plans.pending)).toMatchObject({ status: "awaiting_approval" });
    expect(written("pending")).toEqual([]);
    await approveById(plans.pending);
    expect(await apply(plans.pending)).toMatchObject(succeeded({ insert: 4 }));
    expect(written("pending")).toEqual(sorted("pending", range(1, 4)));
  });

  test("a live sync's plan still applies, and needs nobody", async () => {
    expect(await apply(plans.ready)).toMatchObject(succeeded({ insert: 1, update: 1 }));
    expect(written("ready")).toEqual(sorted("ready", [1, 2]));
  });

  test("held deletes wait for a person, and then take a renamed record's old copy too", async () => {
    expect(await apply(plans.heldDeletes)).toMatchObject({ status: "awaiting_approval" });
    expect(deleted("leavers")).toEqual([]);
    await approveById(plans.heldDeletes);
    expect(await apply(plans.heldDeletes)).toMatchObject(succeeded({ delete: 7 }));
    expect(deleted("leavers")).toEqual(sorted("leavers", range(1, 7)));
    expect(inCrm("leavers")).toEqual(sorted("leavers", ["7-new", 8, 9, 10]));
    expect(written("leavers")).toEqual([]);
  });

  test("a deferred record goes with the next run, alone", async () => {
    expect(await run("drifted")).toMatchObject(succeeded());
    expect(written("drifted")).toEqual([emailOf("drifted", 2)]);
    expect(providers.crm.received.get(emailOf("drifted", 2)).name).toBe("Changed");
  });

  test("a write that got no answer is repeated, or deleted if its record has left the source", async () => {
    expect(await run("unanswered")).toMatchObject(succeeded());
    expect(written("unanswered")).toEqual([emailOf("unanswered", 4)]);
    expect(inCrm("unanswered")).toEqual(sorted("unanswered", [1, 2, 4]));
  });

  test("a refused delete is tried again by a full pass", async () => {
    await runAndFullPass("trials");
    expect(inCrm("trials")).toEqual(sorted("trials", range(3, 6)));
    expect(written("trials")).toEqual([]);
  });

  test("rejected records stay parked until they are corrected or retried", async () => {
    expect(await run("members")).toMatchObject(succeeded());
    expect(written("members")).toEqual([]);
    await providers.shop.change("members", 2, { email: emailOf("members", 2) });
    await call("syncs.control", { sync: "members", action: "retry_rejected" });
    expect(await run("members")).toMatchObject(succeeded());
    expect(written("members")).toEqual(sorted("members", [2, 3]));
    expect(await rejectedOf("members")).toEqual([]);
  });

  test("an upsert that becomes a mirror deletes what had left, and what a rename left behind", async () => {
    const { definition } = await call("syncs.get", { sync: "members" });
    await call("syncs.save", { ...definition, mode: "mirror" });
    const { planId } = await call("syncs.dryRun", { sync: "members" });
    await approveById(planId);
    expect(await apply(planId)).toMatchObject(succeeded());
    expect(await run("members")).toMatchObject(succeeded());
    expect(deleted("members")).toEqual(sorted("members", [4, 5]));
    expect(inCrm("members")).toContain(emailOf("members", "5-new"));
  });

  test("insert_only still knows whom it left alone, when their address changes", async () => {
    await providers.shop.change("newcomers", 1, { email: emailOf("newcomers", "1-new") });
    await providers.shop.add("newcomers", [5]);
    await runAndFullPass("newcomers");
    expect(written("newcomers")).toEqual([emailOf("newcomers", 5)]);
  });

  test("an erased person stays out, also under a new key", async () => {
    const email = emailOf("customers", 3);
    await providers.shop.change("customers", 3, { name: "Changed" });
    await providers.shop.add("customers", [30], { email });
    await providers.shop.change("customers", 6, { name: "Changed" });
    expect(await run("customers")).toMatchObject(succeeded());
    expect(written("customers")).toEqual(sorted("customers", [4, 5, 6]));
    expect(providers.brevo.contact(email)).toBeUndefined();
  });

  test("opt-outs hold for people who come back, though Brevo has forgotten one or the address is new", async () => {
    await providers.shop.add("customers", [4], { email: emailOf("customers", "4-new") });
    await providers.shop.add("customers", [50], { email: emailOf("customers", 5) });
    expect(await run("customers")).toMatchObject(succeeded());
    for (const email of emailsOf("customers", [4, "4-new", 5]))
      expect(providers.brevo.contact(email), email).toMatchObject({ emailBlacklisted: true });
  });

  test("proposals keep their status, their input and their place in the queue", async () => {
    for (const [status, { id, request }] of Object.entries(proposals))
      expect(await call("brevo.propose", request)).toMatchObject({ proposalId: id, status });
    await call("brevo.apply", { connection: "brevo" });
    expect(written("proposed")).toEqual([emailOf("proposed", "approved")]);
    await approveById(proposals.pending.id);
    await call("brevo.apply", { connection: "brevo" });
    expect(written("proposed")).toEqual(sorted("proposed", ["approved", "pending"]));
    expect(providers.brevo.contact(emailOf("proposed", "pending")).attributes.FIRSTNAME).toBe("pending");
  });

  test("the webhook still hears what waits for a person", async () => {
    const { proposalId } = await call("brevo.propose", { ...proposals.pending.request, requestKey: "after" });
    await installation.tick();
    const notices = () => providers.writes.filter(({ url }) => url === webhookUrl).map(({ body }) => body);
    await expect.poll(notices, { timeout: 10_000 }).toContainEqual(expect.stringContaining(proposalId));
  });

  test("a session and tokens work, each as far as before", async () => {
    const page = await installation.send("/settings/tokens", { headers: { cookie: client.cookie } });
    expect(await page.text()).toContain("Brevo only");
    const reach = async (token) =>
      (await installation.call(token, "connections.list")).connections.map(({ name }) => name).sort();
    expect(await reach(client.adminToken)).toEqual(["brevo", "crm", "sheet", "shop"]);
    expect(await reach(client.limitedToken)).toEqual(["brevo"]);
    await expect(installation.call(client.limitedToken, "brevo.apply", { connection: "brevo" })).rejects.toMatchObject({
      code: "forbidden",
    });
  });

  test("an OAuth grant works, can be refreshed twice at once, and outlives its client's next sign-in", async () => {
    const { clientId, accessToken, refreshToken } = client.grant;
    const { oauth, send } = installation;
    const statusWith = async (token) =>
      (await send("/api/syncs.list", { method: "POST", headers: { authorization: `Bearer ${token}` } })).status;
    const statuses = (grants) => Promise.all(grants.map(({ access_token }) => statusWith(access_token)));
    const refreshAll = (tokens) => Promise.all(tokens.map((token) => oauth.refresh(clientId, token)));
    expect(await statusWith(accessToken)).toBe(200);

    const flow = oauth.begin(clientId, "https://app.example.test/callback", { resource: `${origin}/api` });
    const body = new URLSearchParams({ decision: "approve", scope: "read" });
    const allowed = await send(flow.path, { method: "POST", body, headers: { origin, cookie: client.cookie } });
    const second = await flow.redeem(allowed.headers.get("location"));

    const first = [...(await refreshAll([refreshToken, refreshToken])), ...(await refreshAll([refreshToken]))];
    const next = await refreshAll(first.map((grant) => grant.refresh_token));
    expect(await statuses([...first, ...next])).toEqual(Array(6).fill(200));
    expect(await statusWith(accessToken)).toBe(200);
    expect((await oauth.refresh(clientId, refreshToken)).error).toBe("invalid_grant");

    // KV still holds the release's copy of the grant and of its tokens.
    await oauth.revoke(clientId, next[0].refresh_token);
    expect(await statuses([{ access_token: accessToken }, next[1], second])).toEqual([401, 401, 200]);
    expect((await oauth.refresh(clientId, refreshToken)).error).toBe("invalid_grant");
  });

  test("two days later the schedule runs, and full passes repeat only requests that never got an answer", async () => {
    await installation.stop();
    clock.offset += 48 * 3_600_000;
    providers.writes.length = 0;
    await installation.start();

    await installation.tick();
    const { lastRun } = await call("syncs.get", { sync: "customers" });
    expect(await get(lastRun.runId)).toMatchObject({ status: "succeeded", startedBy: { kind: "schedule" } });
    const { syncs } = await call("syncs.list");
    expect(syncs).toHaveLength(14);
    for (const { name } of syncs) expect(await run(name, { full: true }), name).toMatchObject(succeeded());

    const unanswered = [
      ...emailsOf("applying", range(5, 16)),
      ...emailsOf("running", range(5, 16)),
      ...emailsOf("members", [1, 3]),
      ...emailsOf("unanswered", [3, 4]),
      emailOf("trials", 2),
    ];
    const sent = providers.writes.flatMap(({ emails }) => emails);
    expect(sent.filter((email) => !unanswered.includes(email))).toEqual([]);
    // The release left these two unconfirmed, and nothing since the upgrade has sent them.
    expect(written("members")).toContain(emailOf("members", 1));
    expect(deleted("trials")).toContain(emailOf("trials", 2));
  });
});
