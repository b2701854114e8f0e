// One seeded history: a changing source, agents, an approver, cron ticks and faults, checked at every step.
import assert from "node:assert/strict";
import { codeOf } from "../../src/engine/ledger/storage.ts";
import { OperationError } from "../../src/errors.ts";
import { approver } from "../support/callers.ts";
import { address, compareEnds, isGood, watchDeletes } from "./oracle.ts";
import { seeded } from "./timeline.ts";
import { createWorld, definition } from "./world.ts";

const STEPS = 45;
const SELECTIVE = ["insert_only", "update_only"];
/** A change that a guard counts is kept in the ledger, so the cursor may pass it. */
const GUARDED = ["queued", "withheld", "admitted"].map(codeOf);

export async function simulate(seed) {
  const random = seeded(seed);
  const { chance, pick, below } = random;
  const shopOptions = { pageSize: 2 + below(8), lookup: chance(0.8), cursorAfter: chance(0.6) };
  const crmOptions = {
    batch: pick([1, 2, 3, 5, 20]),
    lookup: chance(0.8),
    renames: chance(0.8),
    imports: chance(0.25),
    wholeBatch: chance(0.5),
  };
  const world = createWorld({ shop: shopOptions, crm: crmOptions, latency: () => 1 + below(40) });
  const { shop, crm, timeline } = world;
  const mode = pick(["mirror", "mirror", "mirror", "upsert", ...(crmOptions.lookup ? SELECTIVE : [])]);
  const incremental = chance(0.75);
  const groups = chance(0.3) ? { a: ["a"], b: ["b", "a"] } : undefined;
  const selected = (row) => !groups || row.group !== "c";
  const facts = {
    approved: new Set(),
    acked: new Set(),
    held: new Map(),
    optedOut: new Set(),
    runOf: new Map(),
    /** The addresses that a selected record has given up, and those that the destination had before the sync. */
    left: new Set(),
    older: new Set(),
    disturbed: false,
  };
  const violations = [];
  const check = (holds, message) => holds || violations.push(message);
  let [tag, names, nextId] = [0, 0, 1];

  const revision = () => ({
    ...definition,
    source: { ...definition.source, cursorField: incremental ? "version" : undefined },
    mode,
    mapping: { ...definition.mapping, tag: { value: tag } },
    schedule: "* * * * *",
    driftTolerance: 0.3,
    scopes:
      groups &&
      Object.fromEntries(
        Object.entries(groups).map(([name, value]) => [name, { where: [{ field: "group", op: "in", value }] }]),
      ),
  });

  const history = new Map();
  function put(id, values, silently) {
    const before = shop.rows.get(id);
    shop.put(id, values, silently && before);
    const row = shop.rows.get(id);
    history.set(id, before);
    // An address that another record has had, or this one before, does not show that the same person has moved.
    if (facts.held.has(address(row)) && (!before || address(before) !== address(row)))
      for (const each of [id, ...facts.held.get(address(row))]) facts.optedOut.delete(each);
    facts.held.set(address(row), new Set(facts.held.get(address(row))).add(id));
    facts.disturbed ||= Boolean(silently);
    if (!selected(row)) facts.optedOut.delete(id);
    if (before && (!selected(row) || address(row) !== address(before))) facts.left.add(address(before));
  }
  const someone = () => pick([...shop.rows.values()]) ?? { id: nextId++, email: "nobody@example.test" };
  const add = () => put(nextId++, { group: pick(["a", "a", "b", "c"]) });
  const remove = (id) => {
    if (shop.rows.has(id)) facts.left.add(address(shop.rows.get(id)));
    shop.rows.delete(id);
    facts.optedOut.delete(id);
  };
  const changes = [
    [4, add],
    [5, () => put(someone().id, { name: `Name ${++names}` })],
    [3, () => (({ id }) => put(id, history.get(id) ?? {}))(someone())],
    [1, () => put(someone().id, { name: `Name ${++names}` }, true)],
    [3, () => put(someone().id, { email: `Moved${++names}@example.test` })],
    [1, () => put(someone().id, { email: someone().email })],
    [1, () => put(someone().id, { group: pick(["a", "b", "c"]) })],
    [
      1,
      () =>
        put(
          someone().id,
          pick([{ name: "refused" }, { email: "no address" }, { name: chance(0.3) ? "poison" : "refused" }]),
        ),
    ],
    [2, () => remove(someone().id)],
  ];
  const weighted = (options) => pick(options.flatMap(([weight, option]) => Array(weight).fill(option)));

  crm.onWrite = ({ match, values }) => {
    check(facts.approved.has(values.tag), `revision ${values.tag} was written without approval`);
    check(!facts.optedOut.has(values.id) || crm.contacts.get(match).optOuts, `the opt-out of ${values.id} was lifted`);
    check(mode !== "insert_only" || !facts.older.has(match), `insert_only changed ${match}`);
    facts.acked.add(`${values.id} ${match} ${values.name}`);
  };
  const trial = { world, facts, mode, crmOptions, selected, check };
  watchDeletes(trial);

  let checked = "";
  world.afterStep = () => {
    const cursors = incremental && !SELECTIVE.includes(mode) ? world.d1("select scope, value from cursors") : [];
    if (JSON.stringify(cursors) === checked) return;
    checked = JSON.stringify(cursors);
    for (const { scope, value } of cursors) {
      for (const row of shop.rows.values()) {
        const passed = row.version <= shop.positionOf(value) && (!groups || groups[scope].includes(row.group));
        if (
          !passed ||
          facts.acked.has(`${row.id} ${address(row)} ${row.name}`) ||
          row.version === history.get(row.id)?.version
        )
          continue;
        const noted = world.ledgerRow(row.id);
        const excused =
          !isGood(row) ||
          facts.held.get(address(row)).size > 1 ||
          noted?.state === 2 ||
          GUARDED.includes(noted?.state) ||
          (noted?.state === 1 &&
            facts.runOf.size + world.d1("select 1 from runs where plan_id is not null").length > 0);
        check(noted && excused, `the cursor of ${scope} is past the unsettled record ${row.id}`);
      }
    }
  };

  /** Agents and people do not wait for each other, and any refusal is fine. */
  const pending = [];
  const act = (id, input, caller, then) => {
    const expected = (error) =>
      check(
        error instanceof OperationError || /Network connection lost/.test(error.cause?.message ?? error.message),
        error.stack,
      );
    pending.push(world.start(id, input, caller).then(then).catch(expected));
  };
  const approve = (plan) => {
    const [{ draft }] = world.d1("select draft from syncs");
    const planned = JSON.parse(draft);
    if (planned?.id === plan.revision_id) facts.approved.add(planned.definition.mapping.tag.value);
    act("plans.decide", { planId: plan.id, digest: plan.digest, decision: "approve" }, approver);
  };
  const recentPlan = (among = 2) =>
    pick(world.d1("select id, digest, revision_id from plans order by rowid desc limit ?", among));
  const apply = (planId) =>
    act("syncs.apply", { planId }, undefined, ({ runId }) => {
      if (runId) check((facts.runOf.get(planId) ?? runId) === runId, `${planId} ran twice`);
      if (runId) facts.runOf.set(planId, runId);
    });
  const sync = "people";
  const control = (action) => {
    // After a reset, a key may stand for another person.
    facts.keysReset ||= action === "reset_cursor";
    if (facts.keysReset) facts.optedOut.clear();
    act("syncs.control", { sync, action });
  };
  const optOut = () => {
    const [match, contact] = pick([...crm.contacts]) ?? [];
    const row = contact && shop.rows.get(contact.values.id);
    // An opt-out in the instant between a lookup and its write is beyond any sync.
    if (!crmOptions.lookup || !row || world.underWay > 0 || world.object().instance.ringing || facts.rivals) return;
    // So is one while an import is open, which may already have written the person's next address.
    if (world.stored("select 1 from pending_writes where not delivered").length > 0) return;
    contact.optOuts = ["email"];
    const noted = world.ledgerRow(row.id);
    if (facts.keysReset || facts.held.get(match).size > 1 || facts.held.get(address(row)).size > 1) return;
    if (address(row) !== match && facts.left.has(address(row))) return;
    if (selected(row) && noted?.match === match && noted.destination_keys === null && noted.state === 0)
      facts.optedOut.add(row.id);
  };
  const actions = [
    [30, () => Array.from({ length: 1 + below(3) }, () => weighted(changes)())],
    [1, () => [...shop.rows.keys()].filter(() => chance(0.7)).map(remove)],
    [10, () => pending.push(world.startTick().catch(() => {}))],
    [8, () => act("syncs.run", { sync, full: chance(0.25) })],
    [6, () => act("syncs.dryRun", { sync, limit: pick([3, 8, 100]) })],
    [8, () => recentPlan() && approve(recentPlan())],
    [8, () => recentPlan() && Array.from({ length: 1 + below(2) }, apply.bind(null, recentPlan().id))],
    [1, () => [tag++, act("syncs.save", revision())]],
    [2, () => control(pick(["cancel", "pause", "resume", "resume", "retry_rejected", "reset_cursor", "resend"]))],
    [4, optOut],
    [1, () => timeline.jump(pick([20 * 60_000, 2 * 3_600_000, 25 * 3_600_000]))],
    [1, () => Object.assign(world.object().disk, { alarm: null })],
    [1, () => world.object().instance.replace("dead")],
  ];

  for (let count = 4 + below(12); count > 0; count--) add();
  for (const row of [...shop.rows.values()].filter(() => chance(mode === "update_only" ? 0.8 : 0.2))) {
    crm.contacts.set(address(row), { values: { email: address(row), id: row.id }, createdAt: 0 });
    facts.older.add(address(row));
  }
  await world.call("syncs.save", revision());
  await world.plan({ limit: pick([3, 100]) });
  if (chance(0.8)) approve(recentPlan());

  const rate = pick([0, 0.02, 0.05, 0.12]);
  world.lateness = () => pick([50, 500, 5000, 100_000]);
  world.fault = (label, instance) => {
    if (!chance(label === "d1" ? rate / 2 : rate)) return undefined;
    const ofObject = instance.edge ? [] : ["crash before", "crash after", "replaced", "rival"];
    const fault = pick([
      "down",
      "lost",
      "late",
      3000,
      ...ofObject,
      ...(label === "d1" ? [] : ["throttled", "denied", "lost"]),
    ]);
    facts.rivals ||= fault === "rival" || fault === "replaced";
    facts.disturbed ||= !["down", "throttled", "denied", "lost"].includes(fault) || crmOptions.imports;
    return fault;
  };
  for (let step = 0; step < STEPS; step++) {
    weighted(actions)();
    await timeline.pass(pick([1, 30, 100, 400, 1500, 20_000, 70_000]));
  }

  world.fault = () => undefined;
  await timeline.until();
  await Promise.all(pending);
  await timeline.pass(10 * 60_000);
  await world.control("resume");
  await world.tick();
  // A record that fails the destination is told from an outage only beside others. Once parked, it stays.
  const { draft } = await world.get();
  for (const { id, name, email } of shop.rows.values()) {
    const [noted] = world.stored("select match, state, reason from ledger where key = ?", id);
    const parked = noted?.state === 2 && noted.reason === "keeps_failing" && noted.match === email.toLowerCase();
    if (name === "poison" && (draft || !parked)) put(id, { name: "Cured" });
  }
  if (draft) {
    await world.plan();
    approve(recentPlan(1));
    await timeline.until();
  }
  const [{ current }] = world.d1(
    "select coalesce(draft, live) ->> '$.definition.mapping.tag.value' as current from syncs",
  );

  // Without late requests or silent changes, ordinary runs are enough.
  await world.run();
  await world.run();
  const wronglyParked = world.stored("select 1 from ledger where reason = 'keeps_failing'").length > 0;
  if (!facts.disturbed && !wronglyParked) compareEnds(trial, current, false);
  for (const full of [true, false]) {
    const run = await world.run({ full });
    check(
      ["succeeded", "awaiting_approval"].includes(run.status),
      `the last run ended as ${run.status}: ${run.error?.message}`,
    );
    // Each kind of hold has its own plan, and approved address changes can leave deletes that are held in turn.
    for (let { heldPlanId } = run, round = 0; heldPlanId && round < 3; round++) {
      await world.decide(heldPlanId);
      await world.run();
      ({ heldPlanId } = await world.run());
    }
  }
  compareEnds(trial, current, true);
  const before = crm.written.length;
  const last = await world.run();
  check(last.status === "succeeded", `a sync at rest ended a run as ${last.status}`);
  // Each pass tries a record that fails the destination again, and then repairs whatever shares its address.
  const exposed = new Set(
    world
      .stored("select match, destination_keys as placed from ledger where reason = 'keeps_failing'")
      .flatMap(({ match, placed }) => [match, ...JSON.parse(placed ?? "[]")]),
  );
  check(
    crm.written.slice(before).every(({ email }) => exposed.has(email)),
    "a run with nothing to do wrote something",
  );

  check(world.d1("select 1 from runs where status = 'running'").length === 0, "a run never ended");
  const crashes = world.logs.filter(({ fault }) => fault && !/^(Error|DrizzleQueryError) /.test(fault));
  assert.deepEqual(
    [...violations.slice(0, 3), ...world.errors, ...crashes],
    [],
    `seed ${seed}: ${JSON.stringify({ mode, incremental, groups, rate, shopOptions, crmOptions })}`,
  );
  return {
    runs: world.logs.filter(({ event }) => event === "run").length,
    written: crm.written.length,
    removed: crm.removed.length,
  };
}
