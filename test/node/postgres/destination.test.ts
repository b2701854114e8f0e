import { describe, expect, test, vi } from "vitest";
import { usePostgres } from "./support.ts";

const db = usePostgres();
let tables = 0;

async function table(columns, fields, { matchOn = fields[0], setUp = "", timezone } = {}) {
  const name = `t${tables++}`;
  await db.run(`create table ${name} (${columns}); ${setUp.replaceAll("%", name)}`);
  const { destination } = await db.stream(name);
  const target = { matchOn, fields, timezone, syncCreatedAt: 0 };
  const record = ({ renameFrom, ...values }) => ({
    match: String(values[matchOn]),
    values,
    json: JSON.stringify(values),
    renameFrom,
  });
  return {
    name,
    check: (changes) => destination.check({ ...target, ...changes }),
    write: (...rows) => destination.write(target, rows.map(record)),
    remove: (...matches) => destination.remove(target, matches),
    lookup: (...matches) => destination.lookup(target, matches, 10),
    rows: async (list = "*") => [...(await db.run(`select ${list} from ${name} order by 1`).values())],
  };
}

const created = { status: "ok", created: true };
const updated = { status: "ok", created: false };

test("a missing value leaves a column alone or to its default, null clears it, and falsy values are kept", async () => {
  const t = await table("id int primary key, a text default 'default', n int, b bool", ["id", "a", "n", "b"]);
  expect(await t.write({ id: 1, a: "x", n: 1, b: true }, { id: 2 }, { id: 3, a: "y" })).toEqual([
    created,
    created,
    created,
  ]);
  expect(await t.write({ id: 1, n: 0, b: false }, { id: 3, a: null }, { id: 4, a: "" })).toEqual([
    updated,
    updated,
    created,
  ]);
  expect(await t.rows()).toEqual([
    [1, "x", 0, false],
    [2, "default", null, null],
    [3, null, null, null],
    [4, "", null, null],
  ]);
});

test("a partitioned table says which rows a write created", async () => {
  await db.run(`create table parts (id int primary key, n int) partition by range (id);
    create table parts_low partition of parts for values from (0) to (10);
    create table parts_rest partition of parts default;
    insert into parts values (1, 0), (11, 0)`);
  const { destination } = await db.stream("parts");
  const records = [1, 2, 11, 12].map((id) => ({ match: `${id}`, values: { id, n: 1 }, json: `{"id":${id},"n":1}` }));
  const outcomes = await destination.write({ matchOn: "id", fields: ["id", "n"] }, records);
  expect(outcomes).toEqual([updated, created, updated, created]);
});

test("a bad record refuses its whole batch, with a reason that holds no value", async () => {
  const t = await table(
    "id int primary key, code varchar(3) unique, n int check (n > 0), parent int",
    ["id", "code", "n", "parent"],
    { setUp: "alter table % add foreign key (parent) references % deferrable initially deferred" },
  );
  await t.write({ id: 1, code: "a" });
  for (const [bad, reason] of [
    [{ id: 2, code: "too long" }, "invalid_value"],
    [{ id: 3, n: -1 }, "constraint"],
    [{ id: 4, code: "a" }, "duplicate"],
    [{ id: 5, parent: 99 }, "foreign_key"],
    [{ id: 6, code: "\0" }, "invalid_value"],
    [{ id: "seven" }, "invalid_value"],
  ]) {
    await expect(t.write({ id: 8, parent: 1 }, bad)).rejects.toMatchObject({ fault: { kind: "refused", reason } });
  }
  expect(await t.write({ id: 8, parent: 1 })).toEqual([created]);
  expect(await t.rows("id")).toEqual([[1], [8]]);
});

test("an update does not trip a NOT NULL column that is not mapped; an insert names it", async () => {
  const t = await table("id int primary key, name text not null, n int", ["id", "n"], {
    setUp: "insert into % values (1, 'kept')",
  });
  expect(await t.check()).toEqual([expect.stringContaining("Nothing maps to name")]);
  expect(await t.check({ updatesOnly: true })).toEqual([]);
  expect(await t.write({ id: 1, n: 5 })).toEqual([updated]);
  await expect(t.write({ id: 2, n: 5 })).rejects.toMatchObject({
    fault: { kind: "refused", reason: "missing_value:name" },
  });
  expect(await t.rows()).toEqual([[1, "kept", 5]]);
});

test("a write that changes nothing fires no trigger of any level", async () => {
  const t = await table(
    "id int generated always as identity primary key, price numeric(6,2), doc json, tags text[], at timestamp(0), p point",
    ["id", "price", "doc", "tags", "at", "p"],
    {
      setUp: `create table fired (op text);
        create function note() returns trigger language plpgsql as $$ begin insert into fired values (tg_op); return null; end $$;
        create trigger note after insert or update or delete on % for each statement execute function note()`,
    },
  );
  const row = { id: 1, price: 1.505, doc: { a: [1] }, tags: ['a"b', null], at: "2020-01-01T10:00:00.400Z", p: "(1,2)" };
  await t.write(row);
  expect(await t.write(row)).toEqual([updated]);
  await t.remove("2");
  await t.write({ ...row, doc: null });
  expect((await db.run("select op from fired")).map(({ op }) => op)).toEqual(["INSERT", "UPDATE"]);
  expect(await t.rows("doc is null")).toEqual([[true]]);
});

test("a record that a trigger drops is not called written", async () => {
  const t = await table("id int primary key, n int", ["id", "n"], {
    setUp: `insert into % values (1, 0);
      create function drop_it() returns trigger language plpgsql as $$ begin return null; end $$;
      create trigger drop_it before insert or update or delete on % for each row execute function drop_it()`,
  });
  const dropped = { status: "rejected", reason: "refused_by_trigger" };
  expect(await t.write({ id: 1, n: 1 }, { id: 2, n: 1 })).toEqual([dropped, dropped]);
  expect(await t.remove("1")).toEqual([dropped]);
});

test.each([
  ["unsubscribed bool", "true", false, true],
  ["unsubscribed bool", "true", null, true],
  ["unsubscribed bool", "false", true, true],
  ["opted_out_at timestamp", "'2020-01-01 10:00:00.123456'", null, "2020-01-01T10:00:00.123456"],
  ["accepts_marketing bool", "false", true, false],
  ["accepts_marketing bool", "false", null, false],
  ["accepts_marketing bool", "null", true, true],
  ["status text", "'Unsubscribed'", "active", "Unsubscribed"],
  ["status text", "'trial'", "subscribed", "subscribed"],
  ["unsubscribe_url text", "'https://example.test/1'", null, null],
  ["newsletter_count int", "0", 3, 3],
  ["prefs jsonb", `'{"newsletter": false, "size": 1}'`, { newsletter: true, size: 2 }, { newsletter: false, size: 2 }],
])("where %s is %s, writing %j leaves %j, and the rest of the row is written", async (column, stored, value, left) => {
  const [name] = column.split(" ");
  const t = await table(`id int primary key, n int, ${column}`, ["id", "n", name], {
    setUp: `insert into % values (1, 0, ${stored})`,
  });
  expect(await t.write({ id: 1, n: 1, [name]: value })).toEqual([updated]);
  expect(await t.rows(`n, to_json(${name})`)).toEqual([[1, left]]);
});

test("an opt-out that is committed while a write waits for its row is kept", async () => {
  const t = await table("id int primary key, n int, unsubscribed bool", ["id", "n", "unsubscribed"], {
    setUp: "insert into % values (1, 0, false)",
  });
  const waiting = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
  const { written } = await db.sql.begin(async (person) => {
    await person.unsafe(`update ${t.name} set unsubscribed = true`);
    const written = t.write({ id: 1, n: 1, unsubscribed: false });
    await vi.waitFor(async () => expect(await db.run(waiting)).toHaveLength(1), 30_000);
    return { written };
  });
  expect(await written).toEqual([updated]);
  expect(await t.rows()).toEqual([[1, 1, true]]);
});

test("a lookup shows the opt-outs of unmapped columns too, but not one that every new row starts with", async () => {
  const t = await table("id int primary key, unsubscribed bool, newsletter text default 'no'", ["id"], {
    setUp: "insert into % values (1, true), (2, false)",
  });
  const found = await t.lookup("1", "2");
  expect([found.get("1").optOuts, found.get("2").optOuts]).toEqual([['{"unsubscribed":true}'], undefined]);
});

test("a row that is too large to read is still found, and can be written", async () => {
  const t = await table("id int primary key, note text", ["id", "note"], {
    setUp: "insert into % values (1, repeat('x', 17000000))",
  });
  expect((await t.lookup("1")).get("1").incomplete).toBe(true);
  expect(await t.write({ id: 1, note: "short" })).toEqual([updated]);
});

describe.each([
  ["a plain index", "email text unique", ""],
  ["an index on lower", "email varchar(80)", "create unique index on % (lower(email));"],
])("with %s", (_, column, index) => {
  const people = () =>
    table(`${column}, n int, id serial`, ["email", "n"], {
      setUp: `${index} insert into % values ('Jane@Example.test', 0), ('ÉMILE@example.test', 0)`,
    });

  test("an address in another case is the same person, and keeps its stored spelling", async () => {
    const t = await people();
    expect(await t.check()).toEqual([]);
    expect((await t.lookup("jane@example.test")).get("jane@example.test")).toEqual({
      values: { email: "jane@example.test", n: 0 },
    });
    const outcomes = await t.write({ email: "jane@example.test", n: 1 }, { email: "émile@example.test", n: 2 });
    expect(outcomes).toEqual([updated, updated]);
    expect(await t.rows("id, email, n")).toEqual([
      [1, "Jane@Example.test", 1],
      [2, "ÉMILE@example.test", 2],
    ]);
  });

  test("a rename keeps the row, and can be repeated", async () => {
    const t = await people();
    const rename = { email: "new@example.test", n: 1, renameFrom: "jane@example.test" };
    expect([...(await t.write(rename)), ...(await t.write(rename))]).toEqual([updated, updated]);
    expect(await t.remove("émile@example.test", "gone@example.test")).toEqual([{ status: "ok" }, { status: "ok" }]);
    expect(await t.rows("id, email")).toEqual([[1, "new@example.test"]]);
  });
});

test("two rows that differ only in an address's case are both updated, and neither is deleted", async () => {
  const t = await table("email text primary key, out bool", ["email", "out"], {
    setUp: "insert into % values ('a@example.test', true), ('A@example.test', false)",
  });
  expect((await t.lookup("a@example.test")).get("a@example.test").incomplete).toBe(true);
  await t.write({ email: "a@example.test", out: true });
  expect(await t.remove("a@example.test")).toEqual([{ status: "rejected", reason: "duplicate:email" }]);
  expect(await t.rows("out")).toEqual([[true], [true]]);
});

test("a lookup gives back what was written, as the mapping spells it, with the row's age", async () => {
  const fields = ["id", "price", "round", "at", "local"];
  const t = await table(
    "id int8 primary key, price numeric(30,4), round numeric(6,2), at timestamptz, local timestamp, created_at timestamptz default '2020-01-01Z'",
    fields,
    { timezone: "America/Los_Angeles" },
  );
  const price = JSON.rawJSON("12345678901234567890.12");
  const row = { id: 1, price, round: 100, at: "2020-01-01T10:00:00.000Z", local: "2020-01-01T18:00:00.120Z" };
  await t.write(row);
  expect(await t.rows("local::text")).toEqual([["2020-01-01 10:00:00.12"]]);
  const found = await t.lookup("1", "2", "not a number");
  expect(JSON.stringify(found.get("1"))).toBe(JSON.stringify({ values: row, createdAt: Date.parse("2020-01-01") }));
  expect([found.get("2"), found.get("not a number")]).toEqual([null, null]);
});

test("a column that is not unique cannot be matched on", async () => {
  const t = await table("id int primary key, email text", ["email"]);
  await expect(t.check()).rejects.toMatchObject({
    code: "invalid_input",
    next: expect.stringContaining("match on id"),
  });
});

test("names and values with quotes stay names and values", async () => {
  const t = await table(`"a""; --" text primary key, "b c" text`, ['a"; --', "b c"]);
  const row = { 'a"; --': `'); drop table x; -- \\ {"}`, "b c": "$1" };
  expect([...(await t.write(row)), ...(await t.write({ ...row, "b c": "$2" }))]).toEqual([created, updated]);
  expect(await t.rows()).toEqual([[row['a"; --'], "$2"]]);
});
