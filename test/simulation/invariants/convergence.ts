// The destination comes to equal the mapped source, as far as the mode allows. Each address is judged by itself.
import { addressOf, hasKey, isDeliverable } from "../model/rows.ts";
import { endedWell, heldKinds } from "../model/sync.ts";
import { failedAlone } from "../model/traffic.ts";

/** Every run that ends well has delivered each change that was made before it began, with or without faults. */
export function watchConvergence(history, sync) {
  const { world, traffic, verdict, faults } = history;
  const { source } = sync;
  const judged = new Set();

  sync.on.runEnd.push(async (run) => {
    if (run.plan || !endedWell(run.outcome)) return;
    const held = await heldKinds(world, sync);
    if (held.includes("growth")) return;
    // These wait for a full pass: a change with no new version, the next row of a shared key, a row that was taken
    // for poison, and what a late request has undone.
    const canWait = (row) =>
      source.changeOf(row).at >= run.startedAt ||
      source.changeOf(row).silent ||
      source.sharedKeys.has(row.id) ||
      failedAlone(sync.traffic, row) ||
      (held.includes("renames") && source.addressesOf(row.id).length > 1) ||
      traffic.lastEffectAt(addressOf(row))?.late;
    const isPartial = sync.windowsBetween(run.startedAt, run.endedAt).every(({ from }) => from !== "0");
    for (const [address, rows] of rowsByAddress(sync)) {
      if (rows.some(canWait)) continue;
      const fault = differenceAt(history, sync, address, rows, {
        sharedMayDiffer: true,
        holdsClears: held.includes("clears"),
      });
      verdict.check("runsConverge", !fault, `after ${run.run}, ${fault}`);
      for (const row of rows.filter((each) => !judged.has(each))) {
        judged.add(row);
        const { at } = source.changeOf(row);
        const written = traffic.lastEffectAt(address);
        if (!isPartial || !(written?.at >= at) || source.keysAt(address).size > 1) continue;
        verdict.exercise("runsConverge");
        if (faults.between(at, run.endedAt)) verdict.exercise("runsConvergeWithFaults");
      }
    }
  });
}

const rowsByAddress = ({ source }) => Map.groupBy(source.rows().filter(isDeliverable), addressOf);

/** A row that is rejected leaves what its key last delivered, under whatever address that was. */
const isFrozen = (sync, address) =>
  sync.source
    .rows()
    .some((row) => sync.source.keysAt(address).has(row.id) && (!isDeliverable(row) || isDisputed(sync, row.id)));

/** Several people have this key, and it has been someone else's, so all of their rows can be rejected. */
function isDisputed({ source }, key) {
  const present = new Set(source.rows().flatMap((row) => (row.id === key ? addressOf(row) : [])));
  return present.size > 1 && source.addressesOf(key).some((address) => !present.has(address));
}

/** How the destination differs from `rows`, which all have this address. Undefined if it may be as it is. */
function differenceAt({ world: { crm }, traffic, destinationChanges }, sync, address, rows, allowed) {
  const { source, mode } = sync;
  // What another sync or a proposal did last is judged by the invariants on ownership.
  const addresses = mode === "insert_only" ? rows.flatMap(({ id }) => source.addressesOf(id)) : [address];
  const wasLastElsewhere = (each) => (traffic.lastEffectAt(each)?.sync ?? sync) !== sync;
  if (addresses.some((each) => wasLastElsewhere(each) || destinationChanges.wasDeleted(each))) return undefined;
  if (mode === "insert_only") {
    const missing = rows.find(({ id }) => !source.addressesOf(id).some((each) => crm.contacts.has(each)));
    return missing && `${address} was never inserted`;
  }
  const held = crm.contacts.get(address)?.values;
  // A null leaves alone a phone that came from a person, from another sync, or from another key.
  const mayKeep = (phone) => allowed.holdsClears || !deliveredPhones(sync, rows, address).includes(phone);
  const equals = ({ id, name, phone }) =>
    held?.id === id &&
    held.name === name &&
    held[sync.name] === sync.liveTag() &&
    (phone ? held.phone === phone : !held.phone || mayKeep(held.phone));
  if (rows.some(equals)) return undefined;
  const mayDiffer = held
    ? isFrozen(sync, address) || (allowed.sharedMayDiffer && source.keysAt(address).size > 1)
    : mode === "update_only";
  return mayDiffer ? undefined : `${address} holds ${JSON.stringify(held)}, not ${JSON.stringify(rows)}`;
}

/** The phones that the sync wrote to this address, if it has belonged to one key alone and that key to it. */
function deliveredPhones({ source, traffic }, [{ id }], address) {
  if (source.keysAt(address).size > 1 || source.addressesOf(id).length > 1) return [];
  return traffic.effects.filter((effect) => effect.address === address).map(({ values }) => values?.phone);
}

export function checkAfterFullPass(history, sync) {
  const { world, verdict, destinationChanges } = history;
  const check = (fault) => verdict.check("fullPassConverges", !fault, `after a full pass, ${fault}`);
  const rows = sync.source.rows().filter(hasKey);
  const byAddress = rowsByAddress(sync);
  const options = { sharedMayDiffer: sync.mode !== "mirror" };
  const differenceOf = (row) => differenceAt(history, sync, addressOf(row), byAddress.get(addressOf(row)), options);
  // Of the rows that share a key, any one may be the one that is delivered.
  for (const rivals of Map.groupBy(rows, ({ id }) => id).values()) {
    if (!rivals.every(isDeliverable) || isDisputed(sync, rivals[0].id)) continue;
    verdict.exercise("fullPassConverges");
    if (rivals.every(differenceOf)) check(differenceOf(rivals[0]));
  }
  if (sync.mode !== "mirror") return;
  const others = history.syncs.filter((each) => each !== sync);
  const isAnothers = (address) => others.some(({ source }) => source.stays.some((stay) => stay.address === address));
  for (const [address, { optOuts, createdAt }] of world.crm.contacts) {
    const isSpared = optOuts || destinationChanges.older.has(address) || createdAt === 0 || isAnothers(address);
    // A row that has lost its key still names its person.
    const isClaimed = isFrozen(sync, address) || sync.source.rows().some((row) => addressOf(row) === address);
    if (!isSpared && !isClaimed && !mayCountAsFound(history, sync, address)) check(`${address} was left behind`);
  }
}

/**
 * After a failed change of address a row stands for two records and has one origin, so if the sync did not create
 * one of them it deletes neither.
 */
function mayCountAsFound({ world, traffic, faults }, sync, address) {
  const wasFound = (each) =>
    !traffic.effects.some((effect) => effect.address === each && effect.kind === "insert" && effect.sync === sync);
  const addresses = [...sync.source.keysAt(address)].flatMap(sync.source.addressesOf);
  const sent = sync.traffic.requests.filter(
    (request) => request.records && request.addresses.some((each) => addresses.includes(each)),
  );
  const wasDisturbed = ({ failed, at }) => failed || faults.between(at - NEAR_MS, at + NEAR_MS);
  // A record that arrived hours after its first write looks like someone else's, which took its place.
  if (world.crm.contacts.get(address).createdAt > sent[0]?.at + LATE_MS) return true;
  if (addresses.length > 1 && sent.some((request) => request.failed && request.addresses.includes(address)))
    return true;
  return sent.some(wasDisturbed) && addresses.some((each) => wasFound(each) && traffic.lastEffectAt(each));
}

/** A fault this close to a request can have cost its answer. */
const NEAR_MS = 15_000;
const LATE_MS = 3 * 3_600_000;

/** Each pass tries the `poisoned` records again, and then repairs whatever shares an address with them. */
export function checkIdleRun({ verdict }, sync, from, poisoned) {
  const { source } = sync;
  const unsettled = [
    ...poisoned.map(({ key }) => Number(key)),
    ...source.sharedKeys.values().filter(source.isAmbiguous),
  ];
  const exposed = unsettled.flatMap(source.addressesOf);
  const written = sync.traffic.effects.filter(({ at, address }) => at >= from && !exposed.includes(address));
  const { outcome } = sync.runs.at(-1);
  verdict.exercise("comesToRest");
  verdict.check(
    "comesToRest",
    outcome === "succeeded" || source.rows().some(({ id }) => source.isAmbiguous(id)),
    `a sync at rest ended a run as ${outcome}`,
  );
  verdict.check("comesToRest", written.length === 0, `a run with nothing to do wrote ${written[0]?.address}`);
}
