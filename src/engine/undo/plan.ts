// The plan of an undo, and what its page shows. It is bound to the values that its run kept, so it can be of any size.
import { OperationError } from "../../errors.ts";
import { bytesOfMany, MB } from "../../memory/size.ts";
import type { Services } from "../../services.ts";
import { noCounts } from "../../state/counts.ts";
import { type NewPlan, newPlan, type Plan, type PlanOrigin } from "../../state/plans.ts";
import { runById } from "../../state/runs.ts";
import type { FieldCounts } from "../../state/schema/syncs.ts";
import { type UndoSet, undoSetById } from "../../state/undo-sets.ts";
import { iso } from "../../time.ts";
import type { Op } from "../diff/change.ts";
import { plainValues, shownPart } from "../diff/compare.ts";
import type { DiffContext } from "../diff/context.ts";
import { hashOf } from "../ledger/hash-set.ts";
import { RESERVED } from "../ledger/row.ts";
import type { Store } from "../object/store.ts";
import { loadPlannedIds, NO_IDS, packContents, planDigest } from "../plan/contents.ts";
import { asksAboutValues, effectsOf, filterTest } from "../plan/filter.ts";
import { Listing, PAGE_SIZE, type ReviewRequest } from "../plan/listing.ts";
import { LOOKUP_REQUESTS } from "../plan/predict.ts";
import type { ChangeView } from "../status/views.ts";
import { type Kept, KeptValues } from "./kept-values.ts";
import { type Reversal, reverseAll } from "./reversal.ts";

/** How long a plan asks the destination, and about how many records. The rest are counted as if nothing had changed. */
const COMPARED = { ms: 15_000, records: 100_000 };
const REVERT =
  "To go back to an earlier definition, find it with syncs.get and history, and pass its number to syncs.save as revert.";

/** The values that a run kept. Throws if there are none, or if they are about other records than the sync writes now. */
export async function requireUndoSet(
  services: Services,
  { pipeline }: DiffContext,
  syncId: string,
  runId: string,
): Promise<UndoSet> {
  const run = await runById(services, runId);
  if (run?.syncId !== syncId)
    throw new OperationError("not_found", "undo: this sync has no such run.", "state.list with the kind run finds it.");
  if (run.status === "running")
    throw new OperationError(
      "conflict",
      "That run has not ended.",
      "Wait for it, or stop it with syncs.control and cancel.",
    );
  const set = run.undoSet === null ? undefined : await undoSetById(services, run.undoSet);
  if (set?.ledgerId === pipeline.ledgerId) return set;
  const cause = set
    ? "The sync has another source, destination, key or match field than it had in that run."
    : run.undoUntil === null
      ? "That run kept no old values, so it cannot be undone. A run keeps them if it changes something, and undoDays, its approver or an admin's default asks for it. An undo keeps none."
      : `That run's old values were kept until ${iso(run.undoUntil)}, and are gone.`;
  throw new OperationError("conflict", cause, REVERT);
}

/** What a plan leaves of a record that it compared. Its apply leaves that too, whatever it finds then. */
export function sparedIn({ kept, op, leave }: Reversal): string[] {
  const tag = hashOf(kept.match);
  return [
    ...(op === "skipped" || op === "unchanged" ? [`${tag}`] : []),
    ...(kept.joined?.length && leave.length === 0 ? [`${tag} lists`] : []),
  ];
}

export function keepToPlan(reversal: Reversal, spared: Set<string>): Reversal {
  const tag = hashOf(reversal.kept.match);
  const isWritten = reversal.op !== "skipped" && reversal.op !== "unchanged";
  return {
    ...reversal,
    ...(isWritten && spared.has(`${tag}`) && { op: "skipped", reason: "edited_since", match: reversal.kept.match }),
    ...(spared.has(`${tag} lists`) && { leave: [] }),
  };
}

export async function loadSpared(services: Services, { state }: DiffContext, planId: string): Promise<Set<string>> {
  return new Set((await loadPlannedIds(services, state, planId))?.spared);
}

/** A record that only leaves lists is in that count alone. */
export function opsOf({ op, leave }: Reversal): Op[] {
  return leave.length === 0 ? [op] : op === "unchanged" ? ["leave"] : [op, "leave"];
}

function viewOf({ kept, op, reason, match, renameFrom, values, join, existing }: Reversal, as: Op): ChangeView {
  const held = Object.entries((op === "delete" && existing?.values) || {}).filter(([, value]) => value);
  const names = Object.keys({ ...(values ?? kept.after), ...Object.fromEntries(held) });
  return {
    op: as,
    key: kept.id.startsWith(RESERVED) ? "" : kept.id,
    match,
    formerMatch: renameFrom,
    reason: as === "skipped" ? reason : undefined,
    before: existing && as !== "leave" ? shownPart(existing.values, names) : undefined,
    after: values && as !== "leave" ? plainValues(values) : undefined,
    joins: (op === "update" && join.length > 0) || undefined,
  };
}

/** Where the destination was not asked, it is taken to hold what the run wrote. */
function assumedView(reversal: Reversal, as: Op): ChangeView {
  const view = viewOf(reversal, as);
  const { existing, kept } = reversal;
  return existing === undefined && kept.after ? { ...view, before: plainValues(kept.after) } : view;
}

export async function planUndo(
  services: Services,
  store: Store,
  context: DiffContext,
  origin: PlanOrigin,
  runId: string,
): Promise<{ plan: NewPlan; sample: ChangeView[] }> {
  const { pipeline, state } = context;
  const set = await requireUndoSet(services, context, origin.syncId, runId);
  const [deadline, lastRequest] = [services.now() + COMPARED.ms, pipeline.to.requests() + LOOKUP_REQUESTS];
  const counts = noCounts();
  const [spared, sample]: [string[], Map<Op, ChangeView>] = [[], new Map()];
  let [records, unverified, cleared] = [0, 0, 0];
  const totals = new Map<string, FieldCounts>();
  for (const kept of inSteps(new KeptValues(store, set), pipeline.destination.batch.records)) {
    const mayAsk = services.now() < deadline && records < COMPARED.records;
    const maxRequests = mayAsk ? Math.max(0, lastRequest - pipeline.to.requests()) : 0;
    for (const reversal of await reverseAll(context, kept.records, { maxRequests })) {
      records++;
      if (reversal.existing === undefined) unverified++;
      if (reversal.op === "update")
        cleared += Object.values(reversal.values ?? {}).filter((value) => value === null).length;
      spared.push(...sparedIn(reversal));
      for (const [name, effect] of reversal.values ? effectsOf(assumedView(reversal, reversal.op)) : [])
        totals.set(name, { ...totals.get(name), [effect]: (totals.get(name)?.[effect] ?? 0) + 1 });
      for (const op of opsOf(reversal)) {
        counts[op]++;
        if (op !== "unchanged" && !sample.has(op)) sample.set(op, viewOf(reversal, op));
      }
    }
  }
  const fields = totals.size > 0 ? Object.fromEntries(totals) : undefined;
  const facts = { counts, fields, records, unverified, cleared: cleared || undefined, more: false, undoes: runId };
  const plan = newPlan(services, "undo", origin, [], facts);
  const entries = packContents(state, "", { ...NO_IDS, spared });
  const expiresAt = Math.min(plan.expiresAt, set.expiresAt);
  return {
    plan: { ...plan, expiresAt, entries, digest: planDigest(state, plan, entries) },
    sample: [...sample.values()],
  };
}

/** Whole packs, as many at a time as one request to the destination is worth. `pack` is the last of them. */
export function* inSteps(
  values: KeptValues,
  batchRecords: number,
  before?: number,
): Generator<{ pack: number; records: Kept[] }> {
  const least = Math.min(Math.max(batchRecords, 1000), 5000);
  let step = { pack: 0, records: [] as Kept[], bytes: 0 };
  for (const { pack, records } of values.newestFirst(before)) {
    step = { pack, records: [...step.records, ...records], bytes: step.bytes + bytesOfMany(records) };
    if (step.records.length < least && step.bytes < 4 * MB) continue;
    yield step;
    step = { pack, records: [], bytes: 0 };
  }
  if (step.records.length > 0) yield step;
}

/** One page of the records. They are sorted into their counts by what the plan found, and those on the page are read live. */
export async function reviewUndo(
  services: Services,
  store: Store,
  context: DiffContext,
  plan: Plan,
  request: ReviewRequest,
) {
  const set = await requireUndoSet(services, context, plan.syncId, plan.facts.undoes as string);
  const spared = await loadSpared(services, context, plan.id);
  const listing = new Listing<{ kept: Kept; op: Op }>(request.page);
  const passes = filterTest(request, request.mask);
  const isAsPlanned = (found: Reversal, op: Op) => opsOf(keepToPlan(found, spared)).includes(op) || op === "skipped";
  const { to, destination } = context.pipeline;
  const lastRequest = to.requests() + LOOKUP_REQUESTS;
  let unchecked = 0;
  for (const { records } of inSteps(new KeptValues(store, set), destination.batch.records)) {
    // Only the destination knows which records have changed since the plan.
    const maxRequests = Math.max(0, lastRequest - to.requests());
    const present = request.changed ? await reverseAll(context, records, { maxRequests }) : [];
    for (const [index, assumed] of (await reverseAll(context, records, { maxRequests: 0 })).entries()) {
      const [reversal, found] = [keepToPlan(assumed, spared), present[index]];
      for (const op of reversal.reason === "erased" ? [] : opsOf(reversal)) {
        if ((request.op ?? op) !== op) continue;
        const drifted = found && !isAsPlanned(found, op);
        if (!asksAboutValues(request) || passes({ ...assumedView(assumed, op), drifted }))
          listing.add(op, { kept: reversal.kept, op });
        else if (found && found.existing === undefined) unchecked++;
      }
    }
  }
  const items = listing.page();
  const live = await reverseAll(
    context,
    items.map(({ kept }) => kept),
    { maxRequests: 2 * PAGE_SIZE },
  );
  const changes = live.map((found, index) => {
    const [reversal, op] = [keepToPlan(found, spared), items[index]?.op as Op];
    const drifted = !isAsPlanned(found, op) || undefined;
    return { ...viewOf(reversal, drifted || op === "skipped" ? reversal.op : op), drifted };
  });
  const { counts, fields = {} } = plan.facts;
  const totals = { matching: listing.matching, unchecked: unchecked || undefined, drifted: 0, counts };
  return { ...totals, changes, filterFields: Object.keys(fields), outdated: false };
}
