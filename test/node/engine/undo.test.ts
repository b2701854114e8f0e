// Keeping old values, and putting them back.
import { describe, expect, test } from "vitest";
import { expireUndoSets } from "../../../src/engine/undo/expiry.ts";
import { definition } from "../../simulation/world.ts";
import { approver, owner } from "../../support/callers.ts";
import { address, brevoWorld, listed, liveWorld, membersOf, onList, shopOf, toList, withLists } from "./worlds.ts";

const DAY_MS = 86_400_000;
const keeping = { undoDays: 2 };
const namesIn = ({ crm }) => [...crm.contacts.values()].map(({ values }) => values.name);
const keptRows = (world) => world.stored("select * from kept_values");

async function renameAll(world) {
  for (const id of world.shop.rows.keys()) world.shop.put(id, { name: `Wrong ${id}` });
  return world.run();
}

async function undo(world, { runId }, beforeApply = () => {}) {
  const plan = await world.plan({ undo: runId });
  await world.decide(plan.planId);
  await beforeApply();
  return { plan, run: await world.apply(plan.planId) };
}

describe("old values", () => {
  test("are not kept by default, and an undo then offers the revert", async () => {
    const world = await liveWorld(5);
    const run = await renameAll(world);
    expect([run.undoUntil, keptRows(world), world.d1("select * from undo_sets")]).toEqual([undefined, [], []]);
    await expect(world.plan({ undo: run.runId })).rejects.toMatchObject({
      code: "conflict",
      message: expect.stringContaining("kept no old values"),
      next: expect.stringContaining("revert"),
    });
  });

  test("are nowhere in the clear, in storage or in a log", async () => {
    const world = await liveWorld(5, keeping, {}, () => ({ name: "Confidential" }));
    await world.plan({ undo: (await renameAll(world)).runId });
    const everything = (query) =>
      query("select name from sqlite_master where type = 'table'").flatMap(({ name }) =>
        query(`select * from "${name}"`),
      );
    const cells = [...everything(world.d1), ...everything(world.stored), ...world.logs].flatMap(Object.values);
    const text = cells.map((cell) =>
      cell instanceof Uint8Array ? Buffer.from(cell).toString() : JSON.stringify(cell),
    );
    expect([keptRows(world).length > 0, /Confidential|Wrong/.test(text.join())]).toEqual([true, false]);
  });

  test("are kept by an admin's default, which no token can set", async () => {
    const world = await liveWorld(5);
    await expect(world.call("undo.setDefault", { undoDays: 3 })).rejects.toMatchObject({ code: "forbidden" });
    await world.call("undo.setDefault", { undoDays: 3 }, owner);
    const run = await renameAll(world);
    expect(Math.round((Date.parse(run.undoUntil) - world.timeline.now()) / DAY_MS)).toBe(3);
  });

  test("are kept for the whole first load by a tick, and for no run after it", async () => {
    const world = shopOf(30);
    for (let id = 1; id <= 30; id++)
      world.crm.contacts.set(address(id), { values: { email: address(id), name: "Typed" } });
    await world.call("syncs.save", definition);
    const { planId } = await world.plan({ limit: 5 });
    const { digest, undo: offer } = await world.review(planId);
    await world.call("plans.decide", { planId, digest, decision: "approve", undoDays: 7 }, approver);
    const apply = await world.apply(planId);
    await world.run();
    world.shop.put(31, {});
    expect([offer, (await world.run()).undoUntil]).toEqual([{ possible: true }, undefined]);
    expect((await undo(world, apply)).run.counts.update).toBe(30);
    expect(namesIn(world)).toEqual([...new Array(30).fill("Typed"), "Name 31"]);
  });

  test("expire by themselves, also in a paused sync", async () => {
    const world = await liveWorld(5, keeping);
    const run = await renameAll(world);
    await world.control("pause");
    world.timeline.jump(2 * DAY_MS);
    await expect(world.plan({ undo: run.runId })).rejects.toMatchObject({
      message: expect.stringContaining("are gone"),
    });
    await world.finish(expireUndoSets(world.services, world.timeline.now()));
    expect([keptRows(world), world.d1("select * from undo_sets")]).toEqual([[], []]);
  });

  test("lose a person who is erased", async () => {
    const world = await liveWorld(5, keeping);
    const run = await renameAll(world);
    await world.call("records.erase", { match: address(2) }, owner);
    const { plan } = await undo(world, run);
    expect([plan.counts.update, plan.counts.skipped, namesIn(world)[1]]).toEqual([4, 0, "Wrong 2"]);
  });

  test("take a stored row for at least 100 records", async () => {
    const world = await liveWorld(3000, keeping);
    const before = keptRows(world).length;
    const run = await renameAll(world);
    expect(keptRows(world).length - before).toBeLessThanOrEqual(30);
    expect((await undo(world, run)).run.counts.update).toBe(3000);
  });

  test("cannot be kept where the destination cannot be read, and the page says so", async () => {
    const world = shopOf(3, { crm: { lookup: false } });
    const { planId } = await world.approved(keeping);
    expect((await world.review(planId)).undo.possible).toBe(false);
    expect((await world.apply(planId)).undoUntil).toBeUndefined();
  });
});

describe("an undo", () => {
  test("needs a person, is started by no other run, and pauses the sync until a person resumes it", async () => {
    const world = await liveWorld(5, keeping);
    const run = await renameAll(world);
    const plan = await world.plan({ undo: run.runId });
    expect([plan.kind, plan.undoes, (await world.apply(plan.planId)).status]).toEqual([
      "undo",
      run.runId,
      "awaiting_approval",
    ]);
    await world.decide(plan.planId);
    await world.run();
    expect(namesIn(world)[0]).toBe("Wrong 1");
    expect((await world.apply(plan.planId)).counts.update).toBe(5);
    expect([namesIn(world)[0], (await world.get()).status]).toEqual(["Name 1", "paused"]);
    await expect(world.control("resume")).rejects.toMatchObject({ code: "forbidden" });
    await world.control("resume", {}, approver);
    expect((await world.run({ full: true })).counts.update).toBe(5);
  });

  test("leaves what was edited, deleted or opted out since, and shows why", async () => {
    const world = await liveWorld(4, keeping);
    for (const id of [5, 6, 7]) world.shop.put(id, {});
    const run = await renameAll(world);
    const { contacts } = world.crm;
    for (const id of [1, 5]) contacts.get(address(id)).values.name = "Edited";
    contacts.delete(address(2));
    contacts.get(address(6)).optOuts = ["email"];
    const plan = await world.plan({ undo: run.runId });
    expect(plan.counts).toMatchObject({ update: 2, delete: 1, skipped: 4 });
    const { changes } = await world.review(plan.planId);
    expect(changes.map(({ op, key, reason, after }) => [op, key, reason ?? after?.name])).toEqual([
      ["delete", "7", undefined],
      ["update", "3", "Name 3"],
      ["update", "4", "Name 4"],
      ["skipped", "1", "edited_since"],
      ["skipped", "2", "deleted_since"],
      ["skipped", "5", "edited_since"],
      ["skipped", "6", "opted_out_since"],
    ]);
  });

  test("writes nothing that its plan left alone, and names what was edited after the approval", async () => {
    const world = await liveWorld(3, keeping);
    const run = await renameAll(world);
    const nameAs = (id, name) => Object.assign(world.crm.contacts.get(address(id)).values, { name });
    nameAs(1, "Edited");
    const { run: applied } = await undo(world, run, () => [nameAs(1, "Wrong 1"), nameAs(2, "Edited")]);
    expect(namesIn(world)).toEqual(["Wrong 1", "Edited", "Name 3"]);
    expect(applied.notDone.records).toMatchObject([{ match: address(2), reason: "edited_since" }]);
  });

  test("neither renames nor lists again someone who has opted out", async () => {
    const world = await liveWorld(10, { ...keeping, ...onList() }, withLists);
    world.shop.put(1, { email: "new@example.test" });
    world.shop.put(2, { group: "b" });
    const run = await world.run();
    for (const match of ["new@example.test", address(2)]) world.crm.contacts.get(match).optOuts = ["email"];
    expect(await world.plan({ undo: run.runId })).toMatchObject({ status: "clean", counts: { skipped: 2 } });
  });

  test("deletes nobody whom another sync delivers, and takes them off its own list", async () => {
    const world = await liveWorld(3, { ...keeping, ...onList() }, withLists);
    world.shop.put(4, {});
    const run = await world.run();
    world.shop.put(14, { email: address(4), group: "b" });
    await world.live({ name: "others", ...onList("other", "b") });
    await undo(world, run);
    expect([membersOf(world).length, membersOf(world, "other")]).toEqual([3, [address(4)]]);
  });

  test("puts Brevo's contacts back, through its imports too, with their other attributes and lists", async () => {
    const world = brevoWorld(200);
    const guards = { deleteShare: 1, leaveShare: 1, renameShare: 1 };
    await world.live({ ...toList, ...keeping, mode: "mirror", guards });
    const edit = { attributes: { LASTNAME: "Typed" } };
    const headers = { "api-key": "xkeysib-test", "content-type": "application/json" };
    await world.fetch(`http://127.0.0.1:1/v3/contacts/${address(1)}`, {
      method: "PUT",
      headers,
      body: JSON.stringify(edit),
    });
    const contents = () =>
      Object.fromEntries(
        world.brevo.contacts().map(({ email, attributes, listIds }) => [email, [attributes, listIds]]),
      );
    const before = structuredClone(contents());
    for (let id = 1; id <= 240; id++) world.shop.put(id, { name: `Wrong ${id}` });
    for (let id = 1; id <= 40; id++) world.shop.rows.delete(id);
    world.shop.put(50, { email: "new@example.test" });
    const run = await world.run({ full: true });
    expect([run.counts.delete, listed(world).length]).toEqual([40, 200]);
    const { plan, run: applied } = await undo(world, run);
    const counts = { insert: 40, update: 160, delete: 40 };
    expect([plan.counts, applied.counts, contents()]).toMatchObject([counts, counts, before]);
    expect(Object.keys(contents())).toHaveLength(200);
  });

  test("pauses its sync until a reverted definition is applied, but does not end a person's own pause", async () => {
    const world = await liveWorld(3, keeping);
    await undo(world, await renameAll(world));
    const { planId } = await world.approved({ ...keeping, mapping: { email: "email", name: { value: "Right" } } });
    expect([(await world.apply(planId)).status, (await world.get()).status]).toEqual(["succeeded", "healthy"]);

    const run = await world.apply((await world.approved(keeping)).planId);
    await world.call("syncs.control", { sync: definition.name, action: "pause" }, approver);
    await undo(world, run);
    const next = await world.approved({ ...keeping, mode: "mirror" });
    await expect(world.apply(next.planId)).rejects.toMatchObject({ code: "conflict" });
  });

  test("of a bulk change leaves that retired", async () => {
    const world = shopOf(3);
    const run = await world.apply((await world.approved({ ...keeping, once: true })).planId);
    const { run: applied } = await undo(world, run);
    expect([applied.counts.delete, applied.next, (await world.get()).status]).toEqual([3, undefined, "retired"]);
  });

  test("leaves a contact that the run created if it has since gained a value or a list", async () => {
    const world = brevoWorld(5);
    await world.live({ ...toList, ...keeping });
    for (const id of [6, 7, 8]) world.shop.put(id, { group: "a" });
    const run = await world.run();
    const edit = (id, change) =>
      world.fetch(`http://127.0.0.1:1/v3/contacts/${address(id)}`, {
        method: "PUT",
        headers: { "api-key": "xkeysib-test", "content-type": "application/json" },
        body: JSON.stringify(change),
      });
    const other = world.brevo.addList("VIP");
    await edit(6, { attributes: { LASTNAME: "Typed" } });
    const { plan, run: applied } = await undo(world, run, () => edit(7, { listIds: [other] }));
    expect([plan.counts, applied.counts]).toMatchObject([
      { delete: 2, skipped: 1 },
      { delete: 1, skipped: 2 },
    ]);
    const left = world.brevo.contacts().map(({ email }) => email);
    expect([6, 7, 8].map((id) => left.includes(address(id)))).toEqual([true, true, false]);
  });
});
