// An apply does nothing that its plan did not count.
import { contentOf } from "../model/rows.ts";
import { endedWell } from "../model/sync.ts";
import { matchesSentBy, recordsSentBy, servedBy } from "../model/traffic.ts";

export function watchApplies(history, sync) {
  return (runs) => {
    for (const run of runs.filter(({ plan }) => plan)) {
      const requests = sync.traffic.ofAlarms(run.startedAt, run.endedAt);
      const effects = sync.traffic.effects.filter(({ request }) => requests.includes(request));
      const apply = { ...run, requests, effects };
      checkWrites(history, apply);
      checkKinds(history, apply);
      checkRemovals(history, apply, "applyDeletesCounted", "remove", "delete");
      checkRemovals(history, apply, "applyLeavesCounted", "leave", "leave");
      if (run.plan.view.kind === "deletes") checkHeldDeletes(history, sync, apply);
    }
  };
}

/** A record that is sent again after a fault counts once. */
function checkWrites({ verdict, traffic }, { plan, planId, requests }) {
  const sent = new Map(recordsSentBy(requests).map(({ values }) => [contentOf(values), values]));
  const { insert, update } = plan.view.counts;
  if (sent.size > 0) verdict.exercise("applyWritesCounted");
  const check = (holds, message) => verdict.check("applyWritesCounted", holds, `${planId} ${message}`);
  check(sent.size <= insert + update, `counted ${insert + update} writes, and its apply sent ${sent.size}`);

  // A plan of held changes is made from the ledger, and reads no row.
  const read =
    plan.dryRun &&
    !plan.view.hold &&
    servedBy(traffic.requests.filter(({ call }) => call === plan.dryRun)).map(contentOf);
  for (const [content, values] of sent) {
    check(!read || read.includes(content), `never read "${content}", and its apply sent it`);
    const shown = plan.changes?.filter(({ key }) => key === String(values.id)) ?? [];
    const unsent = shown.find(({ after, drifted }) => after && !drifted && contentOf(after) === content);
    const isWrite = shown.some(({ op }) => op === "insert" || op === "update");
    check(!unsent || isWrite, `showed "${content}" as ${unsent?.op}, and its apply sent it`);
  }
}

/**
 * A rename is an update. An insert can turn into an update, or the reverse, if something else reaches the address
 * after the plan looked. A plan that could not ask the destination knows only the sum of the two.
 */
function checkKinds({ verdict, traffic }, { plan, planId, effects }) {
  const plannedAt = plan.dryRun?.startedAt ?? 0;
  const isUndisturbed = (effect) =>
    !traffic.effects
      .slice(0, traffic.effects.indexOf(effect))
      .some(({ at, addresses }) => at >= plannedAt && addresses.includes(effect.address));
  const writes = effects.filter(({ values }) => values);
  const firsts = [...Map.groupBy(writes, ({ values }) => contentOf(values)).values()].map(([first]) => first);
  const known = firsts.filter((effect) => effect.kind === "rename" || (!plan.view.unverified && isUndisturbed(effect)));
  const count = (...kinds) => known.filter(({ kind }) => kinds.includes(kind)).length;
  if (count("rename") > 0) verdict.exercise("applyRenamesCounted");
  // A held change of address is counted as an update, whether it renames a record or makes a new one.
  if (plan.view.hold) return;
  const { insert, update } = plan.view.counts;
  const did = `its apply made ${count("insert")} inserts, ${count("update")} updates and ${count("rename")} renames`;
  const message = `${planId} counted ${insert} inserts and ${update} updates, and ${did}`;
  verdict.check("applyWritesCounted", count("insert") <= insert && count("update") <= update, message);
  verdict.check("applyRenamesCounted", count("rename") === 0 || count("update", "rename") <= update, message);
}

function checkRemovals({ verdict }, { plan, planId, requests }, name, label, op) {
  const sent = matchesSentBy(requests, label);
  const counted = plan.view.counts[op] ?? 0;
  if (sent.size > 0) verdict.exercise(name);
  const check = (holds, message) => verdict.check(name, holds, `${planId} ${message}`);
  check(sent.size <= counted, `counted ${counted} ${op}s, and its apply sent ${sent.size}`);
  const shown = plan.changes?.filter((change) => change.op === op).map(({ match }) => match);
  if (shown?.length !== counted || plan.view.hold) return;
  for (const address of sent)
    check(shown.includes(address), `showed the ${op} of ${shown}, and its apply sent that of ${address}`);
}

/** Where the destination can be asked and nothing changes meanwhile, exactly the counted records go. */
function checkHeldDeletes({ verdict, faults, traffic, setup, destinationChanges }, sync, apply) {
  const { plan, planId, status, effects, endedAt } = apply;
  const from = plan.dryRun?.startedAt ?? sync.runs.findLast((run) => run.startedAt <= plan.seenAt).startedAt;
  const meanwhile = ({ at }) => from <= at && at <= endedAt;
  const disturbed =
    faults.between(from, endedAt) ||
    sync.source.changedBetween(from, endedAt) ||
    destinationChanges.happened.some(meanwhile) ||
    traffic.effects.some((effect) => meanwhile(effect) && !effects.includes(effect));
  if (!setup.crm.lookup || disturbed || !plan.shown || !endedWell(status)) return;
  // A write that got no answer may yet land, so each address of its key is deleted even if the destination lacks it.
  const unanswered = traffic.requests.filter(({ failed }) => failed);
  const inDoubt = recordsSentBy(unanswered).flatMap(({ values }) => sync.source.addressesOf(values.id));
  const mayLand = (address) => inDoubt.includes(address) || unanswered.some((each) => each.addresses.includes(address));
  const gone = effects.filter(({ contact, address }) => contact || mayLand(address)).length;
  const counted = plan.shown.delete;
  verdict.exercise("heldDeletesExact");
  verdict.check("heldDeletesExact", gone === counted, `${planId} counted ${counted} held deletes, and ${gone} went`);
}
