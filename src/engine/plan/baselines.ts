// The plan of a bulk change or an audit is bound to what the destination held, so that its apply overwrites no later edit.
import type { Existing } from "../../connectors/contract/destination.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import type { RecordChange, Write } from "../diff/change.ts";
import { mappedPart, sameValues } from "../diff/compare.ts";
import { type Facts, lookUpDestination } from "../diff/facts.ts";
import type { PlanDigests, Signed } from "./digests.ts";

/** Each record then has two digests, and a plan's row has room for so many. */
export const MOST_WITH_BASELINES = 25_000;

const keyOf = ({ candidate }: Write) => `baseline\0${candidate.record.key}`;

function signed(write: Write, existing: Existing | null): Signed {
  const values = existing && mappedPart(existing.values, Object.keys(write.candidate.record.values));
  return { key: keyOf(write), match: write.match, json: JSON.stringify(values), reason: undefined };
}

export function baselinesOf(changes: RecordChange[], before: Facts["destination"]): Signed[] {
  return changes.flatMap((change) => {
    const existing = change.action === "write" ? before.get(change.match) : undefined;
    return existing === undefined ? [] : signed(change as Write, existing);
  });
}

/** Takes back each write whose destination record is no longer as the plan saw it. */
export async function withoutLaterEdits(
  pipeline: Pipeline,
  plan: PlanDigests,
  changes: RecordChange[],
): Promise<RecordChange[]> {
  // After an unanswered request, the difference can be the plan's own write.
  const isBound = (change: RecordChange): change is Write =>
    change.action === "write" && !change.candidate.row?.unconfirmed && plan.ofKey(keyOf(change)) !== undefined;
  const matches = changes.filter(isBound).map(({ match }) => match);
  const found = await lookUpDestination(pipeline, matches, "required");
  return changes.map((change) => {
    const existing = isBound(change) ? found.get(change.match) : undefined;
    if (existing === undefined || plan.of(signed(change as Write, existing))) return change;
    if (existing && sameValues((change as Write).values, existing.values)) return change;
    const { candidate } = change;
    // A full pass tries a rejected record again, and an audited sync has more of those to come.
    if (candidate.row?.guarded?.kind === "repairs") return { action: "spare", candidate, reason: "edited_since_audit" };
    return { action: "reject", candidate, reason: "edited_after_approval" };
  });
}
