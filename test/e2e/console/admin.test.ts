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
import { callOperation } from "../../support/local.ts";
import { serveOnLoopback } from "../../support/loopback.ts";

import { oauthClient } from "../../support/oauth.ts";

const site = useConsole({ connected: false });
const stranger = { cookies: [], origins: [] };

async function connectBrevo(page, name, apiKey = site.brevoConfig.apiKey) {
  await page.goto("/connections/new/brevo");
  await page.fill("[name=name]", name);
  await page.fill("[name='config.apiKey']", apiKey);
  await page.getByText("More:").click();
  await page.fill("[name='config.baseUrl']", site.brevoConfig.baseUrl);
  await press(page, "Test and save");
}

async function join(page, email, role, device) {
  await page.goto("/settings");
  await page.getByLabel("Email address").fill(email);
  await page.check(`[name=role][value=${role}]`);
  await press(page, "Make an invitation link");
  await inspect(page, "invited");
  const guest = await site.open({ ...device, storageState: stranger }, await textOf(page, ".copyable pre"));
  await guest.fill("[name=password]", "a long enough password");
  await press(guest, "Join");
  return guest;
}

test.for(devices)(
  "an empty installation shows three steps and a line for each client, on a $name screen",
  async (device) => {
    const page = await site.open(device);
    expect(await page.locator("h2").count()).toBe(3);
    expect(await textOf(page)).toContain(`claude mcp add --transport http countersign ${site.local.url}/mcp`);
    expect(await textOf(page)).toContain("Neither needs an agent. Start from a recipe Open the editor");
    await inspect(page, "start");
    await page.getByText("VS Code", { exact: true }).click();
    expect(JSON.parse(await textOf(page, "details[open] pre")).servers.countersign.url).toBe(`${site.local.url}/mcp`);
    await press(page, "Syncs");
    expect(await textOf(page)).toContain("No syncs yet");
    await inspect(page, "syncs-empty");
  },
);

test("every connector has a form with its set-up steps", async () => {
  const page = await site.open(phone, "/connections");
  const addresses = await page.locator(".tiles a").evaluateAll((links) => links.map((link) => link.pathname));
  expect(addresses).toContain("/connections/new/postgres");
  for (const address of addresses) {
    await page.goto(address);
    expect(await page.locator("main ol li").count()).toBeGreaterThan(0);
    expect(await page.locator("[name^='config.']:visible").count()).toBeGreaterThan(0);
    await inspect(page, `connect-${address.split("/").pop()}`);
  }
});

describe.for(devices)("on a $name screen", (device) => {
  test("a connection is added, tested, changed, given automatic actions and deleted", async () => {
    const name = `mail-${device.name}`;
    const page = await site.open(device, "/connections");
    await connectBrevo(page, name, "xkeysib-not-the-right-key");
    expect(await textOf(page, "[role=alert]")).toMatch(/key/i);
    expect(await page.inputValue("[name='config.baseUrl']")).toBe(site.brevoConfig.baseUrl);
    expect(await page.content()).not.toContain("not-the-right-key");
    await inspect(page, "connect-refused");

    await page.fill("[name='config.apiKey']", site.brevo.apiKey);
    await press(page, "Test and save");
    expect(await textOf(page)).toContain("Connected. It reaches Example Shop");
    expect(await page.content()).not.toContain(site.brevo.apiKey);
    await inspect(page, "connection");
    await press(page, "Test and save");
    expect(await textOf(page)).toContain("Saved. It reaches");
    await press(page, "Test the connection");
    expect(await textOf(page)).toContain("The connection works.");

    await page.check("[name=actions][value=upsert_contact]");
    await press(page, "Save automatic actions");
    const proposal = { connection: name, action: "upsert_contact", input: { email: "ada@shop.example" } };
    expect((await site.local.call("brevo.propose", proposal)).status).toBe("approved");

    await page.goto("/connections");
    await inspect(page, "connections");
    await press(page, name);
    await page.getByText("Delete this connection").click();
    await press(page, `Delete ${name}`);
    expect((await site.local.call("connections.list")).connections).toEqual([]);
  });

  test("a token is shown once, works, and stops working when it is revoked", async () => {
    const name = `${device.name} <b>bot</b>`;
    const page = await site.open(device, "/settings/tokens");
    await page.getByLabel("Name", { exact: true }).fill(name);
    await press(page, "Make the token");
    const token = await textOf(page, ".copyable pre");
    await inspect(page, "tokens");
    await expect(callOperation(site.local.url, token, "connections.list")).resolves.toBeDefined();

    await press(page, "Tokens");
    expect(await page.content()).not.toContain(token);
    await press(page, `Revoke ${name}`);
    await expect(callOperation(site.local.url, token, "connections.list")).rejects.toMatchObject({
      code: "unauthenticated",
    });
    await press(page, "Audit");
    expect(await textOf(page)).toContain(name);
    await inspect(page, "audit");
  });

  test("a connected client is listed under its own name, and revoked", async () => {
    const name = `App ${device.name}`;
    const app = await serveOnLoopback(() => new Response("Signed in"));
    const oauth = oauthClient((path, init) => fetch(site.local.url + path, init), site.local.url);
    const { path, redeem } = oauth.begin(await oauth.register([app.url], name), app.url);
    const page = await site.open(device, path);
    await inspect(page, "consent");
    await press(page, "Allow");
    app.close();
    const { access_token: token } = await redeem(page.url());
    const useIt = async () =>
      (await fetch(`${site.local.url}/mcp`, { method: "POST", headers: { authorization: `Bearer ${token}` } })).status;
    expect(await useIt()).not.toBe(401);

    await page.goto(path);
    expect(await textOf(page)).toContain("An app of this name already has access.");
    await inspect(page, "consent-again");

    await page.goto("/settings/clients");
    await inspect(page, "clients");
    await press(page, `Revoke ${name}`);
    expect(await useIt()).toBe(401);
  });

  test("a person is invited, given another role and removed", async () => {
    const email = `${device.name}@team.example`;
    const page = await site.open(device);
    const guest = await join(page, email, "viewer", device);
    await page.goto("/settings");
    const row = page.getByRole("row").filter({ hasText: email });
    await row.getByText("Manage").click();
    await inspect(page, "people");
    await row.getByLabel("Role").selectOption("admin");
    await press(page, "Save role", row);
    expect((await guest.goto("/settings/tokens")).status()).toBe(200);

    await row.getByText("Manage").click();
    await row.getByText("Remove this person").click();
    await inspect(page, "people-remove");
    await press(page, "Remove", row);
    await guest.goto("/syncs");
    expect(guest.url()).toContain("/sign-in");
    await inspect(guest, "sign-in");
  });

  test("the webhook is tested before it is kept, and its address is not shown again", async () => {
    const received = [];
    const hook = await serveOnLoopback(async (request) => Response.json(received.push(await request.text())));
    const page = await site.open(device, "/settings/webhook");
    await page.getByLabel("Address").fill(`${hook.url}/secret-path`);
    await press(page, "Send a test and save");
    hook.close();
    expect(received).toHaveLength(1);
    expect(await page.content()).not.toContain("secret-path");
    await inspect(page, "webhook");
    await press(page, "Turn off");
    expect(await textOf(page)).not.toContain("Messages go to");
  });
});

test("an app whose metadata document cannot be read is given the cause and another way in", async () => {
  // This server speaks no TLS, so the document cannot be fetched from it.
  const host = await serveOnLoopback(() => new Response());
  const clientId = `${host.url.replace("http:", "https:")}/client.json`;
  const page = await site.open(phone, oauthClient(fetch, site.local.url).begin(clientId, host.url).path);
  host.close();
  expect(await textOf(page)).toMatch(/client\.json could not be read\. The cause: .*asked to register/);
  await inspect(page, "consent-refused");
});

test("a cancelled invitation's link no longer works", async () => {
  const page = await site.open(desktop, "/settings");
  await page.getByLabel("Email address").fill("late@team.example");
  await press(page, "Make an invitation link");
  const link = await textOf(page, ".copyable pre");
  const guest = await site.open({ ...desktop, storageState: stranger }, link);
  expect(await textOf(guest, "h1")).toBe("Join Countersign");
  await press(page, "Cancel the invitation of late@team.example");
  expect(await textOf(page)).not.toContain("late@team.example");
  expect((await guest.reload()).ok()).toBe(false);
  expect(await guest.locator("[name=password]").count()).toBe(0);
});

test("a reload does not replace the invitation that was just copied", async () => {
  const page = await site.open(desktop, "/settings");
  await page.getByLabel("Email address").fill("copied@team.example");
  await press(page, "Make an invitation link");
  const link = await textOf(page, ".copyable pre");
  await page.reload();
  expect(await textOf(page)).toContain("had already been sent");
  const guest = await site.open({ ...desktop, storageState: stranger }, link);
  expect(await textOf(guest, "h1")).toBe("Join Countersign");
});

test("a reset link sets a new password and ends the person's other sessions", async () => {
  const page = await site.open(desktop);
  const before = await join(page, "forgetful@team.example", "viewer", desktop);
  await page.goto("/settings");
  const row = page.getByRole("row").filter({ hasText: "forgetful@team.example" });
  await row.getByText("Manage").click();
  await press(page, "Reset password", row);
  const after = await site.open({ ...desktop, storageState: stranger }, await textOf(page, ".copyable pre"));
  await after.fill("[name=password]", "another long password");
  await press(after, "Set the password");
  await Promise.all([before.goto("/syncs"), after.goto("/syncs")]);
  expect([before, after].map((each) => new URL(each.url()).pathname)).toEqual(["/sign-in", "/syncs"]);
});

test("a viewer sees a proposal but is offered no decision, and is refused one", async () => {
  const owner = await site.open(desktop);
  await connectBrevo(owner, "brevo");
  const { proposalId, approvalUrl } = await site.propose("upsert_contact", { email: "grace@shop.example" });
  await owner.goto(approvalUrl);
  const form = { digest: await owner.inputValue("[name=digest]"), decision: "approve" };

  const viewer = await join(owner, "viewer@team.example", "viewer", phone);
  await viewer.goto(approvalUrl);
  expect(await decisionsOn(viewer)).toEqual([]);
  expect((await viewer.request.post(approvalUrl, { form, headers: { origin: site.local.url } })).status()).toBe(403);
  expect((await site.state(proposalId)).status).toBe("pending");
  for (const path of ["/new", "/recipes/postgres-list", "/connections/new/brevo"])
    expect((await viewer.goto(path)).status()).toBe(403);
  await inspect(viewer, "forbidden");
  await press(viewer, "Settings");
  expect(viewer.url()).toContain("/account");
  await inspect(viewer, "account");
});

test("every page forbids inline code, framing and caching, and a bad address is a page too", async () => {
  const page = await site.open(desktop);
  const statuses = {
    "/": 200,
    "/syncs": 200,
    "/connections": 200,
    "/settings/audit?page=-1e99&done=constructor": 200,
    "/nowhere": 404,
    "/plans/pln_0": 404,
    "/runs/none/progress": 404,
    [`/proposals/${encodeURIComponent(hostile)}`]: 404,
    [`/syncs/${encodeURIComponent(hostile)}`]: 404,
    "/syncs/none/rejected.csv": 404,
    "/connections/none": 404,
  };
  for (const [address, status] of Object.entries(statuses)) {
    const response = await page.goto(address);
    const headers = response.headers();
    expect([address, response.status()]).toEqual([address, status]);
    expect(headers).toMatchObject({
      "cache-control": "no-store",
      "x-frame-options": "DENY",
      "referrer-policy": "same-origin",
    });
    expect(headers["content-security-policy"]).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
    expect(headers["content-security-policy"]).not.toContain("unsafe");
    expect(await page.locator("main img, main script").count()).toBe(0);
  }
  await inspect(page, "not-found");
});
