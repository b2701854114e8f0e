// A run in progress, as its sync's object stores it.
import type { Actor } from "../../security/caller.ts";
import type { RunCounts } from "../../state/counts.ts";
import type { PlanKind } from "../../state/schema/syncs.ts";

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
  /** Reads each scope from its cursor, and delivers what changed. `ahead` is a checkpoint that waits for open jobs. */
  | { name: "scanning"; scopesDone: string[]; ahead?: Checkpoint }
  /** Fetches and delivers the records that are due, wherever the cursor stands. */
  | { name: "retrying"; search?: SearchPosition }
  /** Reads a source that has no lookup once more, before any record counts as absent from it. */
  | { name: "searching"; search?: SearchPosition }
  /** Ends a full pass, by marking the records that it did not meet as gone. */
  | { name: "sweeping" }
  /** Works out which of the gone records would really be deleted, and holds them if they are too many. */
  | { name: "guarding"; after?: string }
  | { name: "deleting"; after?: string }
  /** Delivers the records that became due because another with the same match value left. */
  | { name: "repairing"; search?: SearchPosition }
  | { name: "finished" };

export type PhaseName = Phase["name"];
export type PhaseOf<Name extends PhaseName> = Extract<Phase, { name: Name }>;

/** An ordinary run, the apply of a plan that read a window, or the apply of held deletes. */
type RunKind = "run" | "window" | "deletes";

/** Every legal change of phase: for each phase, the one that follows it in each kind of run. */
export const phaseAfter: Record<PhaseName, Partial<Record<RunKind, PhaseName>>> = {
  starting: { run: "scanning", window: "scanning", deletes: "searching" },
  scanning: { run: "retrying", window: "searching" },
  retrying: { run: "searching" },
  searching: { run: "sweeping", window: "sweeping", deletes: "deleting" },
  sweeping: { run: "guarding", window: "guarding" },
  guarding: { run: "deleting", window: "deleting" },
  deleting: { run: "repairing", window: "finished", deletes: "finished" },
  repairing: { run: "finished" },
  finished: {},
};

/** The only way in which a run's phase changes. */
export function advancePhase(run: ActiveRun): void {
  const kind = !run.plan ? "run" : run.plan.kind === "deletes" ? "deletes" : "window";
  const name = phaseAfter[run.phase.name][kind];
  if (!name) throw new Error(`No phase follows ${run.phase.name} in a run of the kind ${kind}.`);
  run.phase = name === "scanning" ? { name, scopesDone: [] } : { name };
}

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
  read: number;
  total?: number;
  attempts: Attempts;
  /** When it last moved a cursor or finished with a record. */
  progressAt?: number;
  wait?: { reason: string; until: number };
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
  /** The id of the last ledger row that the sweep has passed. */
  sweptTo?: string;
}
