// The ledger against a map of rows, whichever of its two kinds of storage a row is in.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { shortHashOf } from "../../../src/engine/ledger/hash-set.ts";
import { Ledger } from "../../../src/engine/ledger/ledger.ts";
import { needsPacking, packSome } from "../../../src/engine/ledger/packing.ts";
import { advance, IN_SOURCE, newRow } from "../../../src/engine/ledger/row.ts";
import { migrations } from "../../../src/engine/object/migrations.ts";
import { Store } from "../../../src/engine/object/store.ts";
import { bindStorage, createObjectDisk } from "../../simulation/sqlite.ts";

function openStore(disk = createObjectDisk()) {
  const nothing = () => {};
  return Object.assign(new Store(bindStorage(disk, nothing, nothing)), { disk });
}

const delivered = (id, ordinal, match, more) =>
  advance(newRow(id, ordinal), "deliver", { match, destinationKeys: [match], neverConfirmed: false, ...more });
const keyOf = (number) => (number % 3 === 0 ? String(number + 1) : `kéy-${number}`);
const matchOf = (number) => `person${number}@example.test`;
const byId = (rows) => [...rows].sort((a, b) => (a.id < b.id ? -1 : 1));

function fill(ledger, from, to) {
  for (let start = from; start < to; start += 1000) {
    const items = Array.from({ length: Math.min(1000, to - start) }, (_, at) => {
      const [ordinal, match] = [start + at, matchOf(start + at)];
      const numbers = { digest: 1, fingerprint: 0, ordinal, sequence: ordinal, matchHash: shortHashOf(match) };
      return { key: keyOf(ordinal), match, ...numbers, op: "insert", marks: "1", origin: 1 };
    });
    expect(ledger.deliver(items, 5)).toEqual([]);
  }
}

test("it gives back each row as it was put, by key and by match value", () => {
  const number = fc.nat(40);
  const details = fc.oneof(
    fc.record({
      marks: fc.option(fc.bigInt(0n, 2n ** 1100n), { nil: undefined }),
      firstSentAt: fc.option(fc.nat(), { nil: undefined }),
    }),
    fc.record({ origin: fc.constantFrom("created", "found"), digest: fc.maxSafeNat(), neverConfirmed: fc.boolean() }),
    fc.record({ reason: fc.constant("invalid_phone:SMS") }),
    fc.record({ destinationKeys: fc.uniqueArray(number.map(matchOf), { maxLength: 2 }) }),
  );
  const step = fc.record({
    action: fc.constantFrom("put", "put", "forget", "leave", "reopen"),
    key: number,
    match: number,
    details,
  });
  const property = fc.property(fc.array(step, { maxLength: 60 }), (steps) => {
    const [store, model] = [openStore(), new Map()];
    let ledger = new Ledger(store);
    for (const { action, key, match, details } of steps) {
      const id = keyOf(key);
      if (action === "reopen") ledger = new Ledger(store);
      // Some keys share an ordinal, as rows of the first format can.
      if (action === "put")
        ledger.put([model.set(id, delivered(id, (key % 35) * 20, matchOf(match), details)).get(id)]);
      if (action === "forget") [ledger.forget([id]), model.delete(id)];
      if (action === "leave") ledger.leave([id], 9);
      if (action === "leave" && model.get(id)?.state === "delivered")
        model.set(id, { ...model.get(id), state: "gone", leftAt: 9 });
    }
    const all = Array.from({ length: 41 }, (_, each) => each);
    expect(ledger.find(all.map(keyOf))).toEqual(model);
    for (const [match, rows] of ledger.holders(all.map(matchOf)))
      expect(byId(rows)).toEqual(
        byId(model.values().filter((row) => [row.match, ...row.destinationKeys].includes(match))),
      );
    expect(byId(ledger.each([...IN_SOURCE, "gone"]))).toEqual(byId(model.values()));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test("a large ledger writes a stored row for at least 50 records, and finds each of them without a scan", () => {
  const store = openStore();
  const count = 600_000;
  const writer = new Ledger(store);
  fill(writer, 0, count);
  writer.rest();
  expect(store.rowsWritten).toBeLessThan(count / 50);
  for (let number = 0; number < count; number += 599)
    new Ledger(store).put([delivered(keyOf(number), number, matchOf(-number - 1))]);

  const ledger = new Ledger(store);
  const asked = Array.from({ length: 3000 }, (_, at) => (at * 599 * 7) % (count + 1));
  const matchNow = (number) => matchOf(number % 599 === 0 ? -number - 1 : number);
  expect([...ledger.find(asked.map(keyOf)).values()].map(({ match }) => match)).toEqual(asked.map(matchNow));
  expect([...ledger.holders(asked.map(matchNow)).values()].flat().map(({ id }) => id)).toEqual(asked.map(keyOf));
  expect([ledger.holders([matchOf(599)]).get(matchOf(599)), ledger.find([keyOf(count)]).size]).toEqual([[], 0]);
  expect([ledger.census.size(5, false), ledger.census.growth(4), ledger.scans]).toEqual([count, count - 1002, 1]);
});

test("what a transaction that is undone had indexed is found again", () => {
  const store = openStore();
  const ledger = new Ledger(store);
  fill(ledger, 0, 5000);
  const undone = () =>
    store.change(() => {
      ledger.rest();
      throw new Error("undone");
    });
  expect(undone).toThrow("undone");
  expect(ledger.holders([matchOf(17)]).get(matchOf(17))).toHaveLength(1);
});

test("a row that is forgotten leaves neither its key nor its match value in storage", () => {
  const store = openStore();
  const ledger = new Ledger(store);
  fill(ledger, 0, 100);
  ledger.put([delivered(keyOf(17), 17, "moved@example.test")]);
  ledger.forget(ledger.naming("moved@example.test").map(({ id }) => id));
  expect(JSON.stringify(store.rows("select text from ledger_pages"))).not.toMatch(/person17@|moved@|y-17\D/);
});

test("a ledger of the first format gives the same rows before, during and after its packing", () => {
  const disk = createObjectDisk();
  const count = 120_000;
  migrations[0]((query) => disk.db.exec(query));
  disk.db.exec(`create table state (layout integer not null, value text not null);
    insert into state values (1, '{"seed":1,"nextOrdinal":${count}}');
    with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${count})
    insert into ledger (key, match, digest, ordinal, sequence, state)
    select 'key' || n, 'person' || n || '@example.test', n, n - 1, n, iif(n % 1000 = 0, 2, 0) from numbers`);
  const asked = Array.from({ length: 500 }, (_, at) => 200 * (at + 1));
  const read = () => {
    const ledger = new Ledger(openStore(disk));
    return [
      ledger.find(asked.map((number) => `key${number}`)),
      ledger.holders(asked.map(matchOf)),
      ledger.census.size(0, false),
    ];
  };
  const before = read();
  expect([before[0].size, before[2]]).toEqual([500, count]);
  let slices = 0;
  for (; needsPacking(openStore(disk)); slices++) {
    packSome(openStore(disk));
    expect(read()).toEqual(before);
  }
  expect([slices, openStore(disk).value("select count(*) from ledger")]).toEqual([2, count / 1000]);
});
