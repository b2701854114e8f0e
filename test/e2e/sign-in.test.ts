import * as v2 from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launchBrowser, signedInPage } from "../support/browser.ts";
import { startLocal } from "../support/local.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { connectV2 } from "../support/mcp-clients.ts";
import { oauthClient } from "../support/oauth.ts";

let local;
let browser;
let page;
let app;

beforeAll(async () => {
  [local, browser, app] = await Promise.all([startLocal(), launchBrowser(), serveOnLoopback(() => new Response("ok"))]);
  page = await signedInPage(browser, local);
});

afterAll(async () => {
  app?.close();
  await Promise.all([browser?.close(), local?.stop()]);
});

/** What an app gives the SDK: somewhere to keep things, and a way to open a browser. */
function memoryProvider() {
  const kept = {};
  const redirectUrl = `${app.url}/callback`;
  const store = (name) => (value) => void Object.assign(kept, { [name]: value });
  return {
    kept,
    redirectUrl,
    clientMetadata: {
      client_name: "SDK app",
      redirect_uris: [redirectUrl],
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token"],
    },
    clientInformation: () => kept.client,
    saveClientInformation: store("client"),
    tokens: () => kept.tokens,
    saveTokens: store("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: store("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: store("discovery"),
    redirectToAuthorization: store("authorization"),
  };
}

describe("OAuth", () => {
  const identity = { name: "sdk-app", version: "1.0.0" };
  const modern = { versionNegotiation: { mode: { pin: "2026-07-28" } } };

  test.each([
    ["1", "/mcp", () => new ClientV1(identity), TransportV1, (query) => query.get("code")],
    ["1", "/mcp/", () => new ClientV1(identity), TransportV1, (query) => query.get("code")],
    ["2", "/mcp", () => new v2.Client(identity, modern), v2.StreamableHTTPClientTransport, (query) => query],
  ])("SDK %s, given only %s, registers, signs in and refreshes", async (_, path, newClient, Transport, answer) => {
    const authProvider = memoryProvider();
    const transport = () => new Transport(new URL(path, local.url), { authProvider });
    const first = transport();
    await expect(newClient().connect(first)).rejects.toThrow();

    const stranger = await browser.newPage({ javaScriptEnabled: false });
    await stranger.goto(authProvider.kept.authorization.href);
    await stranger.fill("[name=email]", local.ownerEmail);
    await stranger.fill("[name=password]", local.ownerPassword);
    await stranger.getByRole("button", { name: "Sign in", exact: true }).click();
    await stranger.getByRole("button", { name: "Allow" }).click();
    await stranger.waitForURL(`${app.url}/callback?*`);
    await first.finishAuth(answer(new URL(stranger.url()).searchParams));
    await stranger.close();

    const { refresh_token } = authProvider.kept.tokens;
    authProvider.kept.tokens.access_token = "lapsed";
    const client = newClient();
    await client.connect(transport());
    expect((await client.callTool({ name: "connections_list" })).structuredContent).toMatchObject({ connections: [] });
    expect(authProvider.kept.tokens.refresh_token).not.toBe(refresh_token);
    await client.close();
  });

  /** Presses Allow, and gives the address that the browser is sent to without letting it go there. */
  async function allow() {
    const { promise, resolve } = Promise.withResolvers();
    const stopHere = async (route) => {
      const response = await route.fetch({ maxRedirects: 0 });
      await route.fulfill({ status: 204 });
      resolve(response.headers().location);
    };
    await page.route(/\/authorize\?/, stopHere, { times: 1 });
    await page.getByRole("button", { name: "Allow" }).click({ noWaitAfter: true });
    return promise;
  }

  const cursor = [
    "cursor://anysphere.cursor-mcp/oauth/callback",
    "https://www.cursor.com/agents/mcp/oauth/callback",
    "http://localhost:8787/callback",
  ];
  const vsCode = ["http://127.0.0.1:33418/", "https://vscode.dev/redirect"];
  const claudeCode = ["http://localhost/callback", "http://127.0.0.1/callback"];
  const only = (name, uri) => [name, uri, [uri]];

  test.each([
    only("Claude", "https://claude.ai/api/mcp/auth_callback"),
    only("ChatGPT", "https://chatgpt.com/connector_platform_oauth_redirect"),
    ["Claude Code", "http://localhost:51234/callback", claudeCode],
    ["Claude Code", "http://127.0.0.1:51234/callback", claudeCode],
    ["Gemini CLI", "http://localhost:40001/oauth/callback", ["http://localhost:7777/oauth/callback"]],
    ...cursor.map((uri) => ["Cursor", uri, cursor]),
    ...vsCode.map((uri) => ["VS Code", uri, vsCode]),
  ])("%s is named at consent and sent back to %s", async (name, redirect, registered) => {
    const oauth = oauthClient((path, init) => fetch(local.url + path, init), local.url);
    const flow = oauth.begin(await oauth.register(registered, name), redirect);
    await page.goto(flow.path);
    const words = await page.innerText("main");
    expect(words).toContain(`Connect ${name}?`);
    expect(words).toContain(new URL(redirect).hostname);
    expect(words.includes("a program on your computer")).toBe(!redirect.startsWith("https:"));

    const callback = await allow();
    expect(callback.split("?")[0]).toBe(redirect);
    expect(Object.fromEntries(new URL(callback).searchParams)).toMatchObject({ state: "the-state", iss: local.url });
    const client = await connectV2(local, (await flow.redeem(callback)).access_token);
    expect(await client.call("connections_list")).toMatchObject({ connections: [] });
    await client.close();
  });
});

test("a passkey signs its owner in, and stops once it is removed", async () => {
  const own = await signedInPage(browser, local);
  const devtools = await own.context().newCDPSession(own);
  await devtools.send("WebAuthn.enable");
  const abilities = { hasResidentKey: true, hasUserVerification: true, isUserVerified: true };
  await devtools.send("WebAuthn.addVirtualAuthenticator", {
    options: { protocol: "ctap2", transport: "internal", ...abilities },
  });
  const press = (name) => own.getByRole("button", { name, exact: true }).click();
  const signInAgain = async () => {
    await press("Sign out");
    await own.waitForURL("/sign-in");
    await own.goto("/account");
    await press("Sign in with a passkey");
  };

  await own.goto("/account");
  await press("Add a passkey");
  await own.getByText("On one device").waitFor();
  await signInAgain();
  await own.waitForURL("/account");

  await press("Remove");
  await own.getByText("On one device").waitFor({ state: "detached" });
  await signInAgain();
  await own.getByText("This passkey was not accepted.").waitFor();
  expect(local.query("select action from audit where action like 'passkeys.%'")).toEqual([
    { action: "passkeys.add" },
    { action: "passkeys.remove" },
  ]);
});

test("no password or token is stored or logged", () => {
  const written = local.storedText() + local.logs().replace(/^(?!\{).*$/gm, "");
  for (const secret of [local.ownerPassword, local.agentToken, local.adminToken]) expect(written).not.toContain(secret);
});
