// A run passes over a row whose fingerprint has not changed, and must end as if it had read every row.
import { expect, test } from "vitest";
import { definition } from "../../simulation/world.ts";
import { address, liveWorld, membersOf, onList, withLists } from "./worlds.ts";

const hashing = { shop: { fingerprints: true, uniqueKeys: true, pageSize: 10 } };
const nameOf = (world, id) => world.crm.contacts.get(address(id))?.values.name;

test("a full pass fetches only the rows that changed, and counts every row once", async () => {
  const world = await liveWorld(100, { mode: "mirror" }, hashing);
  world.shop.put(50, { name: "Silent" }, true);
  world.shop.put(101, {});
  world.shop.rows.delete(70);
  const fetched = [];
  world.shop.onRequest = (request, answer) =>
    answer.then(() => request.label === "find" && fetched.push(...request.served.map(({ id }) => id)));
  expect((await world.run({ full: true })).counts).toMatchObject({ insert: 1, update: 1, delete: 1, unchanged: 98 });
  expect([fetched, world.shop.fingerprintsRead, nameOf(world, 50)]).toEqual([[50, 101], 90, "Silent"]);
});

test("a value that changes back is delivered again", async () => {
  const world = await liveWorld(100, {}, hashing);
  for (const name of ["Other", "Name 50"]) {
    world.shop.put(50, { name }, true);
    await world.run({ full: true });
    expect(nameOf(world, 50)).toBe(name);
  }
});

test("a new mapping reaches every record, and the pass after it reads fingerprints again", async () => {
  const world = await liveWorld(100, {}, hashing);
  await world.live({ mapping: { ...definition.mapping, name: { template: "{{ name }}!" } } });
  expect(nameOf(world, 99)).toBe("Name 99!");
  world.shop.fingerprintsRead = 0;
  await world.run({ full: true });
  expect(world.shop.fingerprintsRead).toBe(90);
});

test("a new filter takes unchanged rows off the list", async () => {
  const where = (value) => ({ source: { ...definition.source, where: [{ field: "id", op: "lte", value }] } });
  const world = await liveWorld(100, { ...onList(), ...where(100) }, { ...hashing, ...withLists });
  await world.live({ ...onList(), ...where(97) });
  await world.run({ full: true });
  expect(membersOf(world)).toHaveLength(97);
});

test("resend sends the rows whose fingerprints are unchanged", async () => {
  const world = await liveWorld(100, {}, hashing);
  await world.call("syncs.control", { sync: "people", action: "resend" });
  expect((await world.run()).counts).toMatchObject({ update: 100, unchanged: 0 });
});
