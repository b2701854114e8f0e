import { beforeAll, describe, expect, test } from "vitest";
import { usePostgres } from "../postgres/support.ts";
import { ask, NOW, openSource } from "./support.ts";

const db = usePostgres();
beforeAll(() =>
  db.run(`create table customers (id int primary key, email text, uid uuid, tags text[], joined timestamptz, extra jsonb);
    insert into customers select i, 'p' || i || '@example.test', gen_random_uuid(), '{}', now(), jsonb_build_object('n', i)
      from generate_series(1, 12000) i;
    create table orders (id int primary key, customer_id int, total numeric, status text, placed_at timestamptz, extra jsonb);
    insert into orders select i, 1 + i % 12000, i, 'paid', now(), jsonb_build_object('gift', i % 2 = 0) from generate_series(1, 24000) i;
    create table lines (order_id int, sku text, primary key (order_id, sku));
    insert into lines values (1, 'a|b'), (1, 'c\\'), (2, 'a');
    create view unkeyed as select id % 3 as id, id as n from customers where id < 8;
    create table notes (id int primary key, customer_id int, body text);
    insert into notes select i, 1 + i / 20, repeat('x', 300000) from generate_series(1, 20) i;
    create table secrets as select 1 as customer_id;
    alter table secrets enable row level security;
    create table times as select at, at at time zone 'Europe/Paris' as wall, (at at time zone 'Europe/Paris')::date as day
      from generate_series('2026-12-20Z'::timestamptz, '2027-04-20Z', '30 minutes') at;
    analyze`),
);

const count = [{ fn: "count", as: "n" }];
const orders = { stream: "orders", on: { customer_id: "id" } };
const spent = { ...orders, aggregate: [{ fn: "sum", field: "total", as: "spent" }] };
const customers = (related, where?) => ({ connection: "shop", stream: "customers", with: related, where });
const is = (field, op, value?) => ({ field, op, value });

test("a query with three levels, a filter on totals and groups is one statement", async () => {
  const shop = db.open();
  const lines = { stream: "lines", on: { order_id: "id" }, aggregate: count };
  const from = customers(
    { last: { ...orders, orderBy: { field: "id", direction: "desc" }, with: { lines } }, all: spent },
    [{ any: [is("all.spent", "gt", 35_990), is("id", "eq", 2)] }],
  );
  const question = { from, groupBy: ["last.lines.n"], aggregate: count };
  await ask({ shop }, question);
  const before = shop.requests();
  expect(await ask({ shop }, question)).toEqual({ rows: [{ "last.lines.n": 0, n: 6 }], scanned: 1 });
  expect(shop.requests() - before).toBe(1);
});

test("a sync's filter on totals is applied in the database, a page's statement at a time", async () => {
  const shop = db.open();
  const source = await openSource({ shop }, customers({ all: spent }, [is("all.spent", "gt", 35_990)]), ["email"]);
  const before = shop.requests();
  expect((await source.all(100)).map(({ id }) => id)).toEqual([1, 11_997, 11_998, 11_999, 12_000]);
  expect(shop.requests() - before).toBe(3);
  expect(await source.check()).toEqual([expect.stringMatching(/No index .*"orders" by \(customer_id\).*Create one/)]);
});

test("what SQL cannot say exactly is done in the Worker", async () => {
  const gifts = { ...orders, where: [is("extra.gift", "eq", true)], aggregate: count };
  const from = customers({ gifts }, [is("id", "lte", 3), { any: [is("extra.n", "eq", 2), is("gifts.n", "gt", 0)] }]);
  expect((await ask({ shop: db.open() }, { from, fields: ["id", "gifts.n"] })).rows.map(Object.values)).toEqual([
    [1, 2],
    [2, 0],
    [3, 2],
  ]);
});

test("rows of a view that share a key each come once, with their relation", async () => {
  const from = {
    connection: "shop",
    stream: "unkeyed",
    with: { it: { stream: "customers", on: { id: "n" } } },
    where: [is("it.id", "ne", 4)],
  };
  const source = await openSource({ shop: db.open() }, from, ["n", "it.email"]);
  expect((await source.all(1)).map(({ it }) => it.email.slice(0, 2))).toEqual(["p3", "p6", "p1", "p7", "p2", "p5"]);
});

test("a key of several fields is spelled so that no two are alike, and is looked up by that", async () => {
  const source = await openSource(
    { shop: db.open() },
    { connection: "shop", stream: "lines", key: ["order_id", "sku"] },
    [],
  );
  const keys = (await source.all(1)).map((record) => record["order_id+sku"]);
  expect(keys).toEqual(["1|a\\|b", "1|c\\\\", "2|a"]);
  expect((await source.lookup([...keys.slice(0, 2), "1|a|b", "x|a", "2"])).map(({ sku }) => sku)).toEqual([
    "a|b",
    "c\\",
  ]);
});

test("a list that is too large marks its record as unreadable, and is never an empty one", async () => {
  const notes = { stream: "notes", on: { customer_id: "id" }, list: true };
  const [first, second] = await (
    await openSource({ shop: db.open() }, customers({ notes }, [is("id", "lte", 2)]), ["notes"])
  ).all();
  expect([Object.getOwnPropertySymbols(first).map(String), first.notes]).toEqual([["Symbol(unreadable)"], undefined]);
  expect(second.notes).toHaveLength(1);
});

test.each(["shop", "other"])("a table of %s that row-level security empties fails its relation", async (connection) => {
  const url = await db.userWith("grant select on customers, secrets to USER");
  const from = customers({ it: { connection, stream: "secrets", on: { customer_id: "id" }, aggregate: count } });
  const source = await openSource({ shop: db.open({ url }), other: db.open({ url }) }, from, ["it.n"]);
  await expect(source.all()).rejects.toMatchObject({
    code: "provider_error",
    message: expect.stringContaining("row-level"),
  });
});

// The clocks of Paris went forward three days before NOW, which is the 31st of a month.
describe.each([
  ["now", "NOW"],
  ["now-90d", "NOW - interval '90 days'"],
  ["now-100h", "NOW - interval '100 hours'"],
  ["now-1mo", "NOW - interval '1 month'"],
  ["now+2w", "NOW + interval '14 days'"],
  ["today", "date_trunc('day', NOW)"],
  ["today-7d", "date_trunc('day', NOW) - interval '7 days'"],
  ["today+9h", "date_trunc('day', NOW) + interval '9 hours'"],
])("in the sync's time zone, %s", (value, sql) => {
  test.each([
    ["at", ""],
    ["wall", "::timestamp"],
    ["day", "::date"],
  ])("divides the column %s where PostgreSQL does", async (field, cast) => {
    const bound = `(${sql.replace("NOW", `to_timestamp(${NOW / 1000})`)})${cast}`;
    const [, [expected]] = await db.sql.begin((own) =>
      own.unsafe(`set local timezone = 'Europe/Paris'; select count(*)::int n from times where ${field} < ${bound}`),
    );
    const shop = db.open();
    // A system that is not told of `any` leaves it to the Worker.
    for (const connection of [shop, { ...shop, client: { ...shop.client, queries: undefined } }]) {
      const from = { connection: "shop", stream: "times", where: [{ any: [is(field, "lt", value)] }] };
      const question = { from, aggregate: [{ fn: "count", field, as: "n" }], timezone: "Europe/Paris" };
      expect((await ask({ shop: connection }, question)).rows).toEqual([expected]);
    }
  });
});

const nested = (depth) => ({
  ...orders,
  on: { id: "id" },
  aggregate: count,
  ...(depth > 1 && { with: { deeper: nested(depth - 1) } }),
});

test.each([
  ["SQL as a stream", { stream: `SELECT ${"email, ".repeat(40)} id FROM customers` }, /this is SQL.*"with"/],
  ["a join as a stream", { stream: "customers c left join orders o on o.customer_id = c.id" }, /this is SQL/],
  ["a join", { join: { stream: "orders" } }, /no "join".*"with": \{"orders"/],
  ["SQL beside the stream", { sql: "select 1" }, /no SQL is taken/],
  ["totals of the source itself", { groupBy: ["email"] }, /one record for each.*"aggregate"/],
  ["a list of relations", { with: [orders] }, /a name of your choice/],
  ["or", { where: [{ or: [] }] }, /\{"any": \[/],
  ["a faulty condition inside any", { where: [{ any: [is("id", "in", 1)] }] }, /where.0.any.0.value: in takes a list/],
  ["an unknown field inside any", { where: [{ any: [is("emial", "eq", 1)] }] }, /where.0.any.0.field.*"email"/],
  [
    "fields as a list",
    { with: { bought: { stream: "orders", on: { customer_id: "id" }, list: ["status"] } } },
    /"list": true.*"fields": \["status"\].*"each": "status"/,
  ],
  ["30 days ago", { where: [is("joined", "lt", "30 days ago")] }, /Write "now-30d"/],
  ["SQL's interval", { where: [is("joined", "lt", "now() - interval '2 months'")] }, /Write "now-2mo"/],
  ["years", { where: [is("joined", "lt", "now-1y")] }, /Write "now-12mo"/],
  ["a count with no unit", { where: [is("joined", "lt", "now-30")] }, /Write "now-30d"/],
  ["yesterday", { where: [is("joined", "gte", "yesterday")] }, /Write "today-1d"/],
  ["a day as one instant", { where: [is("joined", "eq", "today")] }, /gte "today" and lt "today\+1d"/],
  ["a time for a text", { where: [is("email", "gt", "now-1d")] }, /is a string, and this value is a time/],
  ["an unknown stream", { with: { it: { ...orders, stream: "order" } } }, /source.with.it.stream.*"orders"/],
  [
    "an unknown relation",
    { with: { recent: spent }, where: [is("recnt.spent", "gt", 1)] },
    /no field or relation "recnt".*"recent"/,
  ],
  [
    "a relation by its stream's name",
    { with: { it: spent }, where: [is("orders.spent", "gt", 1)] },
    /Write "it.spent"/,
  ],
  ["a stream that is not related", { where: [is("orders.total", "gt", 1)] }, /name it in "with"/],
  ["a total without its relation", { with: { it: spent }, where: [is("spent", "gt", 1)] }, /Write "it.spent"/],
  ["an unknown total", { with: { it: spent }, where: [is("it.total", "gt", 1)] }, /no total "total".*"it.spent"/],
  ["an unknown related field", { with: { it: orders }, where: [is("it.totl", "gt", 1)] }, /"totl".*"total"/],
  ["totals tested for null", { with: { it: spent }, where: [is("it", "is_null")] }, /never null/],
  [
    "a list compared",
    { with: { it: { ...orders, list: true } }, where: [is("it.total", "gt", 1)] },
    /is a list.*"count"/,
  ],
  ["no on", { with: { it: { stream: "orders" } } }, /Did you mean "on": \{"customer_id": "id"\}/],
  ["on as text", { with: { it: { ...orders, on: "customer_id = id" } } }, /\{"customer_id": "id"\}/],
  [
    "on the wrong way round",
    { with: { it: { ...orders, on: { id: "customer_id" } } } },
    /Write "on": \{"customer_id": "id"\}/,
  ],
  [
    "on with the tables' names",
    { with: { orders: { ...orders, on: { "customers.id": "orders.customer_id" } } } },
    /Write "on": \{"customer_id": "id"\}/,
  ],
  [
    "a time paired with a number",
    { with: { it: { ...orders, on: { placed_at: "id" } } } },
    /no two records can match.*"customer_id"/,
  ],
  ["a list paired", { with: { it: { ...orders, on: { status: "tags" } } } }, /no two records can match/],
  [
    "a UUID paired with a number",
    { with: { it: { ...orders, on: { customer_id: "uid" } } }, where: [is("it", "is_null")] },
    /holds text/,
  ],
  [
    "two relations that need each other",
    { with: { a: { ...orders, on: { id: "b.id" } }, b: { ...orders, on: { id: "a.id" } } } },
    /cycle: "a" needs "b" needs "a"/,
  ],
  [
    "a relation that leads back",
    { with: { it: { ...orders, with: { back: { stream: "customers", on: { id: "customer_id" } } } } } },
    /it.with.back: it is a cycle/,
  ],
  [
    "a relation of the one beside it",
    { with: { it: orders, lines: { stream: "lines", on: { order_id: "it.id" } } } },
    /Move it to source.with.it.with.lines, with "on": \{"order_id": "id"\}/,
  ],
  ["four levels", { with: { it: nested(4) } }, /at most 3 levels/],
  ["a relation named as a field", { with: { email: orders } }, /has a field of this name/],
  ["totals and a list at once", { with: { it: { ...spent, list: true } } }, /twice in with/],
  [
    "a sum of text",
    { with: { it: { ...orders, aggregate: [{ fn: "sum", field: "status", as: "n" }] } }, where: [is("it.n", "gt", 1)] },
    /not a number/,
  ],
  [
    "a field that the relation leaves out",
    { with: { it: { ...orders, fields: ["id"] } }, where: [is("it.total", "gt", 1)] },
    /Add it to source.with.it.fields/,
  ],
])("%s is refused with the right way to say it", async (_, given, pattern) => {
  const error = await openSource({ shop: db.open() }, { ...customers(), ...given }, [])
    .then((source) => source.check())
    .catch((thrown) => thrown);
  expect(`${error.message} ${error.next}`).toMatch(pattern);
  expect(error.code).toBe("invalid_input");
});
