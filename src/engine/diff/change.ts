// What becomes of a record. Plans digest changes, runs carry them out, and pages and `syncs.explain` show them.
import type { WriteRecord } from "../../connectors/contract/destination.ts";
import type { PlanCounts } from "../../state/counts.ts";
import type { Guarded, Row } from "../ledger/row.ts";
import type { Candidate } from "./candidates.ts";

/** A record that is sent. It is handed to the destination as it is. */
export interface Write extends Readonly<WriteRecord> {
  readonly action: "write";
  readonly candidate: Candidate;
  readonly op: "insert" | "update";
  /** The destination said whether it has the record. Otherwise `op` comes from the ledger. */
  readonly verified: boolean;
  readonly join: string[];
  /** Its row's marks once it is written. */
  readonly marks: bigint;
  /** Set for the sync's first write to this destination record. */
  readonly origin: Row["origin"] | undefined;
  /** The row that stood for this destination record under another key. */
  readonly heirOf: Pick<Row, "firstSentAt"> | undefined;
  /** The match value that the same person had until now. */
  readonly formerly: string | undefined;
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
      | { action: "adopt"; marks: bigint }
      /** An audit would repair it, and it has been edited again since. It counts as delivered, as it did before. */
      | { action: "spare"; reason: "edited_since_audit" }
      | { action: "reject"; reason: string }
      | { action: "skip"; reason: "erased" | "update_only" | "insert_only" | "append" | "deleted_by_proposal" }
      /** A guard counts this kind of change, and decides once the run has read the whole source. */
      | { action: "queue"; guarded: Guarded }
      /** It needs a person, however few such records there are. */
      | { action: "withhold"; guarded: Guarded }
      /** Another record with the same match value changed later. An apply may not know which. */
      | { action: "supersede"; by: string | null }
      /** An apply leaves it to the next run, because its plan does not cover what would be done now. */
      | { action: "defer"; reason: "source_changed" | "destination_changed" }
    >);

export type KeepReason =
  | "still_claimed"
  | "other_sync"
  | "other_sync_unknown"
  | "changed_by_proposal"
  | "opted_out"
  | "older_than_sync"
  | "already_gone";

export interface Deletion {
  readonly action: "delete";
  readonly row: Row;
  /** Those of the row's destination records that are deleted. */
  readonly matches: string[];
  /** Why one of its other destination records stays, if one does. */
  readonly spared: KeepReason | undefined;
  readonly requeue: string[];
}

/** What becomes of a row that the source no longer has, in `mirror`. `heirs` take over its destination record. */
export type AbsenceChange =
  | Deletion
  | {
      readonly action: "keep";
      readonly row: Row;
      readonly reason: KeepReason;
      readonly requeue: string[];
      readonly heirs: string[];
    };

/** A record that has left the selection, or lost its address, is taken off the lists that the sync put it on. */
export interface Leave {
  readonly action: "leave";
  readonly row: Row;
  readonly matches: string[];
  readonly lists: string[];
  /** If another sync keeps it on some other lists: its marks once it has left these. */
  readonly sharedMarks: bigint | undefined;
  /** The keys that had these match values when they vanished from the source. One that returns joins the lists again. */
  readonly displaced: string[];
}

/** `stay`: it leaves no list, and its membership changes by `next`. Without that, the next run asks again. */
export type ListChange =
  Leave | { readonly action: "stay"; readonly row: Row; readonly next?: "stay" | "share" | "leave" };

export type Change = RecordChange | AbsenceChange | ListChange;

export type Op = keyof PlanCounts;

/** The count that a change goes into. */
export function opOf(change: Change): Op {
  switch (change.action) {
    case "write":
      return change.candidate.record.reason === undefined ? change.op : "rejected";
    case "delete":
      return "delete";
    case "leave":
      return "leave";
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

/** The former match values under which a change leaves a destination record behind. */
export function orphansOf(change: RecordChange): string[] {
  if (change.action === "write") return change.orphans;
  const { row, record } = change.candidate;
  return isNotFollowed(change) && !row?.destinationKeys.includes(record.match) ? (row?.destinationKeys ?? []) : [];
}

/** The sync does not create the destination record, so a record that has moved there is not followed. */
export const isNotFollowed = (change: RecordChange) =>
  change.action === "skip" && (change.reason === "update_only" || change.reason === "deleted_by_proposal");
