import { expect, test } from "vitest";
import { http } from "../../../../src/connectors/http/connector.ts";
import { openTestConnection } from "../../../support/client.ts";
import { baseUrl, connect } from "./support.ts";

const records = (...emails) => emails.map((email) => ({ match: email, json: JSON.stringify({ email }) }));
const ok = { status: "ok" };

async function destinationOf(write = {}) {
  const streams = { contacts: { write: { path: "/contacts", ...write }, delete: { path: "/contacts/{match}" } } };
  const { api, opened } = connect({ streams });
  return { api, opened, destination: (await opened.stream("contacts")).destination };
}

test("a write posts the records as an array, 100 at most by default", async () => {
  const { api, destination } = await destinationOf();
  expect(await destination.write({}, records("a@x.test", "b@x.test"))).toEqual([ok, ok]);
  expect(api.requests).toMatchObject([{ method: "POST", body: '[{"email":"a@x.test"},{"email":"b@x.test"}]' }]);
  expect(destination.batch.records).toBe(100);
});

test("method, wrap and batchSize shape the request", async () => {
  const { api, destination } = await destinationOf({ method: "PUT", wrap: "contacts", batchSize: 10_000 });
  await destination.write({}, records("a@x.test"));
  expect(api.requests).toMatchObject([{ method: "PUT", body: '{"contacts":[{"email":"a@x.test"}]}' }]);
  expect(destination.batch.records).toBe(10_000);
});

test.each([
  [422, "{}", "refused", "refused"],
  [413, "", "refused", "refused"],
  [207, "{}", "refused", "refused"],
  [200, '{"ok": false}', "refused", "refused"],
  [200, '{"status": "error"}', "refused", "refused"],
  [200, '{"saved": 0, "errors": [{"row": 0}]}', "refused", "refused"],
  [200, '[{"success": false}]', "refused", "refused"],
  [200, '{"data": {"results": [{"error": "No"}]}}', "refused", "refused"],
  [404, "", "account", "wrong_path"],
  [405, "", "account", "wrong_method"],
  [200, "<!DOCTYPE html><title>Sign in</title>", "account", "web_page"],
  [503, "", "unavailable", "unavailable"],
])("a write answered %i %s is sent once and counts as %s", async (status, body, kind, reason) => {
  const { api, destination } = await destinationOf();
  api.intercept = () => new Response(body, { status });
  await expect(destination.write({}, records("a@x.test"))).rejects.toMatchObject({ fault: { kind, reason } });
  expect(api.requests).toHaveLength(1);
});

const refused = { status: "rejected", reason: "refused" };

test.each([
  [{}, { ok: true, errors: [], error: null, failed: 0 }, [ok, ok]],
  [{ success: { field: "code", values: [0] } }, { code: 0, errors: ["A note"] }, [ok, ok]],
  [{ results: {} }, [{ success: true }, { success: false }], [ok, refused]],
  [{ results: {} }, [{ status: 503 }, { status: 201 }], [{ status: "failed", reason: "unavailable" }, ok]],
  [
    { results: { path: "data", match: "email", success: { field: "state", values: ["saved"] } } },
    {
      data: [
        { email: "B@x.test", state: "saved" },
        { email: "a@x.test", state: "bounced" },
      ],
    },
    [refused, ok],
  ],
  [{ results: { match: "email" } }, [{ email: "b@x.test" }], [{ status: "failed", reason: "no_outcome" }, ok]],
  [{ results: { path: "errors", index: "row", onlyFailures: true } }, { errors: [{ row: 1 }] }, [ok, refused]],
  [{ results: { path: "errors", index: "row", onlyFailures: true } }, {}, [ok, ok]],
])("with %j, the reply %j gives each record its outcome", async (write, reply, outcomes) => {
  const { api, destination } = await destinationOf(write);
  api.intercept = () => Response.json(reply);
  expect(await destination.write({}, records("a@x.test", "b@x.test"))).toEqual(outcomes);
});

test.each([
  [{ success: { field: "code", values: [0] } }, { code: 7 }, "refused"],
  [{ results: { path: "data" } }, { ok: false, data: [{}, {}] }, "refused"],
  [{ results: { path: "data" } }, { data: [{}] }, "no_results"],
  [{ results: { path: "bad", match: "email", onlyFailures: true } }, { bad: [{ id: 1 }] }, "refused"],
])("with %j, the reply %j delivers nothing", async (write, reply, reason) => {
  const { api, destination } = await destinationOf(write);
  api.intercept = () => Response.json(reply);
  await expect(destination.write({}, records("a@x.test", "b@x.test"))).rejects.toMatchObject({ fault: { reason } });
});

test("a reply that repeats a record's own failed status is no failure", async () => {
  const { api, destination } = await destinationOf();
  api.intercept = ({ body }) => new Response(body);
  expect(await destination.write({}, [{ match: "1", json: '{"id":1,"status":"failed","success":false}' }])).toEqual([
    ok,
  ]);
});

test("a delete that is answered 200 with a failure is rejected", async () => {
  const { api, destination } = await destinationOf();
  api.intercept = ({ path }) => Response.json({ ok: path.endsWith("a") });
  expect(await destination.remove({}, ["a", "b"])).toEqual([ok, refused]);
});

test("a write leaves out what could lift an opt-out, unless it is always written", async () => {
  const { api, destination } = await destinationOf();
  const json = '{"email":"a@x.test","id":12345678901234567890,"unsubscribed":false,"prefs":{"newsletter":true}}';
  await destination.write({}, [{ json, known: false }]);
  await destination.write({}, [{ json, known: true }]);
  await destination.write({ alwaysWritten: ["unsubscribed", "prefs.newsletter"] }, [{ json, known: true }]);
  await destination.write({}, [{ json: '{"email":"a@x.test","unsubscribed":true,"newsletter":false}', known: true }]);
  expect(api.requests.map(({ body }) => body)).toEqual([
    '[{"email":"a@x.test","id":12345678901234567890,"prefs":{"newsletter":true}}]',
    '[{"email":"a@x.test","id":12345678901234567890,"prefs":{}}]',
    `[${json}]`,
    '[{"email":"a@x.test","unsubscribed":true,"newsletter":false}]',
  ]);
});

test("a delete encodes its match, and one that is already gone is done", async () => {
  const { api, destination } = await destinationOf();
  await destination.write({}, records("a/b?c#d+$&@x.test"));
  expect(await destination.remove({}, ["a/b?c#d+$&@x.test", "%2e%2e"])).toEqual([ok, ok]);
  expect(api.requests.slice(1).map(({ path }) => path)).toEqual([
    "/contacts/a%2Fb%3Fc%23d%2B%24%26%40x.test",
    "/contacts/%252e%252e",
  ]);
  expect(api.received.size).toBe(0);
});

test("a match that would change the path is rejected and never sent", async () => {
  const { api, destination } = await destinationOf();
  const matches = ["", " ", ".", "..", "/", "../users", "a/../..", "\ud800"];
  expect(await destination.remove({}, matches)).toEqual(
    matches.map(() => ({ status: "rejected", reason: "invalid_match" })),
  );
  expect(api.requests).toEqual([]);
});

test("deletes keep their progress when the API fails part-way", async () => {
  const { api, destination } = await destinationOf();
  api.intercept = ({ path }) => new Response(null, { status: { a: 204, b: 409 }[path.at(-1)] ?? 500 });
  const outcomes = await destination.remove({}, ["a", "b", "c", "d"]);
  expect(outcomes.map(({ status }) => status)).toEqual(["ok", "rejected", "failed", "failed"]);
});

test.each([404, 405, 302, 501])(
  "the test sends one GET, and passes when the base address answers %i",
  async (status) => {
    const { api, opened } = await destinationOf();
    api.intercept = () => new Response(null, { status, headers: { location: "/docs" } });
    expect(await opened.client.test()).toMatchObject({ account: "127.0.0.1:4000" });
    expect(api.requests.map(({ method }) => method)).toEqual(["GET"]);
  },
);

test("the test fails on a refused key without repeating it, and on an API that is not there", async () => {
  const { opened } = connect({ headers: { authorization: "Bearer mistaken-key" } });
  const error = await opened.client.test().catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "provider_error", fault: { reason: "bad_credentials" } });
  expect(error.message).not.toContain("mistaken-key");
  const absent = openTestConnection(http, { baseUrl }, () => Promise.reject(new Error("refused")));
  await expect(absent.client.test()).rejects.toMatchObject({ fault: { reason: "unreachable" } });
});

test.each([
  { streams: { a: { write: { path: "https://other.test/a" } } } },
  { streams: { a: { write: { path: "/a", batchSize: 10_001 } } } },
  { streams: { a: { write: { path: "/a" }, delete: { path: "/a" } } } },
  { streams: { a: { write: { path: "/a/{match}" } } } },
  { streams: { a: {} } },
  { baseUrl: "https://user:password@api.test" },
  { baseUrl: "https://api.test?key=1" },
  { baseUrl: "api.test" },
  { headers: { authorization: "a\r\nb: c" } },
])("the config %j is refused", (config) => {
  expect(http.config.safeParse({ baseUrl, ...config }).success).toBe(false);
});

test("pointing a stream elsewhere redefines it, while tuning it does not", () => {
  const defined = (a) => http.definitions(http.config.parse({ baseUrl, streams: { a } }))["destination:a"];
  const first = defined({ write: { path: "/a" } });
  expect(defined({ write: { path: "/b" } })).not.toEqual(first);
  expect(defined({ write: { path: "/a" }, delete: { path: "/a/{match}" } })).not.toEqual(first);
  expect(defined({ write: { path: "/a", batchSize: 5 }, read: { path: "/a" } })).toEqual(first);
  expect(defined({ write: { path: "/a", success: { field: "ok" }, results: { path: "data" } } })).toEqual(first);
});
