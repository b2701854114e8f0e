// What the page of an open plan shows: its records with live values from both sides, checked against its digests.
import type { Services } from "../../services.ts";
import type { Plan } from "../../state/plans.ts";
import type { Revision } from "../../state/schema/syncs.ts";
import type { Op } from "../diff/change.ts";
import { type DiffContext, loadSnapshot, withDiffContext } from "../diff/context.ts";
import { diff, type Subject } from "../diff/diff.ts";
import { gatherFacts, lookUpDestination } from "../diff/facts.ts";
import { IN_SOURCE, orphanOf } from "../ledger/row.ts";
import type { Store } from "../object/store.ts";
import type { ChangeView, ReviewView } from "../status/views.ts";
import { changeView } from "./change-view.ts";
import { loadDigests } from "./contents.ts";
import { type PlanDigests, type Planned, signedDelete } from "./digests.ts";
import { measureDrift } from "./drift.ts";
import { coversHeld } from "./held.ts";
import { Listing, PAGE_SIZE, type ReviewRequest } from "./listing.ts";
import { countChanges, LOOKUP_REQUESTS, MOST_DELETES } from "./predict.ts";

export type Review = Pick<ReviewView, "changes" | "matching" | "drifted" | "outdated" | "counts">;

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
  return withDiffContext(services, store, await loadSnapshot(services, plan.syncId), revision, async (context) => {
    const listing = new Listing<Item>(request);
    const add = (item: Item) => listing.add(opOfItem(item), item, () => textOf(item.subject));
    const found =
      plan.kind === "deletes"
        ? await listHeld(context, plan, add)
        : await listWindow(context, plan, await loadDigests(services, context.state, plan), add);
    return { ...found, changes: await viewsOf(context, plan, listing.page()), matching: listing.matching };
  });
}

function opOfItem({ subject, planned }: Item): Op {
  if (planned === "rename") return "record" in subject && subject.record.reason ? "rejected" : "update";
  return planned === "supersede" ? "skipped" : planned;
}

function textOf(subject: Subject): string {
  if (!("record" in subject)) return [subject.id, ...subject.destinationKeys].join(" ");
  const { record, unkeyed, row } = subject;
  return [unkeyed?.sharedKey ?? record.key, record.match, ...(row?.destinationKeys ?? []), record.json].join(" ");
}

/** Someone can opt out while the deletes wait, so each is diffed again, and the counts say who would go now. */
async function listHeld(context: DiffContext, plan: Plan, add: (item: Item) => void) {
  const { ledger, state, pipeline } = context;
  const rows = ledger?.each(["held"]) ?? [].values();
  const checked = ledger?.page(["held"], undefined, MOST_DELETES) ?? [];
  const facts = await gatherFacts(context, { absent: checked }, { maxRequests: LOOKUP_REQUESTS });
  const changes = checked.map((row) => diff(row, facts, pipeline));
  for (const { row, action } of changes) add({ subject: row, planned: action === "delete" ? "delete" : "skipped" });
  const counts = countChanges(changes);
  for (const row of rows.drop(checked.length)) {
    add({ subject: row, planned: "delete" });
    counts.delete += row.destinationKeys.length;
  }
  const outdated = !ledger || !coversHeld(plan, ledger, state);
  return { counts, outdated, drifted: outdated ? plan.facts.counts.delete : 0 };
}

async function listWindow(context: DiffContext, plan: Plan, digests: PlanDigests, add: (item: Item) => void) {
  const { counts, spared = 0 } = plan.facts;
  const listed = new Set<string>();
  const { drifted, exceeded } = await measureDrift(context, plan, digests, (subject, exact) => {
    const { key } = subject.record;
    const planned = exact ?? digests.ofKey(key);
    if (!planned || listed.has(key)) return;
    listed.add(key);
    add({ subject, planned, drifted: exact ? undefined : true });
  });
  const rows =
    counts.delete + spared > 0 ? context.ledger?.each([...IN_SOURCE, "gone", "held", "delete_rejected"]) : [];
  for (const row of rows ?? []) {
    if (!digests.ofKey(row.id)) continue;
    // A record that is still in the source can leave an orphan behind under a former match value.
    for (const subject of listed.has(row.id) ? row.destinationKeys.map((match) => orphanOf(row, match, 0)) : [row]) {
      const choices = [subject.destinationKeys, ...subject.destinationKeys.map((match) => [match])];
      const planned =
        digests.ofKey(subject.id) &&
        choices.map((matches) => digests.of(signedDelete(subject.id, matches))).find(Boolean);
      if (!planned || listed.has(subject.id)) continue;
      listed.add(subject.id);
      add({ subject, planned });
    }
  }
  return { counts, drifted, outdated: exceeded };
}

/** The plan says what happens to each record. The diff adds why, and the destination what it holds now. */
async function viewsOf(context: DiffContext, plan: Plan, items: Item[]): Promise<ChangeView[]> {
  const { pipeline } = context;
  const asked = items
    .filter(({ planned }) => planned !== "insert" || plan.facts.unverified > 0)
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
  for (const [match, claims] of facts.claims) {
    const leaving = (id: string) => question.absent.some((row) => row.id === id);
    facts.claims.set(
      match,
      claims.filter(({ id }) => !leaving(id)),
    );
  }
  return items.map((item) => {
    const { subject, planned, drifted } = item;
    const change = "record" in subject ? diff(subject, facts, pipeline) : diff(subject, facts, pipeline);
    const view = changeView(pipeline, change, facts.destination);
    const op = opOfItem(item);
    const unseen =
      planned === "supersede" ? "superseded" : op === "skipped" && "state" in subject ? "still_claimed" : undefined;
    return { ...view, op, reason: view.op === op || drifted ? view.reason : unseen, drifted };
  });
}
