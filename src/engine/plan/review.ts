// What the page of an open plan shows: its records with live values from both sides, checked against its digests.
import type { Services } from "../../services.ts";
import { noCounts } from "../../state/counts.ts";
import type { Plan } from "../../state/plans.ts";
import { type HoldKind, isHoldKind, type Revision } from "../../state/schema/syncs.ts";
import { type DiffContext, loadSnapshot, type Snapshot, withDiffContext } from "../diff/context.ts";
import { isFiltered, managesLists } from "../diff/exits.ts";
import { IN_SOURCE, LEFT_SOURCE, orphanOf } from "../ledger/row.ts";
import type { Store } from "../object/store.ts";
import type { ReviewView } from "../status/views.ts";
import { canUndo } from "../undo/capture.ts";
import { reviewUndo } from "../undo/plan.ts";
import { loadDigests, loadPlannedIds, type PlannedIds } from "./contents.ts";
import { leaveKey, type PlanDigests, signedDelete, signedLeave } from "./digests.ts";
import { measureDrift } from "./drift.ts";
import { coversHeld, heldRows, opOfHold } from "./held.ts";
import { diffHeldRemovals } from "./held-removals.ts";
import { ItemSearch } from "./item-search.ts";
import { type Item, readItems } from "./items.ts";
import { PAGE_SIZE, type ReviewRequest } from "./listing.ts";
import { countChanges } from "./predict.ts";

export type Review = Pick<
  ReviewView,
  | "changes"
  | "matching"
  | "unchecked"
  | "filterFields"
  | "drifted"
  | "outdated"
  | "counts"
  | "listsOnly"
  | "leavesLists"
  | "undo"
> & {
  digest?: string;
};

export async function review(
  services: Services,
  store: Store,
  plan: Plan,
  revision: Revision,
  request: ReviewRequest,
): Promise<Review> {
  const snapshot = await loadSnapshot(services, plan.syncId);
  return withDiffContext(services, store, snapshot, { ...revision, asOf: plan.facts.asOf }, async (context) => {
    const { pipeline } = context;
    if (plan.kind === "undo") return reviewUndo(services, store, context, plan, request);
    const search = new ItemSearch(request);
    const add = (item: Item) => search.add(item);
    const found = isHoldKind(plan.kind)
      ? await listHeld(context, snapshot, plan, add)
      : plan.kind === "audit"
        ? listRepairs(context, plan, await loadPlannedIds(services, context.state, plan.id), add)
        : await listWindow(context, plan, await loadDigests(services, context.state, plan), add);
    const { items, ...totals } = await search.finish(context, plan);
    // The plan of held changes has not read their values, so any mapped field may be among them.
    const isUnread = isHoldKind(plan.kind) && plan.facts.counts.insert + plan.facts.counts.update > 0;
    return {
      ...found,
      ...totals,
      changes: (await readItems(context, plan, items, 2 * PAGE_SIZE)).views,
      filterFields: plan.facts.fields ? Object.keys(plan.facts.fields) : isUnread ? pipeline.target.fields : [],
      undo: { possible: canUndo(pipeline), days: context.undoDays },
      listsOnly: pipeline.destination.lists?.only,
      leavesLists: managesLists(pipeline) && pipeline.lists.length > 0 && isFiltered(pipeline),
    };
  });
}

async function listHeld(context: DiffContext, snapshot: Snapshot, plan: Plan, add: (item: Item) => void) {
  const { ledger, state } = context;
  const kind = plan.kind as HoldKind;
  const op = opOfHold[kind];
  const isRemoval = kind === "deletes" || kind === "leaves";
  const { changes = [], sparedHash = undefined } = isRemoval ? await diffHeldRemovals(context, snapshot, kind) : {};
  for (const { row, action } of changes) add({ subject: row, planned: action === op ? op : "skipped" });
  const counts = countChanges(changes);
  for (const row of ledger ? heldRows(ledger, kind).drop(changes.length) : []) {
    add({ subject: row, planned: op });
    counts[op]++;
  }
  const outdated = !ledger || !coversHeld(plan, ledger, state);
  const digest = sparedHash ? `${plan.digest}.${sparedHash}` : plan.digest;
  return { counts, outdated, digest, drifted: outdated ? plan.facts.counts[op] : 0 };
}

function listRepairs({ ledger }: DiffContext, plan: Plan, ids: PlannedIds | undefined, add: (item: Item) => void) {
  const missing = new Set(ids?.missing);
  for (const row of ledger?.find(ids?.retries ?? []).values() ?? [])
    add({ subject: row, planned: missing.has(row.id) ? "insert" : "update" });
  return { counts: plan.facts.counts, drifted: 0, outdated: false };
}

async function listWindow(context: DiffContext, plan: Plan, digests: PlanDigests, add: (item: Item) => void) {
  const { spared = 0 } = plan.facts;
  const counts = { ...noCounts(), ...plan.facts.counts };
  const listed = new Set<string>();
  const { drifted, exceeded } = await measureDrift(context, plan, digests, (subject, exact) => {
    const { key } = subject.record;
    const planned = exact ?? digests.ofKey(key);
    // A key can be back with another match value. The delete is that of its row, which is listed below.
    if (!planned || planned === "delete" || listed.has(key)) return;
    listed.add(key);
    add({ subject, planned, drifted: exact ? undefined : true });
  });
  const rows = counts.delete + counts.leave + spared > 0 ? context.ledger?.each([...IN_SOURCE, ...LEFT_SOURCE]) : [];
  for (const row of rows ?? []) {
    // A record that is still in the source can leave an orphan behind under a former match value.
    const orphans = listed.has(row.id) ? row.destinationKeys.map((match) => orphanOf(row, match, 0)) : [];
    for (const subject of [row, ...orphans]) {
      const choices = [subject.destinationKeys, ...subject.destinationKeys.map((match) => [match])];
      const absence =
        !listed.has(subject.id) &&
        digests.ofKey(subject.id) &&
        choices.map((matches) => digests.of(signedDelete(subject.id, matches))).find(Boolean);
      const leave =
        !listed.has(leaveKey(subject.id)) && digests.ofKey(leaveKey(subject.id)) && digests.of(signedLeave(subject));
      if (absence) listed.add(subject.id);
      if (leave) listed.add(leaveKey(subject.id));
      for (const planned of [absence, leave]) if (planned) add({ subject, planned });
    }
  }
  return { counts, drifted, outdated: exceeded };
}
