import { describe, expect, test } from "vitest";
import { http } from "../../../src/connectors/http/connector.ts";
import { openTestConnection } from "../../support/client.ts";
import { DAY } from "../../support/time.ts";
import { many, openBrevo, person } from "../connectors/brevo/open.ts";
import { openHubspot } from "../connectors/hubspot/open.ts";
import { openShop } from "../connectors/shopify/open.ts";
import { openStripe } from "../connectors/stripe/open.ts";
import { ask, openSource } from "./support.ts";

const count = [{ fn: "count", as: "n" }];

/** An API with no schema. `items` is a list, or gives the reply for a page's number and the request's address. */
function api(items, read = {}) {
  const paging = { type: "cursor", param: "at", next: "next" };
  const config = {
    baseUrl: "http://127.0.0.1:1",
    streams: { items: { read: { path: "/items", records: "items", paging, ...read } } },
  };
  return openTestConnection(http, config, async (request) => {
    const url = new URL(request.url);
    const reply = Array.isArray(items) ? { items } : items(Number(url.searchParams.get("at")), url);
    return reply instanceof Response ? reply : Response.json(reply);
  });
}

const paged = (total, make) => (at) => ({
  items: many(Math.min(10_000, total - at * 10_000), (n) => make(at * 10_000 + n)),
  next: (at + 1) * 10_000 < total ? at + 1 : undefined,
});
const people = (size) => many(size, (n) => ({ id: n, email: person(n).toUpperCase() }));
const ours = (related, where?) => ({
  connection: "ours",
  stream: "items",
  with: { it: { connection: "theirs", stream: "items", on: { email: "email" }, ...related } },
  where,
});

test("50 addresses are looked up among 29,000 contacts, and 500 read them all once", async () => {
  const { sim, opened } = openBrevo();
  for (let n = 0; n < 29_000; n++) sim.addContact({ email: person(2 * n), attributes: { FIRSTNAME: `Name ${2 * n}` } });
  const known = (size) =>
    ask(
      { ours: api(people(size)), theirs: opened },
      { from: ours({ stream: "contacts" }), aggregate: [{ fn: "count", field: "it.FIRSTNAME", as: "n" }] },
    );
  expect(await known(50)).toEqual({ rows: [{ n: 25 }], scanned: 50 + 25 });
  expect(sim.requests.filter(({ path }) => path.endsWith("/contacts"))).toEqual([]);
  expect(await known(500)).toEqual({ rows: [{ n: 250 }], scanned: 500 + 29_000 });
});

test("contacts that are deleted while Brevo is read hide no other contact, and repeat none", async () => {
  const { sim, opened } = openBrevo({
    around(request, next) {
      if (new URL(request.url).searchParams.get("offset") > 0 && sim.contact(person(0)))
        for (const n of [...Array(40).keys(), 999]) sim.deleteContact(person(n));
      return next(request);
    },
  });
  for (let n = 0; n < 2500; n++) sim.addContact({ email: person(n) });
  const question = { from: ours({ stream: "contacts", aggregate: count }), groupBy: ["it.n"], aggregate: count };
  expect((await ask({ ours: api(people(2500)), theirs: opened }, question)).rows).toEqual([{ "it.n": 1, n: 2500 }]);
});

describe.each([
  [
    "Stripe's customers",
    "customers",
    () => ((made) => [made.opened, (email) => made.account.add("customers", { email })])(openStripe()),
  ],
  [
    "HubSpot's contacts",
    "contacts",
    () => ((made) => [made.opened, (email) => made.portal.add("contacts", { email })])(openHubspot()),
  ],
  [
    "Shopify's customers",
    "customers",
    () => ((made) => [made.opened, (email) => made.shop.add("customers", { email })])(openShop()),
  ],
])("%s", (_, stream, open) => {
  test.each(["email", "id"])("are found by %s without reading the others", async (field) => {
    const [theirs, add] = open();
    const ids = many(30, (n) => String(add(person(n)).id));
    const wanted = [
      { email: ` ${person(3).toUpperCase()}`, id: ids[3] },
      { email: "nobody@example.test", id: "987654321" },
      { email: "not an address", id: "not an id" },
      { email: null, id: "" },
    ];
    const from = ours({ stream, on: { [field]: field } });
    const { rows, scanned } = await ask({ ours: api(wanted), theirs }, { from, fields: ["it.email"] });
    expect(rows.map((row) => row["it.email"])).toEqual([person(3), null, null, null]);
    expect(scanned).toBe(5);
  });
});

describe("an API that is asked by key", () => {
  const orders = many(6, (n) => ({ id: n, customer_id: n % 3 }));
  const counted = async (reply) => {
    const theirs = api(reply, { filters: { customer_id: "customer" } });
    const from = ours({ on: { customer_id: "id" }, aggregate: count });
    return (await ask({ ours: api(people(4)), theirs }, { from, fields: ["it.n"] })).rows.map((row) => row["it.n"]);
  };

  test("and ignores the key has no record counted twice", async () => {
    expect(await counted(orders)).toEqual([2, 2, 2, 0]);
  });

  test("and refuses a key that it does not know is read whole", async () => {
    const strict = (_, { searchParams }) =>
      searchParams.get("customer") === "3" ? Response.json({}, { status: 400 }) : { items: orders };
    expect(await counted(strict)).toEqual([2, 2, 2, 0]);
  });
});

describe("a sync's relation to another system", () => {
  const account = (n) => ({
    id: `cus_${String(n).padStart(14, "0")}`,
    email: person(n),
    plan: "business",
    notes: "x".repeat(100),
  });
  const sourceOf = (theirs, mapped, related = {}, parents = people(3)) =>
    openSource({ ours: api(parents), theirs }, ours(related), mapped);

  test("takes 250,000 records, of which it keeps only the fields in use", async () => {
    const parents = [0, 249_999, 250_000].map((id) => ({ id, email: person(id) }));
    const source = await sourceOf(api(paged(250_000, account)), ["it.id", "it.plan"], {}, parents);
    expect((await source.all()).map(({ it }) => it)).toEqual([
      { id: "cus_00000000000000", plan: "business" },
      { id: "cus_00000000249999", plan: "business" },
      null,
    ]);
  });

  test("is refused past its bound, with the ways to narrow it", async () => {
    const source = await sourceOf(api(paged(30_000, (n) => ({ ...account(n), notes: "x".repeat(1000) }))), [
      "it.notes",
    ]);
    await expect(source.all()).rejects.toMatchObject({
      code: "limit_exceeded",
      message: expect.stringContaining("24 MB"),
      next: expect.stringContaining("source.with.it.where"),
    });
  });

  test("does not count against a slice's requests while it is read whole", async () => {
    const theirs = api((at) => ({ items: [account(at)], next: at < 40 ? at + 1 : undefined }));
    const source = await sourceOf(theirs, ["it.id"]);
    await source.all();
    expect(theirs.requests()).toBe(41);
    expect(source.model.connection.subrequests()).toBeLessThan(5);
  });

  test("cuts a page whose lists are large, and gives every record once", async () => {
    const theirs = api(paged(3000, (n) => ({ id: n, email: person(n % 30), notes: "x".repeat(1000) })));
    const records = await (await sourceOf(theirs, ["it"], { list: true }, people(30))).all();
    expect(records.map(({ id, it }) => [id, it.length])).toEqual(many(30, (id) => [id, 100]));
  });

  test("asks for whole pages again after one record with a large list", async () => {
    const theirs = api(paged(1100, (n) => ({ id: n, email: person(0), notes: "x".repeat(1000) })));
    const sizes = [];
    const source = await sourceOf(theirs, ["it"], { list: true }, people(3));
    const base = source.model.planned.stream.source;
    base.scan = async (_, cursor, limit) => {
      const first = Number(cursor) || 0;
      const records = people(200).slice(first, first + limit);
      sizes.push(records.length);
      const cursorAfter = (index) => String(first + index + 1);
      return { records, cursorAfter, cursor: cursorAfter(records.length - 1), done: first + limit >= 200 };
    };
    expect(await source.all()).toHaveLength(200);
    expect(sizes).toEqual([200, 2, 4, 8, 16, 32, 64, 73]);
  });

  test("fails when its key field was renamed, also where it is asked by key", async () => {
    const theirs = api([{ id: 1, buyer_id: 1 }], { filters: { customer_id: "customer" } });
    const source = await sourceOf(theirs, ["it.n"], { on: { customer_id: "id" }, aggregate: count });
    await expect(source.all()).rejects.toMatchObject({
      code: "invalid_input",
      message: expect.stringMatching(/no record .* "customer_id"/),
    });
  });

  test("is not refused for a value that its filter leaves out", async () => {
    const theirs = api([1, "n/a"].map((total, id) => ({ id, email: person(1), total, paid: id === 0 })));
    const where = [{ field: "paid", op: "eq", value: true }];
    const source = await sourceOf(theirs, ["it.n"], { where, aggregate: [{ fn: "sum", field: "total", as: "n" }] });
    expect(await source.check()).toEqual([]);
    expect((await source.all()).map(({ it }) => it.n)).toEqual([0, 1, 0]);
  });

  test.each([
    [
      "a later page fails",
      (at) => (at === 0 ? { items: [account(0)], next: 1 } : Response.json({}, { status: 500 })),
      "provider_error",
    ],
    ["a reply holds no list", () => ({ error: "try later" }), "provider_error"],
    ["the key may not read it", () => Response.json({}, { status: 403 }), "provider_error"],
    ["its key field was renamed", [{ id: 1, mail: person(1) }], "invalid_input"],
  ])("fails when %s, and does not look empty", async (_, reply, code) => {
    await expect((await sourceOf(api(reply), ["it.id"])).all()).rejects.toMatchObject({ code });
  });

  test("is checked against a first page when it is saved, since no schema can tell", async () => {
    const checked = async (mapped, related) => (await sourceOf(api([account(1)]), mapped, related)).check();
    await expect(checked(["it.id"], { on: { emial: "email" } })).rejects.toMatchObject({
      next: expect.stringContaining('"email"'),
    });
    await expect(checked(["it.id"], { on: { email: "mail" } })).rejects.toMatchObject({
      next: expect.stringContaining('"email"'),
    });
    await expect(checked(["it.n"], { aggregate: [{ fn: "sum", field: "plan", as: "n" }] })).rejects.toThrow(
      /not a number/,
    );
    expect(await checked(["it.plna"], {})).toEqual([expect.stringMatching(/"plna".*"plan"/)]);
  });
});

test("a relation to orders that Shopify partly hides is refused, unless it takes only recent ones", async () => {
  const { shop, opened, clock } = openShop();
  shop.add("orders", { email: person(0), createdAt: clock.now() - DAY });
  shop.settings.scopes = ["read_customers", "read_orders"];
  const counted = (where) =>
    ask(
      { ours: api(people(1)), theirs: opened },
      { from: ours({ stream: "orders", where, aggregate: count }), fields: ["it.n"] },
    );
  await expect(counted([])).rejects.toMatchObject({
    code: "invalid_input",
    next: expect.stringContaining("read_all_orders"),
  });
  expect((await counted([{ field: "created_at", op: "gte", value: "2026-12-01" }])).rows).toEqual([{ "it.n": 1 }]);
});
