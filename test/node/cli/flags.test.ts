import { Command } from "commander";
import { expect, test } from "vitest";
import { z } from "zod";
import { addFlags, inputOf } from "../../../src/cli/input/flags.ts";
import { where } from "../../../src/records/where.ts";

const schema = z.toJSONSchema(
  z
    .object({
      id: z.union([z.string(), z.number()]),
      limit: z.int(),
      full: z.boolean(),
      fields: z.array(z.string()),
      where,
      input: z.unknown(),
    })
    .partial()
    .extend({ connection: z.string(), planId: z.string() }),
);

function parse(...args) {
  const command = new Command().exitOverride();
  addFlags(command, schema);
  return inputOf(command.parse(args, { from: "user" }), schema);
}

test.each([
  [["shop", "p"], { connection: "shop", planId: "p" }],
  [["--connection", "shop", "p"], { connection: "shop", planId: "p" }],
  [["--plan-id", "007", "--id", "007"], { planId: "007", id: "007" }],
  [["--limit", "0", "--full"], { limit: 0, full: true }],
  [["--no-full"], { full: false }],
  [["--fields", "a,b", "--fields", '["c,d"]'], { fields: ["a", "b", "c,d"] }],
  [["--input", '{"a":[null]}'], { input: { a: [null] } }],
])("%j is the input %j", async (args, input) => {
  expect(await parse(...args)).toEqual(input);
});

test.each([
  ["city eq New York", "New York"],
  ["total gt 10.5", 10.5],
  ["zip eq 01067", "01067"],
  ["id eq 9007199254740993", "9007199254740993"],
  ['code eq "12"', "12"],
  ["vip eq false", false],
  ['country in ["DE","FR"]', ["DE", "FR"]],
  ["city is_null", undefined],
])("the condition %s has the value %j", async (text, value) => {
  const [field, op] = text.split(" ");
  expect(await parse("--where", text)).toEqual({ where: [{ field, op, value }] });
});

test("a condition's field may have spaces, and its value may hold an operator", async () => {
  const where = [{ field: "First Name", op: "eq", value: "Ada in Paris" }];
  expect(await parse("--where", "First Name eq Ada in Paris")).toEqual({ where });
});

test.each([
  [["--limit", "ten"]],
  [["--limit", ""]],
  [["--where", "city"]],
  [["--input", "{"]],
  [["--input", '{"id":9007199254740993}']],
  [["--input", "@no-such-file.json"]],
  [["a", "b", "--connection", "c"]],
])("%j is refused", async (args) => {
  await expect(parse(...args)).rejects.toMatchObject({ code: "invalid_input" });
});
