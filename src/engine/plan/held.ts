// The plans on which held changes wait, one for each kind. Such a plan is bound to the set of held rows, and not to a cursor.
import { createHash } from "node:crypto";
import type { Services } from "../../services.ts";
import { noCounts } from "../../state/counts.ts";
import { type NewPlan, newPlan, type Plan, type PlanOrigin } from "../../state/plans.ts";
import { type HoldKind, isGuardKind, type PlanFacts } from "../../state/schema/syncs.ts";
import type { Op } from "../diff/change.ts";
import type { DiffContext } from "../diff/context.ts";
import { recent, shareOf, shareToAllow, sizeBefore } from "../diff/guards.ts";
import type { Marks } from "../diff/marks.ts";
import type { GuardedGroup } from "../ledger/census.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Row } from "../ledger/row.ts";
import { decodeMarks } from "../ledger/storage.ts";
import type { SyncState } from "../object/store.ts";
import { type PlannedIds, packContents, planDigest } from "./contents.ts";

/** A receipt can name this many of the changes. */
const MOST_NAMED = 50_000;

/** The count that each kind of held change goes into. */
export const opOfHold = {
  deletes: "delete",
  renames: "update",
  clears: "update",
  leaves: "leave",
  growth: "insert",
  repeats: "insert",
  backfill: "insert",
} as const satisfies Record<HoldKind, Op>;

export function heldRows(ledger: Ledger, kind: HoldKind): IteratorObject<Row> {
  if (kind === "deletes") return ledger.each(["held"]);
  return kind === "leaves"
    ? ledger.eachLeaving("held")
    : ledger.each(["withheld"]).filter(({ guarded }) => guarded?.kind === kind);
}

const withheld = ({ census }: Ledger, kind: HoldKind) =>
  census.guarded().filter(({ state, guarded }) => state === "withheld" && guarded.kind === kind);

/** How many destination records each kind of hold concerns. */
export function heldCounts(ledger: Ledger): Record<HoldKind, number> {
  const records = (kind: HoldKind) => withheld(ledger, kind).reduce((sum, { count }) => sum + count, 0);
  const any = ledger.count("withheld") > 0;
  return {
    deletes: ledger.census.destinationRecords("held"),
    renames: any ? records("renames") : 0,
    clears: any ? records("clears") : 0,
    leaves: ledger.census.leaving("held"),
    growth: any ? records("growth") : 0,
    repeats: any ? records("repeats") : 0,
    backfill: any ? records("backfill") : 0,
  };
}

/** For each field, in how many of these rows it would be cleared. */
export function clearedFields(groups: GuardedGroup[], marks: Marks): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { guarded, count } of groups)
    for (const field of marks.fieldsIn(decodeMarks(guarded.clearing ?? "0")))
      counts.set(field, (counts.get(field) ?? 0) + count);
  return counts;
}

/** A removal is bound to its destination records, and a write also to its values. */
function heldSet(ledger: Ledger, kind: HoldKind): string {
  const hash = createHash("sha256");
  for (const { id, destinationKeys, digest, guarded } of heldRows(ledger, kind))
    hash.update(
      JSON.stringify(
        kind === "deletes" || kind === "leaves" ? [id, destinationKeys] : [id, destinationKeys, digest, guarded],
      ),
    );
  return hash.digest("hex");
}

/** Whether the rows that are held now are exactly those that the plan was made for. */
export function coversHeld(plan: Plan, ledger: Ledger, state: SyncState): boolean {
  return plan.digest === planDigest(state, plan, heldSet(ledger, plan.kind as HoldKind));
}

export function planHeld(
  services: Services,
  context: DiffContext,
  ledger: Ledger,
  kind: HoldKind,
  origin: PlanOrigin,
): NewPlan {
  const { state } = context;
  const plan = newPlan(services, kind, origin, [], factsOf(context, ledger, kind, services.now()));
  const named = Array.from(heldRows(ledger, kind).take(MOST_NAMED), ({ id }) => id);
  const ids: PlannedIds = {
    writes: [],
    retries: kind === "deletes" || kind === "leaves" ? [] : named,
    deletes: kind === "deletes" ? named.map((id) => [id]) : [],
    leaves: kind === "leaves" ? named.map((id) => [id]) : [],
  };
  return { ...plan, digest: planDigest(state, plan, heldSet(ledger, kind)), entries: packContents(state, "", ids) };
}

function factsOf({ state, marks, pipeline }: DiffContext, ledger: Ledger, kind: HoldKind, now: number): PlanFacts {
  const count = heldCounts(ledger)[kind];
  const facts = { counts: { ...noCounts(), [opOfHold[kind]]: count }, records: 0, unverified: 0, more: false };
  if (!isGuardKind(kind)) return facts;
  const fields = [...clearedFields(withheld(ledger, kind), marks)];
  const of = sizeBefore({ state, now }, ledger, kind);
  const inDay =
    kind === "clears"
      ? Math.max(...fields.map(([field, cleared]) => cleared + recent({ state, now }, `clears:${field}`)))
      : count + recent({ state, now }, kind);
  const share = pipeline.settings[shareOf[kind]];
  return {
    ...facts,
    fields: fields.length > 0 ? Object.fromEntries(fields.map(([field, cleared]) => [field, { cleared }])) : undefined,
    cleared: fields.reduce((sum, [, cleared]) => sum + cleared, 0) || undefined,
    hold: {
      of,
      share,
      allows: Math.max(share, shareToAllow(kind, inDay, of)),
      lists: kind === "leaves" ? pipeline.lists : undefined,
    },
  };
}
