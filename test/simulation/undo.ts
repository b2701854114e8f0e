// One seeded history of a run and its undo, both under faults. The destination must end as it began.
import { createFaults } from "./faults.ts";
import { seeded } from "./timeline.ts";
import { createWorld, definition } from "./world.ts";

/** By then every late request has landed. */
const QUIET_MS = 10 * 60_000;
const PEOPLE = 14;

/** A field that is null is the same as one that is missing, and a contact that is created again has a new age. */
function contentsOf({ contacts }) {
  const entries = [...contacts].map(([address, { values, lists = [] }]) => {
    const filled = Object.entries(values).filter(([, value]) => value !== null);
    return [address, { ...Object.fromEntries(filled), lists: lists.toSorted() }];
  });
  return Object.fromEntries(entries);
}

function chooseSetup({ chance, pick, below }) {
  const crm = {
    batch: pick([1, 3, 20]),
    renames: chance(0.7),
    imports: chance(0.25),
    tellsCreated: chance(0.5),
    lists: true,
  };
  const shop = { pageSize: 2 + below(8), lookup: chance(0.8) };
  return { shop, crm, mode: pick(["upsert", "mirror", "mirror", "update_only"]), faultRate: pick([0, 0.05, 0.1, 0.2]) };
}

function changeSource({ shop }, { pick, below }) {
  for (let count = 3 + below(12); count > 0; count--) {
    const id = 1 + below(PEOPLE + 4);
    pick([
      () => shop.put(id, { name: `New name ${count}` }),
      () => shop.put(id, { phone: pick([null, `New phone ${count}`]) }),
      () => shop.put(id, { email: `moved${count}@example.test` }),
      () => shop.put(id, { email: `person${1 + below(PEOPLE)}@example.test` }),
      () => shop.put(id, { group: pick(["a", "b"]) }),
      () => shop.rows.delete(id),
    ])();
  }
}

/** Gives the destination before the run, after it, and after its undo. */
export async function simulateUndo(seed) {
  const random = seeded(seed);
  const setup = chooseSetup(random);
  const world = createWorld({ shop: setup.shop, crm: setup.crm, latency: () => 1 + random.below(40) });
  const faults = createFaults({ world, random, setup });
  world.shop.fill(PEOPLE, (id) => ({ phone: `Phone ${id}`, group: id % 5 === 0 ? "b" : "a" }));
  for (let id = 2; id <= PEOPLE + 4; id += 3) {
    const email = `person${id}@example.test`;
    world.crm.contacts.set(email, {
      values: { email, name: "Typed", note: `Note ${id}` },
      createdAt: 0,
      lists: ["other"],
    });
  }
  await world.live({
    source: { ...definition.source, where: [{ field: "group", op: "eq", value: "a" }] },
    destination: { ...definition.destination, options: { list: "news" } },
    mapping: { ...definition.mapping, phone: "phone" },
    mode: setup.mode,
    undoDays: 1,
    guards: { deleteCount: 100, renameShare: 1, clearShare: 1, leaveShare: 1 },
  });
  const before = contentsOf(world.crm);

  /** Starts a run without a fault, and lets faults hit the rest of it. */
  async function withFaults(id, input) {
    const { runId } = await world.call(id, input);
    faults.start();
    await world.timeline.pass(QUIET_MS);
    faults.stop();
    await world.tick();
    await world.timeline.pass(QUIET_MS);
    return world.call("state.get", { id: runId });
  }

  changeSource(world, random);
  const run = await withFaults("syncs.run", { sync: "people", full: true });
  const changed = contentsOf(world.crm);
  let undos = 0;
  for (; run.undoUntil && undos < 20; undos++) {
    const plan = await world.plan({ undo: run.runId });
    if (plan.status === "clean") break;
    await world.decide(plan.planId);
    await withFaults("syncs.apply", { planId: plan.planId });
  }
  return {
    seed,
    setup,
    before,
    changed,
    after: contentsOf(world.crm),
    undos,
    faults: faults.happened,
    errors: world.errors,
  };
}
