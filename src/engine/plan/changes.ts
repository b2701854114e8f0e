import type { Pipeline } from "../definition/pipeline.ts";
import type { Entry } from "../diff/diff.ts";
import type { Found } from "../diff/existing.ts";
import type { Row } from "../ledger/ledger.ts";
import type { ChangeView } from "../status/views.ts";
import { existingOf, mappedPart, plainValues } from "./compare.ts";
import type { Op } from "./entries.ts";

/** One record of a plan, before the destination's side is added. */
export type Change = { op: Op; reason?: string; drifted?: boolean } & ({ entry: Entry } | { row: Row });

export function matchesOf(change: Change): string[] {
  if ("row" in change) return change.row.placed;
  const { match, row } = change.entry;
  return match === "" ? [] : [match, ...(row?.placed ?? [])];
}

export function changeView({ target }: Pipeline, change: Change, found: Found | undefined): ChangeView {
  const { op, reason, drifted } = change;
  const { key, match } = "row" in change ? { key: change.row.key, match: change.row.placed[0] } : change.entry;
  const existing = "row" in change ? found?.get(match ?? "") : existingOf(change.entry, found);
  return {
    op,
    key: key.replace(/^\p{Cc}/u, ""),
    match: match || undefined,
    before: existing ? mappedPart(existing.values, target.fields) : undefined,
    after: "entry" in change && change.entry.json !== "" ? plainValues(change.entry.values) : undefined,
    reason,
    drifted,
  };
}
