import postgres from "postgres";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startPostgres } from "../../../scripts/postgres.js";
import { pass, selection, usePostgres } from "./support.ts";

const db = usePostgres();
let primary;
let standby;
let sql;
let replica;

beforeAll(async () => {
  primary = await startPostgres();
  sql = postgres(primary.url);
  await sql`create table people (id int primary key, at timestamptz)`;
  standby = await startPostgres({ standbyOf: primary.url });
  replica = postgres(standby.url);
});

afterAll(async () => {
  await Promise.all([sql?.end(), replica?.end()]);
  await Promise.all([standby?.stop(), primary?.stop()]);
});

const replayed = (id) =>
  vi.waitFor(async () => expect(await replica`select from people where id = ${id}`).toHaveLength(1), 30_000);

test("a standby gives a row that the primary commits long after its timestamp", async () => {
  const { source } = await db.stream("people", { url: standby.url });
  const first = await sql.begin(async (late) => {
    await late`insert into people values (1, now() - interval '1 day')`;
    await sql`insert into people values (2, now())`;
    await replayed(2);
    return pass(source, selection());
  });
  expect(first.ids).toEqual([2]);
  await replayed(1);
  const second = await pass(source, selection(), first.cursor);
  expect(second.ids).toContain(1);
  expect((await pass(source, selection(), second.cursor)).ids).toEqual([]);
});

test("a write to a standby says to connect to the primary", async () => {
  const { destination } = await db.stream("people", { url: standby.url });
  const written = destination.write({ matchOn: "id", fields: ["id"] }, [
    { match: "9", values: { id: 9 }, json: '{"id":9}' },
  ]);
  await expect(written).rejects.toMatchObject({
    fault: { kind: "account", reason: "read_only" },
    next: expect.stringContaining("primary"),
  });
});
