import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { pass, selection, usePostgres } from "./support.ts";

const db = usePostgres();
const sourceOf = async (name, config) => (await db.stream(name, config)).source;
const sorted = (records) => records.map(({ id, note }) => JSON.stringify([id, note])).sort();
const byKey = selection({ cursorField: undefined, fields: ["note"] });
const byTime = selection({ fields: ["note"] });
const queries = { asked: "select * from loose" };

beforeAll(() =>
  db.run(`create table loose (id int, at timestamptz, note text); create index on loose (at, id);
    create view seen as select * from loose;
    create table strict (id int primary key, code text unique, a int not null, b int, unique (a, b));
    create table parent (id int primary key); create table child () inherits (parent)`),
);

async function fill(values) {
  await db.run(`truncate loose; insert into loose (id, note) values ${values}`);
}

test.each([
  ["strict", "id", true],
  ["strict", "code", true],
  ["strict", "a", false],
  ["parent", "id", false],
  ["loose", "id", false],
  ["seen", "id", false],
  ["asked", "id", false],
])("in %s, a constraint keeps %s unique: %s", async (name, key, unique) => {
  const opened = db.open({ queries });
  const { source, fields } = await opened.stream(name);
  await fields();
  const before = opened.requests();
  expect(await source.uniqueKeys({ ...byKey, key, fields: [] })).toBe(unique);
  expect(opened.requests()).toBe(before);
});

test.each(["loose", "seen", "asked"])("a pass over %s gives each row once, wherever it is resumed", async (name) => {
  const source = await sourceOf(name, { queries });
  const row = fc.record({
    id: fc.constantFrom(null, 1, 2, 3),
    at: fc.constantFrom(null, "2020-01-01Z", "2020-01-02Z"),
    note: fc.constantFrom(null, "a", "b"),
  });
  const inputs = [fc.array(row, { maxLength: 20, size: "max" }), fc.integer({ min: 1, max: 5 })] as const;
  const givesAll = async (rows, limit, selected) => {
    await db.run("truncate loose");
    await db.run("insert into loose select * from json_populate_recordset(null::loose, $1)", [rows]);
    const { records } = await pass(source, selected, undefined, limit);
    expect(sorted(records)).toEqual(sorted(rows));
    const first = await source.scan(selected, source.start(selected), 100);
    for (const index of first.records.keys()) {
      expect((await pass(source, selected, first.cursorAfter(index))).records).toEqual(records.slice(index + 1));
    }
  };
  await fc.assert(fc.asyncProperty(...inputs, fc.constantFrom(byKey, byTime), givesAll), { seed: 1, numRuns: 25 });
});

test("keys that are equal but spelled differently are each given once", async () => {
  const source = await sourceOf("spelled", { queries: { spelled: "select unnest(array[1.0, 1.00, 2]) as id" } });
  const { ids } = await pass(source, selection({ cursorField: undefined }), undefined, 1);
  expect(ids.sort()).toEqual(["1.0", "1.00", "2"]);
});

test("deleting rows that were read does not hide the next key", async () => {
  await fill("(1, 'a'), (1, 'b'), (2, 'c')");
  const source = await sourceOf("seen");
  const { cursor } = await source.scan(byKey, source.start(byKey), 2);
  await db.run("delete from loose where id = 1");
  expect((await pass(source, byKey, cursor)).ids).toEqual([2]);
});

test("a later pass gives a new row with no key, and no old one", async () => {
  await db.run("truncate loose; insert into loose values (null, '2020-01-01Z', 'old'), (1, '2021-01-01Z', 'a')");
  const source = await sourceOf("seen");
  const { cursor } = await pass(source, byTime);
  await db.run("insert into loose values (null, '2022-01-01Z', 'new')");
  const { records } = await pass(source, byTime, cursor);
  expect(records.filter(({ id }) => id === null)).toMatchObject([{ note: "new" }]);
});

test("a stored cursor that counts no ties goes on after its key", async () => {
  await fill("(1, 'a'), (2, 'b'), (2, 'c')");
  const { ids } = await pass(await sourceOf("seen"), byKey, '{"pass":{"next":{},"after":["1"]}}', 1);
  expect(ids).toEqual([2, 2]);
});

test("a lookup gives every row of each key", async () => {
  await fill("(2, 'a'), (2, 'a'), (3, 'b'), (null, 'c')");
  await db.run("insert into loose (id, note) select 1, i from generate_series(1, 2500) i");
  const { records, unknown } = await (await sourceOf("seen")).lookup(byKey, ["1", "2"]);
  expect(sorted(records)).toEqual(sorted(await db.run("select * from loose where id < 3")));
  expect(unknown).toBeUndefined();
});

test("a lookup that is too large leaves a key unknown, and never gives a part of its rows", async () => {
  await fill("(1, 'a')");
  await db.run("insert into loose (id, note) select 2, repeat('x', 1000000) from generate_series(1, 30)");
  const found = await (await sourceOf("seen")).lookup(byKey, ["1", "2"]);
  expect(found).toMatchObject({ records: [{ id: 1 }], unknown: ["2"] });
});

test("saving says what no constraint prevents, and judges only the selected rows", async () => {
  await fill("(1, 'a'), (null, 'b')");
  const where = [{ field: "note", op: "eq", value: "a" }];
  expect(await (await sourceOf("loose")).check({ ...byTime, where })).toEqual([
    'No constraint keeps "id" unique, or from being null. Rows whose key is repeated or null are counted as rejected.',
  ]);
  expect(await (await sourceOf("strict")).check({ ...byKey, key: "code", fields: [] })).toEqual([
    'No constraint keeps "code" from being null. Rows whose key is null are counted as rejected.',
  ]);
});
