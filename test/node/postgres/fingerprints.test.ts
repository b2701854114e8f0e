// Pages that travel as a list for each column, and the hash that says whether a row has changed.
import { expect, test } from "vitest";
import { fingerprintOf } from "../../../src/records/values.ts";
import { selection, usePostgres } from "./support.ts";

const db = usePostgres();

async function readAll(read, limit) {
  const pages = [await read("{}", limit)];
  while (!pages.at(-1).done) pages.push(await read(pages.at(-1).cursor, limit));
  return pages;
}

test("short texts arrive whole, also those that are spelt like the separator or the null of a list", async () => {
  const texts = ["a", "", null, "é😀", "b", "c", "\x1e", "d", null, "e\x1ff", '"\\', "\n"];
  await db.run("create table notes (id int primary key, note text)");
  const literal = (text) => (text === null ? "null" : `$$${text}$$`);
  await db.run(`insert into notes values ${texts.map((text, id) => `(${id}, ${literal(text)})`)}`);
  for (const limit of [2, 3, 5]) {
    const { source } = await db.stream("notes");
    const pages = await readAll(
      (...page) => source.scan(selection({ cursorField: undefined, fields: ["id", "note"] }), ...page),
      limit,
    );
    expect(pages.flatMap(({ records }) => records.map(({ note }) => note))).toEqual(texts);
  }
});

test("a fingerprint changes with each value and with its seed, and not with the cursor", async () => {
  await db.run(`create collation loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
    create table people (id int8 primary key, at timestamptz not null, name text collate loose, a int, b int,
      price numeric, ok bool, doc jsonb, tags text[]);
    insert into people select i, '2020-01-01Z', 'ann', 1, 2, 1.0, true, '{}', '{x}' from generate_series(1, 25) i`);
  const { source } = await db.stream("people");
  const fields = ["id", "at", "name", "a", "b", "price", "ok", "doc", "tags"];
  const asked = (seed) => selection({ fields, cursorField: "at", fingerprint: { seed, withoutCursor: true } });
  async function fingerprints(seed = 1) {
    const pages = await readAll((...page) => source.scanFingerprints(asked(seed), ...page), 7);
    return new Map(pages.flatMap(({ keys, fingerprints }) => keys.map((key, at) => [key, fingerprints[at]])));
  }
  const before = await fingerprints();
  const scanned = await readAll((...page) => source.scan(asked(1), ...page), 7);
  const found = await source.lookup(asked(1), [...before.keys()]);
  for (const records of [scanned.flatMap((page) => page.records), found.records])
    expect(new Map(records.map((record) => [String(record.id), fingerprintOf(record)]))).toEqual(before);
  expect([before.size, (await fingerprints(2)).get("1") === before.get("1")]).toEqual([25, false]);

  const edits = ["name = 'Ann'", "name = null", "name = 'null'", "a = 2, b = 1", "a = null, b = null", "price = 1.00"];
  edits.push("ok = false", `doc = '{"a":1}'`, "tags = '{x,y}'", "tags = null");
  for (const [index, edit] of edits.entries()) await db.run(`update people set ${edit} where id = ${index + 1}`);
  await db.run("update people set at = now()");
  const after = await fingerprints();
  expect([...before.keys()].filter((key) => before.get(key) !== after.get(key))).toEqual(
    edits.map((_, at) => `${at + 1}`),
  );
  expect(new Set(after.values()).size).toBe(edits.length + 1);
});

test("a table in which a key can repeat has no fingerprints", async () => {
  await db.run("create table loose_rows as select 1 as id");
  const { source } = await db.stream("loose_rows");
  const asked = selection({ cursorField: undefined, fields: ["id"], fingerprint: { seed: 1, withoutCursor: false } });
  expect(await source.scanFingerprints(asked, "{}", 10)).toBeUndefined();
});
