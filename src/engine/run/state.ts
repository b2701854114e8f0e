// A run in progress, as its sync's object stores it.
import type { Actor } from "../../security/caller.ts";
import type { RunCounts } from "../../state/counts.ts";
import type { PlanKind, ReadBack } from "../../state/schema/syncs.ts";

/** Where a scope's cursor may go once every record before it is in the ledger. */
export interface Checkpoint {
  scope: string;
  cursor: string;
  /** The scope has been read to its end. */
  done: boolean;
  /** The rows read since the checkpoint before, and how many of them needed nothing. */
  read: number;
  unchanged: number;
}

/** How far a source that has no lookup has been searched. `handled` is the run's count of records when that began. */
export interface SearchPosition {
  scope: number;
  cursor?: string;
  handled: number;
}

export type Phase =
  /** Decides whether the run is a full pass. */
  | { name: "starting" }
  /**
   * Reads each scope from its cursor, and delivers what changed. `ahead` is a checkpoint that waits for open jobs.
   * `counted` has the key hashes of the records that were dealt with past the last checkpoint, and will be read again.
   */
  | { name: "scanning"; scopesDone: string[]; ahead?: Checkpoint; counted?: number[] }
  /** Reads the changed rows that the filter leaves out, since those must leave the sync's lists. */
  | { name: "filtering" }
  /** Fetches and delivers the records that are due, wherever the cursor stands. */
  | { name: "retrying"; search?: SearchPosition }
  /** Counts the queued changes, and admits or holds them. `known` counts the moves to a value that another key had. */
  | { name: "admitting"; after?: string; known?: number }
  /** Fetches and delivers the admitted changes. */
  | { name: "sending"; search?: SearchPosition }
  /** Reads a source that has no lookup once more, before any record counts as absent from it. */
  | { name: "searching"; search?: SearchPosition }
  /** Ends a full pass, by marking the records that it did not meet as gone. */
  | { name: "sweeping"; after?: string }
  /** Works out which of the gone records would really be deleted, and holds them if they are too many. */
  | { name: "guarding_deletes"; after?: string }
  | { name: "deleting" }
  /** The same for the records that are to leave the lists. */
  | { name: "guarding_lists"; after?: string }
  | { name: "leaving" }
  /** Delivers the records that became due because another with the same match value left. */
  | { name: "repairing"; search?: SearchPosition }
  /** Reads a sample of a draft's first records back from the destination. */
  | { name: "reading_back" }
  /** Compares a part of the source with the destination, if the definition asks for that and it is due. */
  | { name: "auditing" }
  /** Puts back the kept values, from the newest pack down. `counted` is the pack whose untouched records are counted. */
  | { name: "undoing"; before?: number; counted?: number }
  | { name: "finished" };

export type PhaseName = Phase["name"];
export type PhaseOf<Name extends PhaseName> = Extract<Phase, { name: Name }>;

const AFTER_SCAN = [
  "admitting",
  "sending",
  "searching",
  "sweeping",
  "guarding_deletes",
  "deleting",
  "guarding_lists",
  "leaving",
] as const;
const HELD_WRITES = ["starting", "admitting", "sending", "finished"] as const;

/** Every legal change of phase: the phases of an ordinary run, and of the apply of each kind of plan, in order. */
export const phasesOf: Record<"run" | PlanKind, readonly PhaseName[]> = {
  run: [
    "starting",
    "scanning",
    "filtering",
    "retrying",
    ...AFTER_SCAN,
    "repairing",
    "reading_back",
    "auditing",
    "finished",
  ],
  draft: ["starting", "scanning", ...AFTER_SCAN, "reading_back", "finished"],
  window: ["starting", "scanning", ...AFTER_SCAN, "finished"],
  deletes: ["starting", "searching", "deleting", "finished"],
  leaves: ["starting", "leaving", "finished"],
  undo: ["starting", "undoing", "finished"],
  audit: ["starting", "admitting", "sending", "reading_back", "finished"],
  renames: HELD_WRITES,
  clears: HELD_WRITES,
  growth: HELD_WRITES,
  repeats: HELD_WRITES,
  backfill: HELD_WRITES,
};

/** The only way in which a run's phase changes. */
export function advancePhase(run: ActiveRun): void {
  const phases = phasesOf[run.plan?.kind ?? "run"];
  const name = phases[phases.indexOf(run.phase.name) + 1];
  if (!name) throw new Error(`No phase follows ${run.phase.name}.`);
  run.phase = name === "scanning" ? { name, scopesDone: [] } : { name };
}

export const isPast = ({ phase }: ActiveRun, name: PhaseName) =>
  phasesOf.run.indexOf(phase.name) > phasesOf.run.indexOf(name);

/** Whether the run applies a plan that reads no window: held changes, an undo or an audit. */
export const appliesHold = ({ plan }: ActiveRun) =>
  plan !== undefined && plan.kind !== "draft" && plan.kind !== "window";

/** Whether the run reads its source to the end before it deletes, renames or unlists anything. */
export const readsToEnd = ({ plan }: ActiveRun) => !plan || plan.reachesEnd;

/** Whether a person has seen every change that the run can make, so that no guard holds or counts any. */
export const isApproved = ({ plan }: ActiveRun) => plan !== undefined && plan.kind !== "window";

export interface Trigger {
  by: Actor;
  full?: boolean;
}

/** What an apply knows of its plan. */
export interface AppliedPlan {
  id: string;
  kind: PlanKind;
  /** Where each scope's window goes on, and how many of its rows are left. */
  windows: Record<string, { cursor: string; left: number }>;
  /** How many records the check before the run found drifted. */
  drifted: number;
  /** Each scope with the version of its cursor that the plan read. */
  versions: [string, number | null][];
  /** How many writes and deletes it counted. */
  writes: number;
  reachesEnd: boolean;
  sourceSize?: number;
  /** The instant that the plan counted its relative times from. */
  asOf?: number;
  /** For how many days its approver asked to keep old values. */
  undoDays?: number;
  /** For an undo: the run that it undoes. */
  undoes?: string;
  /** For an audit: a row with this sequence number or a higher one has been delivered anew since. */
  auditedBelow?: number;
}

/** What the retry policy counts. The counts are of slices in a row that made no progress. */
export interface Attempts {
  failures: number;
  crashes: number;
  waits: number;
  /** Failed batches are bisected, to find poison records. */
  isolating: boolean;
}

export interface ActiveRun extends Trigger {
  id: string;
  revisionId: string;
  startedAt: number;
  phase: Phase;
  plan?: AppliedPlan;
  /** Ledger rows from this sequence number on were written by this run, and are not counted twice. */
  firstSequence: number;
  counts: RunCounts;
  /** The schedule started it, and not a person, an agent or a webhook. */
  isScheduled?: boolean;
  /** It began a full pass, and so tried every rejected record again. */
  isFullPass?: boolean;
  read: number;
  total?: number;
  readBack?: ReadBack;
  attempts: Attempts;
  /** When it last moved a cursor or finished with a record. */
  progressAt?: number;
  /** With `queuedAt` it waits for its turn, for which no time is known, and `until` is when it last said so. */
  wait?: { reason: string; until: number; queuedAt?: number };
}

/** A read of every scope from its starting point. It can span runs. */
export interface Pass {
  startedAt: number;
  /** Ledger rows with a lower ordinal are older than the pass, and absent unless it meets them. */
  ordinals: number;
  scopesDone: string[];
  read: number;
  /** About how many rows it will read, where the source can tell. */
  total?: number;
}
