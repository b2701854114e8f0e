import type { Pipeline } from "../definition/pipeline.ts";
import { formerMatches } from "../diff/candidates.ts";
import { type Change, opOf, reasonOf } from "../diff/change.ts";
import { plainValues, shownPart } from "../diff/compare.ts";
import type { Facts } from "../diff/facts.ts";
import { sourceKeyOf } from "../ledger/row.ts";
import type { ChangeView } from "../status/views.ts";

/** A change as people and agents see it, beside what the destination holds now. */
export function changeView({ target }: Pipeline, change: Change, destination: Facts["destination"]): ChangeView {
  const valuesAt = (match: string | undefined) => {
    const existing = destination.get(match ?? "");
    return existing ? shownPart(existing.values, target.fields) : undefined;
  };
  const verdict = { op: opOf(change), reason: reasonOf(change) };
  if ("row" in change) {
    const [match] = "matches" in change ? change.matches : change.row.destinationKeys;
    return { ...verdict, key: sourceKeyOf(change.row) ?? "", match, before: valuesAt(match) };
  }
  const { record, unkeyed } = change.candidate;
  return {
    ...verdict,
    key: unkeyed ? (unkeyed.sharedKey ?? "") : record.key,
    match: record.match || undefined,
    formerMatch: formerMatches(change.candidate)[0],
    before: valuesAt((change.action === "write" && change.renameFrom) || record.match),
    after: record.json === "" ? undefined : plainValues(change.action === "write" ? change.values : record.values),
    joins: (change.action === "write" && change.op === "update" && change.join.length > 0) || undefined,
  };
}
