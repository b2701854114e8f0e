import * as fc from "fast-check";
import { expect, test } from "vitest";
import { HashSet, hashOf } from "../../../src/engine/ledger/hash-set.ts";
import { storedKey } from "../../../src/engine/ledger/stored-key.ts";
import { digestOf } from "../../../src/records/digest.ts";

const seeded = { seed: 1, numRuns: 300 };

test("the digests in stored ledgers keep their meaning", () => {
  expect(["", "a", '{"email":"zoë@example.test","n":1}'].map((text) => digestOf(text, 42))).toMatchInlineSnapshot(`
    [
      8346899844034213,
      37489550677660,
      505866610138599,
    ]
  `);
});

test("a million records that differ by a few characters have a million digests", () => {
  const digests = Float64Array.from({ length: 1_000_000 }, (_, index) =>
    digestOf(`{"total":${index % 1000},"name":"Same for all","orders":${Math.floor(index / 1000)}}`, 7),
  ).sort();
  expect(digests.filter((digest, index) => digest === digests[index - 1])).toHaveLength(0);
});

test("a stored key gives back exactly the key", () => {
  const digits = fc.stringMatching(/^[-+ ]?\d{0,20}(\.0|e1)?$/);
  fc.assert(
    fc.property(fc.oneof(digits, fc.string()), (key) => String(storedKey(key)) === key),
    seeded,
  );
});

test("a hash set holds what a Set holds", () => {
  const key = fc.oneof(fc.integer({ min: 1, max: 60 }), fc.string({ maxLength: 1 }));
  const steps = fc.array(fc.tuple(fc.boolean(), key), { maxLength: 200, size: "max" });
  fc.assert(
    fc.property(steps, (taken) => {
      const [ours, plain] = [new HashSet(), new Set()];
      for (const [adds, value] of taken) {
        if (adds) {
          ours.add(hashOf(value));
          plain.add(value);
        } else expect(ours.has(hashOf(value))).toBe(plain.has(value));
      }
    }),
    seeded,
  );
});
