import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { definition } from "../../simulation/world.ts";
import { adminToken, agent, approver } from "../../support/callers.ts";
import { address, brevoWorld, liveWorld, shopOf, withPhone } from "./worlds.ts";

const phones = (id) => ({ phone: id === 1 ? null : `+33 ${id}` });
const get = (world, input, caller) => world.call("syncs.get", { sync: "people", history: true, ...input }, caller);
const revert = (world, input, caller) => world.call("syncs.save", { name: "people", revert: 1, ...input }, caller);
const release = async (world, changes) => world.apply((await world.approved(changes)).planId);
async function carryOut(world, { planId }) {
  await world.decide(planId);
  return world.apply(planId);
}

/** Revision 2 maps the address to the name, and adds the phone. */
async function mistaken(count = 8) {
  const world = await liveWorld(count, {}, {}, phones);
  await release(world, { mapping: { ...withPhone.mapping, name: "email" } });
  return world;
}

describe("the history", () => {
  test("has each revision that went live, with its approver and what it changed", async () => {
    const world = await mistaken();
    await world.approved({ mode: "mirror" });
    const { history, nextBefore } = await get(world);
    expect(nextBefore).toBeUndefined();
    expect(history.map(({ revision, live }) => [revision, live])).toEqual([
      [2, true],
      [1, undefined],
    ]);
    expect(history[0]).toMatchObject({ savedBy: { name: agent.name }, approvedBy: { name: approver.name } });
    expect(history[0].changes).toEqual([
      { path: "mapping.name", before: "name", after: "email" },
      { path: "mapping.phone", after: "phone" },
    ]);
    expect(history[1].changes).toContainEqual({ path: "source", after: definition.source });
    expect(await world.get()).not.toHaveProperty("history");
    expect(JSON.stringify(world.d1("select * from approved_revisions"))).not.toContain(address(2));
  });

  test("gains one revision from an apply whose claim is repeated", async () => {
    const world = shopOf(3);
    const { planId } = await world.approved();
    const isLive = () => world.d1("select live from syncs")[0].live !== null;
    let crashes = 0;
    world.fault = (label, { syncId }) =>
      syncId && label === "d1" && isLive() && crashes++ === 0 ? "crash before" : undefined;
    await world.apply(planId).catch(() => world.timeline.until());
    expect(crashes).toBeGreaterThan(1);
    expect((await get(world)).history).toHaveLength(1);
  });

  test("outlasts the plans, and ends with the sync", async () => {
    const world = await mistaken();
    world.d1("delete from plans");
    expect((await get(world)).history[1].approvedBy.name).toBe(approver.name);
    await world.call("syncs.delete", { sync: "people" }, adminToken);
    expect(world.d1("select * from approved_revisions")).toEqual([]);
  });

  test("of a sync from before it was kept starts at the live revision", async () => {
    const world = await mistaken();
    world.d1("delete from approved_revisions");
    const migration = new URL("../../../migrations/0010_history_and_baselines.sql", import.meta.url);
    world.d1(readFileSync(migration, "utf8").split("--> statement-breakpoint").at(-1).trim());
    expect((await get(world)).history).toMatchObject([
      { revision: 1, live: true, approvedBy: { name: approver.name } },
    ]);
  });

  test("comes in bounded pages that leave no revision out", async () => {
    const world = shopOf(1);
    for (let round = 0; round < 6; round++) {
      const entries = Array.from({ length: 12 }, (_, at) => [`f${at}`, { value: String(round).repeat(2000) }]);
      await release(world, { mapping: { ...definition.mapping, ...Object.fromEntries(entries) } });
    }
    const pages = [await get(world)];
    while (pages.at(-1).nextBefore) pages.push(await get(world, { before: pages.at(-1).nextBefore }));
    expect(pages.flatMap(({ history }) => history.map(({ revision }) => revision))).toEqual([6, 5, 4, 3, 2, 1]);
    expect(pages.length).toBeGreaterThan(1);
    for (const { history } of pages) expect(JSON.stringify(history).length).toBeLessThanOrEqual(12_000);
    expect(pages[0].history[0].changes.length + pages[0].history[0].omittedChanges).toBe(12);
  });

  test("hides a revision from a token that may not use its connections", async () => {
    const world = shopOf(2);
    world.connect("secret", "shop");
    await release(world, { source: { ...definition.source, connection: "secret" } });
    await release(world);
    const limited = { ...agent, connections: ["shop", "crm"] };
    const { history } = await get(world, {}, limited);
    expect(history.map(({ revision }) => revision)).toEqual([2]);
    expect(JSON.stringify(history)).not.toContain("secret");
    await expect(revert(world, {}, limited)).rejects.toMatchObject({ code: "not_found" });
  });
});

describe("a revert", () => {
  const contact = (world, id) => world.crm.contacts.get(address(id)).values;

  test("is a draft that needs a person, and offers to clear what only the later revision wrote", async () => {
    const world = await mistaken();
    const { status, revert: offer, plan } = await revert(world, { plan: true });
    expect([status, offer]).toEqual(["draft", { revision: 1, clearable: ["phone"] }]);
    expect(plan).toMatchObject({ status: "pending", revert: offer, next: expect.stringContaining("clear") });
    expect((await world.get()).definition).toEqual(definition);
    expect(contact(world, 2).name).toBe(address(2));
    await carryOut(world, plan);
    expect(contact(world, 2).name).not.toBe(address(2));
    expect(contact(world, 2).phone).toBe("+33 2");
    expect((await get(world)).history[0]).toMatchObject({ revision: 3, reverts: 1, live: true });
  });

  test("clears only the values that the sync delivered, and asks once", async () => {
    const world = await mistaken();
    contact(world, 1).phone = "typed by a person";
    const { revert: chosen, plan } = await revert(world, { clear: true, plan: true });
    expect(chosen).toEqual({ revision: 1, clears: ["phone"] });
    expect(plan.fields.phone).toEqual({ cleared: 7 });
    expect((await carryOut(world, plan)).status).toBe("succeeded");
    expect([contact(world, 1).phone, contact(world, 2).phone ?? null]).toEqual(["typed by a person", null]);

    contact(world, 2).phone = "typed later";
    await world.control("resend");
    expect((await world.run()).status).toBe("succeeded");
    expect(contact(world, 2).phone).toBe("typed later");
  });

  test("is not asked again about the clears past its plan's window", async () => {
    const world = await mistaken(40);
    await revert(world, { clear: true });
    await carryOut(world, await world.plan({ limit: 5 }));
    expect((await world.run()).status).toBe("succeeded");
    expect(contact(world, 40).phone ?? null).toBeNull();
  });

  test("can still clear after it has gone live without", async () => {
    const world = await mistaken();
    await carryOut(world, (await revert(world, { plan: true })).plan);
    expect(await revert(world)).toMatchObject({ status: "live", revert: { clearable: ["phone"] } });
    await carryOut(world, (await revert(world, { clear: true, plan: true })).plan);
    expect(contact(world, 2).phone ?? null).toBeNull();
  });

  test("offers no opt-out, and clears an attribute at Brevo", async () => {
    const world = brevoWorld(3);
    const first = { destination: { connection: "brevo", stream: "contacts" }, mapping: { email: "email" } };
    await release(world, first);
    await release(world, { ...first, mapping: { email: "email", LASTNAME: "name", smsBlacklisted: { value: true } } });
    expect(world.brevo.contact(address(1)).attributes).toHaveProperty("LASTNAME");
    const { plan } = await revert(world, { clear: true, plan: true });
    expect(plan.revert.clears).toEqual(["LASTNAME"]);
    await carryOut(world, plan);
    expect(world.brevo.contact(address(1)).attributes).not.toHaveProperty("LASTNAME");
    expect(world.brevo.contact(address(1)).smsBlacklisted).toBe(true);
  });

  test.each([
    ["its mode never updates", { mode: "insert_only" }, withPhone],
    ["the later revision had another ledger", {}, { ...withPhone, source: { ...definition.source, key: "email" } }],
  ])("offers nothing where %s", async (_, first, second) => {
    const world = shopOf(2, {}, phones);
    await release(world, first);
    await release(world, second);
    expect((await revert(world, { clear: true })).revert).toEqual({ revision: 1 });
  });

  test('keeps the moment that "now" was', async () => {
    const world = shopOf(1);
    await release(world, { startFrom: "now" });
    const [{ since }] = world.d1("select live ->> '$.since' as since from syncs");
    await release(world);
    await revert(world);
    expect((await world.get()).definition.startFrom).toBe(since);
  });

  test.each([
    [{ revert: 3 }, "not_found", "no revision 3"],
    [{ mapping: { email: "email" } }, "invalid_input", "mapping: a revert"],
    [{ ...definition, revert: undefined, clear: true }, "invalid_input", "clear:"],
    [{ revert: undefined }, "invalid_input", "source: "],
  ])("with %j is refused, and stores nothing", async (input, code, words) => {
    const world = await mistaken(1);
    await expect(revert(world, input)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
    expect((await world.get()).draft).toBe(false);
  });
});
