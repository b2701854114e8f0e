// Every two recipes that bear on Brevo's contacts, turned on in both orders and each twice over, beside people who are there already.
import { expect, test } from "vitest";
import { createHubspotSimulator } from "../../../simulators/hubspot/index.ts";
import { createStripeSimulator } from "../../../simulators/stripe/index.ts";
import { audienceOf, connect, connectBrevo, connectPostgres, connectShopify, followRecipe } from "./setup.ts";

const address = (name) => `${name}@example.test`;

/**
 * For each recipe, a source that holds `emails`, and how one of them gets a new address or leaves. `lists` says that its
 * people have agreed to be mailed, `creates` that it makes mailable contacts of them, and `blocks` that it makes
 * blocked contacts of those who are none yet. A recipe that only adds to the contacts of others has a `check` of that.
 */
const recipes = {
  "shopify-customers": {
    lists: true,
    creates: true,
    async open(emails) {
      const source = await connectShopify();
      const ids = idsOf(emails, (email) => source.add("customers", { email, marketingState: "SUBSCRIBED" }));
      const move = (from, email) => source.update("customers", ids[from], { email });
      return {
        source,
        move,
        drop: (email) => source.update("customers", ids[email], { marketingState: "NOT_SUBSCRIBED" }),
      };
    },
  },
  "shopify-orders": {
    blocks: true,
    async open(emails) {
      const source = await connectShopify();
      const ids = idsOf(emails, (email) =>
        source.add("orders", { email, lineItems: [{ price: "2.00", quantity: 1 }] }),
      );
      const move = (from, email) => source.update("orders", ids[from], { email });
      return { source, move, drop: (email) => move(email, null) };
    },
  },
  "stripe-subscriptions": {
    async open(emails) {
      const source = await connect("stripe", createStripeSimulator());
      const ids = idsOf(emails, (email) => source.add("customers", { email }));
      for (const customer of Object.values(ids)) source.add("subscriptions", { customer });
      const move = (from, email) => source.update("customers", ids[from], { email });
      return { source, move, drop: (email) => move(email, null) };
    },
  },
  "hubspot-contacts": {
    creates: true,
    async open(emails) {
      const source = await connect("hubspot", createHubspotSimulator());
      const ids = idsOf(emails, (email) => source.add("contacts", { email }));
      const move = (from, email) => source.update("contacts", ids[from], { email });
      return { source, move, drop: (email) => source.remove("contacts", ids[email]) };
    },
  },
  "postgres-list": {
    lists: true,
    creates: true,
    blanks: { QUERY: "members" },
    async open(emails, connectDatabase) {
      const source = await connectDatabase("create table members (email text primary key)");
      for (const email of emails) await source.sql`insert into members values (${email})`;
      const move = (from, email) => source.sql`update members set email = ${email} where email = ${from}`;
      return { source, move, drop: (email) => source.sql`delete from members where email = ${email}` };
    },
  },
  "postgres-lifetime-value": {
    open: openShop,
    check(brevo, people) {
      const contacts = brevo.contacts().filter(({ email }) => people.has(email));
      expect(contacts.map(({ attributes }) => attributes.LIFETIME_VALUE)).toEqual(contacts.map(() => 250));
    },
  },
  "postgres-win-back": { lists: true, creates: true, open: openShop },
  "postgres-abandoned-carts": {
    open: openShop,
    check(brevo, people, { cartOf }) {
      const mailable = brevo.contacts().filter(({ email, emailBlacklisted }) => people.has(email) && !emailBlacklisted);
      const sentFor = ({ email }) =>
        brevo.state.events.filter(({ event_properties }) => event_properties.total === cartOf(email)).length;
      expect(mailable.map(sentFor)).toEqual(mailable.map(() => 1));
      expect(brevo.state.events.filter(({ identifiers }) => identifiers.email_id === address("refuser"))).toEqual([]);
    },
  },
};

/** Each customer spent 250 forty days ago, and has left a cart whose total is their id. */
async function openShop(emails, connectDatabase) {
  const source = await connectDatabase(`
    create table customers (id serial primary key, email text, accepts_marketing boolean default true, seen timestamptz default now());
    create view orders as select id, id as customer_id, 250 as total, seen - interval '40 days' as placed_at from customers;
    create view carts as select id, id as customer_id, null::int as order_id, id as total, seen - interval '3 hours' as updated_at from customers;
    create table cart_lines (cart_id int, sku text, quantity int)`);
  const { sql } = source;
  const ids = new Map(
    await sql`insert into customers ${sql(emails.map((email) => ({ email })))} returning email, id`.values(),
  );
  return {
    source,
    cartOf: (email) => ids.get(email),
    move: (from, email) =>
      ids.set(email, ids.get(from)) && sql`update customers set email = ${email} where email = ${from}`,
    drop: (email) => sql`update customers set accepts_marketing = false where email = ${email}`,
  };
}

const idsOf = (emails, add) => Object.fromEntries(emails.map((email) => [email, add(email).id]));

const names = Object.keys(recipes);
const makesContacts = (name) => recipes[name].creates || recipes[name].blocks;
const pairs = names
  .flatMap((first) => names.map((second) => [first, second]))
  .filter((pair) => pair.some(makesContacts) || !pair.some((name) => recipes[name].check));

// A pair mostly waits for the rate limiter of its own Brevo connection, so several run at once.
test.concurrent.for(pairs)(
  "%s, then %s: each person is on the list while one of them has their consent",
  async (pair, { onTestFinished }) => {
    const brevo = await connectBrevo();
    brevo.addAttribute("SUBSCRIPTION_STATUS");
    // The recipe that gives its list by name then shares it with the others.
    brevo.state.lists[0].name = "Win-back";
    const [resident, refuser] = [address("resident"), address("refuser")];
    const untouched = structuredClone(
      brevo.addContact({ email: resident, listIds: [2], attributes: { FIRSTNAME: "Res" } }),
    );
    brevo.addContact({ email: refuser, emailBlacklisted: true });

    // Both sources have all the shared people. Later each source changes one of them and drops another.
    const shared = ["mover0", "mover1", "leaver0", "leaver1"].map(address);
    const sides = [];
    for (const [n, name] of pair.entries()) {
      const people = new Set([...shared, address(`only${n}`)]);
      const opened = await recipes[name].open([...people, refuser], (schema) =>
        connectPostgres(schema, undefined, onTestFinished),
      );
      const { run } = await followRecipe(name, opened.source, brevo, recipes[name].blanks);
      sides.push({ ...recipes[name], ...opened, people, run });
    }
    const peopleOf = (ability) => [...new Set(sides.flatMap((side) => (side[ability] ? [...side.people] : [])))];
    const [everCreated, buyers] = [new Set([resident]), new Set()];
    async function runBothAndCheck() {
      for (const { run } of sides) await run(true);
      if (sides[0].check) await sides[0].run();
      for (const side of sides) side.check?.(brevo, side.people, side);
      for (const email of peopleOf("creates")) everCreated.add(email);
      for (const email of peopleOf("blocks")) buyers.add(email);
      const contacts = brevo.contacts().filter(({ email }) => email);
      expect(audienceOf(brevo)).toEqual([resident, ...peopleOf("lists")].sort());
      const blocked = contacts.flatMap(({ email, emailBlacklisted }) => (emailBlacklisted ? email : []));
      expect(blocked.sort()).toEqual([refuser, ...buyers.difference(everCreated)].sort());
      expect(contacts.filter(({ email }) => !everCreated.has(email) && !blocked.includes(email))).toEqual([]);
      expect(brevo.contact(resident)).toEqual(untouched);
    }
    await runBothAndCheck();

    const before = structuredClone(brevo.contacts());
    for (const [n, { move, drop, people }] of sides.entries()) {
      const [mover, desk, leaver] = [`mover${n}`, `desk${n}`, `leaver${n}`].map(address);
      await move(mover, desk);
      await drop(leaver);
      people.add(desk).delete(mover);
      people.delete(leaver);
    }
    await runBothAndCheck();
    // Nobody is deleted, and a contact keeps its address while a sync of contacts still has it.
    const kept = new Set(peopleOf("creates"));
    for (const { id, email } of before)
      expect(brevo.state.contacts[id]).toMatchObject(kept.has(email) ? { email } : { id });
  },
);
