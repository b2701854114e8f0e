import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Notice } from "../../connectors/contract/destination.ts";
import type { Creation } from "../../connectors/contract/provisioner.ts";
import type { PublicError } from "../../errors.ts";
import type { Actor } from "../../security/caller.ts";
import type { PlanCounts, RunCounts, RunStatus } from "../counts.ts";
import type { Definition } from "../definition.ts";

/** What the names in a definition stood for when it was planned. */
export interface Resolution {
  /** The entries that `*` adds to the mapping. */
  otherFields?: Record<string, string>;
  /** The destination's options with lists by id. */
  options?: Record<string, unknown>;
  /** The id of each list that is given by name, or null for one that is yet to be created. */
  lists?: Record<string, string | null>;
}

/** Says that a revision goes back to an earlier one. */
export interface Revert {
  /** The earlier one's number in the history. */
  revision: number;
  /** The fields that only later revisions wrote: `clearable` if it leaves them alone, and `clears` if it maps null to them. */
  clearable?: string[];
  clears?: string[];
}

/** One saved definition, with what was resolved when it was saved. */
export interface Revision {
  id: string;
  definition: Definition;
  key: string;
  cursorField?: string;
  matchOn: string;
  /** Set where `matchOn` names several fields. */
  matchFields?: string[];
  /** `startFrom` as an instant. */
  since?: string;
  /** Its mapping gets a file's text as written. Without this, only the entries that say how to read a cell do. */
  keepsSpelling?: boolean;
  /** Each scope's starting point. Kept here so that a first run can store it before it reaches any provider. */
  starts: Record<string, string>;
  savedBy?: Actor;
  revert?: Revert;
  /** For a live revision, the plan whose apply made it live. */
  approvedPlan?: string;
  /** Stored by the apply of that plan. Read it with `resolutionOf`. */
  resolution?: Resolution & { planId: string };
  /** For a live revision, when it went live. */
  liveAt?: number;
}

/** The kinds of change that a guard can hold for a person. */
export const guardKinds = ["deletes", "renames", "clears", "leaves", "growth"] as const;
export type GuardKind = (typeof guardKinds)[number];

/** An append holds these however few they are: records whose request got no answer, and old events. */
export const outrightKinds = ["repeats", "backfill"] as const;

export const holdKinds = [...guardKinds, ...outrightKinds] as const;
export type HoldKind = (typeof holdKinds)[number];

export const isGuardKind = (kind: string): kind is GuardKind => guardKinds.some((each) => each === kind);

export type Health = "healthy" | "degraded" | "waiting" | "failing" | "stalled";

export const syncs = sqliteTable("syncs", {
  /** Also names the sync's object. */
  id: text("id").primaryKey(),
  name: text("name").notNull().unique(),
  leaseId: text("lease_id").notNull(),
  live: text("live", { mode: "json" }).$type<Revision>(),
  draft: text("draft", { mode: "json" }).$type<Revision>(),
  /** The newest lease owner. Every write of a run checks it inside the statement. */
  epoch: integer("epoch").notNull().default(0),
  nextRunAt: integer("next_run_at"),
  /** With `through`, it is the approver of an undo, and the apply of a draft resumes the sync. */
  pausedBy: text("paused_by", { mode: "json" }).$type<Actor & { through?: "undo" }>(),
  activeRunId: text("active_run_id"),
  lastRunId: text("last_run_id"),
  syncedAt: integer("synced_at"),
  /** The number of consecutive failed runs that made no progress. */
  stuckRuns: integer("stuck_runs").notNull().default(0),
  health: text("health").$type<Health>().notNull().default("healthy"),
  /** The health that the webhook last heard of. */
  announced: text("announced").$type<Health>().notNull().default("healthy"),
  createdAt: integer("created_at").notNull(),
  /** How many records stood rejected when the last run ended. */
  rejected: integer("rejected").notNull().default(0),
  /** The kinds of change that waited for a person when the last run ended. */
  holds: text("holds", { mode: "json" }).$type<HoldKind[]>().notNull().default([]),
  /** Set while records that were read back differ from what was sent: the fields, or none if whole records are missing. */
  lostFields: text("lost_fields", { mode: "json" }).$type<string[]>(),
});

/** Every revision that went live, as it was approved. */
export const approvedRevisions = sqliteTable(
  "approved_revisions",
  {
    syncId: text("sync_id")
      .notNull()
      .references(() => syncs.id, { onDelete: "cascade" }),
    /** Counts from 1 within its sync. */
    number: integer("number").notNull(),
    /** Copied from the plan, which is not kept as long. Null if that was gone when the history began. */
    approvedBy: text("approved_by", { mode: "json" }).$type<Actor>(),
    approvedAt: integer("approved_at"),
    revision: text("revision", { mode: "json" }).$type<Revision>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.syncId, table.number] })],
);

export const cursors = sqliteTable(
  "cursors",
  {
    id: text("id").primaryKey(),
    syncId: text("sync_id").notNull(),
    scope: text("scope").notNull(),
    value: text("value").notNull(),
    version: integer("version").notNull(),
    movedAt: integer("moved_at").notNull(),
  },
  (table) => [uniqueIndex("cursors_scope").on(table.syncId, table.scope)],
);

/** The part of one scope that a plan covers. */
export interface PlanWindow {
  scope: string;
  /** The cursor's version when it was read. A draft has no cursor yet. */
  version: number | null;
  from: string;
  to: string;
  records: number;
}

/** How many values of one field a plan sets where there was none, changes and clears. */
export interface FieldCounts {
  set?: number;
  changed?: number;
  cleared?: number;
}

/** Why changes are held. */
export interface HoldFacts {
  /** How many destination records the sync had 24 hours ago. */
  of: number;
  /** The guard's share, and the share that would let such changes through. */
  share: number;
  allows: number;
  /** The lists that the records would leave. */
  lists?: string[];
}

/** What a dry run found, beside its digests. */
export interface PlanFacts {
  counts: PlanCounts;
  /** For each reason code, how many records it rejects. */
  rejectedBy?: Record<string, number>;
  /** For each reason code, how many invalid values it leaves out. */
  invalidBy?: Record<string, number>;
  fields?: Record<string, FieldCounts>;
  /** How many of the skipped records have left the source and stay at the destination. */
  spared?: number;
  /** The source rows that it read. */
  records: number;
  /** What was asked for, so that the same plan can be made again. */
  scope?: string;
  limit?: number;
  hold?: HoldFacts;
  /** The kinds of its changes that pass a guard, and that its apply would therefore hold. */
  willHold?: HoldKind[];
  /** How many of the events that it sends are over a day old. */
  oldEvents?: number;
  /** How many of its inserts are buyers who were blocked until they consent, and become mailable. */
  unblocked?: number;
  /** How many of its writes put a record on a list. */
  joins?: number;
  /** How many of its updates replace no value, since they only fill empty fields or join lists. */
  additive?: number;
  /** What its writes bring about at the destination beside the records. */
  sideEffects?: Notice[];
  /** For a draft: the live syncs that write the same. */
  overlaps?: Overlap[];
  unverified: number;
  collisions?: number;
  cleared?: number;
  more: boolean;
  sourceSize?: number;
  /** The instant that its relative times are counted from, if it has any. */
  asOf?: number;
  /** For a draft: what its apply creates first, and what its names stand for. */
  creates?: Creation[];
  resolution?: Resolution;
  /** For an undo: the run that it undoes. */
  undoes?: string;
  /** For an audit: where it began, where the next goes on, and the first sequence number that is newer than it. */
  audit?: { from?: AuditPosition; next?: AuditPosition; sequence: number };
}

export interface AuditPosition {
  scope: string;
  cursor: string;
}

/** How many of the records that were read back arrived as they were sent, and in which fields the others differ. */
export interface ReadBack {
  checked: number;
  asSent: number;
  fields?: string[];
}

/** Another live sync that writes the same fields, or sends the same events. */
export interface Overlap {
  sync: string;
  /** Those that it uses, which decide who may learn its name. */
  connections: string[];
  kind: "fields" | "events";
  /** Empty for events whose names only the records tell. */
  names: string[];
}

/**
 * `draft`: its apply makes the draft live. `window`: the next records of a live sync. `undo`: puts back what a run
 * changed. `audit`: repairs what was edited or deleted at the destination. Any other: held changes.
 */
export const planKinds = ["draft", "window", "undo", "audit", ...holdKinds] as const;
export type PlanKind = (typeof planKinds)[number];

export const isHoldKind = (kind: string): kind is HoldKind => holdKinds.some((each) => each === kind);

export interface PlanDecision {
  approved: boolean;
  by: Actor;
  at: number;
  note?: string;
  /** For held removals: a hash of those that the page showed as staying after all. */
  spared?: string;
  /** For held changes: the setting of the guard, and the share to which the apply raises it. */
  allow?: { guard: string; share: number };
  /** For how many days its apply keeps old values. For a draft, that covers its whole first load. */
  undoDays?: number;
}

export const plans = sqliteTable(
  "plans",
  {
    id: text("id").primaryKey(),
    syncId: text("sync_id").notNull(),
    revisionId: text("revision_id").notNull(),
    kind: text("kind").$type<PlanKind>().notNull(),
    windows: text("windows", { mode: "json" }).$type<PlanWindow[]>().notNull(),
    facts: text("facts", { mode: "json" }).$type<PlanFacts>().notNull(),
    /** An HMAC of all that the plan would do. A decision names it, and an apply checks it again. */
    digest: text("digest").notNull(),
    createdBy: text("created_by", { mode: "json" }).$type<Actor>().notNull(),
    createdAt: integer("created_at").notNull(),
    expiresAt: integer("expires_at").notNull(),
    decision: text("decision", { mode: "json" }).$type<PlanDecision>(),
    runId: text("run_id"),
    /** The records' digests, packed, and the sealed keys of its writes. Emptied once nothing can use them. */
    entries: text("entries").notNull(),
    /** Why it was asked for, in the words of whoever asked. */
    reason: text("reason"),
    /** Why its apply was refused, when that took a read of the source to find out. */
    refusal: text("refusal", { mode: "json" }).$type<PublicError>(),
  },
  (table) => [index("plans_sync").on(table.syncId, table.createdAt)],
);

export const runs = sqliteTable(
  "runs",
  {
    id: text("id").primaryKey(),
    syncId: text("sync_id").notNull(),
    planId: text("plan_id"),
    status: text("status").$type<RunStatus>().notNull(),
    counts: text("counts", { mode: "json" }).$type<RunCounts>().notNull(),
    startedBy: text("started_by", { mode: "json" }).$type<Actor>().notNull(),
    startedAt: integer("started_at").notNull(),
    endedAt: integer("ended_at"),
    /** In our own words only. */
    error: text("error", { mode: "json" }).$type<PublicError>(),
    /** The plan for the changes that it held, or the first of several. */
    heldPlanId: text("held_plan_id"),
    /** The undo set that has its old values, and when that expires. */
    undoSet: text("undo_set"),
    undoUntil: integer("undo_until"),
    readBack: text("read_back", { mode: "json" }).$type<ReadBack>(),
  },
  (table) => [
    index("runs_sync").on(table.syncId, table.startedAt),
    uniqueIndex("runs_plan").on(table.planId).where(sql`plan_id is not null`),
  ],
);

/** The key of the old values that one run has kept, or all the runs of one first load. */
export const undoSets = sqliteTable(
  "undo_sets",
  {
    id: text("id").primaryKey(),
    syncId: text("sync_id")
      .notNull()
      .references(() => syncs.id, { onDelete: "cascade" }),
    /** What the sync's ledger was about. */
    ledgerId: text("ledger_id").notNull(),
    expiresAt: integer("expires_at").notNull(),
    sealedKey: text("sealed_key").notNull(),
  },
  (table) => [index("undo_sets_expiry").on(table.expiresAt)],
);

/**
 * Keyed hashes of the people whom no sync may deliver again. Where the value identifies them in one field only, a dot
 * and a digest of that field's name follow the hash.
 */
export const erasures = sqliteTable("erasures", {
  hash: text("hash").primaryKey(),
  erasedAt: integer("erased_at").notNull(),
});
