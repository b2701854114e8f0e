import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Action, Hazard } from "../../connectors/contract/action.ts";
import type { Actor } from "../../security/caller.ts";

export const proposalStatuses = [
  "pending",
  "approved",
  "rejected",
  "withdrawn",
  "expired",
  "applying",
  "applied",
  "failed",
  "unknown",
] as const;
export type ProposalStatus = (typeof proposalStatuses)[number];

export const proposals = sqliteTable(
  "proposals",
  {
    /** The order of the queue. */
    position: integer("position").primaryKey({ autoIncrement: true }),
    id: text("id").notNull().unique(),
    /** A name can pass to a new connection after a delete; the id cannot. */
    connectionId: text("connection_id").notNull(),
    connection: text("connection").notNull(),
    connector: text("connector").notNull(),
    action: text("action").notNull(),
    risk: text("risk").$type<Action["risk"]>().notNull(),
    hazards: text("hazards", { mode: "json" }).$type<Hazard[]>().notNull(),
    digest: text("digest").notNull(),
    /** Hashed, since agents build these from customers' addresses. */
    requestKey: text("request_key"),
    createdBy: text("created_by", { mode: "json" }).$type<Actor>().notNull(),
    createdAt: integer("created_at").notNull(),
    expiresAt: integer("expires_at").notNull(),
    /** A trigger updates these four from the events. `decidedStep` names the decision that is in force. */
    status: text("status", { enum: proposalStatuses }).notNull().default("pending"),
    step: integer("step").notNull().default(0),
    decidedStep: integer("decided_step"),
    changedAt: integer("changed_at").notNull(),
    /** The last step of which the webhook was told. */
    announcedStep: integer("announced_step").notNull().default(-1),
    /** Summary, reason and note as JSON, sealed with `id` and `:words` as the context. Null once erased. */
    sealedAnnotations: text("sealed_words"),
    /** Sealed with `id` as the context. Null once erased. It is last so that reading the rest never touches it. */
    sealedInput: text("sealed_input"),
  },
  (table) => [
    uniqueIndex("proposals_request").on(table.requestKey).where(sql`request_key is not null`),
    index("proposals_queue").on(table.status, table.connectionId),
    index("proposals_sealed").on(table.changedAt).where(sql`sealed_words is not null`),
  ],
);

/** Decisions and outcomes. Triggers keep them append-only, and the key lets only one writer take each step. */
export const proposalEvents = sqliteTable(
  "proposal_events",
  {
    proposalId: text("proposal_id").notNull(),
    step: integer("step").notNull(),
    status: text("status", { enum: proposalStatuses }).notNull(),
    at: integer("at").notNull(),
    /** Null where a rule acted: an automatic action, expiry, a lost answer. */
    actor: text("actor", { mode: "json" }).$type<Actor>(),
    /** Set on a decision, and on nothing else: what the person saw. */
    digest: text("digest"),
    /** Our own reason code. */
    code: text("code"),
    httpStatus: integer("http_status"),
    failedPositions: text("failed_positions", { mode: "json" }).$type<number[]>(),
    /**
     * While the status is `applying`: until when the attempt counts as in progress, and until when a repeat is
     * harmless.
     */
    heldUntil: integer("held_until"),
    repeatUntil: integer("repeat_until"),
    /** The items of the input's list that were not sent, since their records were edited after the approval. */
    editedPositions: text("edited_positions", { mode: "json" }).$type<number[]>(),
  },
  (table) => [primaryKey({ columns: [table.proposalId, table.step] })],
);

/** Digests of the values that an open proposal replaces, as they stood when a person approved it. */
export const baselines = sqliteTable("baselines", {
  proposalId: text("proposal_id").primaryKey(),
  takenAt: integer("taken_at").notNull(),
  /** For each record, the digests of its fields in one text. Null stands for a record that did not exist. */
  records: text("records", { mode: "json" }).$type<(string | null)[]>().notNull(),
});
