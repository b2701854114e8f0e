// A run's use of the diff: it queues what a guard counts, asks what it must, decides, and under a plan keeps to that plan.

import { heldOutright } from "../../diff/appending.ts";
import type { Candidate } from "../../diff/candidates.ts";
import type { AbsenceChange, ListChange, RecordChange } from "../../diff/change.ts";
import { diff, diffLists } from "../../diff/diff.ts";
import { type Claims, gatherFacts } from "../../diff/facts.ts";
import { guardedAs } from "../../diff/guards.ts";
import { withoutContact } from "../../diff/no-contact.ts";
import { admissionOf } from "../../diff/payload.ts";
import { diffInOrder } from "../../diff/sequence.ts";
import type { Row } from "../../ledger/row.ts";
import { withoutLaterEdits } from "../../plan/baselines.ts";
import { permit, permitsRemoval, plansWrite } from "../../plan/permit.ts";
import { mayGrow } from "../guard.ts";
import type { Slice } from "../slice.ts";
import { appliesHold } from "../state.ts";

export async function diffBatch(slice: Slice, batch: Candidate[], sharesMatch: boolean): Promise<RecordChange[]> {
  const { planned, baselines } = slice;
  const run = { isFirstLoad: slice.isFirstLoad, mayGrow: () => mayGrow(slice) };
  const isHeldApply = appliesHold(slice.run);
  const waiting: RecordChange[] = [];
  const candidates: Candidate[] = [];
  const noContact = await withoutContact(slice.pipeline, batch);
  for (const candidate of batch) {
    const outright = heldOutright(candidate, slice.pipeline, slice.syncedAt);
    const guarded = !outright && !isHeldApply && guardedAs(candidate, slice, run);
    // Nobody is asked about an event that cannot be sent.
    if (noContact?.has(candidate.record.match)) candidates.push(candidate);
    else if (outright) waiting.push({ action: "withhold", candidate, guarded: outright });
    // A person approved held records with the values that they had when they were held.
    else if (isHeldApply && !candidate.erased && !admissionOf(candidate))
      waiting.push({ action: "defer", candidate, reason: "source_changed" });
    else if (guarded && (!planned || plansWrite(planned, candidate)))
      waiting.push({ action: "queue", candidate, guarded });
    else candidates.push(candidate);
  }
  const facts = await gatherFacts(slice, { candidates, noContact }, "required");
  const changes = diffInOrder(candidates, facts, slice, sharesMatch);
  const inPlan = planned ? changes.map((change) => permit(planned, change)) : changes;
  const permitted = baselines ? await withoutLaterEdits(slice.pipeline, baselines, inPlan) : inPlan;
  await slice.overrides?.follow(permitted.flatMap(moveOfPerson));
  return waiting.length === 0 ? permitted : [...waiting, ...permitted];
}

function moveOfPerson(change: RecordChange) {
  if (change.action !== "write" || change.formerly === undefined) return [];
  return { from: change.formerly, to: change.match, values: change.candidate.record.values };
}

/** A removal that the plan does not cover is left out, and its row waits for the next run. */
function keepToPlan<Removal extends AbsenceChange | ListChange>({ planned }: Slice, changes: Removal[]): Removal[] {
  return planned ? changes.filter((change) => permitsRemoval(planned, change)) : changes;
}

export async function diffAbsentRows(slice: Slice, absent: Row[], claims: Claims): Promise<AbsenceChange[]> {
  const facts = await gatherFacts(slice, { absent, claims }, "required");
  return keepToPlan(
    slice,
    absent.map((row) => diff(row, facts, slice)),
  );
}

export function diffLeavingRows(slice: Slice, rows: Row[], claims: Claims): ListChange[] {
  return keepToPlan(
    slice,
    rows.map((row) => diffLists(row, claims, slice)),
  );
}
