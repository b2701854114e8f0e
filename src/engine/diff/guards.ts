// The limits past which a run's changes wait for a person. One rule serves every kind of change.

import type { GuardKind } from "../../state/schema/syncs.ts";
import { DAY_MS, HOUR_MS } from "../../time.ts";
import type { Settings } from "../definition/settings.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Guarded } from "../ledger/row.ts";
import { encodeMarks } from "../ledger/storage.ts";
import type { SyncState } from "../object/store.ts";
import { type Candidate, isSendable } from "./candidates.ts";
import { followsPeople } from "./identity.ts";
import { admissionOf, clearsOf } from "./payload.ts";
import type { Rules } from "./rules.ts";

/** The setting that bounds each kind, as a share of the records that the sync had 24 hours ago. */
export const shareOf = {
  deletes: "deleteShare",
  renames: "renameShare",
  clears: "clearShare",
  leaves: "leaveShare",
  growth: "growthShare",
} as const satisfies Record<GuardKind, keyof Settings>;

export const LEAST_HELD = 5;
const LEAST_GROWTH = 1000;

/**
 * What is counted by the hour. A kind counts the changes that no person approved, and clears count for each field.
 * `removed` and `unlisted` count all deletes and all leaves, which tells how large the sync was before them.
 */
export type Activity = GuardKind | `clears:${string}` | "removed" | "unlisted";

type Clocked = { state: Pick<SyncState, "activity" | "loadedAt" | "grownAt">; now: number };

/** How many were counted within the last 24 hours. */
export function recent({ state, now }: Clocked, name: Activity): number {
  const since = Math.floor(now / HOUR_MS) - 24;
  return state.activity.reduce((sum, [hour, counts]) => sum + (hour >= since ? (counts[name] ?? 0) : 0), 0);
}

export function tally({ state, now }: Clocked, name: Activity, count = 1): void {
  const hour = Math.floor(now / HOUR_MS);
  if (count === 0) return;
  if (state.activity.at(-1)?.[0] !== hour)
    state.activity = [...state.activity.filter(([at]) => at >= hour - 24), [hour, {}]];
  const counts = state.activity.at(-1)?.[1] as Record<string, number>;
  counts[name] = (counts[name] ?? 0) + count;
}

/** The time at which the sync's size is taken. What a person approved since, such as a first load, counts as there already. */
export function baselineTime({ state, now }: Clocked, kind: GuardKind): number {
  return Math.max(now - DAY_MS, state.loadedAt ?? now, kind === "growth" ? (state.grownAt ?? 0) : 0);
}

/** How many destination records the sync had at that time. For leaves, how many it had on its lists. */
export function sizeBefore(clocked: Clocked, { census }: Ledger, kind: GuardKind): number {
  const listed = kind === "leaves";
  return census.size(baselineTime(clocked, kind), listed) + recent(clocked, listed ? "unlisted" : "removed");
}

/** Whether `count` changes of one kind within 24 hours need a person. `size` costs a scan, so it is asked for last. */
export function passesGuard(kind: GuardKind, count: number, size: () => number, settings: Settings): boolean {
  const least = kind === "growth" ? LEAST_GROWTH : kind === "deletes" ? settings.deleteCount : LEAST_HELD;
  return count > least && count > settings[shareOf[kind]] * size();
}

/** The share that would have let `count` of `size` through, with a tenth to spare. */
export function shareToAllow(kind: GuardKind, count: number, size: number): number {
  const share = Math.ceil((11 * count) / Math.max(size, 1)) / 10;
  return kind === "growth" ? share : Math.min(share, 1);
}

/**
 * What the guards count a record's change as, if it must wait for them. The approval of a draft covers the new
 * records of its first load, but not what that does to records past its plan. An opt-out never waits.
 */
export function guardedAs(
  candidate: Candidate,
  rules: Rules,
  run: { isFirstLoad: boolean; mayGrow(): boolean },
): Guarded | undefined {
  const { record, row } = candidate;
  if (!isSendable(candidate) || (row && admissionOf(candidate))) return undefined;
  const { mode } = rules.pipeline.settings;
  // A change that was sent and did not land has passed its guard, so nobody is asked about it again.
  const hasPassed = row?.digest === record.digest && row.route !== "batch";
  if (!row?.destinationKeys.length)
    return hasPassed || run.isFirstLoad || record.optsOut || mode === "update_only" || run.mayGrow()
      ? undefined
      : { kind: "growth" };
  const isMoving = !row.destinationKeys.includes(record.match);
  // A record that moves can take over another's destination record. The phase `admitting` finds out what that holds.
  const delivered = isMoving ? rules.marks.mapped : row.marks;
  const clears = mode === "insert_only" ? 0n : clearsOf(candidate, delivered, rules) & ~rules.marks.constantNull;
  const clearing = clears === 0n ? undefined : encodeMarks(clears);
  if (isMoving && !hasPassed && followsPeople(mode) && !record.optsOut) return { kind: "renames", clearing };
  return clearing ? { kind: "clears", clearing } : undefined;
}
