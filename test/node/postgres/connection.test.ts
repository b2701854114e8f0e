import { describe, expect, onTestFinished, test } from "vitest";
import { ProviderError } from "../../../src/connectors/contract/provider-error.ts";
import { config, endpointOf } from "../../../src/connectors/postgres/config.ts";
import { postgres } from "../../../src/connectors/postgres/connector.ts";
import { openDatabase } from "../../../src/connectors/postgres/database.ts";
import { usePostgres } from "./support.ts";

const db = usePostgres();
const urlWith = (parts) => Object.assign(new URL(db.url), parts).href;
const failure = (work) =>
  work.then(
    () => expect.unreachable(),
    (error) => error,
  );

// These ask only where a connection would go. No socket is opened.
describe("outside local mode", () => {
  const endpoint = (url) => endpointOf(config.parse({ url }), { local: false });

  test.each(["localhost", "127.0.0.1", "0x7f.1", "2130706433", "10.0.0.5", "[::1]", "db.internal", "db"])(
    "the host %s is refused",
    (host) =>
      expect(() => endpoint(`postgres://user@${host}/shop`)).toThrow(
        expect.objectContaining({ code: "invalid_input" }),
      ),
  );

  test("TLS is always used", () => {
    expect(endpoint("postgresql://user:p%40ss@db.example.com/shop?sslmode=allow")).toMatchObject({
      tls: true,
      password: "p@ss",
    });
    expect(() => endpoint("postgres://user@db.example.com/shop?sslmode=disable")).toThrow("must use TLS");
  });

  test.each([
    { url: "postgres://user@db.example.com/shop?host=localhost" },
    { url: "postgres://user@db.example.com,localhost/shop" },
    { url: "postgres://user@%2Ftmp/shop" },
    { url: "mysql://user@db.example.com/shop" },
    { url: "postgres://user@db.example.com/shop", hyperdrive: "DB" },
    {},
  ])("%j is no config", (given) => expect(config.safeParse(given).success).toBe(false));
});

test("the address names the server and user, and no password", () => {
  expect(postgres.address({ url: "postgres://user:secret@db.example.com/shop" })).toBe(
    "postgres://user@db.example.com:5432/shop",
  );
});

test.each([
  [{ pathname: "no_such_database" }, "no_database"],
  [{ username: "no_such_user" }, "bad_credentials"],
  [{ search: "sslmode=require" }, "tls_failed"],
])("a url with %j says what to do, without the password", async (parts, reason) => {
  const error = await failure(db.open({ url: urlWith({ password: "hunter2hunter2", ...parts }) }).client.test());
  expect(error).toMatchObject({ code: "provider_error", fault: { kind: "account", reason }, next: expect.any(String) });
  expect(JSON.stringify([error, error.fault])).not.toContain("hunter2");
});

test.each([
  ["select * from nowhere", 'relation "nowhere" does not exist'],
  ["select 1 as a, 2 as a", 'two columns are named "a"'],
  ["select 1) t; commit; create table made (); select * from (select 1", "multiple commands"],
])("the named query %s is refused by name", async (sql, cause) => {
  const { code, message } = await failure(db.open({ queries: { mine: sql } }).client.test());
  expect(code).toBe("invalid_input");
  expect(message).toMatch(/^queries\.mine: /);
  expect(message).toContain(cause);
});

test("the url's options reach the server", async () => {
  const config = {
    url: urlWith({ search: "options=-c%20geqo%3Doff" }),
    queries: { asked: "select current_setting('geqo') as geqo" },
  };
  expect((await (await db.stream("asked", config)).read({ where: [], limit: 1 })).records).toEqual([{ geqo: "off" }]);
});

test("a named query cannot take a table's place", async () => {
  await db.run("create table taken ()");
  expect((await failure(db.open({ queries: { taken: "select 1" } }).client.test())).code).toBe("invalid_input");
});

test("a named query cannot write, and its failure quotes no value", async () => {
  await db.run("create sequence counter; create table words as select 'private' as word");
  const opened = db.open({ queries: { writes: "select nextval('counter')", casts: "select word::int from words" } });
  const read = async (name) => (await opened.stream(name)).read({ where: [], limit: 1 });
  expect((await failure(read("writes"))).fault.reason).toBe("read_only");
  const error = await failure(read("casts"));
  expect(error.fault.reason).toBe("invalid_value");
  expect(JSON.stringify([error, error.fault])).not.toContain("private");
  expect((await read("words")).records).toEqual([{ word: "private" }]);
});

test("a statement is ended at its time limit, and a lost connection is opened again", async () => {
  const host = { local: true, countRequest() {}, error: (fault) => new ProviderError("test", fault) };
  const database = openDatabase({ url: db.url }, host);
  onTestFinished(() => database.close());
  const read = (text, options) => database.read({ text, values: [] }, options);
  expect((await failure(read("select pg_sleep(30)", { timeoutMs: 20 }))).fault.reason).toBe("timeout");
  expect((await failure(read("select pg_terminate_backend(pg_backend_pid())"))).fault.kind).toBe("unavailable");
  expect(await read("select current_setting('transaction_read_only') as only")).toEqual([{ only: "on" }]);
});

test("Hyperdrive is reached by its binding, with statements that its cache passes over", async () => {
  const queries = { sent: "select current_query() as text" };
  const env = { SHOP: { connectionString: `${db.url}?sslmode=disable` } };
  const stream = await db.open({ hyperdrive: "SHOP", queries }, { env, local: false }).stream("sent");
  expect((await stream.read({ where: [], limit: 1 })).records[0].text).toContain("now()");
  const missing = await failure(db.open({ hyperdrive: "DB" }, { env: { DB: {} } }).client.test());
  expect(missing).toMatchObject({ code: "provider_error", fault: { reason: "no_binding" } });
});

test("a user with few privileges sees only its columns, and still waits for other users' transactions", async () => {
  const url = await db.userWith(`create table hidden (); create table policed ();
    create table staff (id int primary key, at timestamptz, salary int); alter table policed enable row level security;
    grant select (id, at) on staff to USER; grant select on policed to USER`);
  const opened = db.open({ url });
  expect((await opened.client.test()).warnings).toEqual([expect.stringContaining("policed")]);
  const { staff, ...others } = await opened.streams();
  expect([Object.keys(others), staff.destination]).toEqual([["policed"], undefined]);
  expect((await staff.fields()).map(({ name }) => name)).toEqual(["id", "at"]);

  const scan = (cursor) => staff.source.scan({ key: "id", cursorField: "at", where: [], fields: [] }, cursor, 10);
  const { cursor } = await db.sql.begin(async (late) => {
    await late`insert into staff values (1, now() - interval '1 day')`;
    await db.run("insert into staff values (2, now())");
    return scan(staff.source.start());
  });
  expect((await scan(cursor)).records.map(({ id }) => id)).toContain(1);
});
