import type { Services } from "../../services.ts";
import type { Plan } from "../../state/plans.ts";
import type { Revision } from "../../state/schema/syncs.ts";
import { diff } from "../diff/diff.ts";
import { findSome } from "../diff/existing.ts";
import { loadSnapshot, type Reading, withReading } from "../diff/snapshot.ts";
import { State } from "../ledger/ledger.ts";
import type { Store } from "../object/store.ts";
import type { ReviewView } from "../status/views.ts";
import { type Change, changeView, matchesOf } from "./changes.ts";
import { deleteSubject, type Op } from "./entries.ts";
import { coversHeld } from "./held.ts";
import { reread } from "./reread.ts";
import { openEntries } from "./verify.ts";

const REVIEW_PAGE = 50;
/** What an approver most needs to see comes first. */
const ORDER: Op[] = ["delete", "update", "insert", "rejected", "skipped", "unchanged"];

export interface ReviewRequest {
  search?: string;
  op?: Op;
  page: number;
}

export type Review = Pick<ReviewView, "changes" | "matching" | "drifted">;

/** One page of a plan's records, with live values from both sides, checked against its digests. */
export async function review(
  services: Services,
  store: Store,
  plan: Plan,
  revision: Revision,
  request: ReviewRequest,
): Promise<Review> {
  return withReading(services, store, await loadSnapshot(services, plan.syncId), revision, async (reading) => {
    const search = request.search?.trim().toLowerCase() ?? "";
    const end = request.page * REVIEW_PAGE;
    const groups = new Map<Op, Change[]>(ORDER.map((op) => [op, []]));
    let matching = 0;
    const add = (change: Change) => {
      const text = () =>
        ("row" in change ? [change.row.key, ...change.row.placed] : [change.entry.key, change.entry.json]).join(" ");
      if ((request.op ?? change.op) !== change.op || (search && !text().toLowerCase().includes(search))) return;
      matching++;
      const group = groups.get(change.op) as Change[];
      if (group.length < end) group.push(change);
    };
    const drifted =
      plan.kind === "deletes" ? listHeld(reading, plan, add) : await listWindow(services, store, reading, plan, add);

    const shown = [...groups.values()].flat().slice(end - REVIEW_PAGE, end);
    // The ledger knows a renamed record's former match value, under which the destination still has it.
    diff(
      reading,
      shown.flatMap((change) => ("entry" in change ? [change.entry] : [])),
    );
    const asked = shown.filter(({ op }) => op !== "insert" || plan.facts.unverified > 0).flatMap(matchesOf);
    // One record is looked up in any case, so that a destination which is down shows as down.
    const found = await findSome(
      reading.pipeline,
      asked.length > 0 ? asked : shown.slice(0, 1).flatMap(matchesOf),
      2 * REVIEW_PAGE,
    );
    return { changes: shown.map((change) => changeView(reading.pipeline, change, found)), matching, drifted };
  });
}

function listHeld({ ledger, state }: Reading, plan: Plan, add: (change: Change) => void): number {
  for (const row of ledger?.each([State.held]) ?? []) add({ row, op: "delete" });
  return ledger && coversHeld(plan, ledger, state) ? 0 : plan.facts.counts.delete;
}

async function listWindow(
  services: Services,
  store: Store,
  reading: Reading,
  plan: Plan,
  add: (change: Change) => void,
): Promise<number> {
  const digests = await openEntries(services, store, plan);
  const listed = new Set<string>();
  const { drifted } = await reread(reading, plan, digests, (entry, op) => {
    const planned = op ?? digests.opOfKey(entry.key);
    if (!planned || listed.has(entry.key)) return;
    listed.add(entry.key);
    add({ entry, op: planned, reason: entry.reason, drifted: op ? undefined : true });
  });
  if (plan.facts.counts.delete + plan.facts.counts.skipped > 0 && reading.pipeline.settings.mode === "mirror") {
    for (const row of reading.ledger?.each("all") ?? []) {
      const op = !listed.has(row.key) && digests.opOfKey(row.key) && digests.opOf(deleteSubject(row));
      if (op) add({ row, op });
    }
  }
  return drifted;
}
