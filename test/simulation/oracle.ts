// What must hold at the destination, judged from the two systems alone and never from the engine's own state.
const BAD_NAMES = ["refused", "poison"];
const DAY_MS = 86_400_000;

export const isGood = (row) => row.email.includes("@") && !BAD_NAMES.includes(row.name);
export const address = (row) => row.email.toLowerCase();

/** Checks each delete as it lands. */
export function watchDeletes({ world, facts, mode, crmOptions, check }) {
  const { crm, timeline } = world;
  const firstDeleted = new Map();
  crm.onRemove = (match) => {
    const contact = crm.contacts.get(match);
    check(mode === "mirror", "a record was deleted outside mirror");
    check(!contact?.optOuts, `${match} was deleted with its opt-out`);
    check(facts.left.has(match), `${match} was deleted, and no source record ever gave it up`);
    check(!crmOptions.lookup || contact?.createdAt !== 0, `${match} was deleted, and is older than the sync`);

    if (!contact || firstDeleted.has(match)) return;
    firstDeleted.set(match, timeline.now());
    if (world.d1("select 1 from plans where kind = 'deletes' and decision is not null").length > 0) return;
    const recent = [...firstDeleted.values()].filter((at) => at > timeline.now() - DAY_MS).length;
    const [{ approved }] = world.d1(
      "select total(facts ->> '$.counts.delete') as approved from plans where kind = 'draft' and decision is not null",
    );
    const allowed = Math.max(5, facts.held.size / 10) + approved;
    check(recent <= allowed, `${recent} deletes in a day, and a person approved ${approved}`);
  };
}

/** Compares the destination with the mapped source, once the faults have stopped. `exact`: after a full pass. */
export function compareEnds({ world: { shop, crm }, facts, mode, crmOptions, selected, check }, tag, exact) {
  const when = exact ? "after a full pass" : "after a run";
  const rows = [...shop.rows.values()].filter(selected);
  // A rejected record leaves what it last delivered, under whatever address that was.
  const frozen = (match) => rows.some((row) => !isGood(row) && facts.held.get(match)?.has(row.id));
  for (const [match, claimants] of Map.groupBy(rows.filter(isGood), address)) {
    if (mode === "insert_only") {
      const has = ({ id }) => [...facts.held].some(([at, ids]) => ids.has(id) && crm.contacts.has(at));
      check(claimants.every(has), `${when}: ${match} was never inserted`);
      continue;
    }
    const held = crm.contacts.get(match)?.values;
    const wanted = claimants.map(({ id, name }) => ({ email: match, id, name, tag }));
    const fits = wanted.some((values) => JSON.stringify(values) === JSON.stringify(held));
    const shared = facts.held.get(match).size > 1 && (!exact || mode !== "mirror");
    const unsure = held ? frozen(match) || shared : mode === "update_only";
    check(fits || unsure, `${when}: ${match} holds ${JSON.stringify(held)}, not ${JSON.stringify(wanted)}`);
  }
  for (const [match, { optOuts, createdAt }] of exact && mode === "mirror" ? crm.contacts : []) {
    const stays = optOuts || facts.older.has(match) || (crmOptions.lookup && createdAt === 0);
    check(stays || frozen(match) || rows.some((row) => address(row) === match), `${when}: ${match} was left behind`);
  }
}
