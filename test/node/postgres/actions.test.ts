import { beforeEach, expect, test } from "vitest";
import { serveOnLoopback } from "../../support/loopback.ts";
import { usePostgres } from "./support.ts";

const db = usePostgres();
const action = (name, config) => db.open(config).client.actions[name];
const run = (name, input, config) => action(name, config).run({ table: "people", ...input }, {});
const people = async () => [...(await db.run("select id::int, email, plan from people order by id").values())];
const before = [
  [1, "Jane@Example.test", "free"],
  [2, "bo@example.test", "free"],
];

beforeEach(() =>
  db.run(`drop table if exists seats, people;
    create table people (id bigserial primary key, email text unique not null, plan text default 'free');
    create table seats (person int8 references people on delete cascade, n int, note text, primary key (person, n));
    insert into people (email) values ('Jane@Example.test'), ('bo@example.test'); insert into seats values (1, 1), (1, 2)`),
);

test("insert gives the new keys, and a column that is left out gets its default", async () => {
  const { reply } = await run("insert", {
    rows: [{ email: "c@example.test" }, { email: "d@example.test", plan: null }],
  });
  expect(reply).toEqual({ inserted: 2, keys: [{ id: 3 }, { id: 4 }] });
  expect((await people()).slice(2)).toEqual([
    [3, "c@example.test", "free"],
    [4, "d@example.test", null],
  ]);
});

test("one bad row undoes the whole action, and the error quotes no value", async () => {
  const rows = [{ email: "c@example.test" }, { email: "bo@example.test" }, { email: "e@example.test" }];
  const error = await run("insert", { rows }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "provider_error", fault: { kind: "refused", reason: "duplicate" } });
  expect(JSON.stringify([error, error.fault])).not.toContain("bo@");
  expect(await people()).toEqual(before);
});

test("update finds an address in any case, and names the keys that have no row", async () => {
  const rows = [
    { key: { id: 99 }, set: { plan: "pro" } },
    { key: { email: "jane@example.TEST" }, set: { plan: "pro" } },
  ];
  expect(await action("update").preview({ table: "people", rows })).toMatchObject({
    changes: [{ label: "email jane@example.TEST", before: { plan: "free" }, after: { plan: "pro" } }],
    notes: [expect.stringContaining("id 99")],
  });
  expect(await run("update", { rows })).toMatchObject({ reply: { updated: 1 }, failedPositions: [0] });
  expect(await people()).toEqual([[1, "Jane@Example.test", "pro"], before[1]]);
});

test("a key can have several columns, and part of one is refused", async () => {
  const { reply } = await run("delete", { table: "seats", keys: [{ person: 1, n: 2 }] });
  expect(reply).toEqual({ deleted: 1, notFound: 0 });
  await expect(run("delete", { table: "seats", keys: [{ person: 1 }] })).rejects.toMatchObject({
    code: "invalid_input",
    next: "Give the columns of (person, n).",
  });
});

test("delete shows the row and what cascades, and can be repeated", async () => {
  const input = { table: "people", keys: [{ id: 1 }] };
  expect(await action("delete").preview(input)).toMatchObject({
    changes: [{ before: { id: 1, email: "Jane@Example.test" }, after: null }],
    notes: ["Rows of seats that refer to these are deleted too."],
  });
  expect((await run("delete", input)).reply).toEqual({ deleted: 1, notFound: 0 });
  expect((await run("delete", input)).reply).toEqual({ deleted: 0, notFound: 1 });
  expect(await people()).toEqual([before[1]]);
});

test.each([
  ["insert", { table: "peple", rows: [{ email: "x" }] }, 'Did you mean "people"'],
  ["insert", { table: "people", rows: [{ emial: "x" }] }, 'Did you mean "email"'],
  ["update", { table: "people", rows: [{ key: { plan: "free" }, set: { plan: "x" } }] }, "(id) or (email)"],
])("%s refuses %j when it is proposed", async (name, input, next) => {
  await expect(action(name).check(input)).rejects.toMatchObject({
    code: "invalid_input",
    next: expect.stringContaining(next),
  });
});

test.each([
  [{ unsubscribed_at: null }, true],
  [{ accepts_marketing: true }, true],
  [{ unsubscribed: "fa" }, true],
  [{ unsubscribe: false }, true],
  [{ opt_outs: {} }, true],
  [{ newsletter: true }, true],
  [{ email_status: "subscribed" }, true],
  [{ settings: { email: { unsubscribed: false } } }, true],
  [{ unsubscribed: true }, false],
  [{ unsubscribed_at: "2027-01-01T00:00:00Z", email_status: "unsubscribed" }, false],
  [{ subscribed: false, plan: "pro" }, false],
])("setting %j counts as lifting an opt-out: %s", (set, lifts) => {
  expect(action("update").hazards({ table: "people", rows: [{ set }] })).toEqual(lifts ? ["lifts_opt_out"] : []);
});

test("changing a row of a table of opt-outs counts as lifting one", () => {
  const rows = [{ set: { email: "other@example.test" } }];
  expect(action("update").hazards({ table: "email_suppressions", rows })).toEqual(["lifts_opt_out"]);
});

test("a database that is not reached leaves no doubt that nothing was done", async () => {
  const gone = await serveOnLoopback(() => new Response());
  await gone.close();
  const url = `postgres://user@${new URL(gone.url).host}/shop`;
  await expect(run("insert", { rows: [{ email: "x" }] }, { url })).rejects.toMatchObject({
    fault: { kind: "account", reason: "unreachable" },
  });
});

test("many rows of several shapes are changed in their order, and each key that names no row is reported", async () => {
  await db.run("create table many (id int primary key, n int, note text)");
  const { insert, update, delete: remove } = db.open().client.actions;
  const ids = Array.from({ length: 250 }, (_, index) => index + 1);
  const rows = ids.map((id) => (id === 120 ? { id, note: "odd" } : { id }));
  expect((await insert.run({ table: "many", rows })).reply.keys).toEqual(ids.map((id) => ({ id })));
  const changes = [...ids, 999, 250].map((id, n) => ({ key: { id }, set: { n } }));
  expect(await update.run({ table: "many", rows: changes })).toEqual({
    reply: { updated: 251, notFound: 1 },
    failedPositions: [250],
  });
  const keys = ids.slice(1, -1).map((id) => ({ id }));
  expect((await remove.run({ table: "many", keys })).reply).toEqual({ deleted: 248, notFound: 0 });
  expect([...(await db.run("select id, n from many order by id").values())]).toEqual([
    [1, 0],
    [250, 251],
  ]);
});
