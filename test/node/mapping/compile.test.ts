import { expect, test } from "vitest";
import { explainReason } from "../../../src/engine/mapping/compile.ts";
import { compile, converted } from "./support.ts";

const source = [
  { name: "email", type: "string" },
  { name: "first_name", type: "string" },
  { name: "address", type: "json" },
];
const destination = [
  { name: "email", type: "email", required: true },
  { name: "FIRSTNAME", type: "string" },
  { name: "SPENT", type: "number" },
  { name: "SMS", type: "phone" },
  { name: "PLAN", type: "string", options: ["Free", "Pro"] },
  { name: "TAGS", type: "array", options: ["a", "b"] },
  { name: "meta", type: "json" },
  { name: "blocked", type: "boolean", optOut: true },
];

test("null clears, a missing value is left out, and blank text, 0 and false are sent", async () => {
  const { map } = await compile({ a: "a", b: "b", c: "c", d: "d", e: "e" });
  expect(map({ a: null, c: "", d: 0, e: false })).toStrictEqual({ a: null, c: "", d: 0, e: false });
});

test.each(["string", "number", "boolean", "date", "datetime", "email", "phone"])(
  "null and missing pass through a conversion to %s",
  async (as) => {
    const { map } = await compile({ a: { from: "a", as }, b: { from: "b", as } });
    expect(map({ a: null })).toStrictEqual({ a: null });
  },
);

test("dotted names read and build nested objects, and an object with nothing in it is left out", async () => {
  const mapper = await compile(
    { "a.b.city": "address.city", "a.name": "first_name", "z.zip": "address.zip" },
    { source },
  );
  expect(mapper.map({ first_name: "Ada", address: { city: "Oslo" } })).toStrictEqual({
    a: { b: { city: "Oslo" }, name: "Ada" },
  });
  expect(mapper).toMatchObject({ sourceFields: ["address", "first_name"], targetFields: ["a", "z"] });
});

test("map translates listed values, and treats others and null as missing", async () => {
  const map = { paid: "Pro", 0: false, gone: null };
  const results = await Promise.all(
    ["paid", 0, "gone", "other", null, "constructor"].map((v) => converted({ map }, v)),
  );
  expect(results).toStrictEqual(["Pro", false, null, undefined, undefined, undefined]);
  expect(await converted({ map: { null: "none" } }, null)).toBe("none");
  expect(await converted({ split: ",", map }, "paid, other,")).toEqual(["Pro"]);
});

test("each maps the items of an array, and a bad item names its nested target", async () => {
  const each = { id: "sku", price: { from: "price", as: "number" } };
  expect(await converted({ each }, [{ sku: "A", price: "1.50" }])).toEqual([{ id: "A", price: 1.5 }]);
  expect(await converted({ each }, [{ sku: "A", price: "free" }])).toEqual({ rejected: "invalid_number:T.price" });
  expect(await converted({ each }, "A")).toEqual({ rejected: "invalid_array:T" });
  expect(await converted({ each: "n", as: "string" }, [{ n: 1 }, {}, { n: 2 }])).toEqual(["1", "2"]);
});

test("values take the destination's types and options, and one that cannot is rejected without being quoted", async () => {
  const { map } = await compile({ email: "e", FIRSTNAME: "n", SPENT: "s", PLAN: "p", TAGS: "t" }, { destination });
  const e = " Ada@Example.test";
  expect(map({ e, n: 7, s: "12.50", p: "pro", t: "a" })).toEqual({
    email: "ada@example.test",
    FIRSTNAME: "7",
    SPENT: 12.5,
    PLAN: "Pro",
    TAGS: ["a"],
  });
  expect(map({ e, p: "Gold" }).reason).toBe("invalid_option:PLAN");
  expect(map({ e, t: ["a", "c"] }).reason).toBe("invalid_option:TAGS");
  expect(map({ e: "" }).reason).toBe("missing_required:email");
});

test("an opt-out field is sent only when true, and even when another value is bad", async () => {
  const { map } = await compile({ email: "e", SMS: "p", blocked: "b" }, { destination, matchOn: "email" });
  const e = "ada@example.test";
  for (const b of [false, null, "no"]) expect(map({ e, b })).toStrictEqual({ email: e });
  expect(map({ e, p: "+1", b: true })).toEqual({ reason: "invalid_phone:SMS", optOut: { email: e, blocked: true } });
  expect(map({ e, p: "+1", b: false }).optOut).toBeUndefined();
  expect(map({ e: "nobody", b: true })).toEqual({ reason: "invalid_email:email" });
});

test("an entry that is always written maps as any other, and is refused where it cannot apply", async () => {
  const always = { from: "b", write: "always" };
  const { map, alwaysWritten } = await compile({ a: "a", "prefs.out": always });
  expect([map({ a: 1, b: false }), alwaysWritten]).toEqual([{ a: 1, prefs: { out: false } }, ["prefs.out"]]);
  const invalid = { code: "invalid_input" };
  await expect(compile({ email: "e", blocked: always }, { destination })).rejects.toMatchObject(invalid);
  await expect(compile({ items: { from: "i", each: { out: always } } })).rejects.toMatchObject(invalid);
  await expect(compile({ out: { from: "b", write: "never" } })).rejects.toMatchObject(invalid);
});

test("results share nothing, and names from Object's prototype are ordinary fields", async () => {
  const { map } = await compile({ list: { value: [1] }, "constructor.prototype.x": "v", name: "toString" });
  map({ v: 1 }).list.push(2);
  expect(JSON.stringify(map({ v: 1 }))).toBe('{"list":[1],"constructor":{"prototype":{"x":1}}}');
  expect({}.x).toBeUndefined();
});

test("a mapping says whether the time zone matters to it", async () => {
  const entries = ["v", { template: "{{ v }}" }, { from: "v", as: "date" }, { template: "{{ v | date: '%Y' }}" }];
  const mappers = await Promise.all(entries.map((a) => compile({ a })));
  expect(mappers.map((mapper) => mapper.usesTimezone)).toEqual([false, false, true, true]);
});

test.each([
  [{ FIRSTNAME: "frist_name" }, 'mapping.FIRSTNAME: the source has no field "frist_name"', '"first_name"'],
  [{ FIRST_NAME: "first_name" }, "mapping.FIRST_NAME: the destination has no field", '"FIRSTNAME"'],
  [{ FIRSTNAME: { template: "{% if frist_name %}x{% endif %}" } }, 'no field "frist_name"', '"first_name"'],
  [{ FIRSTNAME: { template: "{{ first_name | upcse }}" } }, "undefined filter", '"upcase"'],
  [{ FIRSTNAME: { template: "{{ first_name" } }, "the template is not valid", "Liquid"],
  [{ FIRSTNAME: "{{ first_name }}" }, "not a template", "template"],
  [{ FIRSTNAME: { form: "first_name" } }, 'no key "form"', '"from"'],
  [{ FIRSTNAME: { from: "first_name", as: "strng" } }, "mapping.FIRSTNAME.as", '"string"'],
  [{ FIRSTNAME: { from: "first_name", value: 1 } }, "exactly one", "from"],
  [{ FIRSTNAME: { from: "first_name", country: "FR" } }, "applies only to a phone", "as"],
  [{ FIRSTNAME: 3 }, "neither", "value"],
  [{ FIRSTNAME: "first_name.x" }, "has no parts", "first_name"],
  [{ "SPENT.x": "email" }, "has no parts", "SPENT"],
  [{ SPENT: { value: "lots" } }, "does not fit", "not a number"],
  [{ PLAN: { from: "email", map: { a: "Prro" } } }, "does not fit", '"Pro"'],
  [{ SMS: { from: "email", country: "France" } }, "mapping.SMS.country", "countryFrom"],
  [{ meta: "address", "meta.a": "email" }, "as a whole and in parts", "Keep one"],
  [{ "meta.__proto__.x": "email" }, "cannot be a field's name", "__proto__"],
  [JSON.parse('{"__proto__": "email"}'), "cannot be a field's name", "__proto__"],
  [{ [`meta${".a".repeat(10)}`]: "email" }, "levels deep", "flatter"],
])("the entry %j is refused with its cause and a remedy", async (entry, message, next) => {
  await expect(compile({ email: "email", ...entry }, { source, destination })).rejects.toMatchObject({
    code: "invalid_input",
    message: expect.stringContaining(message),
    next: expect.stringContaining(next),
  });
});

test("an unmapped required field, an empty mapping and an unknown time zone are refused", async () => {
  const refusal = (start) => ({ code: "invalid_input", message: expect.stringMatching(start) });
  await expect(compile({ FIRSTNAME: "email" }, { source, destination })).rejects.toMatchObject(
    refusal(/^mapping.email/),
  );
  await expect(compile({})).rejects.toMatchObject(refusal(/^mapping: /));
  await expect(compile({ a: "a" }, { timezone: "Mars/Olympus" })).rejects.toMatchObject(refusal(/^timezone/));
});

test("a reason is explained with its field and a remedy, whoever made the code", () => {
  expect(explainReason("phone_needs_country:SMS")).toMatch(/SMS.*"country"/);
  expect(explainReason("duplicate_phone:SMS")).toMatch(/already has this value for SMS/);
  expect(explainReason("out_of_stock:sku")).toMatch(/out of stock \(sku\)\. Correct/);
});
