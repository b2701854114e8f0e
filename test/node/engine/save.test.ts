import { expect, test } from "vitest";
import { definition as schema } from "../../../src/state/definition.ts";
import { createWorld, definition } from "../../simulation/world.ts";
import { agent } from "../../support/callers.ts";
import { liveWorld } from "./worlds.ts";

const { source, destination, mapping } = definition;

test.each([
  [{ source: { ...source, connection: "shpo" } }, "source.connection", '"shop"'],
  [{ source: { ...source, stream: "peple" } }, "source.stream", '"people"'],
  [{ source: { ...source, key: "idd" } }, "source.key", '"id"'],
  [{ source: { ...source, cursorField: "verison" } }, "source.cursorField", '"version"'],
  [{ source: { ...source, where: [{ field: "grup", op: "eq", value: "a" }] } }, "source.where.0.field", '"group"'],
  [{ scopes: { vip: { where: [{ field: "id", op: "gt", value: "many" }] } } }, "scopes.vip.where.0.value", "number"],
  [{ destination: { ...destination, stream: "contact" } }, "destination.stream", '"contacts"'],
  [{ destination: { ...destination, matchOn: "emial" } }, "destination.matchOn", '"email"'],
  [{ destination: { ...destination, options: { listIds: [1] } } }, "destination.options", "Leave"],
  [{ mapping: { ...mapping, name: "nmae" } }, "mapping.name", '"name"'],
  [{ mapping: { name: "name" } }, "destination.matchOn", "Map"],
  [{ schedule: "every day" }, "schedule", "*/15"],
  [{ schedule: "0 0 31 2 *" }, "schedule", "*/15"],
  [{ schedule: "* * * * *", timezone: "Europe/Pariss" }, "timezone", "Europe/Paris"],
  [{ startFrom: "01/02/2026" }, "startFrom", "2026-03-01"],
  [{ startFrom: "now", source: { ...source, cursorField: undefined } }, "startFrom", "cursorField"],
  [{ shedule: "* * * * *" }, "shedule", "schedule"],
])(
  "a wrong definition is refused with its field and the way out, and nothing is stored: %j",
  async (change, field, hint) => {
    const world = createWorld();
    const error = await world.call("syncs.save", { ...definition, ...change }).catch((thrown) => thrown);
    expect(error.code).toBe("invalid_input");
    expect(error.message).toContain(field);
    expect(error.next).toContain(hint);
    expect(world.d1("select * from syncs")).toEqual([]);
  },
);

test("update_only is refused where the destination cannot say what it has", async () => {
  const world = createWorld({ crm: { lookup: false } });
  await expect(world.call("syncs.save", { ...definition, mode: "update_only" })).rejects.toMatchObject({
    code: "invalid_input",
  });
});

test('"now" is resolved when the sync is first saved, and a later edit keeps that instant', async () => {
  const world = createWorld();
  const since = () => world.d1("select draft ->> '$.since' as since from syncs")[0].since;
  await world.call("syncs.save", { ...definition, startFrom: "now" });
  const first = since();
  await world.timeline.pass(3_600_000);
  await world.call("syncs.save", { ...definition, startFrom: "now", mode: "mirror" });
  expect([first.slice(0, 16), since()]).toEqual(["2027-01-01T00:00", first]);
});

test("a token limited to one connection sees nothing of a sync that uses another", async () => {
  const world = createWorld();
  world.shop.fill(1);
  const { runId } = await world.live();
  const { planId } = await world.plan();
  const { cursors, lease } = await world.get();
  const limited = { ...agent, connections: ["shop"] };
  for (const id of [runId, planId, cursors[0].id, lease.id]) {
    expect((await world.call("state.get", { id })).id).toBe(id);
    await expect(world.call("state.get", { id }, limited)).rejects.toMatchObject({ code: "not_found" });
  }
  for (const kind of ["run", "plan", "cursor", "lease"]) {
    expect((await world.call("state.list", { kind })).items).not.toEqual([]);
    expect((await world.call("state.list", { kind }, limited)).items).toEqual([]);
  }
  expect((await world.call("syncs.list", {}, limited)).syncs).toEqual([]);
  await expect(world.call("syncs.apply", { planId }, limited)).rejects.toMatchObject({ code: "not_found" });
  await expect(world.call("syncs.save", definition, limited)).rejects.toMatchObject({ code: "conflict" });
});

test("a save can plan its draft too, and keeps the draft if only the plan fails", async () => {
  const world = createWorld();
  world.shop.fill(3);
  const { plan } = await world.call("syncs.save", { ...definition, plan: true });
  expect(plan).toMatchObject({ status: "pending", counts: { insert: 3 }, approvalUrl: expect.any(String) });
  expect((await world.get()).definition).not.toHaveProperty("plan");

  await world.decide(plan.planId, "reject");
  const again = await world.call("syncs.save", { ...definition, plan: true });
  expect(again).toMatchObject({ status: "draft", planError: { code: "plan_rejected" } });

  await world.live({ planHours: 2 });
  expect(await world.call("syncs.save", { ...definition, planHours: 2, plan: true })).not.toHaveProperty("plan");
});

test("a change to any one setting of a live sync makes a draft", async () => {
  const settings = {
    mode: "mirror",
    once: true,
    scopes: { all: { where: [] } },
    startFrom: "now",
    driftTolerance: 0.5,
    planHours: 2,
    onRejected: "hold",
    undoDays: 3,
    auditHours: 24,
    keepOnLists: true,
  };
  const guards = Object.keys(schema.shape.guards.unwrap().shape).map((name) => ({ guards: { [name]: 0.77 } }));
  const others = ["name", "description", "schedule", "timezone", "source", "destination", "mapping", "guards"];
  expect([...Object.keys(settings), ...others].sort()).toEqual(Object.keys(schema.shape).sort());
  const world = await liveWorld(1);
  for (const change of [...Object.entries(settings).map(([name, value]) => ({ [name]: value })), ...guards]) {
    expect([change, (await world.call("syncs.save", { ...definition, ...change })).status]).toEqual([change, "draft"]);
  }
});
