import { describe, expect, test } from "vitest";
import { pass, selection, usePostgres } from "./support.ts";

const db = usePostgres();
let tables = 0;

// A table's row versions tell what has changed. A view has none, so both are held to the same promises.
describe.each(["table", "view"])("a %s", (kind) => {
  async function table(type, rows = "", changes = {}) {
    const name = `t${tables++}`;
    await db.run(`create table ${name} (id int primary key, at ${type}, note text); create index on ${name} (at, id);
      create view ${name}_view as select * from ${name}; ${rows && `insert into ${name} ${rows}`}`);
    const { source } = await db.stream(kind === "table" ? name : `${name}_view`);
    const selected = selection({ fields: ["note"], ...changes });
    let cursor = source.start(selected);
    return {
      name,
      source,
      selected,
      cursor: () => cursor,
      add: (values, sql = db.sql) => sql.unsafe(`insert into ${name} values ${values}`),
      async sync(limit) {
        const result = await pass(source, selected, cursor, limit);
        cursor = result.cursor;
        return result.ids;
      },
    };
  }

  test("gives a new row at an old, equal timestamp with a lower key", async () => {
    const t = await table("timestamptz", "values (5, '2020-01-01Z')");
    await t.sync();
    await t.sync();
    await t.add("(1, '2020-01-01Z')");
    expect(await t.sync()).toContain(1);
  });

  test("breaks ties by key and keeps microseconds apart, one row a page", async () => {
    const t = await table(
      "timestamptz",
      "values (4, '2020-01-01 0:0:0.000001Z'), (3, '2020-01-01 0:0:0.000002Z'), (2, '2020-01-01 0:0:0.000002Z'), (1, 'infinity'), (9, '-infinity')",
    );
    expect(await t.sync(1)).toEqual([9, 4, 2, 3, 1]);
  });

  test("gives a row again that is edited behind the position", async () => {
    const t = await table("timestamptz", "select i, '2020-01-01Z' from generate_series(1, 4) i");
    const first = await t.source.scan(t.selected, t.cursor(), 2);
    await db.run(`update ${t.name} set at = now() where id = 1`);
    expect((await pass(t.source, t.selected, first.cursor, 1)).ids).toEqual([3, 4, 1]);
  });

  test("resumes after any record of a page, null cursor values first", async () => {
    const t = await table("timestamptz", "values (1, now()), (2, null), (3, now()), (4, null)");
    const rests = [];
    for (let page = { cursor: t.cursor() }; !page.done; ) {
      page = await t.source.scan(t.selected, page.cursor, 10);
      for (const index of page.records.keys())
        rests.push((await pass(t.source, t.selected, page.cursorAfter(index))).ids);
    }
    expect(rests).toEqual([[4, 1, 3], [1, 3], [3], []]);
  });

  test("gives a null cursor value that is added or edited later", async () => {
    const t = await table("timestamptz", "values (1, now()), (2, null)");
    await t.sync();
    await t.add("(3, null)");
    expect(await t.sync()).toContain(3);
    await db.run(`update ${t.name} set note = 'edited' where id = 2`);
    expect(await t.sync()).toContain(2);
  });

  test("is not poisoned by a row dated in the future", async () => {
    const t = await table("timestamptz", "values (1, now()), (2, '2999-01-01Z')");
    expect(await t.sync()).toEqual([1, 2]);
    await t.add("(3, now())");
    expect(await t.sync()).toContain(3);
  });

  test("skips nothing in a zone-less column, whichever zones write it", async () => {
    const t = await table("timestamp", "values (1, now() at time zone 'Pacific/Kiritimati')");
    await t.sync();
    await t.add("(2, now() at time zone 'America/Los_Angeles'), (3, now() at time zone 'Etc/GMT+12')");
    expect(await t.sync()).toEqual(expect.arrayContaining([2, 3]));
  });

  test("skips nothing when the clocks go back", async () => {
    const t = await table("timestamp", "values (1, '2020-11-01 01:59')");
    await t.sync();
    await t.add("(2, '2020-11-01 01:01')");
    expect(await t.sync()).toContain(2);
  });

  test.each([
    ["timestamptz", (n) => `'2020-01-01Z'::timestamptz + interval '${n} days'`],
    ["date", (n) => `'2020-01-01'::date + ${n * 10}`],
    ["bigint", (n) => `${2n ** 60n + BigInt(n) * 10n ** 14n}`],
    ["smallint", (n) => `${n * 2000}`],
    ["numeric", (n) => `${n * 5000}.5`],
  ])("waits for a transaction that stays open far beyond the overlap (%s)", async (type, step) => {
    const t = await table(type, `values (1, ${step(0)}), (2, ${step(1)})`);
    await t.sync();
    const late = await db.sql.reserve();
    await late.unsafe("begin");
    await t.add(`(4, ${step(3)})`);
    await t.sync();
    // It writes only now, with the value that it took when it began.
    await t.add(`(3, ${step(2)})`, late);
    for (const id of [5, 6]) {
      await t.add(`(${id}, ${step(id)})`);
      expect(await t.sync()).not.toContain(3);
    }
    await late.unsafe("commit");
    late.release();
    const arrived = await t.sync();
    expect(arrived).toContain(3);
    expect(arrived).not.toContain(1);
    await t.add(`(7, ${step(7)})`);
    expect((await t.sync()).filter((id) => id < 6)).toEqual([]);
  });

  test("waits for a transaction that was open before the first pass", async () => {
    const t = await table("timestamptz");
    await db.sql.begin(async (late) => {
      await t.add("(1, now() - interval '3 days')", late);
      await t.add("(2, now())");
      expect(await t.sync()).toEqual([2]);
    });
    expect(await t.sync()).toContain(1);
  });

  test("moves on although some transaction is always open", async () => {
    const t = await table("timestamptz");
    let last = [];
    for (let id = 1; id <= 6; id++) {
      await t.add(`(${id}, '2020-01-0${id}Z')`);
      await db.sql.begin(async () => {
        last = await t.sync();
      });
    }
    expect(last).toContain(6);
    expect(Math.min(...last)).toBeGreaterThanOrEqual(4);
  });

  test("reads nothing again after a bulk update, and rests on the same cursor", async () => {
    const t = await table("timestamptz", "select i, '2020-01-01Z' from generate_series(1, 3000) i");
    await t.sync();
    await db.run(`update ${t.name} set at = now()`);
    expect(await t.sync()).toHaveLength(3000);
    const rest = t.cursor();
    await db.run("select pg_current_xact_id()");
    expect(await t.sync()).toEqual([]);
    expect(t.cursor()).toBe(rest);
  });

  test("gives nothing from before `since`: not by overlap, as a null or by lookup", async () => {
    const since = "2020-01-01T12:00:00.000Z";
    const t = await table("timestamptz", `values (1, '2020-01-01 11:59:59.999999Z'), (2, '${since}'), (3, null)`, {
      since,
    });
    expect(await t.sync()).toEqual([2]);
    await db.run(`update ${t.name} set note = 'edited'`);
    expect(await t.sync()).toEqual([2]);
    expect((await t.source.lookup(t.selected, ["1", "2", "3"])).records.map(({ id }) => id)).toEqual([2]);
  });

  test("compares `since` with a zone-less column in the sync's time zone", async () => {
    const changes = { since: "2020-01-01T20:00:00.000Z", timezone: "America/Los_Angeles" };
    const t = await table("timestamp", "values (1, '2020-01-01 11:59'), (2, '2020-01-01 12:01')", changes);
    expect(await t.sync()).toEqual([2]);
  });

  test("reads everything by key on each pass without a cursor field", async () => {
    const t = await table("timestamptz", "values (2), (1), (3)", { cursorField: undefined });
    expect(await t.sync(2)).toEqual([1, 2, 3]);
    expect(await t.sync(2)).toEqual([1, 2, 3]);
  });

  test("takes the key itself as the cursor", async () => {
    const t = await table("timestamptz", "values (1), (5000)", { cursorField: "id" });
    expect(await t.sync(1)).toEqual([1, 5000]);
    await t.add("(5001)");
    expect(await t.sync(1)).toEqual(kind === "table" ? [5001] : [5000, 5001]);
  });

  test("says that a pass is done on the page that ends it exactly", async () => {
    const t = await table("timestamptz", "values (1, now()), (2, now())");
    expect(await t.source.scan(t.selected, t.cursor(), 2)).toMatchObject({ done: true });
  });
});

test("a table's overlap holds only the row versions that are new", async () => {
  await db.run(`create table bulk as select i as id, now() as at from generate_series(1, 2000) i`);
  const { source } = await db.stream("bulk");
  const { cursor } = await pass(source, selection());
  await db.sql.begin((sql) => sql.savepoint((inside) => inside`update bulk set at = now() where id = 7`));
  expect((await pass(source, selection(), cursor)).ids).toEqual([7]);
});

test("transaction ids of another server are not trusted", async () => {
  await db.run("create table moved as select 1 as id, now() as at");
  const { source } = await db.stream("moved");
  const rest = JSON.parse((await pass(source, selection())).cursor);
  const elsewhere = JSON.stringify({ ...rest, settled: { ...rest.settled, server: "1@1" } });
  expect((await pass(source, selection(), elsewhere)).ids).toEqual([1]);
});

test("a cursor of another kind is refused with the way out", async () => {
  await db.run("create table other as select 1 as id, now() as at");
  const { source } = await db.stream("other");
  await expect(source.scan(selection(), "page 2", 10)).rejects.toMatchObject({
    code: "invalid_input",
    next: expect.stringContaining("reset_cursor"),
  });
});
