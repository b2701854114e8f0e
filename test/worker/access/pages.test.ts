import { beforeAll, describe, expect, test } from "vitest";
import { site } from "../../../src/web/transport.tsx";
import { send, signedIn, submit, tokenWith } from "../../support/site.ts";
import { call, origin } from "../../support/worker.ts";
import { furnish, storedState } from "./workplace.ts";

/** All that a stranger may reach, and all that only an admin may see, and the editors. Every other route is for anyone signed in. */
const forStrangers = /^\/(assets\/|sign-(in|out)$|setup$|invitation$|auth\/passkey\/.*-authenticat)/;
const forAdmins = /^\/(settings|connections\/.)/;
const editors = /^\/(new|syncs\/:name\/edit|recipes\/:name)$/;
/** Forms that change nothing but the person's own account. */
const ownForms = /^\/(sign-out|account)/;
/** The search for a person is posted to keep the address out of logs, and is open to every role. */
const isSearch = (fields) => fields.some(([name, value]) => name === "intent" && value === "find");

const routes = site.routes.filter(({ method, path }) => method !== "ALL" && !forStrangers.test(path));
const pathsOf = (wanted) => [...new Set(routes.filter(({ method }) => method === wanted).map(({ path }) => path))];

const people = {};
let place;
let bearer;

beforeAll(async () => {
  place = await furnish();
  for (const role of ["viewer", "approver", "admin"]) people[role] = await signedIn(role);
  bearer = { authorization: `Bearer ${await tokenWith("admin")}` };
  await call("people.invite", { email: "invited@example.test", role: "viewer" }, people.admin);
});

function addressOf(route) {
  const { planId, proposalId, runId } = place;
  const values = { plans: planId, proposals: proposalId, runs: runId, syncs: "hidden-live", connections: "hidden-crm" };
  return route.replace(":connector", "csv").replace(/:\w+/, values[route.split("/")[1]] ?? "shopify-customers");
}

const open = (path, { cookie }) => send(path, { headers: { cookie } });

/** What each submit button of a page would post. */
async function submissionsOf(path, response) {
  const forms = [];
  const field = (element) => [element.getAttribute("name"), element.getAttribute("value") ?? "http://127.0.0.1:1/"];
  await new HTMLRewriter()
    .on("form[method=post]", {
      element: (form) => void forms.push({ action: form.getAttribute("action") || path, fields: [], buttons: [] }),
    })
    .on("form[method=post] input[name]", { element: (input) => void forms.at(-1).fields.push(field(input)) })
    .on("form[method=post] button[type=submit]", { element: (button) => void forms.at(-1).buttons.push(field(button)) })
    .transform(response)
    .text();
  return forms.flatMap(({ action, fields, buttons }) =>
    buttons.map((button) => ({ action, fields: button[0] ? [...fields, button] : fields })),
  );
}

describe.each(pathsOf("GET"))("the page %s", (route) => {
  test("sends strangers and tokens to sign in, opens by role, and changes nothing", async () => {
    const [path, before] = [addressOf(route), await storedState()];
    for (const headers of [{}, bearer]) {
      expect((await send(path, { headers })).headers.get("location")).toMatch(/^\/sign-in/);
    }
    for (const [role, person] of Object.entries(people)) {
      const { status, headers } = await open(path, person);
      const closed = status === 403 || headers.get("location") === "/account";
      const isBarred = (role !== "admin" && forAdmins.test(route)) || (role === "viewer" && editors.test(route));
      expect([role, closed, status < 500]).toEqual([role, isBarred, true]);
    }
    // Starting a passkey ceremony stores its challenge.
    if (!route.startsWith("/auth/")) expect(await storedState()).toBe(before);
  });

  test("has no button that works for a stranger, a token, another site or too low a role", async () => {
    const path = addressOf(route);
    const submissions = await submissionsOf(path, await open(path, people.admin));
    const before = await storedState();
    const { cookie } = people.admin;
    for (const { action, fields } of submissions.filter((each) => !ownForms.test(each.action))) {
      const status = async (headers) => (await submit(action, fields, headers)).status;
      expect([action, await status({}), await status(bearer)]).toEqual([action, 303, 403]);
      expect(await status({ cookie, origin: "https://other.test" })).toBe(403);
      if (isSearch(fields)) continue;
      for (const role of forAdmins.test(action) ? ["viewer", "approver"] : ["viewer"]) {
        expect([role, fields, await status({ cookie: people[role].cookie })]).toEqual([role, fields, 403]);
      }
    }
    expect(await storedState()).toBe(before);
  });
});

test.each(pathsOf("POST"))("a post to %s needs a session and our own origin", async (route) => {
  const post = (headers) => send(addressOf(route), { method: "POST", headers });
  const { cookie } = people.admin;
  expect((await post({ origin })).headers.get("location")).toBe("/sign-in");
  for (const headers of [{ cookie }, { cookie, origin: "null" }, { cookie, origin: `${origin}:81` }, bearer]) {
    expect((await post(headers)).status).toBe(403);
  }
});

test.each(["/plans/:id", "/proposals/:id"])(
  "a mail scanner and an agent leave %s waiting, and the same form approves it for a person",
  async (route) => {
    const path = addressOf(route);
    const status = async () => (await call("state.get", { id: path.split("/")[2] })).status;
    const waiting = await status();
    const submissions = await submissionsOf(path, await open(path, people.approver));
    const { action, fields } = submissions.find((each) => each.fields.at(-1)?.[1] === "approve");

    for (const method of ["GET", "HEAD"]) await send(`${path}?${new URLSearchParams(fields)}`, { method });
    await open(`${path}?${new URLSearchParams(fields)}`, people.approver);
    await submit(action, fields, bearer);
    expect(await status()).toBe(waiting);
    await submit(action, fields, { cookie: people.approver.cookie });
    expect(await status()).toBe("approved");
  },
);
