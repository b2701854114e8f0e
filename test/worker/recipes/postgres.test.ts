import { expect, test } from "vitest";
import { call } from "../../support/worker.ts";
import { connectBrevo, connectPostgres, followRecipe, NO_WRITES, turnOn } from "./setup.ts";

const people = (count) => `
  create table people (id int primary key, email text unique, name text, phone text, vip boolean default true,
    unsubscribed boolean not null default false, updated_at timestamptz not null default now());
  insert into people (id, email, name) select i, 'Person' || i || '@Example.test', 'Name ' || i from generate_series(1, ${count}) i`;
const person = (n) => `person${n}@example.test`;

const toBrevo = (db, brevo, mapping = {}, options?) => ({
  name: "people",
  source: { connection: db.name, stream: "people", key: "id", cursorField: "updated_at" },
  destination: { connection: brevo.name, stream: "contacts", options },
  mapping: { email: "email", FIRSTNAME: "name", ...mapping },
});

test("a query is kept as a list, whose other members are left alone", async () => {
  const db = await connectPostgres(people(40), { vips: "select email from people where vip" });
  const brevo = await connectBrevo();
  brevo.addContact({ email: "friend@example.test", listIds: [2] });
  brevo.addContact({ email: person(1) });
  const { run } = await followRecipe("postgres-list", db, brevo, { QUERY: "vips" });
  const members = () => brevo.contacts().flatMap(({ email, listIds }) => (listIds.includes(2) ? email : []));
  expect(members()).toHaveLength(41);
  await db.sql`update people set vip = false where id <= 2`;
  expect(await run()).toMatchObject({ leave: 2, delete: 0 });
  expect(members()).toHaveLength(39);
  expect(members()).toContain("friend@example.test");
  expect(brevo.contacts()).toHaveLength(41);
});

test("a recipe cannot be saved with a blank in it", async () => {
  const [db, brevo] = [await connectPostgres(people(1)), await connectBrevo()];
  const { definition } = await call("recipes.get", {
    recipe: "postgres-list",
    source: db.name,
    destination: brevo.name,
  });
  await expect(call("syncs.save", definition)).rejects.toMatchObject({ code: "invalid_input" });
});

test("unsubscribes reach Postgres in any letter case, also when Brevo does not count them as a change", async () => {
  const [db, brevo] = [await connectPostgres(people(3)), await connectBrevo()];
  for (const n of [1, 2, 3, 9]) brevo.addContact({ email: person(n), emailBlacklisted: n === 1 || n === 9 });
  const { run } = await followRecipe("brevo-unsubscribes", brevo, db, { TABLE: "people", COLUMN: "unsubscribed" });
  Object.assign(brevo.contact(person(2)), { emailBlacklisted: true, modifiedAt: "2020-01-01T00:00:00.000Z" });
  await run(true);
  expect([...(await db.sql`select email, unsubscribed from people order by id`.values())]).toEqual([
    ["Person1@Example.test", true],
    ["Person2@Example.test", true],
    ["Person3@Example.test", false],
  ]);
});

test("a sync each way settles after one edit on either side", async () => {
  const db = await connectPostgres(`${people(2)};
    create function touch() returns trigger language plpgsql as 'begin new.updated_at = now(); return new; end';
    create trigger touch before update on people for each row execute function touch()`);
  const brevo = await connectBrevo();
  const out = await turnOn(toBrevo(db, brevo, { emailBlacklisted: "unsubscribed" }));
  const back = await turnOn({
    name: "names",
    source: { connection: brevo.name, stream: "contacts" },
    destination: { connection: db.name, stream: "people", matchOn: "email" },
    mode: "update_only",
    mapping: { email: "email", name: "FIRSTNAME" },
  });
  const optOuts = await followRecipe("brevo-unsubscribes", brevo, db, { TABLE: "people", COLUMN: "unsubscribed" });
  const round = async () => [await out.run(), await back.run(), await optOuts.run()];

  await db.sql`update people set name = 'Edited here' where id = 1`;
  brevo.addContact({ email: person(2), attributes: { FIRSTNAME: "Edited there" } });
  brevo.unsubscribe(person(2));
  await round();
  await round();
  expect(await round()).toMatchObject([NO_WRITES, NO_WRITES, NO_WRITES]);
  expect([...(await db.sql`select name, unsubscribed from people order by id`.values())]).toEqual([
    ["Edited here", false],
    ["Edited there", true],
  ]);
  expect(brevo.contacts().map(({ attributes }) => attributes.FIRSTNAME)).toEqual(["Edited here", "Edited there"]);
});

test("an opt-out arrives though its record is rejected, and a shared phone loses nobody in an import", async () => {
  const db = await connectPostgres(`${people(60)};
    update people set unsubscribed = true, phone = 'call me' where id = 1;
    update people set phone = '+33612345678' where id in (2, 3)`);
  const brevo = await connectBrevo();
  const { applied } = await turnOn(toBrevo(db, brevo, { SMS: "phone", emailBlacklisted: "unsubscribed" }));
  expect(applied).toMatchObject({ rejected: 2, failed: 0 });
  expect(brevo.contacts()).toHaveLength(60);
  expect(brevo.contact(person(1)).emailBlacklisted).toBe(true);
});

test("80,000 new contacts take under 100 requests, and one changed contact at most 3", async () => {
  const db = await connectPostgres(`${people(80_000)};
    update people set unsubscribed = id % 500 = 0, updated_at = now() - id * interval '1 minute'`);
  const brevo = await connectBrevo();
  brevo.addAttribute("VIP", "boolean");
  const { run } = await turnOn(toBrevo(db, brevo, { VIP: "vip", emailBlacklisted: "unsubscribed" }));
  await run();
  expect(brevo.contacts().filter(({ attributes }) => attributes.VIP)).toHaveLength(80_000);
  expect(brevo.contacts().filter(({ emailBlacklisted }) => emailBlacklisted)).toHaveLength(160);
  expect(brevo.requests.length).toBeLessThan(100);

  brevo.requests.length = 0;
  await db.sql`update people set name = 'Changed', updated_at = now() where id = 7`;
  expect(await run()).toMatchObject({ update: 1 });
  expect(brevo.requests.length).toBeLessThanOrEqual(3);
}, 180_000);
