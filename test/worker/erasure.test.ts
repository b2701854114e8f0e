import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { addErasure } from "../../src/engine/diff/erasures.ts";
import { adminToken } from "../support/callers.ts";
import { call, services } from "../support/worker.ts";
import { carryOut, statusOf } from "./proposals/support.ts";
import { connectBrevo, connectPostgres, NO_WRITES, turnOn } from "./recipes/setup.ts";

const erase = (input) => call("records.erase", input, adminToken);

/** A customer and a product that share `id`. Customers are synced to two tables, and products to a table and to Brevo. */
async function openShop(id) {
  const table = (name) => `create table ${name} (id int primary key, name text);`;
  const shop = await connectPostgres(`${["customers", "products"].map(table).join("")}
    insert into customers values (${id}, 'Ada'), (7, 'Bo'); insert into products values (${id}, 'Lamp')`);
  const copy = await connectPostgres(["people", "buyers", "items"].map(table).join(""));
  const brevo = await connectBrevo();
  const sync = async (from, { name: connection }, stream) => {
    const source = { connection: shop.name, stream: from };
    const destination = { connection, stream, matchOn: "id" };
    const { plan, run } = await turnOn({ name: stream, source, destination, mapping: { id: "id", name: "name" } });
    return { name: plan.sync, run };
  };
  const syncs = {
    people: await sync("customers", copy, "people"),
    buyers: await sync("customers", copy, "buyers"),
    items: await sync("products", copy, "items"),
    catalogue: await sync("products", brevo, "products"),
  };
  /** Renames the customer and the product, and gives the syncs that deliver the change. */
  async function stillDelivering() {
    await shop.sql.unsafe(`update customers set name = 'New' where id = ${id}; update products set name = 'New'`);
    const delivering = [];
    for (const [name, { run }] of Object.entries(syncs)) {
      const { insert, update } = await run(true);
      if (insert + update > 0) delivering.push(name);
    }
    return delivering;
  }
  return { shop, copy, brevo, ...syncs, stillDelivering };
}

test("an id is refused without a sync, and the error names the syncs that deliver it", async () => {
  const { people, items, stillDelivering } = await openShop(41);
  const error = await erase({ match: "41" }).catch((thrown) => thrown);
  expect(error.code).toBe("invalid_input");
  expect(error.next).toMatch(new RegExp(`${items.name} \\(id of items at .*${people.name} \\(id of people at `));
  expect(await stillDelivering()).toEqual(["people", "buyers", "items", "catalogue"]);
});

test("an id is erased from the syncs, plans and proposals about the same records, and from no other", async () => {
  const { shop, copy, brevo, people, buyers, items, stillDelivering } = await openShop(42);
  const propose = async ({ name: connection }, table, id, name) =>
    (
      await call("postgres.propose", {
        connection,
        action: "update",
        input: { table, rows: [{ key: { id }, set: { name } }] },
      })
    ).proposalId;
  await carryOut("postgres", copy.name, "delete", { table: "people", keys: [{ id: 42 }] });
  const about = [await propose(shop, "customers", 42, "Ada L"), await propose(copy, "people", 42, "Ada L")];
  const others = [
    await propose(shop, "products", 42, "Big lamp"),
    await propose(shop, "customers", 7, "42"),
    (await call("brevo.propose", { connection: brevo.name, action: "create_list", input: { name: "42" } })).proposalId,
  ];
  const plan = async ({ name }, reason) => (await call("syncs.dryRun", { sync: name, reason })).planId;
  const plans = [await plan(people, "For 42."), await plan(buyers, "For 1420."), await plan(items, "For 42.")];

  expect(await erase({ match: "42", sync: people.name })).toMatchObject({
    syncs: [buyers.name, people.name],
    proposals: 3,
    withdrawn: expect.arrayContaining(about),
  });
  for (const id of others) expect(await statusOf(id)).toBe("pending");
  const reasonOf = (id) => env.DB.prepare("select reason from plans where id = ?").bind(id).first("reason");
  expect(await Promise.all(plans.map(reasonOf))).toEqual([null, "For 1420.", "For 42."]);
  expect(await env.DB.prepare("select count(*) as n from overrides").first("n")).toBe(0);
  expect(await items.run(true)).toMatchObject(NO_WRITES);
  expect(await stillDelivering()).toEqual(["items", "catalogue"]);
});

test("an id that was stored with no scope keeps out every record that could be a person, and no catalogue's", async () => {
  const { stillDelivering } = await openShop(43);
  await addErasure(services, "43");
  expect(await stillDelivering()).toEqual(["catalogue"]);
});

test("a phone number with its country code needs no sync", async () => {
  const db =
    await connectPostgres(`create table here (phone text primary key); create table there (like here including all);
    insert into here values ('+33612345678')`);
  const { plan, run } = await turnOn({
    name: "phones",
    source: { connection: db.name, stream: "here" },
    destination: { connection: db.name, stream: "there", matchOn: "phone" },
    mapping: { phone: "phone" },
  });
  expect((await erase({ match: "+33612345678" })).syncs).toEqual([plan.sync]);
  expect(await run(true)).toMatchObject({ ...NO_WRITES, skipped: 1 });
});
