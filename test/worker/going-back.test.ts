// Undo, audit and read-back through the real connectors: PostgreSQL, and the simulators of Brevo and HubSpot.
import { describe, expect, test } from "vitest";
import { createHubspotSimulator } from "../../simulators/hubspot/index.ts";
import { owner } from "../support/callers.ts";
import { call } from "../support/worker.ts";
import { carryOut, connect, connectBrevo, connectPostgres, turnOn } from "./recipes/setup.ts";

const same = (...names) => Object.fromEntries(names.map((name) => [name, name]));
const rowsOf = async (db, table) =>
  (await db.sql.unsafe(`select t::text from ${table} t order by 1`).values()).map(([row]) => row);

function sync(db, to, destination, mapping, rest = {}) {
  return turnOn({
    name: "back",
    source: { connection: db.name, stream: "given", key: "id" },
    destination: { connection: to.name, ...destination },
    mapping,
    undoDays: 7,
    ...rest,
  });
}

async function undoLastRun({ sync }) {
  const { lastRun } = await call("syncs.get", { sync });
  const plan = await call("syncs.dryRun", { sync, undo: lastRun.runId });
  const { counts } = await carryOut(plan);
  expect(counts).toMatchObject(plan.counts);
  return counts;
}

const audit = ({ sync }) => call("syncs.dryRun", { sync, audit: true });

async function expectNoDrift(turnedOn, records) {
  expect(turnedOn.applied.rejected).toBe(0);
  expect(turnedOn.readBack).toEqual({ checked: records, asSent: records });
  expect(await audit(turnedOn)).toMatchObject({ status: "clean", counts: { unchanged: records } });
}

describe("PostgreSQL", () => {
  const GIVEN = `create table given (id int primary key, email text, name text);
    insert into given select i, i || '@example.test', 'Name ' || i from generate_series(1, 8) i`;
  const EXACT = `big int8, exact numeric(40,20), doc jsonb, at timestamptz, wall timestamp, tags text[], bytes bytea, span interval`;
  const VALUES = `9007199254740993, 12345678901234567890.12345678901234567891, '{"n": 9007199254740993, "f": 1.1, "s": [null]}',
    '2026-03-01 10:00:00.123456+00', '2026-03-01 10:00:00.000001', '{"a,b",NULL}', '\\x00ff', '1 day 2 hours'`;
  const toUsers = (db, mapping, rest?) => sync(db, db, { stream: "users", matchOn: "email" }, mapping, rest);

  test("an undo restores overwritten values to the last digit, and deletes the rows that the run added", async () => {
    const db = await connectPostgres(`create table users (email text primary key, name text, ${EXACT});
      create table given (id int primary key, email text, name text, ${EXACT});
      insert into given values (1, 'Ada@Example.test', '', ${VALUES}), (2, 'bo@example.test', null, ${VALUES})`);
    const mapping = same("email", "name", "big", "exact", "doc", "at", "wall", "tags", "bytes", "span");
    const turnedOn = await toUsers(db, mapping, { timezone: "Europe/Paris" });
    await expectNoDrift(turnedOn, 2);
    const before = await rowsOf(db, "users");
    await db.sql.unsafe(`insert into given values (3, 'cy@example.test');
      update given set (name, big, exact, doc, at, wall, tags, bytes, span) = ('New', big - 1, exact + 1e-20,
        '{"n": 9007199254740992}', at + interval '1 microsecond', now(), '{c}', '\\x01', '1 hour')`);
    expect(await turnedOn.run(true)).toMatchObject({ insert: 1, update: 2 });
    expect(await undoLastRun(turnedOn)).toMatchObject({ update: 2, delete: 1 });
    expect(await rowsOf(db, "users")).toEqual(before);
  });

  test("an undo leaves a new row that has gained a value, or that another row refers to", async () => {
    const db = await connectPostgres(`${GIVEN};
      create table users (id serial primary key, email text unique, name text, note text, made timestamptz default now());
      create table "Orders" ("User" int references users on delete cascade)`);
    const turnedOn = await toUsers(db, same("email", "name"));
    await db.sql`update users set note = 'Typed' where email = '1@example.test'`;
    await db.sql`insert into "Orders" select id from users where email = '2@example.test'`;
    expect(await undoLastRun(turnedOn)).toMatchObject({ delete: 6, skipped: 2 });
    expect([(await rowsOf(db, "users")).length, (await rowsOf(db, '"Orders"')).length]).toEqual([2, 1]);
  });

  test("the search for a person names the sync that keeps old values of theirs, until they are erased", async () => {
    const db = await connectPostgres(`${GIVEN}; create table users (email text primary key, name text);
      update given set email = 'kept@example.test' where id = 1`);
    const { sync } = await toUsers(db, same("email", "name"));
    const kept = async () => (await call("records.find", { match: "kept@example.test" })).keptForUndo;
    expect(await kept()).toMatchObject([{ sync }]);
    await call("records.erase", { match: "kept@example.test" }, owner);
    expect(await kept()).toBeUndefined();
  });

  test("an undo brings a deleted row back with its id and its unmapped columns, and takes a rename back", async () => {
    const db = await connectPostgres(`${GIVEN};
      create table users (id int generated always as identity, email text primary key, name text, note text default 'none',
        shout text generated always as (upper(name)) stored, ${EXACT})`);
    const turnedOn = await toUsers(db, same("email", "name"), { mode: "mirror" });
    await db.sql.unsafe(`update users set (note, big, exact, doc, at, wall, tags, bytes, span) = (null, ${VALUES})`);
    const before = await rowsOf(db, "users");
    await db.sql`delete from given where id = 1`;
    await db.sql`update given set email = 'moved@example.test', name = 'Moved' where id = 2`;
    expect(await turnedOn.run(true)).toMatchObject({ update: 1, delete: 1 });
    expect(await undoLastRun(turnedOn)).toMatchObject({ insert: 1, update: 1 });
    expect(await rowsOf(db, "users")).toEqual(before);
  });

  test("an undo lifts no opt-out, and deletes no row that holds one", async () => {
    const db = await connectPostgres(`${GIVEN}; delete from given where id > 2;
      create table users (email text primary key, name text, unsubscribed bool default false);
      insert into users values ('1@example.test', 'Old', false)`);
    await undoLastRun(await toUsers(db, { ...same("email", "name"), unsubscribed: { value: true } }));
    expect(await rowsOf(db, "users")).toEqual(["(1@example.test,Old,t)", '(2@example.test,"Name 2",t)']);
  });

  test("an undo finds rows by several columns, and leaves a later edit", async () => {
    const db = await connectPostgres(`create table stock (shop text, sku int, amount int, primary key (shop, sku));
      insert into stock values ('a', 1, 10), ('b', 1, 20), ('b', 2, 30);
      create table given (id serial primary key, shop text, sku int, amount int);
      insert into given (shop, sku, amount) values ('a', 1, 0), ('a', 2, 0), ('b', 1, 0)`);
    const turnedOn = await sync(db, db, { stream: "stock", matchOn: ["shop", "sku"] }, same("shop", "sku", "amount"));
    await db.sql`update stock set amount = 5 where shop = 'b' and sku = 1`;
    expect(await undoLastRun(turnedOn)).toMatchObject({ update: 1, delete: 1, skipped: 1 });
    expect(await rowsOf(db, "stock")).toEqual(["(a,1,10)", "(b,1,5)", "(b,2,30)"]);
  });

  test("what a column rounds or respells is no drift, and an edit is", async () => {
    const columns = {
      cents: ["numeric(8,2)", 12.345],
      whole: ["numeric(8)", 12.5],
      tiny: ["numeric(8,2)", 1e-7],
      single: ["real", 1234567.89],
      price: ["money", 1.005],
      second: ["timestamptz(0)", "2026-03-01T10:00:00.700+02:00"],
      wall: ["timestamp", "2026-03-01 10:00"],
      day: ["date", "2026-03-01T23:30:00Z"],
      clock: ["time", "9:30"],
      ref: ["uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"],
      code: ["char(5)", "ab"],
      prices: ["numeric(8,1)[]", [1.25, 2]],
      labels: ["text[]", [1, true]],
      doc: ["jsonb", { long: 1, a: [{ z: 1, b: 2 }] }],
    };
    const entries = Object.entries(columns);
    const db = await connectPostgres(`${GIVEN}; update given set email = initcap(email);
      create table users (email text primary key, ${entries.map(([name, [type]]) => `${name} ${type}`)});
      insert into users (email) values ('1@EXAMPLE.TEST')`);
    const constants = Object.fromEntries(entries.map(([name, [, value]]) => [name, { value }]));
    const turnedOn = await toUsers(db, { email: "email", ...constants }, { timezone: "Europe/Paris" });
    await expectNoDrift(turnedOn, 8);

    await db.sql`update users set cents = 12.34, whole = 12, prices = '{2,1.3}', doc = '{"long": 1}' where email like '1%'`;
    await db.sql`delete from users where email like '2%'`;
    const plan = await audit(turnedOn);
    expect(Object.keys(plan.fields)).toEqual(["cents", "whole", "prices", "doc"]);
    expect((await carryOut(plan)).counts).toMatchObject({ insert: 1, update: 1 });
    expect((await audit(turnedOn)).status).toBe("clean");
  });
});

describe("Brevo", () => {
  test("phones, dates, booleans, categories, choices and an opt-out are no drift, and are undone", async () => {
    const db = await connectPostgres(`create table given as select i as id, 'Person' || i || '@Example.test' as email,
        '06 12 34 56 7' || i as phone, now() as born, i = 1 as vip, 'gold' as tier, '{b,a}'::text[] as likes,
        1.50 as spent, 75001 as zip, false as unsubscribed from generate_series(1, 3) i;
      alter table given add primary key (id)`);
    const brevo = await connectBrevo();
    for (const [name, type] of Object.entries({ BORN: "date", VIP: "boolean", SPENT: "float", ZIP: "text" }))
      brevo.addAttribute(name, type);
    const enumeration = ["Silver", "Gold"].map((label, index) => ({
      value: index + 1,
      valueStr: `${index + 1}`,
      label,
    }));
    brevo.addAttribute("TIER", undefined, { category: "category", enumeration });
    brevo.addAttribute("LIKES", "multiple-choice", { multiCategoryOptions: ["a", "b"] });
    const attributes = { TIER: 1, VIP: false, LIKES: ["a"], BORN: "1990-01-01" };
    const before = structuredClone(brevo.addContact({ email: "person1@example.test", attributes }).attributes);
    brevo.addContact({ email: "person2@example.test", emailBlacklisted: true });
    const turnedOn = await sync(
      db,
      brevo,
      { stream: "contacts" },
      {
        ...{ email: "email", SMS: { from: "phone", country: "FR" }, BORN: "born", VIP: "vip", TIER: "tier" },
        ...{ LIKES: "likes", SPENT: "spent", ZIP: "zip", emailBlacklisted: "unsubscribed" },
      },
    );
    await expectNoDrift(turnedOn, 3);
    expect(await undoLastRun(turnedOn)).toMatchObject({ update: 2, delete: 1 });
    expect(brevo.contact("person1@example.test").attributes).toEqual(before);
    expect(brevo.contact("person2@example.test").emailBlacklisted).toBe(true);
  });

  test("products show no drift, and an undo puts a price and a deleted product back", async () => {
    const db = await connectPostgres(`create table given as select i as id, 'Tea ' || i as name, 2.50 as price,
        '{7,8}'::int[] as categories, '{"organic": true, "grams": 100, "note": null}'::jsonb as "metaInfo" from generate_series(1, 8) i;
      alter table given add primary key (id)`);
    const brevo = await connectBrevo();
    const mapping = same("id", "name", "price", "categories", "metaInfo");
    const turnedOn = await sync(db, brevo, { stream: "products" }, mapping, { mode: "mirror" });
    await expectNoDrift(turnedOn, 8);
    await db.sql.unsafe("update given set price = 0 where id = 1; delete from given where id = 2");
    expect(await turnedOn.run(true)).toMatchObject({ update: 1, delete: 1 });
    expect(await undoLastRun(turnedOn)).toMatchObject({ insert: 1, update: 1 });
    for (const id of [1, 2])
      expect(brevo.state.products[id]).toMatchObject({ name: `Tea ${id}`, price: 2.5, isDeleted: false });
  });

  test("orders cannot be looked up, so they are not read back, audited or undone", async () => {
    const db = await connectPostgres(
      `create table given (id int primary key, at timestamptz); insert into given values (1, now())`,
    );
    const constants = {
      status: { value: "paid" },
      amount: { value: 2 },
      products: { value: [{ productId: "1", price: 2, quantity: 1 }] },
    };
    const mapping = { id: "id", createdAt: "at", updatedAt: "at", ...constants };
    const turnedOn = await sync(db, await connectBrevo(), { stream: "orders" }, mapping, { undoDays: undefined });
    expect(turnedOn).toMatchObject({ applied: { insert: 1 }, readBack: undefined });
    await expect(audit(turnedOn)).rejects.toMatchObject({ code: "conflict" });
    await expect(undoLastRun(turnedOn)).rejects.toMatchObject({ code: "conflict" });
  });
});

describe("HubSpot", () => {
  const GIVEN = `create table given as select i as id, 'Person' || i || '@Example.test' as email, 'Name ' || i as name,
      'https://Acme.example/' as site, 1.50 as score, now() as seen, true as vip, '{2,1}'::int[] as likes from generate_series(1, 8) i;
    alter table given add primary key (id)`;
  const open = async () => ({
    db: await connectPostgres(GIVEN),
    crm: await connect("hubspot", createHubspotSimulator()),
  });

  test("typed properties and an association are no drift, and an undo puts the old values back", async () => {
    const { db, crm } = await open();
    for (const [name, type] of Object.entries({ score: "number", seen: "datetime", day: "date", vip: "bool" }))
      crm.define("contacts", { name, type });
    crm.define("contacts", { name: "likes", type: "enumeration", fieldType: "checkbox", options: ["1", "2"] });
    crm.add("companies", { domain: "acme.example" });
    const old = crm.add("contacts", { email: "person1@example.test", firstname: "Old", score: "7", likes: "1" });
    const mapping = {
      ...same("email", "score", "seen", "vip", "likes"),
      firstname: "name",
      day: "seen",
      "companies.domain": "site",
    };
    const turnedOn = await sync(db, crm, { stream: "contacts" }, mapping);
    await expectNoDrift(turnedOn, 8);
    expect(await undoLastRun(turnedOn)).toMatchObject({ update: 1, delete: 7 });
    expect([...crm.records.contacts.values()]).toEqual([old]);
    expect(old.properties).toMatchObject({ firstname: "Old", score: "7", likes: "1", seen: "", vip: "" });
  });

  test("an undo leaves a contact that the run created if it has been merged with another", async () => {
    const { db, crm } = await open();
    const turnedOn = await sync(db, crm, { stream: "contacts" }, same("email"));
    const [created] = crm.records.contacts.values();
    crm.merge("contacts", created.id, crm.add("contacts", { email: "other@example.test" }).id);
    expect(await undoLastRun(turnedOn)).toMatchObject({ delete: 7, skipped: 1 });
  });

  test("a domain that HubSpot respells is no drift", async () => {
    const { db, crm } = await open();
    crm.define("companies", { name: "number", type: "string", hasUniqueValue: true });
    await expectNoDrift(
      await sync(db, crm, { stream: "companies", matchOn: "number" }, { number: "id", domain: "site" }),
      8,
    );
  });

  test("an undo takes a rename back, and creates a deleted contact again with its other properties and its company", async () => {
    const { db, crm } = await open();
    const turnedOn = await sync(
      db,
      crm,
      { stream: "contacts" },
      { email: "email", firstname: "name" },
      { mode: "mirror" },
    );
    const find = (n) => crm.find("contacts", `person${n}@example.test`, "email");
    const [company, renamed] = [crm.add("companies", { domain: "acme.example" }), find(2).id];
    crm.update("contacts", find(1).id, { city: "Lyon" });
    crm.associate(find(1).id, company.id);
    await db.sql.unsafe("delete from given where id = 1; update given set email = 'moved@example.test' where id = 2");
    expect(await turnedOn.run(true)).toMatchObject({ update: 1, delete: 1 });
    expect(await undoLastRun(turnedOn)).toMatchObject({ insert: 1, update: 1 });
    expect(find(1).properties).toMatchObject({ firstname: "Name 1", city: "Lyon" });
    expect(crm.associated(find(1).id, "companies")).toMatchObject([{ id: company.id }]);
    expect(find(2).id).toBe(renamed);
  });
});
