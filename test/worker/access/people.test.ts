import { env } from "cloudflare:workers";
import { afterEach, describe, expect, test, vi } from "vitest";
import { countAttempt } from "../../../src/access/attempts.ts";
import { api, cookieOf, password, send, signedIn, submit } from "../../support/site.ts";
import { DAY } from "../../support/time.ts";
import { call, origin, services } from "../../support/worker.ts";

const ownerEmail = "owner@example.test";
const later = (ms) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms });
const opens = async (cookie) => (await send("/account", { headers: { cookie } })).status === 200;
const keyOf = ({ url }) => new URL(url).searchParams.get("key");
const signIn = (email, given, from = "192.0.2.1") =>
  submit("/sign-in", { email, password: given }, { "cf-connecting-ip": from });

afterEach(() => vi.useRealTimers());

describe("first run", () => {
  test("a stranger who finds the address cannot claim it", async () => {
    expect((await send("/sign-in")).headers.get("location")).toBe("/setup");
    for (const key of ["", "a guess"]) {
      expect((await submit("/setup", { key, email: "stranger@example.test", password })).status).toBe(401);
    }
    const body = JSON.stringify({ name: "x", email: "stranger@example.test", password });
    await send("/auth/sign-up/email", {
      method: "POST",
      body,
      headers: { origin, "content-type": "application/json" },
    });
    expect(await env.DB.prepare("select count(*) as n from people").first("n")).toBe(0);
  });

  test("a short password does not spend the key, and of two uses at once only one counts", async () => {
    const key = env.SETUP_KEY;
    expect((await submit("/setup", { key, email: ownerEmail, password: "short" })).status).toBe(400);
    const both = await Promise.all([1, 2].map(() => submit("/setup", { key, email: " Owner@Example.test", password })));
    expect(both.map(({ status }) => status).sort()).toEqual([303, 409]);
    expect(await opens(both.map(cookieOf).find(Boolean))).toBe(true);
    expect((await submit("/setup", { key, email: "second@example.test", password })).status).toBe(409);
  });

  test("the only admin can be neither demoted nor removed", async () => {
    const { id } = await env.DB.prepare("select id from people").first();
    const self = { kind: "person", id, name: ownerEmail, role: "admin" };
    await expect(call("people.remove", { personId: id }, self)).rejects.toMatchObject({ code: "conflict" });
    await expect(call("people.setRole", { personId: id, role: "viewer" }, self)).rejects.toMatchObject({
      code: "conflict",
    });
  });

  test("a new set-up key lets a locked-out owner back in, and ends the old sessions", async () => {
    const old = cookieOf(await signIn(ownerEmail, password));
    for (let guess = 0; guess < 11; guess++) await signIn(ownerEmail, "forgotten");
    const SETUP_KEY = "another-set-up-key-0123456789abcdefghijk";
    const body = new URLSearchParams({ key: SETUP_KEY, email: ownerEmail, password: "the new password" });
    const response = await send("/setup", { method: "POST", body, bindings: { SETUP_KEY } });
    expect(await opens(cookieOf(response))).toBe(true);
    expect(await opens(old)).toBe(false);
    expect((await signIn(ownerEmail, password)).status).toBe(401);
  });
});

describe("signing in", () => {
  test("a stranger is sent to sign in and back, but never to another site", async () => {
    const { name: email } = await signedIn("viewer");
    expect((await send("/syncs?page=2")).headers.get("location")).toBe("/sign-in?next=%2Fsyncs%3Fpage%3D2");
    const landing = async (next) => (await submit("/sign-in", { email, password, next })).headers.get("location");
    expect(await landing("/syncs?page=2")).toBe("/syncs?page=2");
    for (const next of ["https://other.test/", "//other.test", "/\\other.test", "/.//other.test", "javascript:1"]) {
      expect(await landing(next)).toBe("/");
    }
  });

  test("the cookie is closed to scripts and other sites, and signing out ends the session", async () => {
    const { name: email } = await signedIn("viewer");
    const body = new URLSearchParams({ email, password });
    const deployed = await send("https://app.example.test/sign-in", {
      method: "POST",
      body,
      bindings: { LOCAL_MODE: "" },
    });
    expect(deployed.headers.get("set-cookie")).toMatch(/^__Secure-.*HttpOnly; Secure; SameSite=Lax/);

    const cookie = cookieOf(await signIn(email, password));
    expect((await submit("/sign-out", {}, { cookie, origin: "https://other.test" })).status).toBe(403);
    expect(await opens(cookie)).toBe(true);
    await submit("/sign-out", {}, { cookie });
    expect(await opens(cookie)).toBe(false);
  });

  test("an account takes ten guesses from all addresses together, then waits", async () => {
    const { name: email } = await signedIn("viewer");
    const guesses = Array.from({ length: 13 }, (_, n) => signIn(email.toUpperCase(), "wrong", `198.51.100.${n}`));
    const statuses = (await Promise.all(guesses)).map(({ status }) => status);
    expect(statuses.sort()).toEqual([...Array(10).fill(401), ...Array(3).fill(429)]);
    const locked = await signIn(email, password, "198.51.100.99");
    expect([locked.status, Number(locked.headers.get("retry-after")) > 0]).toEqual([429, true]);
    later(16 * 60_000);
    expect((await signIn(email, password, "198.51.100.99")).status).toBe(303);
  });

  test("an address takes thirty guesses at all accounts together, whatever succeeds between them", async () => {
    const { name: email } = await signedIn("viewer");
    for (let guess = 0; guess < 30; guess++) {
      expect((await signIn(`not an address ${guess}`, "wrong", `2001:db8::${guess}`)).status).toBe(401);
      if (guess === 20) expect((await signIn(email, password, "2001:db8::7")).status).toBe(303);
    }
    expect((await signIn(email, password, "2001:db8::7")).status).toBe(429);
    expect((await signIn(email, password, "2001:db8:0:1::7")).status).toBe(303);
  });

  test("a new password needs the current one, and ends the other sessions", async () => {
    const { cookie } = await signedIn("viewer");
    const change = (current) => submit("/account/password", { current, password: "the new password" }, { cookie });
    expect((await change("wrong")).status).toBe(403);
    expect(await opens(cookieOf(await change(password)))).toBe(true);
    expect(await opens(cookie)).toBe(false);
  });
});

describe("a team", () => {
  test("an invitation survives being opened, gives its role, and works once", async () => {
    const admin = await signedIn("admin");
    const link = await call("people.invite", { email: "New@Example.test", role: "approver" }, admin);
    expect(await (await send(link.url)).text()).toContain("new@example.test");
    const fields = { key: keyOf(link), password, role: "admin", email: "other@example.test" };
    expect(await opens(cookieOf(await submit("/invitation", fields)))).toBe(true);
    expect((await submit("/invitation", fields)).status).toBe(404);
    const { people, invitations } = await call("people.list", {}, admin);
    expect(people).toContainEqual(
      expect.objectContaining({ email: "new@example.test", role: "approver", passkeys: 0 }),
    );
    expect(invitations).toEqual([]);
    await expect(call("people.invite", { email: "new@example.test", role: "admin" }, admin)).rejects.toMatchObject({
      code: "conflict",
    });
  });

  test.each([
    ["it expires", () => later(8 * DAY)],
    ["it is replaced", (admin, { email }) => call("people.invite", { email, role: "viewer" }, admin)],
    ["it is cancelled", (admin, { id }) => call("people.cancelInvitation", { invitationId: id }, admin)],
    ["its maker is demoted", (admin) => call("people.setRole", { personId: admin.id, role: "viewer" }, admin)],
    [
      "its maker is demoted and promoted again",
      async (admin) => {
        for (const role of ["viewer", "admin"]) await call("people.setRole", { personId: admin.id, role }, admin);
      },
    ],
  ])("an invitation ends when %s", async (_, end) => {
    const admin = await signedIn("admin");
    const link = await call("people.invite", { email: "late@example.test", role: "admin" }, admin);
    await end(admin, (await call("people.list", {}, admin)).invitations[0]);
    expect((await submit("/invitation", { key: keyOf(link), password })).status).toBe(404);
  });

  test.each([
    ["it is cancelled", (admin, _, { id }) => call("people.cancelInvitation", { invitationId: id }, admin)],
    [
      "the person changes their password",
      (_, { cookie }) =>
        submit("/account/password", { current: password, password: "a password of my own" }, { cookie }),
    ],
  ])("a reset link is listed, and ends when %s", async (_, end) => {
    const [admin, person] = [await signedIn("admin"), await signedIn("viewer")];
    const link = await call("people.resetPassword", { personId: person.id }, admin);
    const { resets } = await call("people.list", {}, admin);
    expect(resets).toMatchObject([{ email: person.name }]);
    await end(admin, person, resets[0]);
    expect((await submit("/invitation", { key: keyOf(link), password })).status).toBe(404);
  });

  test("a reset signs the person in, even from an address that has failed too often", async () => {
    const [admin, person] = [await signedIn("admin"), await signedIn("viewer")];
    const from = { "cf-connecting-ip": "192.0.2.77" };
    for (let count = 0; count < 30; count++) await countAttempt(services, "address", "192.0.2.77");
    expect((await signIn(person.name, password, "192.0.2.77")).status).toBe(429);
    const link = await call("people.resetPassword", { personId: person.id }, admin);
    expect(await opens(cookieOf(await submit("/invitation", { key: keyOf(link), password }, from)))).toBe(true);
  });

  test("local mode keeps a password that its owner has chosen, until it is asked for a new one", async () => {
    const headers = { authorization: `Bearer ${env.SETUP_KEY}` };
    const provision = async (earlier) =>
      (await send("/local/provision", { method: "POST", headers, body: JSON.stringify(earlier) })).json();
    const { ownerPassword: current } = await provision({});
    const cookie = cookieOf(await signIn(ownerEmail, current));
    await submit("/account/password", { current, password: "a password of my own" }, { cookie });
    expect((await provision({ ownerPassword: current })).ownerPassword).toBeUndefined();
    expect((await signIn(ownerEmail, "a password of my own")).status).toBe(303);
    expect((await signIn(ownerEmail, (await provision({})).ownerPassword)).status).toBe(303);
  });

  test("a form acts once, also when it is sent twice at once, and again if it was refused or edited", async () => {
    const admin = await signedIn("admin");
    const make = (fields) =>
      submit("/settings/tokens", { _form: "f", intent: "create", scope: "read", ...fields }, { cookie: admin.cookie });
    const both = await Promise.all([make({ name: "Twice" }), make({ name: "Twice" })]);
    expect(both.map(({ status }) => status).sort()).toEqual([200, 303]);
    expect((await make({ name: "Edited" })).status).toBe(200);
    for (const _ of [1, 2]) expect((await make({ name: "Refused", scope: "all" })).status).toBe(400);
    const { tokens } = await call("tokens.list", {}, admin);
    expect(
      tokens
        .filter(({ owner }) => owner === admin.name)
        .map(({ name }) => name)
        .sort(),
    ).toEqual(["Edited", "Twice"]);
  });

  test("a reset link sets a password and keeps the role", async () => {
    const [admin, person] = [await signedIn("admin"), await signedIn("viewer")];
    const link = await call("people.resetPassword", { personId: person.id }, admin);
    expect(await opens(person.cookie)).toBe(true);
    await submit("/invitation", { key: keyOf(link), password: "the new password" });
    expect(await opens(person.cookie)).toBe(false);
    expect((await signIn(person.name, "the new password")).status).toBe(303);
    expect((await call("people.list", {}, admin)).people.find(({ id }) => id === person.id).role).toBe("viewer");
  });

  test("a lower role, and then removal, hold at once for a person's session and tokens", async () => {
    const [admin, leaver] = [await signedIn("admin"), await signedIn("admin")];
    const { token } = await call("tokens.create", { name: "theirs", scope: "admin" }, leaver);
    expect((await api(token, "sealing.rotate")).http).toBe(200);

    await call("people.setRole", { personId: leaver.id, role: "approver" }, admin);
    expect((await api(token, "sealing.rotate")).error.code).toBe("forbidden");
    await call("people.remove", { personId: leaver.id }, admin);
    expect((await api(token, "connections.list")).error.code).toBe("unauthenticated");
    expect(await opens(leaver.cookie)).toBe(false);

    expect((await call("audit.list", {}, admin)).entries.slice(0, 3)).toMatchObject([
      { action: "people.remove", subject: leaver.name, actor: { name: admin.name } },
      { action: "people.setRole", detail: "from admin to approver" },
      { action: "tokens.create", subject: "theirs", actor: { name: leaver.name } },
    ]);
  });

  test("the audit trail can be neither changed nor shortened", async () => {
    await expect(env.DB.exec("update audit set subject = 'x'")).rejects.toThrow("append-only");
    await expect(env.DB.exec("delete from audit")).rejects.toThrow("append-only");
  });
});
