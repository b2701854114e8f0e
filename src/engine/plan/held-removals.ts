// Someone can opt out or come back while removals wait, so their page diffs them again. Its approval binds what it showed.
import { sha256 } from "../../records/sha256.ts";
import { byScope } from "../../state/cursors.ts";
import type { AbsenceChange, KeepReason, ListChange } from "../diff/change.ts";
import type { DiffContext, Snapshot } from "../diff/context.ts";
import { diff, diffLists } from "../diff/diff.ts";
import { gatherFacts } from "../diff/facts.ts";
import { searchFor } from "../diff/in-source.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { advance } from "../ledger/row.ts";
import { heldRows } from "./held.ts";
import { LOOKUP_REQUESTS, MOST_DELETES } from "./predict.ts";

/** The ids of held rows that stay, each with the reason if it was to be deleted. */
export type Spared = Map<string, KeepReason | undefined>;

export interface HeldRemovals {
  /** What would become of the first of the held rows now. */
  changes: (AbsenceChange | ListChange)[];
  /** Those that would stay, and a hash of their ids if there are any. */
  spared: Spared;
  sparedHash: string | undefined;
}

export async function diffHeldRemovals(
  given: DiffContext,
  { cursors }: Snapshot,
  kind: "deletes" | "leaves",
): Promise<HeldRemovals> {
  const context = { ...given, searchAhead: searchFor(given, byScope(cursors), false) };
  const absent = context.ledger ? [...heldRows(context.ledger, kind).take(MOST_DELETES)] : [];
  const facts = await gatherFacts(context, { absent }, { maxRequests: kind === "deletes" ? LOOKUP_REQUESTS : 0 });
  const changes = absent.map((row) =>
    kind === "deletes" ? diff(row, facts, context) : diffLists(row, facts, context),
  );
  const spared: Spared = new Map();
  for (const change of changes)
    if (change.action === "keep" || change.action === "stay")
      spared.set(change.row.id, change.action === "keep" ? change.reason : undefined);
  return { changes, spared, sparedHash: spared.size > 0 ? sha256(JSON.stringify([...spared.keys()])) : undefined };
}

/** Takes spared rows out of their hold, so that its apply passes them by. The receipt gives a row's reason. */
export const unholdSpared = {
  deletes(ledger: Ledger, spared: Spared) {
    const rows = [...ledger.find([...spared.keys()]).values()].filter(({ state }) => state === "held");
    ledger.put(rows.map((row) => advance(row, "unhold", { reason: spared.get(row.id) })));
  },
  leaves: (ledger: Ledger, spared: Spared) => ledger.changeMembership("unhold", [...spared.keys()]),
};
