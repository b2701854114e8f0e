// What becomes of a record. Plans digest changes, runs carry them out, and pages and `syncs.explain` show them.
import type { WriteRecord } from "../../connectors/contract/destination.ts";
import type { PlanCounts } from "../../state/counts.ts";
import type { Row } from "../ledger/row.ts";
import type { Candidate } from "./candidates.ts";

/** A record that is sent. It is handed to the destination as it is. */
export interface Write extends Readonly<WriteRecord> {
  readonly action: "write";
  readonly candidate: Candidate;
  readonly op: "insert" | "update";
  /** The destination said whether it has the record. Otherwise `op` comes from the ledger. */
  readonly verified: boolean;
  /** The former match values under which it leaves a record behind. Only `mirror` deletes those. */
  readonly orphans: string[];
  /** The keys of other records that must be written again after it. */
  readonly requeue: string[];
}

/** What becomes of a record that the source has. */
export type RecordChange =
  | Write
  | ({ readonly candidate: Candidate } & Readonly<
      /** Nothing has changed since it was delivered or rejected. */
      | { action: "none"; supersededBy?: string }
      /** The ledger has never met it, and the destination already has these values. */
      | { action: "adopt" }
      | { action: "reject"; reason: string }
      | { action: "skip"; reason: "erased" | "update_only" | "insert_only" }
      /** Another record with the same match value changed later. An apply may not know which. */
      | { action: "supersede"; by: string | null }
      /** An apply leaves it to the next run, because its plan does not cover what would be done now. */
      | { action: "defer"; reason: "source_changed" | "destination_changed" }
    >);

export type KeepReason = "still_claimed" | "opted_out" | "older_than_sync" | "already_gone";

export interface Deletion {
  readonly action: "delete";
  readonly row: Row;
  /** Those of the row's destination records that are deleted. */
  readonly matches: string[];
  /** Why one of its other destination records stays, if one does. */
  readonly spared: KeepReason | undefined;
  readonly requeue: string[];
}

/** What becomes of a ledger row that the source no longer has, in `mirror`. */
export type AbsenceChange =
  Deletion | { readonly action: "keep"; readonly row: Row; readonly reason: KeepReason; readonly requeue: string[] };

export type Change = RecordChange | AbsenceChange;

export type Op = keyof PlanCounts;

/** The count that a change goes into. */
export function opOf(change: Change): Op {
  switch (change.action) {
    case "write":
      return change.candidate.record.reason === undefined ? change.op : "rejected";
    case "delete":
      return "delete";
    case "none":
    case "adopt":
      return "unchanged";
    case "reject":
      return "rejected";
    default:
      return "skipped";
  }
}

/** Why a record is not written, or not written whole. */
export function reasonOf(change: Change): string | undefined {
  if (change.action === "write") return change.candidate.record.reason;
  if (change.action === "supersede") return "superseded";
  return "reason" in change ? change.reason : undefined;
}
