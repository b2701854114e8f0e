import { env } from "cloudflare:workers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { reader } from "../support/callers.ts";
import { createDatabase } from "../support/postgres.ts";
import { addConnection, call, serve } from "../support/worker.ts";

async function everyPage(operation, input, between = async () => {}) {
  const pages = [];
  do {
    pages.push(await call(operation, { ...input, page: pages.at(-1)?.nextPage }, reader));
    expect(JSON.stringify(pages.at(-1)).length).toBeLessThanOrEqual(24_000);
    await between();
  } while (pages.at(-1).nextPage);
  return pages;
}

const ids = (pages) => pages.flatMap(({ records }) => records.map(({ id }) => id));
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

describe("postgres.read", () => {
  let db;
  const read = (input) => call("postgres.read", { connection: "shop", stream: "people", ...input }, reader);

  beforeAll(async () => {
    db = await createDatabase(env.TEST_POSTGRES_URL);
    await db.sql.unsafe(`create table people (id int primary key, email text, profile jsonb);
      insert into people select i, 'Person' || i || '@example.test', jsonb_build_object('tier', i % 1000)
        from generate_series(1, 5000) i;
      create table notes (id int primary key, body text, title text);
      insert into notes values (1, repeat('"😀', 350000), 'long'), (2, 'short', 'short');
      create table pairs (a text, id int, primary key (a, id)); insert into pairs values ('y', 3), ('x', 2), ('x', 1)`);
    await addConnection("shop", "postgres", {
      url: db.url,
      queries: { last: "select id from people order by id desc;" },
    });
  });
  afterAll(() => db.drop());

  test("gives a modest page by default", async () => {
    expect(await read()).toMatchObject({ records: { length: 25 }, nextPage: expect.any(String) });
  });

  test("cuts 5,000 rows between records, and each next page resumes exactly there", async () => {
    const pages = await everyPage("postgres.read", { connection: "shop", stream: "people", limit: 5000 });
    expect(ids(pages)).toEqual(upTo(5000));
    expect(pages[0].next).toMatch(/^Cut to fit/);
  });

  test("cuts and marks a field of 1 MB, keeps the others whole, and goes on", async () => {
    const [first, second] = await everyPage("postgres.read", { connection: "shop", stream: "notes" });
    expect(first.cut).toEqual({ fields: ["body"] });
    expect(first.records).toEqual([{ id: 1, body: expect.stringMatching(/cut: 1050000 characters/), title: "long" }]);
    expect(first.records[0].body.isWellFormed()).toBe(true);
    expect(second).toEqual({ records: [{ id: 2, body: "short", title: "short" }] });
  });

  test("finds a record by id, or says that there is none", async () => {
    expect(await read({ id: 7, fields: ["email"] })).toEqual({ records: [{ email: "Person7@example.test" }] });
    await expect(read({ id: "7; drop table people" })).rejects.toMatchObject({ code: "not_found" });
  });

  test("filters and selects by a path into JSON", async () => {
    const where = [{ field: "profile.tier", op: "eq", value: 7 }];
    const { records } = await read({ where, fields: ["id", "profile.tier"], limit: 2000 });
    expect(records).toEqual([7, 1007].map((id) => ({ id, "profile.tier": 7 })));
  });

  test("pages by a key of two columns, and keeps a named query's own order", async () => {
    expect(ids(await everyPage("postgres.read", { connection: "shop", stream: "pairs", limit: 1 }))).toEqual([1, 2, 3]);
    const where = [{ field: "id", op: "lte", value: 5 }];
    const pages = await everyPage("postgres.read", { connection: "shop", stream: "last", where, limit: 2 });
    expect(ids(pages)).toEqual([5, 4, 3, 2, 1]);
  });

  test.each([
    [{ fields: ["emial"] }, 'Did you mean "email"'],
    [{ where: [{ field: "emial", op: "is_null" }] }, 'Did you mean "email"'],
    [{ where: [{ field: "id", op: "gt", value: "ten" }] }, "a number"],
    [{ stream: "peeple" }, 'Did you mean "people"'],
    [{ page: "2" }, "Pass nextPage unchanged"],
  ])("refuses %j and names the remedy", async (input, next) => {
    await expect(read(input)).rejects.toMatchObject({ code: "invalid_input", next: expect.stringContaining(next) });
  });

  test("refuses the next page of another read", async () => {
    const { nextPage: page } = await read();
    await expect(read({ stream: "notes", page })).rejects.toMatchObject({ code: "invalid_input" });
  });
});

test("a provider's page that is cut resumes after the same record, though others have gone", async () => {
  const rows = upTo(300).map((id) => ({ id, text: "x".repeat(200) }));
  let requests = 0;
  const baseUrl = serve(() => Response.json(rows, { headers: { "x-request": String(++requests) } }));
  await addConnection("api", "http", { baseUrl, streams: { rows: { read: { path: "/rows" } } } });
  const pages = await everyPage("http.read", { connection: "api", stream: "rows", limit: 1000 }, async () =>
    rows.shift(),
  );
  expect(ids(pages)).toEqual(upTo(300));
  expect(requests).toBe(pages.length);
});
