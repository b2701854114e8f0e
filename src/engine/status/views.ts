// What callers see of a sync's state. Times are ISO 8601 strings.

import { z } from "zod";
import { notice } from "../../connectors/contract/destination.ts";
import { creation } from "../../connectors/contract/provisioner.ts";
import { errorView } from "../../errors.ts";
import { actorView } from "../../security/caller.ts";
import { planCounts, runCounts, runStatus } from "../../state/counts.ts";
import { definition } from "../../state/definition.ts";
import { holdKinds, planKinds } from "../../state/schema/syncs.ts";

const count = z.number();
const values = z.record(z.string(), z.unknown());
const listIds = z.record(z.string(), z.string().nullable());

const progressView = z.object({
  read: count,
  /** About how many records this run reads, where the source can tell. */
  total: count.optional(),
  /** What it is waiting for, and until when. */
  waitingFor: z.string().optional(),
  waitingUntil: z.string().optional(),
});

/** A write that a plan counted and its apply did not make. */
const shortfallView = z.object({
  op: z.enum(["write", "delete", "leave"]),
  key: z.string().optional(),
  match: z.string().optional(),
  reason: z.string(),
  why: z.string(),
});
export type ShortfallView = z.infer<typeof shortfallView>;

const shortfallsView = z.object({ total: count, matching: count, records: z.array(shortfallView) });

export const runView = z.object({
  runId: z.string(),
  sync: z.string(),
  status: runStatus,
  counts: runCounts,
  planId: z.string().optional(),
  startedBy: actorView,
  startedAt: z.string(),
  endedAt: z.string().optional(),
  progress: progressView.optional(),
  error: errorView.optional(),
  /** For an apply that did less than its plan said: how many writes it left out, and the first of them. */
  notDone: shortfallsView.omit({ matching: true }).optional(),
  /** Until when it can be undone. */
  undoUntil: z.string().optional(),
  /** How many of a sample of its records the destination holds as they were sent, and where the others differ. */
  readBack: z.object({ checked: count, asSent: count, fields: z.array(z.string()).optional() }).optional(),
  /** The plan for the changes that it held, or the first of several. */
  heldPlanId: z.string().optional(),
  approvalUrl: z.string().optional(),
  next: z.string().optional(),
});
export type RunView = z.infer<typeof runView>;

/** A run, or only `status: "awaiting_approval"` with the page, when nothing may start yet. */
export const startView = runView.partial().required({ status: true });
export type StartView = z.infer<typeof startView>;

const cursorView = z.object({
  id: z.string(),
  scope: z.string(),
  value: z.string(),
  version: count,
  movedAt: z.string(),
});

const leaseView = z.object({
  id: z.string(),
  held: z.boolean(),
  epoch: count,
  holder: z.string().optional(),
  expiresAt: z.string().optional(),
});
export type LeaseView = z.infer<typeof leaseView>;

/** The revision to which a draft goes back, and the fields that only later ones wrote: those it could clear, or does. */
export const revertView = z.object({
  revision: count,
  clearable: z.array(z.string()).optional(),
  clears: z.array(z.string()).optional(),
});

export const planView = z.object({
  planId: z.string(),
  sync: z.string(),
  /** `draft`: approval turns the sync on. `window`: the next records of a live sync. Else an undo, an audit or held changes. */
  kind: z.enum(planKinds),
  /**
   * `ready` needs nobody. `stale`: the sync, its cursor or its data changed, or a newer plan replaced it. `clean`: an
   * undo or an audit that has nothing to change.
   */
  status: z.enum(["pending", "approved", "ready", "rejected", "applied", "stale", "expired", "clean"]),
  /** The run that it undoes. */
  undoes: z.string().optional(),
  revert: revertView.optional(),
  /** What the apply creates at the destination before it writes a record. */
  creates: z.array(creation).optional(),
  counts: planCounts,
  /** For each reason code, how many records are rejected. */
  rejectedBy: z.record(z.string(), count).optional(),
  /** For each reason code, how many invalid values are left out of records that are sent. */
  invalidBy: z.record(z.string(), count).optional(),
  /** For each field, how many values it sets where there was none, changes and clears. */
  fields: z.record(z.string(), z.object({ set: count, changed: count, cleared: count }).partial()).optional(),
  /** How many of the skipped records have left the source and stay at the destination. */
  spared: count.optional(),
  /** For held changes: the sync's size 24 hours ago, the guard's share of it, and the share that would let these through. */
  hold: z.object({ of: count, share: count, allows: count, lists: z.array(z.string()).optional() }).optional(),
  /** The kinds of its changes that pass a guard. Its apply holds those for a person, and makes the rest. */
  willHold: z.array(z.enum(holdKinds)).optional(),
  /** How many of the events that it sends are over a day old. They can start automations all the same. */
  oldEvents: count.optional(),
  /** How many of its inserts are buyers who were blocked until they consent. They become mailable. */
  unblocked: count.optional(),
  /** How many of its writes put a record on a list. */
  joins: count.optional(),
  /** How many of its updates replace no value, since they only fill empty fields or join lists. */
  additive: count.optional(),
  /** What its writes bring about at the destination beside the records. */
  sideEffects: z.array(notice).optional(),
  /** Counted as inserts or updates from the ledger alone, since the destination could not be asked in time. */
  unverified: count,
  /** Source records that match the same destination record as another. The later change wins. */
  collisions: count.optional(),
  /** Fields that the plan would clear. */
  cleared: count.optional(),
  more: z.boolean(),
  /** What the dry run was asked for, where that was not the default. */
  scope: z.string().optional(),
  limit: count.optional(),
  /** About how many records the source holds, for a draft. */
  sourceSize: count.optional(),
  /** The instant that its relative times are counted from, also in its apply. */
  asOf: z.string().optional(),
  /** Why it was asked for, in the words of whoever asked. */
  reason: z.string().optional(),
  /** Why it is stale. */
  refusal: errorView.optional(),
  /** The newer plan that replaced it. */
  replacedBy: z.string().optional(),
  createdBy: actorView,
  createdAt: z.string(),
  expiresAt: z.string(),
  decision: z
    .object({
      by: actorView,
      at: z.string(),
      note: z.string().optional(),
      allow: z.boolean().optional(),
      undoDays: count.optional(),
    })
    .optional(),
  runId: z.string().optional(),
  approvalUrl: z.string().optional(),
  next: z.string(),
});
export type PlanView = z.infer<typeof planView>;

/** Whether a plan of this status can still be applied, now or once it is approved. */
export function isOpenPlan(status: PlanView["status"]): boolean {
  return status === "pending" || status === "approved" || status === "ready";
}

/** One record of a plan, with live values. */
export const changeView = z.object({
  op: z.enum(["insert", "update", "delete", "leave", "unchanged", "rejected", "skipped"]),
  key: z.string(),
  match: z.string().optional(),
  /** The match value under which the sync delivered it before, where that has changed. */
  formerMatch: z.string().optional(),
  /** What the destination holds now in the mapped fields. Absent if it has no such record, or was not asked. */
  before: values.optional(),
  after: values.optional(),
  /** This update puts it on the sync's lists. */
  joins: z.boolean().optional(),
  /** Why it is rejected or skipped. */
  reason: z.string().optional(),
  /** It changed after the plan was made, and an apply would leave it for the next run. */
  drifted: z.boolean().optional(),
});
export type ChangeView = z.infer<typeof changeView>;

/** The same on a plan's page. `invalid` has the reason for each value that is left out of it. */
const reviewedChange = changeView.extend({ invalid: z.array(z.string()).optional() });
export type ReviewedChange = z.infer<typeof reviewedChange>;

/** A record must pass every part that is given. */
export const recordFilter = z
  .strictObject({
    /** Words that it holds, in any order and in any of its old or new values. */
    search: z.string().max(200),
    op: changeView.shape.op,
    /** A field that is set, changed or cleared in it. */
    field: z.string().max(500),
    /** The code for which it is rejected, or one of its values is left out. */
    reason: z.string().max(600),
    /** It has changed since the plan was made. */
    changed: z.boolean(),
  })
  .partial();
export type RecordFilter = z.infer<typeof recordFilter>;

const sideView = z.object({ connection: z.string(), connector: z.string(), account: z.string(), stream: z.string() });

/** Everything that the page of a plan shows. */
export const reviewView = z.object({
  plan: planView,
  /** A decision names this. */
  digest: z.string(),
  source: sideView,
  destination: sideView,
  /** With the fields that `*` stands for, and lists by id. Absent once the revision that was planned has been replaced. */
  definition: definition.optional(),
  /** The named queries that the definition reads. */
  queries: z.array(z.object({ connection: z.string(), name: z.string(), sql: z.string() })).optional(),
  /** The live revision, when the plan is for a draft that would replace it. */
  replaces: definition.optional(),
  /** The id of each list that the definition gives by name. */
  lists: listIds.optional(),
  /** One page of the records that pass the filter, read live. Empty once the plan has ended. */
  changes: z.array(reviewedChange),
  matching: count,
  /** How many more might pass it, whose values were too many to read. */
  unchecked: count.optional(),
  /** The fields by which its records can be filtered. */
  filterFields: z.array(z.string()).optional(),
  drifted: count,
  /** So much has changed that an apply would be refused. The page offers only a new plan. */
  outdated: z.boolean(),
  /** The plan's counts. For held deletes they are read live, and leave out whoever would stay after all. */
  counts: planCounts,
  /** The destination keeps nothing but a list's members, so a mirror takes records off the list and deletes none. */
  listsOnly: z.boolean().optional(),
  /** A record that stops passing the filter is taken off the sync's lists. */
  leavesLists: z.boolean().optional(),
  /** Whether the destination lets a run be undone, and for how many days old values are kept without a tick. */
  undo: z.object({ possible: z.boolean(), days: count.optional() }).optional(),
  /** The other live syncs that write the same fields, or send the same events. */
  overlaps: z.array(notice).optional(),
  /** Once it is applied: one page of the writes that it counted and the apply did not make. */
  notDone: shortfallsView.optional(),
  /** A system could not be read, so nothing was checked. The page offers no approval. */
  unavailable: z.object({ message: z.string(), next: z.string().optional() }).optional(),
  run: runView.optional(),
});
export type ReviewView = z.infer<typeof reviewView>;

export const syncStatus = z.enum([
  "healthy",
  "degraded",
  "catching_up",
  "running",
  "waiting",
  "draft_rejected",
  "retired",
  "paused",
  "failing",
  "stalled",
]);
export type SyncStatus = z.infer<typeof syncStatus>;

export const syncSummary = z.object({
  name: z.string(),
  description: z.string().optional(),
  status: syncStatus,
  /** `connection.stream` */
  source: z.string(),
  destination: z.string(),
  /** It has a draft that is not live yet. */
  draft: z.boolean(),
  /** A person rejected that draft, so nobody is asked about it until it is changed. */
  draftRejected: z.boolean().optional(),
  schedule: z.string().optional(),
  nextRunAt: z.string().optional(),
  /** When the last run that reached the end of the source began. What changed since may not have arrived. */
  syncedAt: z.string().optional(),
  /** How many records stood rejected when the last run ended. */
  rejected: count.optional(),
  /** Set while records that were read back differ from what was sent. It is empty if whole records are missing. */
  lostFields: z.array(z.string()).optional(),
  /** The plan that waits for a person or for an apply. */
  planId: z.string().optional(),
  approvalUrl: z.string().optional(),
  runId: z.string().optional(),
  next: z.string(),
});
export type SyncSummary = z.infer<typeof syncSummary>;

export const syncView = syncSummary.extend({
  /** The draft if there is one, else the live revision. */
  definition,
  /** The live revision, while a draft is shown as `definition`. */
  live: definition.optional(),
  /** What `*` and the names of lists stood for when the live revision was approved, and so still do. */
  resolution: z
    .object({
      otherFields: z.record(z.string(), z.string()),
      options: values,
      lists: listIds,
    })
    .partial()
    .optional(),
  draftSavedBy: actorView.optional(),
  /** The draft's revision, by which `discard_draft` names it. */
  draftId: z.string().optional(),
  /** The plan through which a person rejected the draft. */
  draftRejection: z.object({ planId: z.string(), by: actorView, note: z.string().optional() }).optional(),
  /** For each kind of plan that needs a person, the one that waits for a person or for an apply. */
  openPlans: z.partialRecord(z.enum(planKinds), z.string()).optional(),
  /** While it is catching up: how many rows of the source it has read, and about how many there are. */
  caughtUp: z.object({ read: count, total: count.optional() }).optional(),
  pausedBy: actorView.optional(),
  cursors: z.array(cursorView),
  lease: leaseView,
  /** The run in progress, or else the latest. */
  lastRun: runView.nullable(),
  rejected: count,
  /** Records that wait for the next run: drifted ones, and those whose outcome was never learned. */
  deferred: count,
  heldDeletes: count,
  /** For each kind of change that is held, how many records it concerns. */
  held: z.partialRecord(z.enum(holdKinds), count).optional(),
});
export type SyncView = z.infer<typeof syncView>;

/** Why one record is or is not delivered by one sync. */
export const explanation = z.object({
  sync: z.string(),
  key: z.string().optional(),
  match: z.string().optional(),
  state: z.enum([
    "delivered",
    "pending",
    "rejected",
    "skipped",
    "superseded",
    "filtered_out",
    "not_in_source",
    "delete_held",
    "held",
    "erased",
    "unknown",
  ]),
  /** Our own reason code, where it is rejected, or is no longer at the destination as it was delivered. */
  reason: z.string().optional(),
  why: z.string(),
  /** What the mapping gives now, and what the destination holds. */
  mapped: values.optional(),
  destination: values.nullable().optional(),
  next: z.string().optional(),
});
export type Explanation = z.infer<typeof explanation>;
