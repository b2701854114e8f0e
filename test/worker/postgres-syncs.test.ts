// The real engine between real PostgreSQL tables, and from them to the HTTP simulator.
import { env } from "cloudflare:workers";
import postgres from "postgres";
import { describe, expect, onTestFinished, test } from "vitest";
import { createHttpSimulator } from "../../simulators/http/simulator.ts";
import { parseJsonInput } from "../../src/access/json-input.ts";
import { adminToken } from "../support/callers.ts";
import { addConnection, call } from "../support/worker.ts";
import { connect, connectPostgres, turnOn } from "./recipes/setup.ts";

const PEOPLE = `create table people (id int primary key, email text, name text, unsubscribed bool default false);
  insert into people select i, i || '@example.test', 'Name ' || i from generate_series(1, 100) i`;
const USERS = "create table users (email text primary key, name text, unsubscribed bool default false, notes text)";
const BY_EMAIL = { email: "email", name: "name" };

const toUsers = (db, changes = {}) => ({
  name: "users",
  source: { connection: db.name, stream: "people", key: "id" },
  destination: { connection: db.name, stream: "users", matchOn: "email" },
  mapping: BY_EMAIL,
  ...changes,
});
const rowsOf = async (db, query) => [...(await db.sql.unsafe(query).values())];

async function toApi(db, write = {}) {
  const api = createHttpSimulator();
  const { name } = await connect("http", api, {
    headers: { authorization: `Bearer ${api.apiKey}` },
    streams: { contacts: { write: { path: "/contacts", ...write } } },
  });
  const destination = { connection: name, stream: "contacts", matchOn: "email" };
  return { api, definition: toUsers(db, { destination, mapping: { ...BY_EMAIL, unsubscribed: "unsubscribed" } }) };
}

describe("an opt-out in a table", () => {
  const optedOut = () =>
    connectPostgres(`${PEOPLE}; ${USERS}; insert into users values ('1@example.test', 'Old', true)`);
  const first = "select name, unsubscribed from users where email = '1@example.test'";

  test("outlasts the first load, a changed name and a resend", async () => {
    const db = await optedOut();
    const { run, plan } = await turnOn(toUsers(db, { mapping: { ...BY_EMAIL, unsubscribed: "unsubscribed" } }));
    expect(plan.fields.unsubscribed).toEqual({ set: 99 });
    expect(await rowsOf(db, first)).toEqual([["Name 1", true]]);
    await db.sql`update people set name = 'New' where id = 1`;
    await run();
    await call("syncs.control", { sync: plan.sync, action: "resend", key: "1" });
    expect(await run()).toMatchObject({ update: 1 });
    expect(await rowsOf(db, first)).toEqual([["New", true]]);
  });

  test("is lifted by an entry that is always written, and the plan counts that", async () => {
    const db = await optedOut();
    const unsubscribed = { from: "unsubscribed", write: "always" };
    const { plan } = await turnOn(toUsers(db, { mapping: { ...BY_EMAIL, unsubscribed } }));
    expect(plan.fields.unsubscribed).toMatchObject({ changed: 1 });
    expect(await rowsOf(db, first)).toEqual([["Name 1", false]]);
  });

  test("keeps its row from a mirror's delete, and follows a changed address", async () => {
    const db = await connectPostgres(`${PEOPLE}; ${USERS}`);
    const { run } = await turnOn(toUsers(db, { mode: "mirror" }));
    await db.sql.unsafe(`update users set unsubscribed = true where email in ('1@example.test', '2@example.test');
      delete from people where id in (1, 3); update people set email = 'new@example.test' where id = 2`);
    expect(await run(true)).toMatchObject({ delete: 1 });
    expect(await rowsOf(db, "select email from users where unsubscribed order by 1")).toEqual([
      ["1@example.test"],
      ["2@example.test"],
      ["new@example.test"],
    ]);
  });

  test("arrives though another field gets its record rejected, and makes no row of its own", async () => {
    const db = await connectPostgres(`${PEOPLE}; ${USERS}`);
    const mapping = { email: "email", name: { from: "name", as: "email" }, unsubscribed: "unsubscribed" };
    await db.sql`update people set name = email`;
    const { run } = await turnOn(toUsers(db, { mapping }));
    await db.sql.unsafe(`update people set name = 'Bad', unsubscribed = true where id = 1;
      insert into people values (101, '101@example.test', 'Bad', true)`);
    expect(await run()).toMatchObject({ rejected: 2 });
    expect(await rowsOf(db, "select name from users where unsubscribed")).toEqual([["1@example.test"]]);
  });

  test("arrives though the table refuses the rest of its record", async () => {
    const db = await connectPostgres(`${PEOPLE}; ${USERS}; alter table users add check (name <> 'Bad')`);
    const { run } = await turnOn(toUsers(db, { mapping: { ...BY_EMAIL, unsubscribed: "unsubscribed" } }));
    await db.sql`update people set name = 'Bad', unsubscribed = true where id = 1`;
    expect(await run()).toMatchObject({ rejected: 1, update: 0 });
    expect(await rowsOf(db, first)).toEqual([["Name 1", true]]);
  });

  test("is kept as a row of a table of opt-outs", async () => {
    const db = await connectPostgres(`${PEOPLE}; create table suppressions (email text primary key, name text)`);
    const destination = { connection: db.name, stream: "suppressions", matchOn: "email" };
    const { run } = await turnOn(toUsers(db, { mode: "mirror", destination }));
    await db.sql`delete from people where id = 1`;
    await run(true);
    expect(await rowsOf(db, "select count(*)::int from suppressions")).toEqual([[100]]);
  });
});

test("a mirror deletes the rows that it inserted, and no user who was there before", async () => {
  const db = await connectPostgres(`${PEOPLE}; ${USERS};
    create table orders (email text references users on delete cascade);
    insert into users (email, name) select email, case when id % 2 = 0 then name end from people where id < 100;
    insert into orders select email from users`);
  const { run } = await turnOn(toUsers(db, { mode: "mirror" }));
  await db.sql`delete from people where id <= 9 or id = 100`;
  expect(await run(true)).toMatchObject({ delete: 1 });
  expect(await rowsOf(db, "select count(*)::int from users join orders using (email)")).toEqual([[99]]);
  expect(await rowsOf(db, "select from users where email = '100@example.test'")).toEqual([]);
});

test("when a source is rebuilt with shifted ids, every row keeps its own person's notes", async () => {
  const db = await connectPostgres(`${PEOPLE}; ${USERS}`);
  const { run } = await turnOn(toUsers(db, { mode: "mirror" }));
  await db.sql.unsafe(`update users set notes = email, unsubscribed = email like '_0@%';
    create table rebuilt as select (row_number() over (order by id))::int as id, email, name from people where id <> 1;
    truncate people; insert into people (id, email, name) select * from rebuilt`);
  await run(true);
  const tally = `select count(*)::int, count(*) filter (where notes = email)::int,
    count(*) filter (where unsubscribed)::int, count(*) filter (where email = '1@example.test')::int from users`;
  expect(await rowsOf(db, tally)).toEqual([[99, 99, 9, 0]]);
});

test.each([
  ["its own serial key", "id serial primary key", { email: "email" }],
  ["a key that is mapped", "id int primary key", { id: "id", email: "email" }],
])("events are appended once each to a table with %s, and one that it refuses is rejected", async (_, key, mapping) => {
  const db = await connectPostgres(`${PEOPLE}; update people set email = 'same@example.test' where id > 1;
    create table log (${key}, email text check (email <> '1@example.test'))`);
  const destination = { connection: db.name, stream: "log" };
  const { run } = await turnOn(toUsers(db, { mode: "append", destination, mapping }));
  await db.sql.unsafe(`update people set email = 'new@example.test' where id = 2;
    insert into people values (101, 'same@example.test')`);
  expect(await run(true)).toMatchObject({ insert: 1, update: 0 });
  expect(await rowsOf(db, "select email, count(*)::int from log group by 1")).toEqual([["same@example.test", 100]]);
});

describe("a sync to an API", () => {
  test("does not lift an opt-out that was made there", async () => {
    const db = await connectPostgres(PEOPLE);
    const { api, definition } = await toApi(db);
    const { run } = await turnOn(definition);
    api.received.get("1@example.test").unsubscribed = true;
    await db.sql`update people set name = 'New' where id = 1`;
    await run();
    expect(api.received.get("1@example.test")).toMatchObject({ name: "New", unsubscribed: true });
  });

  test("sends a nested opt-out though another field gets its record rejected", async () => {
    const db = await connectPostgres(`${PEOPLE}; update people set name = email`);
    const { api, definition } = await toApi(db);
    const mapping = { email: "email", "about.backup": { from: "name", as: "email" }, "about.optedOut": "unsubscribed" };
    const { run } = await turnOn({ ...definition, mapping });
    await db.sql`update people set name = 'Bad', unsubscribed = true where id = 1`;
    expect(await run()).toMatchObject({ rejected: 1 });
    expect(api.received.get("1@example.test").about.optedOut).toBe(true);
  });

  test("keeps its approval and its ledger when the stream declares its results", async () => {
    const { api, definition } = await toApi(await connectPostgres(PEOPLE));
    const { run } = await turnOn(definition);
    const config = { streams: { contacts: { write: { path: "/contacts", results: { path: "data" } } } } };
    const updated = await call("connections.update", { name: definition.destination.connection, config }, adminToken);
    expect(updated.approvalsVoided).toBe(false);
    api.requests.length = 0;
    expect(await run(true)).toMatchObject({ unchanged: 100 });
    expect(api.requests).toEqual([]);
  });

  const isBad = ({ email }) => email === "7@example.test";
  const each = (rows) => rows.map((row) => ({ success: !isBad(row) }));
  test.each([
    ["says that it failed", {}, (rows) => ({ ok: !rows.some(isBad) }), 15],
    ["lists a failure", {}, each, 15],
    ["has declared results", { results: {} }, each, 1],
  ])("rejects only the record at fault when a 200 %s", async (_, write, reply, mostRequests) => {
    const { api, definition } = await toApi(await connectPostgres(PEOPLE), write);
    api.intercept = ({ body }) => Response.json(reply(JSON.parse(body)));
    const { applied, plan } = await turnOn(definition);
    expect(applied).toMatchObject({ insert: 99, rejected: 1 });
    expect(api.requests.length).toBeLessThanOrEqual(mostRequests);
    expect(await call("syncs.explain", { sync: plan.sync, key: "7" })).toMatchObject({
      records: [{ state: "rejected" }],
    });
  });
});

test("a row that fails a row policy is rejected, and the rest arrive", async () => {
  const role = `user_${crypto.randomUUID().slice(0, 8)}`;
  const db = await connectPostgres(`${PEOPLE}; ${USERS}; create role ${role} login password '${role}';
    grant all on users to ${role}; alter table users enable row level security;
    create policy most on users using (true) with check (name <> 'Name 7')`);
  onTestFinished(() => db.sql.unsafe(`drop owned by ${role}; drop role ${role}`));
  const url = Object.assign(new URL(db.url), { username: role, password: role }).href;
  await addConnection(role, "postgres", { url });
  const { applied } = await turnOn(
    toUsers(db, { destination: { connection: role, stream: "users", matchOn: "email" } }),
  );
  expect(applied).toMatchObject({ insert: 99, rejected: 1 });
});

test("a row with a cell of 17 MB is rejected by name and is not deleted, and later rows arrive", async () => {
  const db = await connectPostgres(`${PEOPLE}; ${USERS}; alter table people add doc jsonb default '{"on": true}'`);
  const source = { connection: db.name, stream: "people", where: [{ field: "doc.on", op: "eq", value: true }] };
  const { run, plan } = await turnOn(toUsers(db, { mode: "mirror", source }));
  await db.sql.unsafe(`update people set name = 'New';
    update people set doc = doc || jsonb_build_object('log', repeat('x', 17000000)) where id = 7`);
  expect(await run(true)).toMatchObject({ update: 99, rejected: 1, delete: 0 });
  expect(await call("syncs.explain", { sync: plan.sync, key: "7" })).toMatchObject({
    records: [{ state: "rejected", reason: "too_large" }],
  });
  expect(await rowsOf(db, "select email from users where name <> 'New'")).toEqual([["7@example.test"]]);
});

test("long numbers in JSON arrive exactly, and as numbers", async () => {
  const doc = '{"price": 99999999999999.99, "ids": [9007199254740993, "9007199254740993"], "deep": {"tiny": 1e-400}}';
  const db =
    await connectPostgres(`create table people (id int primary key, doc jsonb); insert into people values (1, '${doc}');
    create table users (id int primary key, doc jsonb, price numeric)`);
  const destination = { connection: db.name, stream: "users", matchOn: "id" };
  await turnOn(toUsers(db, { destination, mapping: { id: "id", doc: "doc", price: "doc.price" } }));
  expect(await rowsOf(db, `select doc = '${doc}', price::text from users`)).toEqual([[true, "99999999999999.99"]]);
  const { records } = await call("postgres.read", { connection: db.name, stream: "users" });
  expect(records[0].doc.price).toBe("99999999999999.99");
});

test("a long number stays a number in JSON when it is a whole document, a part of one, or in an each", async () => {
  const db = await connectPostgres(`create table people (id int primary key, bare jsonb, doc jsonb);
    insert into people values (1, '99999999999999.99', '{"items": [{"p": 9007199254740993}, {"p": "9007199254740993"}]}'),
      (2, '"12345678901234567890"', '{"items": [{"p": 1}]}');
    create table users (id int primary key, bare jsonb, part jsonb, objects jsonb, list jsonb, words text)`);
  const mapping = {
    id: "id",
    bare: "bare",
    words: "bare",
    part: "doc.items.0.p",
    objects: { from: "doc.items", each: { q: "p" } },
    list: { from: "doc.items", each: "p" },
  };
  await turnOn(toUsers(db, { destination: { connection: db.name, stream: "users", matchOn: "id" }, mapping }));
  expect(
    await rowsOf(db, "select bare::text, words, part::text, objects::text, list::text from users order by id"),
  ).toEqual([
    [
      "99999999999999.99",
      "99999999999999.99",
      "9007199254740993",
      '[{"q": 9007199254740993}, {"q": "9007199254740993"}]',
      '[9007199254740993, "9007199254740993"]',
    ],
    ['"12345678901234567890"', "12345678901234567890", "1", '[{"q": 1}]', "[1]"],
  ]);
});

test("a long decimal in quotes is found and sorted exactly", async () => {
  const db = await connectPostgres(`create table amounts (id int primary key, n numeric);
    insert into amounts values (1, 99999999999999.98), (2, 99999999999999.99)`);
  const from = { connection: db.name, stream: "amounts" };
  const ids = async (op) =>
    (await call("postgres.read", { ...from, where: [{ field: "n", op, value: "99999999999999.99" }] })).records.map(
      ({ id }) => id,
    );
  expect([await ids("eq"), await ids("lt"), await ids("ne"), await ids("gte")]).toEqual([[2], [1], [1], [2]]);
  const { rows } = await call("data.query", { from, aggregate: [{ fn: "max", field: "n", as: "most" }] });
  expect(rows).toEqual([{ most: "99999999999999.99" }]);
});

test("a proposal with a number that would be rounded is refused, however its input is encoded", async () => {
  const db = await connectPostgres("create table amounts (id int primary key, n numeric)");
  const rows = '[{"id": 1, "n": 99999999999999.99}]';
  const input = `{"table": "amounts", "rows": ${rows}}`;
  for (const given of [parseJsonInput(input), input, { table: "amounts", rows }]) {
    await expect(
      call("postgres.propose", { connection: db.name, action: "insert", input: given }),
    ).rejects.toMatchObject({
      message: expect.stringContaining("input.rows.0.n"),
      next: "Put it in quotes.",
    });
  }
});

test("a count and a plan say so when row-level security hides a whole table", async () => {
  const role = `user_${crypto.randomUUID().slice(0, 8)}`;
  const db = await connectPostgres(`${PEOPLE}; ${USERS}; create role ${role} login password '${role}';
    grant select on people to ${role}; alter table people enable row level security`);
  onTestFinished(() => db.sql.unsafe(`drop owned by ${role}; drop role ${role}`));
  await addConnection(role, "postgres", {
    url: Object.assign(new URL(db.url), { username: role, password: role }).href,
  });
  const source = { connection: role, stream: "people" };
  const hidden = { code: "provider_error", message: expect.stringContaining("row-level security is on for people") };
  await expect(call("data.query", { from: source, aggregate: [{ fn: "count", as: "people" }] })).rejects.toMatchObject(
    hidden,
  );
  await call("syncs.save", toUsers(db, { name: role, source }));
  await expect(call("syncs.dryRun", { sync: role })).rejects.toMatchObject(hidden);
});

test("a live sync delivers nobody whom a hidden table was there to exclude", async () => {
  const role = `user_${crypto.randomUUID().slice(0, 8)}`;
  const db = await connectPostgres(`${PEOPLE}; ${USERS}; create role ${role} login password '${role}';
    create table suppressions as select email from people where id = 7; grant select on people, suppressions to ${role}`);
  onTestFinished(() => db.sql.unsafe(`drop owned by ${role}; drop role ${role}`));
  await addConnection(role, "postgres", {
    url: Object.assign(new URL(db.url), { username: role, password: role }).href,
    queries: {
      mailable: "select * from people p where not exists (select from suppressions s where s.email = p.email)",
    },
  });
  const { plan } = await turnOn(toUsers(db, { source: { connection: role, stream: "mailable", key: "id" } }));
  const error = { message: expect.stringContaining("row-level security is on for suppressions") };
  for (const change of [
    "alter table suppressions enable row level security",
    "create policy own on suppressions using (email = current_user)",
  ]) {
    await db.sql.unsafe(change);
    expect(await call("syncs.run", { sync: plan.sync, waitSeconds: 20 })).toMatchObject({ status: "failed", error });
    await expect(call("syncs.dryRun", { sync: plan.sync })).rejects.toMatchObject(error);
  }
  expect(await rowsOf(db, "select count(*)::int from users")).toEqual([[99]]);
});

test("a sync reads and writes through a Hyperdrive binding", async () => {
  const schema = `test_${crypto.randomUUID().slice(0, 8)}`;
  const sql = postgres(env.TEST_POSTGRES_URL, { max: 1, onnotice: () => {} });
  onTestFinished(() => sql.unsafe(`drop schema ${schema} cascade`).then(() => sql.end()));
  await sql.unsafe(`create schema ${schema}; set search_path = ${schema}; ${PEOPLE}; ${USERS}`);
  await addConnection("hyperdrive", "postgres", { hyperdrive: "HYPERDRIVE" });
  await turnOn({
    name: "hyperdrive",
    source: { connection: "hyperdrive", stream: `${schema}.people` },
    destination: { connection: "hyperdrive", stream: `${schema}.users`, matchOn: "email" },
    mapping: BY_EMAIL,
  });
  expect(await sql`select from users`).toHaveLength(100);
});

test("explain shows a number that a double cannot hold", async () => {
  const db =
    await connectPostgres(`create table people as select 1 as id, 'a@example.test' as email, 9007199254740993 as n;
    create table users (email text primary key, n numeric)`);
  const { plan } = await turnOn(toUsers(db, { mapping: { email: "email", n: "n" } }));
  const { records } = await call("syncs.explain", { sync: plan.sync, key: "1" });
  expect(records).toMatchObject([{ state: "delivered", destination: { n: "9007199254740993" } }]);
});

test("a pass that reads fingerprints finds a changed related row, and a row that has left the filter", async () => {
  const db = await connectPostgres(`create table people (id int primary key, email text);
    insert into people select i, i || '@example.test' from generate_series(1, 9000) i;
    create table orders (id int primary key, person int references people, total int);
    insert into orders select i, i, 10 from generate_series(1, 9000) i;
    create table users (email text primary key, spent int)`);
  const aggregate = [{ fn: "sum", field: "total", as: "spent" }];
  const source = {
    ...toUsers(db).source,
    with: { orders: { stream: "orders", on: { person: "id" }, aggregate } },
    where: [{ field: "orders.spent", op: "gt", value: 0 }],
  };
  const { run } = await turnOn(
    toUsers(db, { source, mode: "mirror", mapping: { email: "email", spent: "orders.spent" } }),
  );
  await db.sql`update orders set total = case id when 8000 then 11 else 0 end where id in (8000, 8500)`;
  expect(await run()).toMatchObject({ update: 1, delete: 1, unchanged: 8998 });
  expect(await rowsOf(db, "select count(*)::int, sum(spent)::int from users")).toEqual([[8999, 89_991]]);
});
