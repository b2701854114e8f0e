import { env } from "cloudflare:workers";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { operationsOf, reachesTokens } from "../../../src/operations/catalogue.ts";
import { addPerson, api, postMcp, rpc, send, submit, tokenWith } from "../../support/site.ts";
import { addConnection, call, origin, serve } from "../../support/worker.ts";

let admin;
let token;

beforeAll(async () => {
  admin = await addPerson("admin");
  token = await tokenWith("write");
  await addConnection("crm", "brevo", { apiKey: "a-key", baseUrl: "http://127.0.0.1:1" });
  await addConnection("file", "csv", { url: "http://127.0.0.1:1/rows.csv" });
});
afterEach(() => vi.useRealTimers());

const stopClockAt = (now) => vi.useFakeTimers({ toFake: ["Date"], now });
const later = (ms) => stopClockAt(Date.now() + ms);
const toolNames = async (bearer) => (await rpc(bearer, "tools/list")).result.tools.map(({ name }) => name);
const callTool = async (name, given) => (await rpc(token, "tools/call", { name, arguments: given })).result;
const nested = (levels) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`;

describe("a token", () => {
  test("is shown once, stored as a hash, and listed with its last use", async () => {
    const made = await call("tokens.create", { name: "robot", scope: "read", connections: ["crm"] }, admin);
    expect((await api(made.token, "connections.list")).connections).toMatchObject([{ name: "crm" }]);
    const { tokens } = await call("tokens.list", {}, admin);
    expect(tokens[0]).toMatchObject({ name: "robot", owner: admin.name, lastUsedAt: expect.any(String) });
    const stored = await env.DB.batch(["tokens", "audit"].map((table) => env.DB.prepare(`select * from ${table}`)));
    expect(JSON.stringify([tokens, stored])).not.toContain(made.token.slice(3));
  });

  test.each([
    ["expired", () => later(86_400_001)],
    ["revoked", ({ id }) => call("tokens.revoke", { tokenId: id }, admin)],
  ])("stops at both transports once it is %s", async (status, end) => {
    const made = await call("tokens.create", { name: status, scope: "read", expiresInDays: 1 }, admin);
    expect((await api(made.token, "connections.list")).http).toBe(200);
    await end(made);
    expect(await api(made.token, "connections.list")).toMatchObject({ http: 401, error: { code: "unauthenticated" } });
    expect((await rpc(made.token, "tools/list")).headers.get("www-authenticate")).toContain("invalid_token");
    expect((await call("tokens.list", {}, admin)).tokens.find(({ id }) => id === made.id).status).toBe(status);
  });

  test("cannot be limited to a connection that does not exist, or to none", async () => {
    const make = (connections) => call("tokens.create", { name: "x", scope: "read", connections }, admin);
    await expect(make(["crn"])).rejects.toMatchObject({ code: "invalid_input", next: expect.stringContaining("crm") });
    await expect(make([])).rejects.toMatchObject({ code: "invalid_input" });
  });

  test("costs one D1 round trip", async () => {
    await rpc(token, "tools/list");
    const prepare = vi.spyOn(env.DB, "prepare");
    await rpc(token, "tools/list");
    expect(prepare).toHaveBeenCalledTimes(1);
    prepare.mockRestore();
  });
});

describe("the MCP transport", () => {
  test("lists only what the token may use, and a connector only where it has a connection", async () => {
    expect(await toolNames(token)).toEqual(expect.arrayContaining(["brevo_read", "brevo_propose", "csv_read"]));
    expect(await toolNames(token)).not.toContain("postgres_read");
    expect(await toolNames(await tokenWith("read"))).not.toContain("brevo_propose");
    const limited = await toolNames(await tokenWith("write", { connections: ["file"] }));
    expect(limited.filter((name) => /^(brevo|csv)_/.test(name))).toEqual(["csv_read"]);
  });

  test("gives a client that reads only text, or only structure, the id and the approval address", async () => {
    const input = { connection: "crm", action: "create_list", input: { name: "News" } };
    const { content, structuredContent } = await callTool("brevo_propose", input);
    expect(structuredContent.approvalUrl).toBe(`${origin}/proposals/${structuredContent.proposalId}`);
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
  });

  test("takes a dotted id, arguments as JSON text, and null for what is left out", async () => {
    const given = { connection: "crm", action: "create_list", input: '{"name":"A"}', reason: null };
    expect((await callTool("brevo.propose", given)).structuredContent.status).toBe("pending");
    expect((await callTool("brevo_propose", JSON.stringify(given))).structuredContent.status).toBe("pending");
    expect(await callTool("brevo_propose", { ...given, input: "{" })).toMatchObject({
      isError: true,
      structuredContent: { error: { code: "invalid_input", message: "input is not valid JSON." } },
    });
  });

  test.each([
    ["5,000 rows", 5000, "a note"],
    ["a field of 1 MB", 3, "x".repeat(1_000_000)],
  ])("reads %s in bounded pages that lose no record", async (_, count, note) => {
    const rows = Array.from({ length: count }, (_, id) => `${id},${id === 1 ? note : "short"}`);
    const connection = `file-${count}`;
    await addConnection(connection, "csv", { url: serve(() => new Response(["id,note", ...rows].join("\n"))) });
    const records = [];
    let page;
    do {
      const { content } = await callTool("csv_read", { connection, stream: "rows", limit: 1000, page });
      expect(content[0].text.length).toBeLessThanOrEqual(24_000);
      const result = JSON.parse(content[0].text);
      records.push(...result.records);
      page = result.nextPage;
    } while (page);
    expect(records.map(({ id }) => Number(id))).toEqual([...rows.keys()]);
    expect(records[1].note).toMatch(count === 3 ? /^x+[^x]/ : /^a note$/);
  });

  test("issues no session, and opens no stream", async () => {
    const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "app", version: "1" } };
    const { result, headers } = await rpc(token, "initialize", params, { headers: { accept: "application/json" } });
    expect([result.protocolVersion, headers.get("mcp-session-id")]).toEqual(["2025-06-18", null]);
    for (const method of ["GET", "DELETE"]) {
      expect((await send("/mcp", { method, headers: { authorization: `Bearer ${token}` } })).status).toBe(405);
    }
  });

  test.each(["", "{", "null", "7", "[]", '{"jsonrpc":"2.0"}', '{"params":{"_meta":null}}'])(
    "answers the body %j with a JSON-RPC error",
    async (body) => {
      expect(await postMcp(token, body)).toMatchObject({ http: 400, error: { code: expect.any(Number) } });
    },
  );

  test("refuses an unknown web origin, and in local mode another host name", async () => {
    const from = (page, bindings) => rpc(token, "tools/list", {}, { headers: { origin: page }, bindings });
    for (const page of ["https://other.test", "null", "https://claude.ai.other.test"]) {
      expect(await from(page)).toMatchObject({ http: 403, error: { code: "forbidden" } });
    }
    expect((await from("http://localhost:6274", { LOCAL_MODE: "" })).http).toBe(403);
    expect((await from("https://claude.ai")).http).toBe(200);
    const listed = await from("https://other.test", { ALLOWED_ORIGINS: "https://a.test, https://other.test" });
    expect([listed.http, listed.headers.get("access-control-allow-origin")]).toEqual([200, "https://other.test"]);
    for (const path of ["/mcp", "/sign-in"]) expect((await send(`http://other.test${path}`)).status).toBe(403);
  });
});

describe("the HTTP transport", () => {
  test("names the nearest operation, and the cause of bad input", async () => {
    expect((await api(token, "connections.lst")).error).toMatchObject({
      code: "not_found",
      next: expect.stringContaining("connections.list"),
    });
    for (const body of ["{", "[]", "null", '{"connection":7}']) {
      expect(await api(token, "connections.describe", body)).toMatchObject({
        http: 400,
        error: { code: "invalid_input" },
      });
    }
    expect((await api(token, "connections.list", { ["k".repeat(1e6)]: 1 })).error.message.length).toBeLessThan(5000);
    expect((await send("/api/connections.list")).status).toBe(405);
  });

  test("describes in OpenAPI every operation that a token can reach, and no other", async () => {
    const { paths } = await (await send("/api/openapi.json")).json();
    const reachable = operationsOf(env).filter(reachesTokens);
    expect(Object.keys(paths)).toEqual(reachable.map(({ id }) => `/api/${id}`));
    const { requestBody, responses } = paths["/api/connections.describe"].post;
    expect(requestBody.content["application/json"].schema.required).toEqual(["connection"]);
    expect(responses[200].content["application/json"].schema.type).toBe("object");
    expect(JSON.stringify(paths).match(/"\$ref":"(?!#\/components\/)/g)).toBeNull();
  });
});

describe("limits", () => {
  test("a body past two million bytes is refused, also without a length", async () => {
    const text = JSON.stringify({ connection: "x".repeat(2_000_000) });
    expect(await api(token, "connections.describe", text)).toMatchObject({
      http: 413,
      error: { code: "limit_exceeded" },
    });
    expect((await postMcp(token, "", { body: new Response(text).body })).error.code).toBe("limit_exceeded");
    expect((await submit("/sign-in", { email: text })).status).toBe(413);
  });

  test("nesting past 32 levels is refused, also inside an argument that is JSON text", async () => {
    expect((await api(token, "connections.list", nested(32))).error.code).toBe("invalid_input");
    expect((await api(token, "connections.list", nested(33))).error.code).toBe("limit_exceeded");
    expect((await postMcp(token, nested(200_000))).error.data.code).toBe("limit_exceeded");
    const { structuredContent } = await callTool("brevo_propose", { input: nested(1000) });
    expect(structuredContent.error.code).toBe("limit_exceeded");
  });

  test("a batch of more than ten messages is refused", async () => {
    const batch = Array.from({ length: 11 }, (_, id) => ({ jsonrpc: "2.0", id, method: "ping" }));
    expect((await postMcp(token, batch)).error.data.code).toBe("limit_exceeded");
  });

  test("a token past its rate waits for the next minute, while its neighbour goes on", async () => {
    const init = { bindings: { REQUESTS_PER_MINUTE: "3" }, headers: { "cf-connecting-ip": "192.0.2.9" } };
    const ask = (bearer) => api(bearer, "connections.list", {}, init);
    stopClockAt(new Date(Date.now() + 60_000).setSeconds(0, 0));
    const answers = [];
    for (let sent = 0; sent < 10; sent++) answers.push(await ask(token));
    expect(answers.map(({ http }) => http)).toEqual([200, 200, 200, ...Array(7).fill(429)]);
    expect([answers[3].error.code, answers[3].headers.get("retry-after")]).toEqual(["rate_limited", "60"]);
    expect((await ask(await tokenWith("read"))).http).toBe(200);
    expect([(await ask("cs_a")).http, (await ask("cs_b")).http, (await ask("cs_c")).http]).toEqual([401, 401, 429]);
    later(61_000);
    expect((await ask(token)).http).toBe(200);
  });
});

describe("a deployment", () => {
  test.each([
    ["SEALING_KEY", undefined],
    ["SETUP_KEY", ""],
    ["SETUP_KEY", "changeme"],
  ])("whose %s is %j serves nothing but a message that names it", async (name, value) => {
    for (const path of ["/", "/setup", "/mcp", "/api/openapi.json", "/.well-known/oauth-authorization-server"]) {
      const response = await send(path, { bindings: { [name]: value } });
      expect([response.status, await response.text()]).toEqual([503, expect.stringContaining(`secret put ${name}`)]);
    }
  });

  test("makes no owner for a wrong key, nor at all outside local mode", async () => {
    const provision = (key, bindings) =>
      send("/local/provision", { method: "POST", headers: { authorization: `Bearer ${key}` }, bindings });
    expect((await provision(token)).status).toBe(401);
    expect((await provision(env.SETUP_KEY, { LOCAL_MODE: "" })).status).toBe(404);
  });

  test("sends plain HTTP on to HTTPS", async () => {
    const response = await send("http://app.example.test/sign-in", { bindings: { LOCAL_MODE: "" } });
    expect(response.headers.get("location")).toBe("https://app.example.test/sign-in");
  });
});
