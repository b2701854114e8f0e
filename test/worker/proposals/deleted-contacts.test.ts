import { describe, expect, test } from "vitest";
import { adminToken } from "../../support/callers.ts";
import { send, signedIn } from "../../support/site.ts";
import { call } from "../../support/worker.ts";
import { connectBrevo, connectPostgres, turnOn } from "../recipes/setup.ts";
import { carryOut } from "./support.ts";

const ORDER = {
  id: "id",
  email: "email",
  status: "status",
  amount: "amount",
  products: "products",
  createdAt: "at",
  updatedAt: "at",
  buyerSubscribed: "agreed",
};

let shops = 0;

/** An erasure holds for the whole installation, so each shop has addresses of its own. */
async function openShop(size, stream, definition) {
  const domain = `shop${++shops}.test`;
  const shop = await connectPostgres(`create table sales (id int primary key, email text, status text default 'paid',
      agreed boolean default false, at timestamptz default now(), amount int default 5, products jsonb default '[]');
    insert into sales (id, email) select i, 'p' || i || '@${domain}' from generate_series(1, ${size}) i`);
  const brevo = await connectBrevo();
  brevo.state.ecommerceActive = true;
  const email = (id) => `p${id}@${domain}`;
  const { options, ...rest } = definition(brevo, email);
  const source = { connection: shop.name, stream: "sales" };
  const { run, sync } = await turnOn({
    name: stream,
    source,
    destination: { connection: brevo.name, stream, options },
    ...rest,
  });
  return {
    brevo,
    source,
    sync,
    email,
    approve: (action, input) => carryOut("brevo", brevo.name, action, input),
    deleteByHand: (address) =>
      brevo.fetch(
        new Request(`http://127.0.0.1/v3/contacts/${address}`, {
          method: "DELETE",
          headers: { "api-key": brevo.apiKey },
        }),
      ),
    async change(statement) {
      await shop.sql.unsafe(statement);
      return run(true);
    },
  };
}

const REMOVALS = {
  "a proposal deleted": ({ approve, email }) => approve("delete_contact", { email: email(1) }),
  "was erased": async ({ deleteByHand, email }) => {
    await call("records.erase", { match: email(1) }, adminToken);
    await deleteByHand(email(1));
  },
};

describe("an order's update", () => {
  const openOrders = (options) => openShop(2, "orders", () => ({ options, mapping: ORDER }));

  test("is named on the page of a proposal that deletes a contact, and of no other", async () => {
    const { brevo, email, sync } = await openOrders({});
    async function reviewOf(action) {
      const { proposalId } = await call("brevo.propose", {
        connection: brevo.name,
        action,
        input: { email: email(1) },
      });
      return call("proposals.review", { proposalId });
    }
    expect((await reviewOf("upsert_contact")).deliveredBy).toEqual({ syncs: [], complete: true });
    const { deliveredBy, proposal } = await reviewOf("delete_contact");
    expect(deliveredBy.linking).toEqual([sync]);
    const { cookie } = await signedIn("approver");
    const page = await send(`/proposals/${proposal.proposalId}`, { headers: { cookie } });
    expect(await page.text()).toContain(`The sync ${sync} sends records that may name this one`);
  });

  test.each([
    [{}, false],
    [{}, true],
    [{ unknownBuyers: "subscribe" }, false],
  ])("with %j and consent %j does not create a buyer whom a proposal deleted", async (options, agreed) => {
    const { brevo, email, approve, change } = await openOrders(options);
    await approve("delete_contact", { email: email(1) });
    expect(await change(`update sales set status = 'sent', agreed = ${agreed}`)).toMatchObject({ update: 2 });
    expect(brevo.contact(email(1))).toBeUndefined();
    expect(brevo.state.orders).toMatchObject({
      1: { status: "sent", identifiers: { ext_id: "countersign-guest" } },
      2: { status: "sent", email: email(2) },
    });

    brevo.addContact({ email: email(1) });
    await change("update sales set status = 'returned'");
    expect(brevo.state.orders[1].email).toBe(email(1));
  });

  test("is not sent if its phone_id was erased", async () => {
    const { change } = await openShop(1, "orders", () => ({
      mapping: { ...ORDER, "identifiers.phone_id": { value: "33699887766" } },
    }));
    await call("records.erase", { match: "+33699887766" }, adminToken);
    expect(await change("update sales set status = 'sent'")).toMatchObject({ update: 0, skipped: 1 });
  });

  test("does not create a buyer who was erased", async () => {
    const shop = await openOrders({});
    await REMOVALS["was erased"](shop);
    expect(await shop.change("update sales set status = 'sent'")).toMatchObject({ update: 1, skipped: 1 });
    expect(shop.brevo.contact(shop.email(1))).toBeUndefined();
  });
});

test.each(Object.keys(REMOVALS))("an event does not create a contact that %s", async (removal) => {
  const shop = await openShop(2, "events", (brevo, email) => {
    for (const id of [1, 2]) brevo.addContact({ email: email(id) });
    return { mode: "append", mapping: { email: "email", event: "status", at: "at" } };
  });
  await REMOVALS[removal](shop);
  expect(await shop.change("insert into sales (id, email) select id + 2, email from sales")).toMatchObject({
    insert: 1,
  });
  expect(shop.brevo.contact(shop.email(1))).toBeUndefined();
});

describe("a contact that was deleted in Brevo", () => {
  async function openContacts(size) {
    let lists;
    const shop = await openShop(size, "contacts", (brevo) => {
      lists = [brevo.addList("News"), brevo.addList("Offers")];
      return { options: { listIds: lists }, mapping: { email: "email", FIRSTNAME: "status" } };
    });
    return { ...shop, lists, listsOf: (id) => [...shop.brevo.contact(shop.email(id)).listIds] };
  }

  test.each([
    ["by itself", 1, 1],
    ["in a batch", 3, 2],
    ["by an import", 32, 30],
  ])("returns to the sync's lists when it is created again %s", async (_, size, deleted) => {
    const { email, lists, listsOf, deleteByHand, change } = await openContacts(size);
    for (let id = 1; id <= deleted; id++) await deleteByHand(email(id));
    await change("update sales set status = 'sent'");
    for (let id = 1; id <= size; id++) expect(listsOf(id)).toEqual(lists);
  });

  test("returns to the lists if an order has created it in the meantime", async () => {
    const { brevo, source, email, lists, listsOf, deleteByHand, change } = await openContacts(1);
    await deleteByHand(email(1));
    await turnOn({ name: "orders", source, destination: { connection: brevo.name, stream: "orders" }, mapping: ORDER });
    await change("update sales set status = 'sent'");
    expect([brevo.contact(email(1)).emailBlacklisted, listsOf(1)]).toEqual([false, lists]);
  });

  test("returns to the lists once if a consenting order has created it, and nobody else does", async () => {
    const { brevo, source, email, lists, listsOf, deleteByHand, change } = await openContacts(2);
    await deleteByHand(email(1));
    brevo.contact(email(2)).listIds = [];
    const mapping = { ...ORDER, buyerSubscribed: { value: true } };
    await turnOn({ name: "consents", source, destination: { connection: brevo.name, stream: "orders" }, mapping });
    await change("update sales set status = 'sent'");
    expect([listsOf(1), listsOf(2)]).toEqual([lists, []]);
    brevo.contact(email(1)).listIds = [];
    await change("update sales set status = 'returned'");
    expect(listsOf(1)).toEqual([]);
  });

  test.each([1, 3])("stays off a list that a proposal took it off, in a batch of %i", async (size) => {
    const { email, lists, listsOf, approve, deleteByHand, change } = await openContacts(size);
    await approve("remove_from_list", { list: lists[0], emails: [email(1)] });
    await deleteByHand(email(1));
    await change("update sales set status = 'sent'");
    expect(listsOf(1)).toEqual([lists[1]]);
  });

  test("stays off a list from which it was seen to unsubscribe, and off all if it was blocked", async () => {
    const { brevo, email, lists, listsOf, deleteByHand, change } = await openContacts(2);
    brevo.contact(email(1)).listUnsubscribed = [lists[0]];
    brevo.contact(email(2)).emailBlacklisted = true;
    await call("brevo.read", { connection: brevo.name, stream: "contacts" });
    for (const id of [1, 2]) await deleteByHand(email(id));
    await change("update sales set status = 'sent'");
    expect([listsOf(1), listsOf(2)]).toEqual([[lists[1]], []]);
    expect(brevo.contact(email(2)).emailBlacklisted).toBe(true);
  });
});
