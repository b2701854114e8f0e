// A run's use of the diff: it asks what it must, decides, and under a plan keeps to that plan.
import type { Candidate } from "../../diff/candidates.ts";
import type { AbsenceChange, RecordChange } from "../../diff/change.ts";
import { diff } from "../../diff/diff.ts";
import { type Facts, gatherFacts } from "../../diff/facts.ts";
import { diffInOrder } from "../../diff/sequence.ts";
import type { Row } from "../../ledger/row.ts";
import { permit, permitsAbsence } from "../../plan/permit.ts";
import type { Slice } from "../slice.ts";

export async function diffBatch(slice: Slice, candidates: Candidate[], sharesMatch: boolean): Promise<RecordChange[]> {
  const { planned, pipeline } = slice;
  const facts = await gatherFacts(slice, { candidates }, "required");
  const changes = diffInOrder(candidates, facts, pipeline, sharesMatch);
  return planned ? changes.map((change) => permit(planned, change)) : changes;
}

/** A delete that the plan does not cover is left out, and its row waits for the next run. */
export async function diffAbsentRows(slice: Slice, absent: Row[], claims?: Facts["claims"]): Promise<AbsenceChange[]> {
  const { planned, pipeline } = slice;
  const facts = await gatherFacts(slice, { absent, claims }, "required");
  const changes = absent.map((row) => diff(row, facts, pipeline));
  return planned ? changes.filter((change) => permitsAbsence(planned, change)) : changes;
}
