// What the page of an open plan shows: its records with live values from both sides, checked against its digests.
import type { Services } from "../../services.ts";
import { noCounts } from "../../state/counts.ts";
import type { Plan } from "../../state/plans.ts";
import { type HoldKind, isHoldKind, type Revision } from "../../state/schema/syncs.ts";
import { candidatesOf } from "../diff/candidates.ts";
import type { Op } from "../diff/change.ts";
import { type DiffContext, loadSnapshot, type Snapshot, withDiffContext } from "../diff/context.ts";
import { diff, type Subject } from "../diff/diff.ts";
import { isFiltered, managesLists } from "../diff/exits.ts";
import { gatherFacts, lookUpDestination } from "../diff/facts.ts";
import { mapRecords } from "../diff/record.ts";
import { IN_SOURCE, LEFT_SOURCE, orphanOf, type Row, sourceKeyOf } from "../ledger/row.ts";
import type { Store } from "../object/store.ts";
import { lookUp } from "../source/reader.ts";
import { type Mask, maskRecord } from "../status/masking.ts";
import type { ChangeView, ReviewView } from "../status/views.ts";
import { canUndo } from "../undo/capture.ts";
import { reviewUndo } from "../undo/plan.ts";
import { changeView } from "./change-view.ts";
import { loadDigests, loadPlannedIds, type PlannedIds } from "./contents.ts";
import { leaveKey, type PlanDigests, type Planned, signedDelete, signedLeave } from "./digests.ts";
import { measureDrift } from "./drift.ts";
import { coversHeld, heldRows, opOfHold } from "./held.ts";
import { diffHeldRemovals } from "./held-removals.ts";
import { Listing, PAGE_SIZE, type ReviewRequest } from "./listing.ts";
import { countChanges } from "./predict.ts";

export type Review = Pick<
  ReviewView,
  "changes" | "matching" | "drifted" | "outdated" | "counts" | "listsOnly" | "leavesLists" | "undo"
> & {
  digest?: string;
};

/** A record with what the plan says of it. */
interface Item {
  subject: Subject;
  planned: Planned;
  drifted?: boolean;
}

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
    const listing = new Listing<Item>(request);
    const add = (item: Item) => listing.add(opOfItem(item), item, () => textOf(item.subject, request.mask));
    const found = isHoldKind(plan.kind)
      ? await listHeld(context, snapshot, plan, add)
      : plan.kind === "audit"
        ? listRepairs(context, plan, await loadPlannedIds(services, context.state, plan.id), add)
        : await listWindow(context, plan, await loadDigests(services, context.state, plan), add);
    return {
      ...found,
      changes: await viewsOf(context, plan, await withValues(context, listing.page())),
      matching: listing.matching,
      undo: { possible: canUndo(pipeline), days: context.undoDays },
      listsOnly: pipeline.destination.lists?.only,
      leavesLists: managesLists(pipeline) && pipeline.lists.length > 0 && isFiltered(pipeline),
    };
  });
}

function opOfItem({ subject, planned }: Item): Op {
  if (planned === "rename") return "record" in subject && subject.record.reason ? "rejected" : "update";
  return planned === "supersede" ? "skipped" : planned;
}

function textOf(subject: Subject, mask: Mask | undefined): string {
  if (mask) {
    const { key, match, json } = "record" in subject ? subject.record : { ...subject, key: subject.id, json: "" };
    // An orphan's id holds its key and its former match value.
    const shown = "record" in subject || !mask.match ? key : "";
    return JSON.stringify(
      Object.values(maskRecord({ key: shown, match, after: json ? JSON.parse(json) : null }, mask)),
    );
  }
  if (!("record" in subject)) return [subject.id, subject.match, ...subject.destinationKeys].join(" ");
  const { record, unkeyed, row } = subject;
  return [unkeyed?.sharedKey ?? record.key, record.match, ...(row?.destinationKeys ?? []), record.json].join(" ");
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

function isHeldWrite(item: Item): item is Item & { subject: Row } {
  return "state" in item.subject && (item.planned === "insert" || item.planned === "update");
}

/** A held write is a row of the ledger, which has no values, so those on the page are fetched from the source. */
async function withValues(context: DiffContext, items: Item[]): Promise<Item[]> {
  const { pipeline } = context;
  const keys = items.filter(isHeldWrite).map(({ subject }) => subject.id);
  const records = (await Array.fromAsync(lookUp(pipeline, keys, [...pipeline.selections.values()]))).flat();
  const candidates = new Map(
    candidatesOf(context, mapRecords(context, records)).map((each) => [each.record.key, each]),
  );
  return items.map((item) => {
    if (!isHeldWrite(item)) return item;
    const candidate = candidates.get(item.subject.id);
    return candidate
      ? {
          ...item,
          subject: { ...candidate, row: item.subject, unchanged: false },
          drifted: !candidate.unchanged || undefined,
        }
      : { ...item, drifted: true };
  });
}

async function listWindow(context: DiffContext, plan: Plan, digests: PlanDigests, add: (item: Item) => void) {
  const { spared = 0 } = plan.facts;
  const counts = { ...noCounts(), ...plan.facts.counts };
  const listed = new Set<string>();
  const { drifted, exceeded } = await measureDrift(context, plan, digests, (subject, exact) => {
    const { key } = subject.record;
    const planned = exact ?? digests.ofKey(key);
    if (!planned || listed.has(key)) return;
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

/** The plan says what happens to each record. The diff adds why, and the destination what it holds now. */
async function viewsOf(context: DiffContext, plan: Plan, items: Item[]): Promise<ChangeView[]> {
  const { pipeline } = context;
  const asked = items
    .filter(({ planned }) => planned !== "insert" || plan.facts.unverified > 0 || plan.kind === "audit")
    .map(({ subject }) => subject);
  const question = {
    candidates: asked.filter((each) => "record" in each),
    absent: asked.filter((each) => "state" in each),
  };
  const facts = await gatherFacts(context, question, { maxRequests: 2 * PAGE_SIZE });
  // One record is looked up in any case, so that a destination which is down shows as down.
  const first = items.flatMap(({ subject }) => ("record" in subject && subject.record.match) || []).slice(0, 1);
  if (facts.destination.size === 0) await lookUpDestination(pipeline, first, { maxRequests: 1 });
  // A row that the plan found absent still claims its records in the ledger.
  for (const [match, claims] of facts.holders) {
    const leaving = (id: string) => question.absent.some((row) => row.id === id);
    facts.holders.set(
      match,
      claims.filter(({ id }) => !leaving(id)),
    );
  }
  return items.map((item) => {
    const { subject, planned, drifted } = item;
    if ("state" in subject && (planned === "leave" || isHeldWrite(item)))
      return {
        op: opOfItem(item),
        key: sourceKeyOf(subject) ?? "",
        match: subject.destinationKeys[0] ?? subject.match ?? undefined,
        drifted,
      };
    const change = "record" in subject ? diff(subject, facts, context) : diff(subject, facts, context);
    const view = changeView(pipeline, change, facts.destination);
    const op = opOfItem(item);
    const unseen =
      planned === "supersede" ? "superseded" : op === "skipped" && "state" in subject ? "still_claimed" : undefined;
    return { ...view, op, reason: view.op === op || drifted ? view.reason : unseen, drifted };
  });
}
