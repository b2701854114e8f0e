import { expect, test } from "vitest";
import { valueAt } from "../../src/records/values.ts";
import { compileWhere, where } from "../../src/records/where.ts";

test.each([
  ["number", "10", "gt", 9, true],
  ["number", "12.50", "eq", 12.5, true],
  ["number", "9007199254740993", "eq", "9007199254740992", false],
  ["number", "9007199254740993", "gt", "9007199254740992", true],
  ["number", "n/a", "eq", "none", false],
  ["number", "", "eq", 0, false],
  ["number", "", "lt", 1, false],
  ["string", "10", "gt", "9", false],
  ["string", "7", "in", [6, 7], true],
  ["string", "Pro", "eq", "pro", false],
  ["string", "Jane@Example.test", "eq", "jane@example.test", true],
  ["string", "Newsletter", "contains", "LETTER", true],
  ["array", ["vip-2"], "contains", "vip", false],
  ["array", ["VIP"], "contains", "vip", true],
  ["boolean", "TRUE", "eq", true, true],
  ["datetime", "2027-01-01T01:00:00+01:00", "eq", "2027-01-01T00:00:00Z", true],
  ["datetime", "2026-12-31T23:59:59Z", "gte", "2027-01-01", false],
  ["date", "soon", "eq", "later", false],
  [undefined, "10", "gte", 9, true],
  ["string", "", "is_null", undefined, false],
  ["number", 0, "is_null", false, true],
])("the %s %j %s %j is %j", (type, found, op, value, expected) => {
  expect(compileWhere([{ field: "f", op, value }], [{ name: "f", type }])({ f: found })).toBe(expected);
});

test.each([null, undefined])("%s satisfies only is_null and ne", (f) => {
  const values = { eq: "null", ne: "a", lt: "z", lte: "z", gt: "", gte: "", in: ["null"], contains: "", is_null: true };
  const holding = Object.entries(values).filter(([op, value]) => compileWhere([{ field: "f", op, value }], [])({ f }));
  expect(holding.map(([op]) => op)).toEqual(["ne", "is_null"]);
});

test("all conditions must hold, and may name nested fields", () => {
  const matches = compileWhere(
    [
      { field: "a.b", op: "eq", value: 1 },
      { field: "c.0", op: "eq", value: "x" },
    ],
    [],
  );
  expect([matches({ a: { b: 1 }, c: ["x"] }), matches({ a: { b: 1 }, c: [] })]).toEqual([true, false]);
});

test("a literal name wins over a path, and nothing inherited is a field", () => {
  expect([valueAt({ "a.b": 1, a: { b: 2 } }, "a.b"), valueAt({}, "constructor.name")]).toEqual([1, undefined]);
});

test.each([
  ["eq", null],
  ["in", "a"],
  ["gt", [1]],
  ["is_null", "yes"],
  ["like", "a"],
])("%s %j is not a condition", (op, value) => {
  expect(where.safeParse([{ field: "f", op, value }]).success).toBe(false);
});
