// Events: each is sent once, and one that may have arrived or is old waits for a person.
import { describe, expect, test } from "vitest";
import { definition } from "../../simulation/world.ts";
import { address, brevoWorld, rejectedOf, shopOf } from "./worlds.ts";

const NOW = "2027-01-01T00:00:00Z";
const OLD = "2026-12-01T00:00:00Z";
const toEvents = {
  mode: "append",
  destination: { connection: "brevo", stream: "events" },
  mapping: { email: "email", event: { value: "cart_left" }, at: "phone", "properties.name": "name" },
};

/** Every event is the first person's. `world.loses` drops the answer to the batches that it counts. */
function eventWorld(count, at = () => NOW) {
  const world = brevoWorld(count, (id) => ({ email: address(1), phone: at(id) }));
  world.brevo.addContact({ email: address(1) });
  const { fetch } = world;
  world.fetch = async (url, init) => {
    const reply = await fetch(url, init);
    return String(url).endsWith("/events/batch") && world.loses-- > 0 ? new Response(null, { status: 504 }) : reply;
  };
  world.add = (id, phone = NOW) => world.shop.put(id, { email: address(1), phone });
  return world;
}
const namesIn = ({ brevo }) => brevo.state.events.map((event) => event.event_properties.name);

test("each event is sent once, whatever happens to its row, the cursor or the definition", async () => {
  const world = eventWorld(3);
  expect((await world.live(toEvents)).counts).toMatchObject({ insert: 3, skipped: 0 });
  world.shop.put(1, { name: "Changed" });
  world.shop.rows.delete(2);
  await world.run({ full: true });
  world.add(2);
  world.add(4);
  for (const action of ["resend", "reset_cursor"]) await world.control(action).then(() => world.run());
  await world.apply((await world.approved({ ...toEvents, planHours: 2 })).planId);
  expect(namesIn(world)).toEqual(["Name 1", "Name 2", "Name 3", "Name 4"]);
});

describe("events whose answer was lost", () => {
  async function heldRepeat() {
    const world = eventWorld(1);
    await world.live(toEvents);
    world.add(2);
    world.loses = 1;
    expect((await world.run()).error.message).toMatch(/may have arrived/);
    world.add(3);
    const { status, heldPlanId } = await world.run({ full: true });
    expect([status, (await world.get()).held]).toEqual(["awaiting_approval", { repeats: 1 }]);
    expect(namesIn(world)).toEqual(["Name 1", "Name 2", "Name 3"]);
    return { world, heldPlanId };
  }

  test("are sent once more if a person approves, and wait again if that answer is lost too", async () => {
    const { world, heldPlanId } = await heldRepeat();
    expect((await world.review(heldPlanId)).changes).toMatchObject([{ op: "insert", key: "2" }]);
    await world.decide(heldPlanId);
    world.loses = 1;
    await world.apply(heldPlanId);
    const again = await world.run();
    expect([again.status, namesIn(world).length]).toEqual(["awaiting_approval", 4]);
    await world.decide(again.heldPlanId);
    await world.apply(again.heldPlanId);
    expect([(await world.run({ full: true })).status, namesIn(world).length]).toEqual(["succeeded", 5]);
  });

  test("are never sent again if a person rejects", async () => {
    const { world, heldPlanId } = await heldRepeat();
    await world.decide(heldPlanId, "reject");
    world.timeline.jump(25 * 3_600_000);
    for (const full of [false, true]) expect((await world.run({ full })).status).toBe("succeeded");
    expect([(await world.get()).held, namesIn(world).length]).toEqual([undefined, 3]);
  });
});

test.each(["crash before", "crash after", "late", "throttled"])(
  "a %s of any request sends no event twice",
  async (fault) => {
    for (let nth = 1; nth <= 4; nth++) {
      const world = eventWorld(450);
      await world.activated(toEvents);
      let requests = 0;
      world.fault = (label) => (label === "fetch" && ++requests === nth ? fault : undefined);
      await world.run();
      await world.run();
      const [names, { held }] = [namesIn(world), await world.get()];
      expect(new Set(names).size).toBe(names.length);
      expect(names.length + (held?.repeats ?? 0)).toBeGreaterThanOrEqual(450);
    }
  },
);

test("a failure before the events are sent needs nobody", async () => {
  const world = eventWorld(2);
  await world.activated(toEvents);
  const [{ fetch }, until] = [world, world.timeline.now() + 20_000];
  world.fetch = (url, init) => (world.timeline.now() < until ? new Response(null, { status: 503 }) : fetch(url, init));
  expect([(await world.run()).status, namesIn(world).length]).toEqual(["succeeded", 2]);
});

test("a plan counts its old events, and a live sync holds those that turn up later", async () => {
  const world = eventWorld(3, (id) => (id === 1 ? NOW : OLD));
  const plan = await world.approved(toEvents);
  expect(plan).toMatchObject({ oldEvents: 2, unverified: 0 });
  await world.apply(plan.planId);
  world.add(4, OLD);
  world.add(5);
  const { heldPlanId } = await world.run();
  expect([(await world.get()).held, namesIn(world).slice(3)]).toEqual([{ backfill: 1 }, ["Name 5"]]);
  await world.decide(heldPlanId);
  await world.apply(heldPlanId);
  expect(namesIn(world).slice(3)).toEqual(["Name 5", "Name 4"]);
});

test("an event of nobody, and one that Brevo refuses, are rejected alone and create no contact", async () => {
  const world = eventWorld(3);
  world.shop.put(2, { email: "stranger@example.test" });
  const properties = { from: "name", map: { "Name 1": { name: "First" }, "Name 3": { "no name": 1 } } };
  await world.live({ ...toEvents, mapping: { email: "email", event: { value: "seen" }, at: "phone", properties } });
  expect(await rejectedOf(world)).toEqual([
    ["2", "no_contact"],
    ["3", "refused"],
  ]);
  expect([namesIn(world), world.brevo.contacts().length]).toEqual([["First"], 1]);
});

describe("an event whose contact is missing", () => {
  const HOUR = 3_600_000;
  /** Events 2 and 3 are those of a stranger, and 3 is old. */
  function strangerWorld() {
    const world = eventWorld(3, (id) => (id === 3 ? OLD : NOW));
    for (const id of [2, 3]) world.shop.put(id, { email: address(2) });
    return Object.assign(world, { arrive: () => world.brevo.addContact({ email: address(2) }) });
  }

  test("is rejected by the plan as by its apply, and follows the contact unless it is old", async () => {
    const world = strangerWorld();
    const plan = await world.approved(toEvents);
    expect(plan).toMatchObject({ counts: { insert: 1, rejected: 2 }, rejectedBy: { no_contact: 2 } });
    expect(plan.oldEvents).toBeUndefined();
    expect((await world.review(plan.planId)).changes.map(({ reason }) => reason)).toContain("no_contact");
    expect((await world.apply(plan.planId)).counts).toMatchObject({ insert: 1, rejected: 2, deferred: 0 });
    expect([(await world.run()).status, (await world.get()).held]).toEqual(["succeeded", undefined]);

    world.arrive();
    await world.run();
    await world.run({ full: true });
    expect(namesIn(world)).toEqual(["Name 1", "Name 2"]);
    expect(await world.get()).toMatchObject({ rejected: 0, held: { backfill: 1 } });
  });

  test("is held if it is old, also during a first load", async () => {
    const world = strangerWorld();
    world.add(4);
    await world.apply((await world.approved(toEvents, { limit: 3 })).planId);
    world.arrive();
    await world.run();
    expect([namesIn(world).sort(), (await world.get()).held]).toEqual([
      ["Name 1", "Name 2", "Name 4"],
      { backfill: 1 },
    ]);
  });

  test("is no longer looked up after a day", async () => {
    const world = strangerWorld();
    await world.live(toEvents);
    world.timeline.jump(25 * HOUR);
    expect((await world.run()).counts.rejected).toBe(2);
    world.fetch = () => expect.unreachable();
    expect(await world.run()).toMatchObject({ status: "succeeded", counts: { rejected: 0 } });
    expect(await rejectedOf(world)).toHaveLength(2);
  });

  test("does not fail the run, however many there are", async () => {
    const world = eventWorld(1);
    await world.live(toEvents);
    for (let id = 2; id < 20; id++) world.shop.put(id, { email: address(id), phone: NOW });
    expect(await world.run()).toMatchObject({ status: "succeeded", counts: { rejected: 18 } });
  });
});

test("an API that takes one object a request gets each event so", async () => {
  const bodies = [];
  const world = shopOf(2, { fetch: (_, { body }) => bodies.push(new Response(body).json()) && new Response() });
  const streams = { track: { write: { path: "/track", method: "POST", single: true, wrap: "event" } } };
  world.connect("api", "http", { baseUrl: "http://127.0.0.1:1", streams });
  await world.live({ mode: "append", destination: { connection: "api", stream: "track" }, mapping: { name: "name" } });
  expect(await Promise.all(bodies)).toEqual([{ event: { name: "Name 1" } }, { event: { name: "Name 2" } }]);
});

test.each([
  [{ mode: "upsert" }, /only adds events/],
  [{ destination: { ...toEvents.destination, matchOn: "email" } }, /no field identifies/],
])("events are refused at save with %j", async (changes, message) => {
  await expect(eventWorld(1).call("syncs.save", { ...definition, ...toEvents, ...changes })).rejects.toMatchObject({
    code: "invalid_input",
    message: expect.stringMatching(message),
  });
});
