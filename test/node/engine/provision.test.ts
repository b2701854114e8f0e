// Syncs that create what they need, name their lists, or map every other field, against the Brevo simulator.
import { describe, expect, test } from "vitest";
import { planLines } from "../../../src/cli/output/plan.ts";
import { revisionsAfter } from "../../../src/connections/sync-revisions.ts";
import { definition } from "../../simulation/world.ts";
import { approver } from "../../support/callers.ts";
import { address, brevoWorld, toList } from "./worlds.ts";

const to = (destination, mapping = { email: "email" }, stream = "contacts") => ({
  destination: { connection: "brevo", stream, ...destination },
  mapping,
});
const NEW = to(
  { create: true, options: { lists: ["Winback"] } },
  { email: "email", NICKNAME: "name", NUMBER: { from: "id", as: "number" }, ACTIVE: { value: true } },
);
const save = (world, changes) => world.call("syncs.save", { ...definition, ...changes });
const refusal = (promise) => promise.then(expect.unreachable, (error) => error.toJSON());
const listsNamed = ({ brevo }, name) => brevo.state.lists.filter((list) => list.name === name);
const membersOf = ({ brevo }, { id }) =>
  brevo.contacts().flatMap(({ email, listIds }) => (listIds.includes(id) ? email : []));
const schemaOf = ({ brevo }) => structuredClone([brevo.state.attributes, brevo.state.lists]);
const addList = ({ brevo }, name, id = 90) => brevo.state.lists[brevo.state.lists.push({ id, name, folderId: 1 }) - 1];
const send = ({ brevo }, method, path) =>
  brevo.fetch(new Request(`http://127.0.0.1:1/v3${path}`, { method, headers: { "api-key": brevo.apiKey } }));

async function turnOn(world, changes) {
  const plan = await world.approved(changes);
  expect(await world.apply(plan.planId)).toMatchObject({ status: "succeeded" });
  return plan;
}

describe("create", () => {
  test("a plan lists what is missing and creates nothing, and its apply creates exactly that", async () => {
    const world = brevoWorld(3);
    world.brevo.addContact({ email: address(1) });
    const [attributes, lists] = schemaOf(world);
    const plan = await world.approved(NEW);
    expect(plan.creates).toEqual([
      { kind: "attribute", name: "NICKNAME", type: "text" },
      { kind: "attribute", name: "NUMBER", type: "float" },
      { kind: "attribute", name: "ACTIVE", type: "boolean" },
      { kind: "list", name: "Winback" },
    ]);
    expect(plan).toMatchObject({ counts: { insert: 2, update: 1 }, fields: { NICKNAME: { set: 3 } }, unverified: 0 });
    expect(planLines(plan, []).join("\n")).toMatch(
      /creates 3 attributes and 1 list:\n.*\+ attribute NICKNAME \(text\)/,
    );
    expect(schemaOf(world)).toEqual([attributes, lists]);

    expect((await world.apply(plan.planId)).counts).toMatchObject({ insert: 2, update: 1, deferred: 0 });
    expect(schemaOf(world)).toMatchObject([
      [...attributes, ...plan.creates.slice(0, 3).map(({ name, type }) => ({ name, type }))],
      [...lists, { name: "Winback" }],
    ]);
    expect(membersOf(world, listsNamed(world, "Winback")[0])).toHaveLength(3);
    expect(world.brevo.contacts()[0].attributes).toMatchObject({ NUMBER: 1, ACTIVE: true });
    expect((await world.run({ full: true })).counts).toMatchObject({ unchanged: 3, update: 0 });
    expect(await save(world, NEW)).toMatchObject({ status: "live" });
  });

  test("a plan that is not approved creates nothing", async () => {
    const world = brevoWorld(1);
    const before = schemaOf(world);
    await save(world, NEW);
    const { planId } = await world.plan();
    expect(await world.apply(planId)).toMatchObject({ status: "awaiting_approval" });
    await world.run();
    expect(schemaOf(world)).toEqual(before);
  });

  test.each(["/attributes/normal/NUMBER", "/contacts/lists"])(
    "after a lost answer to %s the sync is still a draft, and a repeat creates nothing twice",
    async (path) => {
      const world = brevoWorld(2);
      const { planId } = await world.approved(NEW);
      const { fetch } = world;
      world.fetch = async (url, init) => {
        const reply = await fetch(url, init);
        return init.method === "POST" && String(url).endsWith(path) ? new Response("", { status: 502 }) : reply;
      };
      expect(await refusal(world.apply(planId))).toMatchObject({ code: "provider_error" });
      expect(await world.get()).toMatchObject({ draft: true, lastRun: null, lease: { held: false } });
      world.fetch = fetch;
      expect((await world.apply(planId)).counts).toMatchObject({ insert: 2 });
      expect(listsNamed(world, "Winback")).toHaveLength(1);
    },
  );

  test("an apply is refused if it would have to create what its plan did not list", async () => {
    const world = brevoWorld(2);
    const { planId } = await world.approved({ ...NEW, mapping: { ...NEW.mapping, FIRSTNAME: "name" } });
    await send(world, "DELETE", "/contacts/attributes/normal/FIRSTNAME");
    const before = schemaOf(world);
    expect(await world.call("plans.review", { planId }, approver)).toMatchObject({ outdated: true });
    expect(await refusal(world.apply(planId))).toMatchObject({
      code: "drift_exceeded",
      message: expect.stringMatching(/FIRSTNAME/),
    });
    expect(schemaOf(world)).toEqual(before);
  });

  test("a run never creates a deleted attribute again, and a new approval creates and fills it", async () => {
    const world = brevoWorld(2);
    await turnOn(world, NEW);
    await send(world, "DELETE", "/contacts/attributes/normal/NUMBER");
    const before = schemaOf(world);
    const { status, error } = await world.run();
    expect([status, error.next]).toEqual(["failed", expect.stringContaining("save the sync again")]);
    expect(schemaOf(world)).toEqual(before);

    expect(await turnOn(world, NEW)).toMatchObject({ creates: [{ name: "NUMBER" }], counts: { update: 2 } });
    expect(world.brevo.contacts().map(({ attributes }) => attributes.NUMBER)).toEqual([1, 2]);
  });

  test("gives each attribute the type of what its entry gives", async () => {
    const mapping = {
      email: "email",
      TIER: { from: "group", map: { a: 1, b: null } },
      MIXED: { from: "group", map: { a: 1, b: "two" } },
      WORDS: { from: "name", split: " " },
      TEXT: { template: "{{ id }}" },
      SEEN: { value: "2027-01-01T23:30:00Z", as: "datetime" },
      NUMBER: "id",
    };
    const world = brevoWorld(1);
    const { creates } = await turnOn(world, { ...to({ create: true }, mapping), timezone: "Europe/Paris" });
    expect(creates.map(({ type }) => type)).toEqual(["float", "text", "text", "text", "date", "float"]);
    expect(world.brevo.contacts()[0].attributes).toEqual({
      TIER: 1,
      MIXED: "1",
      WORDS: '["Name","1"]',
      TEXT: "1",
      SEEN: "2027-01-02",
      NUMBER: 1,
    });
  });

  test.each([
    ["an attribute", to({}, NEW.mapping), /no field "NICKNAME"/, '"create": true'],
    ["a list", to({ options: { lists: ["Winback"] } }), /no list "Winback"/, '"create": true'],
    ["another case", to({ create: true }, { email: "email", firstname: "name" }), /no field/, 'mean "FIRSTNAME"'],
    ["a name in lower case", to({ create: true }, { email: "email", nick: "name" }), /upper case/, '"NICK"'],
    [
      "a field that is only read",
      to({ create: true }, { email: "email", createdAt: "name" }),
      /no field/,
      "only be read",
    ],
    ["a list twice", to({ options: { list: "A", listId: 2 } }, undefined, "list_members"), /either list or/, "Correct"],
    ["several match fields", to({ matchOn: ["email", "SMS"] }), /by one field/, "email"],
    ["an entry for *", to({}, { email: "email", "*": "name" }), /takes no entry/, '"*": "*"'],
  ])("saving says what to do about %s", async (_, changes, message, next) => {
    expect(await refusal(save(brevoWorld(1), changes))).toEqual({
      code: "invalid_input",
      message: expect.stringMatching(message),
      next: expect.stringContaining(next),
    });
  });
});

describe("a list that is given by name", () => {
  const byName = { ...toList, ...to({ create: true, options: { lists: ["vip"] } }) };
  async function vipWorld() {
    const world = brevoWorld(8, () => ({ group: "a" }));
    const list = addList(world, "VIP");
    expect(await turnOn(world, byName)).not.toHaveProperty("creates.0");
    return [world, list];
  }

  test("stays the approved list when it is renamed and another takes its name", async () => {
    const [world, list] = await vipWorld();
    list.name = "Former VIP";
    const other = addList(world, "VIP", 91);
    world.shop.put(9, { group: "a" });
    world.shop.put(1, { group: "b" });
    expect((await world.run()).counts).toMatchObject({ insert: 1, leave: 1 });
    expect(membersOf(world, list)).toEqual([2, 3, 4, 5, 6, 7, 8, 9].map(address));
    expect(membersOf(world, other)).toEqual([]);
    expect((await world.get()).resolution.lists).toEqual({ vip: "90" });
    expect(await save(world, byName)).toMatchObject({
      status: "draft",
      warnings: [expect.stringMatching(/list 90 is no longer "vip"/)],
    });
  });

  test("stays the approved list beside a duplicate, which a new revision must choose between", async () => {
    const [world, list] = await vipWorld();
    addList(world, "VIP", 91);
    world.shop.put(9, { group: "a" });
    await world.run();
    expect(membersOf(world, list)).toHaveLength(9);
    expect(await refusal(save(world, byName))).toMatchObject({
      code: "invalid_input",
      next: expect.stringMatching(/90, 91/),
    });
  });

  test("fails the run once it is deleted, until a new approval creates and fills it", async () => {
    const [world] = await vipWorld();
    // The read-back has used this second's requests.
    await world.timeline.pass(1000);
    await send(world, "DELETE", "/contacts/lists/90");
    world.shop.put(9, { group: "a" });
    expect(await world.run()).toMatchObject({
      status: "failed",
      error: { message: expect.stringMatching(/no list 90/) },
    });
    expect(listsNamed(world, "vip")).toEqual([]);
    await turnOn(world, byName);
    expect(membersOf(world, listsNamed(world, "vip")[0])).toHaveLength(9);
  });

  test("refuses the apply if the name has moved to another list since the plan", async () => {
    const world = brevoWorld(2, () => ({ group: "a" }));
    const list = addList(world, "VIP");
    const { planId } = await world.approved(byName);
    list.name = "Former VIP";
    addList(world, "VIP", 91);
    expect(await refusal(world.apply(planId))).toMatchObject({ code: "drift_exceeded" });
    expect(world.brevo.contacts()).toEqual([]);
  });

  test("is looked up anew in a draft that a changed connection has made of the live revision", async () => {
    const [world, list] = await vipWorld();
    const [{ live }] = world.d1("select live from syncs");
    const revisions = { live: JSON.parse(live), draft: null, voidedLive: null, draftOrigin: null };
    const [before, after] = [1, 2].map((generation) => [{ id: "con_brevo", name: "brevo", generation, redefined: {} }]);
    const { draft } = revisionsAfter(revisions, before, after, "rev_copy");
    world.d1("update syncs set live = null, draft = ?", JSON.stringify(draft));
    list.name = "Another account's list 90";
    expect((await world.plan()).creates).toEqual([{ kind: "list", name: "vip" }]);
  });

  test("is the same to the ledger as its id", async () => {
    const world = brevoWorld(3);
    const { name } = world.brevo.state.lists.find(({ id }) => id === 2);
    await turnOn(world, to({ options: { listId: 2 } }, undefined, "list_members"));
    world.brevo.contacts()[0].listIds = [];
    const plan = await turnOn(world, to({ options: { list: name } }, undefined, "list_members"));
    expect(plan.counts).toMatchObject({ unchanged: 3, insert: 0 });
  });

  test("keeps a contact whom another sync still puts on it", async () => {
    const world = brevoWorld(8, () => ({ group: "a" }));
    await turnOn(world, { ...to({ create: true, options: { list: "VIP" } }, undefined, "list_members"), name: "all" });
    await turnOn(world, byName);
    world.shop.put(1, { group: "b" });
    expect((await world.run()).counts).toMatchObject({ leave: 0 });
    expect(membersOf(world, listsNamed(world, "VIP")[0])).toHaveLength(8);
  });
});
