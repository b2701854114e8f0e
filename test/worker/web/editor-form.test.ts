// The editor's form is rendered, read as a browser would post it, and turned back into a definition.
import * as fc from "fast-check";
import { jsx } from "hono/jsx";
import { describe, expect, test } from "vitest";
import { recipes } from "../../../src/recipes/catalogue.ts";
import { OPERATORS } from "../../../src/records/compare.ts";
import { definition } from "../../../src/state/definition.ts";
import { withDefaults } from "../../../src/web/editor/defaults.ts";
import { definitionForm } from "../../../src/web/editor/form/definition.ts";
import { Submission } from "../../../src/web/editor/form/place.ts";
import { EditorForm } from "../../../src/web/editor/form.tsx";
import { Outlines } from "../../../src/web/editor/outlines.ts";
import { firstGap, problemOf } from "../../../src/web/editor/problems.ts";
import { suggestedPairs } from "../../../src/web/editor/suggestions.ts";
import { carriedDefinition, typedDefinition } from "../../../src/web/editor/working.ts";
import { CurrentPageContext } from "../../../src/web/page-context.ts";
import { startOf } from "../../../src/web/recipes/start.ts";

const types = { id: "number", email: "email", zip: "string", agreed: "boolean", at: "datetime", tags: "array" };
const fields = [
  ...Object.entries(types).map(([name, type]) => ({ name, type })),
  { name: "plan", type: "string", options: ["free", "paid"] },
];
const streams = ["customers", "orders"];
const outline = {
  streams: streams.map((name) => ({ name, can: ["read", "source", "destination"] })),
  createsStreams: true,
  read: streams.map((name) => ({ name, fields, idField: "id" })),
  faults: [],
  written: {
    fields,
    modes: ["upsert", "mirror"],
    defaultMatchOn: ["email"],
    matchesSeveral: true,
    createsFields: true,
    options: {
      properties: {
        lists: { type: "array", items: { type: "string" } },
        listIds: { type: "array", items: { type: "integer" } },
        buyers: { type: "string", enum: ["block", "unlink"] },
        notify: { type: "boolean", default: true },
      },
    },
    lists: { options: ["lists", "listIds"], all: [{ id: 2, name: "News" }], more: false },
  },
};
const known = new Outlines(new Map(["shop", "crm"].map((name) => [name, outline])));
const unknown = new Outlines();

const entities = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'" };
const decoded = (text) => text.replace(/&(amp|lt|gt|quot|#39);/g, (_, name) => entities[name]);
const attribute = (tag, name) => new RegExp(` ${name}="([^"]*)"`).exec(tag)?.[1];

function valueSent(element, tag, body) {
  if (element === "textarea") return body.replace(/^\n/, "");
  if (element === "select") {
    const options = body.match(/<option[^>]*>/g);
    return attribute(options.find((each) => each.includes(' selected=""')) ?? options[0], "value");
  }
  const [type, value = ""] = [attribute(tag, "type"), attribute(tag, "value")];
  if (type === "checkbox" || type === "radio") return tag.includes(' checked=""') ? value : undefined;
  return type === "hidden" ? value : value.replace(/[\r\n]/g, "");
}

/** What a browser posts for the form of `working`, untouched. */
function postedFor(working, outlines) {
  const page = { var: { context: { services: { now: () => Date.UTC(2026, 0, 1) } } } };
  const props = { working, outlines, action: "/new", isNew: true, carried: {}, preview: { gap: { message: "" } } };
  const form = jsx(EditorForm, { ...props, connections: [["shop", "Shop"]] });
  const html = jsx(CurrentPageContext.Provider, { value: page }, form).toString();
  const posted = new URLSearchParams();
  for (const [, tag, element = "input", body] of html.matchAll(
    /(<input[^>]*>|<(select|textarea)[^>]*>(.*?)<\/\2>)/gs,
  )) {
    const value = valueSent(element, tag, body);
    if (value === undefined) continue;
    posted.append(
      attribute(tag, "name"),
      decoded(value)
        .replace(/\r\n?|\n/g, "\r\n")
        .replaceAll("\0", "\ufffd"),
    );
  }
  return posted;
}

/** `edits` replace what the named controls hold. */
function afterPost(working, edits = {}, shownWith = known, readWith = shownWith) {
  const posted = postedFor(working, shownWith);
  for (const [name, value] of Object.entries(edits)) {
    if (name !== "intent") expect([...posted.keys()]).toContain(name);
    posted.delete(name);
    for (const each of [value].flat()) posted.append(name, each);
  }
  const before = carriedDefinition(posted.get("definition"));
  const { value } = definitionForm(before, readWith, new Submission((name) => posted.getAll(name)));
  return withDefaults(before, value, readWith);
}

/** Compared as JSON, since the order of a mapping's fields is part of every digest. */
function expectSame(actual, expected) {
  expect(JSON.stringify(actual)).toBe(JSON.stringify(expected));
}

describe.for(recipes)("the recipe $name", (recipe) => {
  function written(isFitted) {
    const todo = [];
    const blank = (word, meaning) => todo.push(`Replace ${word} with ${meaning}.`) && word;
    const draft = recipe.write({
      destination: "crm",
      blank,
      ifPresent: ([name], entry) => ({ [name]: entry }),
      needed: (name, entry) => ({ [name]: entry }),
      listId: () => (isFitted ? 2 : blank("LIST_ID", "a list's id")),
      columnsOf: () => (isFitted ? ["id", "email", "status", "customer_id", "total"] : undefined),
    });
    const source = { connection: "shop", ...draft.source };
    const destination = { connection: "crm", ...draft.destination };
    return { todo, definition: definition.parse({ name: recipe.name, ...draft, source, destination }) };
  }

  test("comes back from the form as it went in", () => {
    for (const { definition: given } of [written(true), written(false)]) {
      for (const outlines of [known, unknown]) expectSame(afterPost(given, {}, outlines), given);
    }
  });

  test("has an empty control for each blank, and cannot be saved until they are filled", () => {
    const given = written(false);
    const { working, steps } = startOf(given);
    for (const step of given.todo) expect(JSON.stringify(working)).not.toContain(`${step.split(" ")[1]}"`);
    expect(steps.filter((step) => step.startsWith("Choose "))).toHaveLength(given.todo.length);
    expect(firstGap(afterPost(working)) !== undefined).toBe(given.todo.length > 0);
  });
});

const awkward = [
  "a\nb",
  "\nx",
  "a\r\nb\r",
  " x ",
  '"q"',
  "12",
  "007",
  "true",
  "null",
  "a, b",
  "<b>&amp;",
  "\0",
  "\ud800",
];
const words = fc.oneof(
  fc.constantFrom(...awkward, "now-30d", "today+2w", "30 days ago", "(another name)", "__proto__", "*"),
  fc.string({ minLength: 1, maxLength: 8 }),
);
const name = fc.oneof(fc.constantFrom(...fields.map((field) => field.name)), words);
const scalar = fc.oneof(words, fc.constant(""), fc.integer(), fc.constantFrom(0.1, 1e-9), fc.boolean());
const few = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 3 });
const some = (parts, ...requiredKeys) => fc.record(parts, { requiredKeys });
const keyed = (key, value) => fc.dictionary(key, value, { maxKeys: 3 });
const share = fc.double({ min: 0, max: 1, noNaN: true });
const condition = fc.oneof(
  fc.record({
    field: name,
    op: fc.constantFrom(...OPERATORS.filter((op) => !/^(in|is_null)$/.test(op))),
    value: scalar,
  }),
  fc.record({ field: name, op: fc.constant("in"), value: few(scalar) }),
  some({ field: name, op: fc.constant("is_null"), value: fc.boolean() }, "field", "op"),
);
const where = few(fc.oneof(condition, fc.record({ any: few(condition, 1) })));
const [connection, stream] = [fc.constantFrom("shop", "crm", "gone"), fc.constantFrom(...streams, "other")];
const relations = (levels) =>
  fc.dictionary(
    fc.constantFrom("recent", "billing", "_x"),
    some(
      {
        connection,
        stream,
        on: keyed(name, name),
        where,
        aggregate: few(some({ fn: fc.constantFrom("count", "sum", "max"), field: name, as: name }, "fn", "as"), 1),
        list: fc.boolean(),
        orderBy: few(some({ field: name, direction: fc.constantFrom("asc", "desc") }, "field")),
        fields: few(name, 1),
        ...(levels > 1 && { with: relations(levels - 1) }),
      },
      "stream",
      "on",
    ),
    { maxKeys: 2 },
  );
const mapping = (levels) =>
  keyed(
    name,
    fc.oneof(
      name,
      fc
        .tuple(
          fc.oneof(
            fc.record({ from: name }),
            fc.record({ template: words }),
            fc.record({ value: fc.jsonValue({ maxDepth: 1 }) }),
          ),
          some({
            split: words,
            each: levels > 1 ? fc.oneof(name, mapping(levels - 1)) : name,
            map: keyed(words, fc.oneof(scalar, fc.constant(null))),
            as: fc.constantFrom("string", "date", "phone", "number"),
            format: fc.constantFrom("DMY", "unix"),
            decimal: fc.constantFrom(".", ","),
            country: words,
            countryFrom: name,
            write: fc.constantFrom("always", "if_empty"),
            ifNull: fc.constantFrom("clear", "skip"),
            ifInvalid: fc.constantFrom("reject", "skip"),
            fromALaterVersion: scalar,
          }),
        )
        .map(([origin, rules]) => ({ ...rules, ...origin })),
    ),
  );
const names = fc.oneof(name, few(name, 1));
const options = some({
  lists: few(fc.oneof(fc.constant("news"), words)),
  listIds: few(fc.integer({ min: 1, max: 4 })),
  buyers: fc.constantFrom("block", "other"),
  notify: fc.boolean(),
  undeclared: scalar,
});
const everything = {
  name: fc.constant("customers"),
  description: words,
  source: some(
    { connection, stream, key: names, cursorField: name, where, with: relations(2) },
    "connection",
    "stream",
  ),
  destination: some({ connection, stream, matchOn: names, options, create: fc.boolean() }, "connection", "stream"),
  mode: fc.constantFrom(...definition.shape.mode.unwrap().options),
  mapping: mapping(2),
  once: fc.boolean(),
  schedule: fc.oneof(fc.constantFrom("*/15 * * * *", "5 7 * * *", "05 07 * * *", "0 6 * * 0", "@daily"), words),
  timezone: fc.constantFrom("UTC", "Europe/Paris", "Nowhere"),
  scopes: keyed(fc.constantFrom("eu", "us"), fc.record({ where })),
  startFrom: fc.constantFrom("now", "beginning", "2026-01-01T00:00:00Z"),
  driftTolerance: share,
  planHours: fc.constantFrom(0.5, 24),
  onRejected: fc.constantFrom("park", "hold"),
  undoDays: fc.integer({ min: 1, max: 30 }),
  auditHours: fc.constantFrom(1, 1.5),
  keepOnLists: fc.boolean(),
  guards: some({ deleteShare: share, growthShare: share, deleteCount: fc.nat(), fullPassHours: fc.nat() }),
};
/** As a save would store them. */
const definitions = some(everything, "name", "source", "destination", "mapping")
  .map((given) => definition.safeParse(JSON.parse(JSON.stringify(given))).data)
  .filter(Boolean);

test("the generated definitions have every key of the schema", () => {
  expect(Object.keys(everything).sort()).toEqual(Object.keys(definition.shape).sort());
});

test("any definition comes back from the form as it went in, whether or not the connections answer", async () => {
  const outlines = fc.constantFrom(known, unknown);
  await fc.assert(
    fc.property(definitions, outlines, outlines, (given, shownWith, readWith) =>
      expectSame(afterPost(given, {}, shownWith, readWith), given),
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("an edit of one control changes nothing else in any definition", async () => {
  await fc.assert(
    fc.property(definitions, (given) => {
      const after = afterPost(given, { "guards.leaveShare": "12.5" });
      expectSame(after, { ...given, guards: { ...given.guards, leaveShare: 0.125 } });
    }),
    { seed: 2, numRuns: 50 },
  );
});

const base = {
  name: "customers",
  source: { connection: "shop", stream: "customers", where: [{ field: "plan", op: "eq", value: "free" }] },
  destination: { connection: "crm", stream: "customers", options: { listIds: [2] } },
  mapping: { email: "email", zip: { from: "zip", write: "if_empty" } },
};

test.for([
  ["zip", "eq", "75001", { op: "eq", value: "75001" }],
  ["id", "gt", " 200 ", { op: "gt", value: 200 }],
  ["id", "eq", "9007199254740993", { op: "eq", value: "9007199254740993" }],
  ["agreed", "eq", "true", { op: "eq", value: true }],
  ["at", "lt", "30 days ago", { op: "lt", value: "now-30d" }],
  ["at", "lt", "2026-03-01", { op: "lt", value: "2026-03-01" }],
  ["zip", "eq", "30 days ago", { op: "eq", value: "30 days ago" }],
  ["zip", "in", '01, "a, b",2', { op: "in", value: ["01", "a, b", "2"] }],
  ["id", "in", "1, 2", { op: "in", value: [1, 2] }],
  ["email", "not_null", "x", { op: "is_null", value: false }],
])("a condition on %s, %s “%s”, takes the field's type", ([field, chosen, value, expected]) => {
  const at = "source.where.0.any.0";
  const after = afterPost(base, { [`${at}.field`]: field, [`${at}.test`]: chosen, [`${at}.value`]: value });
  expect(after.source.where).toEqual([{ field, ...expected }]);
});

test.for([
  [{ "schedule.repeat": "daily" }, "5 7 * * 2", { schedule: "5 7 * * *" }],
  [{ "schedule.time": "18:30", "schedule.weekday": "0" }, "5 7 * * 2", { schedule: "30 18 * * 0" }],
  [{ "schedule.repeat": "once" }, "0 * * * *", { once: true }],
  [{ "schedule.repeat": "manual" }, "1 2 3 4 *", {}],
  [{ "schedule.cron": "0 9 * * 1-5" }, undefined, { schedule: "0 9 * * 1-5" }],
])("the schedule's controls %j change %s", ([edits, schedule, expected]) => {
  expect(afterPost({ ...base, schedule }, edits)).toEqual({ ...base, ...expected });
});

test("an entry is written short once it has no rule, and two rows never become one", () => {
  expect(afterPost(base, { "mapping.1.write": "" }).mapping).toEqual({ email: "email", zip: "zip" });
  expect(afterPost(base, { "mapping.1.name": "email" }).mapping).toEqual(base.mapping);
  const swapped = afterPost(base, { "mapping.0.name": "zip", "mapping.1.name": "email" });
  expect(swapped.mapping).toEqual({ zip: "email", email: base.mapping.zip });
});

test("a row is removed together with the edits of the others", () => {
  const after = afterPost(base, { intent: "remove:mapping.0", "mapping.1.ifNull": "skip" });
  expect(after.mapping).toEqual({ zip: { ...base.mapping.zip, ifNull: "skip" } });
});

test("a list's id is not carried to another destination", () => {
  expect(afterPost(base, { "destination.connection": "shop" }).destination).toEqual({
    connection: "shop",
    stream: "customers",
  });
});

test("choosing a stream that a recipe left open keeps the recipe's match field and its empty rows", () => {
  const open = { ...base, destination: { connection: "crm", stream: "", matchOn: "zip" } };
  const mapping = { zip: "zip", at: "" };
  const after = afterPost({ ...open, mapping }, { "destination.stream": "orders" });
  expect([after.destination.matchOn, after.mapping]).toEqual(["zip", mapping]);
});

test("a destination's options come from its schema", () => {
  const after = afterPost(base, { "destination.options.buyers": "unlink", "destination.options.notify": "" });
  expect(after.destination.options).toEqual({ listIds: [2], buyers: "unlink", notify: false });
});

test("pairs are suggested by name, in any spelling, and never for what is mapped", () => {
  const of = (...all) => all.map((each) => ({ name: each, type: each === "opted_out" ? "boolean" : "string" }));
  const read = [{ name: "customers", fields: of("email", "first_name", "surname", "opted_out", "city") }];
  const optOuts = ["emailBlocked", "smsBlocked"].map((each) => ({ name: each, optOut: true }));
  const written = { fields: [...of("email", "FIRSTNAME", "LASTNAME", "SMS"), ...optOuts] };
  const outlines = new Outlines(new Map(Object.entries({ shop: { read }, crm: { written } })));
  expect(Object.fromEntries(suggestedPairs(base, outlines))).toEqual({
    FIRSTNAME: "first_name",
    LASTNAME: "surname",
    emailBlocked: "opted_out",
  });
});

test.for([
  [
    'source.where.0.value: "id" is a number, and this value is not.',
    "filter",
    'Filter: "id" is a number, and this value is not.',
  ],
  [
    "guards.deleteShare: Too big: expected number to be <=1",
    "settings",
    "Hold deletes above (%): it can be 100 at most.",
  ],
  ["source.with.a.with.b.on.id: no such field.; name: wrong", "related", "Related data “b”: no such field."],
  ["mapping.billing.city.as: it cannot be.", "mapping", "The field billing.city, “Convert it to”: it cannot be."],
  ["The provider is down: try later.", undefined, "The provider is down: try later."],
])("the error “%s” is told without its path", ([message, section, told]) => {
  expect(problemOf({ message })).toEqual({ section, message: told, next: "" });
});

test.for(["{", "[]", '{"name":1}', JSON.stringify(base).replace("[2]", "[90071992547409931]")])(
  "the JSON view refuses %s",
  (json) => expect(() => typedDefinition(json)).toThrow(expect.objectContaining({ code: "invalid_input" })),
);
