// What a seed chooses before its history begins: the two systems, the rate of faults, and the syncs between them.
import { definition } from "./world.ts";

export const DRIFT_TOLERANCE = 0.3;
export const MOST_IN_A_BATCH = 20;

export function chooseSetup({ chance, pick, below }) {
  /** `bad`: rows can have no key, or the key of another row. `reused`: the table is rebuilt and restored. */
  const keys = pick(["sound", "sound", "bad", "bad", "bad", "reused", "reused"]);
  const shop = {
    pageSize: 2 + below(8),
    lookup: chance(0.8),
    cursorAfter: chance(0.6),
    searchable: chance(0.5),
    uniqueKeys: pick([undefined, keys !== "bad"]),
  };
  Object.assign(shop, { fingerprints: shop.lookup && shop.uniqueKeys && shop.pageSize < 8 });
  const crm = {
    batch: pick([1, 2, 3, 5, MOST_IN_A_BATCH]),
    lookup: chance(0.8),
    renames: chance(0.8),
    imports: chance(0.25),
    wholeBatch: chance(0.5),
    tellsCreated: chance(0.5),
    lists: chance(0.5),
  };
  const chooseSync = (name, selection) => ({
    name,
    mode: pick(["mirror", "mirror", "mirror", "upsert", ...(crm.lookup ? ["insert_only", "update_only"] : [])]),
    cursorField: chance(0.8) ? "version" : undefined,
    list: crm.lists ? pick([name, name, "all"]) : undefined,
    ...selection,
  });
  // `scopes` gives the groups that each scope selects, and `groups` those of a sync with a filter.
  const syncs = chance(0.25)
    ? [chooseSync("people", { groups: ["a", "b"] }), chooseSync("others", { groups: pick([["c"], ["b", "c"]]) })]
    : [chooseSync("people", pick([{}, {}, { groups: ["a", "b"] }, { scopes: { a: ["a"], b: ["b", "a"] } }]))];
  return { keys, shop, crm, syncs, faultRate: pick([0, 0.02, 0.05, 0.12]) };
}

/** Each revision writes a tag into every record, under its sync's name, so the destination sees which one wrote it. */
export function definitionOf({ name, mode, cursorField, list, scopes, groups }, tag) {
  const whereOf = (value) => [{ field: "group", op: "in", value }];
  const scopeOf = ([scope, value]) => [scope, { where: whereOf(value) }];
  return {
    name,
    source: { ...definition.source, cursorField, where: groups && whereOf(groups) },
    destination: { ...definition.destination, options: list && { list } },
    mode,
    mapping: { ...definition.mapping, phone: "phone", [name]: { value: tag } },
    schedule: "* * * * *",
    driftTolerance: DRIFT_TOLERANCE,
    scopes: scopes && Object.fromEntries(Object.entries(scopes).map(scopeOf)),
  };
}

export const tagOf = ({ name, mapping }) => mapping[name].value;
