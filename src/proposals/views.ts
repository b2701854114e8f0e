// What callers see of a proposal. Times are ISO 8601 strings.

import { z } from "zod";
import { exposureView } from "../connections/named-queries.ts";
import { hazard, message, riskLevel } from "../connectors/contract/action.ts";
import { changeView } from "../engine/status/views.ts";
import { errorView } from "../errors.ts";
import { actorView } from "../security/caller.ts";
import { proposalStatuses } from "../state/schema/proposals.ts";
import { erasureView } from "./erasure/views.ts";

const values = z.record(z.string(), z.unknown());

export const proposalStatus = z.enum(proposalStatuses);

/** Our own facts about an attempt. The provider's words are not among them. */
const outcomeView = z.object({
  /** Our own reason code. */
  code: z.string().optional(),
  httpStatus: z.number().optional(),
  /** How many items of the input's list the provider did not take, and the first of their positions, from 0. */
  failedCount: z.number().optional(),
  failedPositions: z.array(z.number()).optional(),
  /** The same for the items that were not sent, since their records were edited after the approval. */
  editedCount: z.number().optional(),
  editedPositions: z.array(z.number()).optional(),
});
export type OutcomeView = z.infer<typeof outcomeView>;

export const proposalView = outcomeView.extend({
  proposalId: z.string(),
  connection: z.string(),
  action: z.string(),
  status: proposalStatus,
  /** One sentence on the effect, without the account. Like `reason` and `input`, it is absent once erased. */
  summary: z.string().optional(),
  /** The agent's own words. */
  reason: z.string().optional(),
  /** Only where one proposal is asked for, and its input is small. */
  input: z.unknown().optional(),
  createdBy: actorView,
  createdAt: z.string(),
  /** While it is pending or approved. */
  expiresAt: z.string().optional(),
  /** `by` is absent where the action is automatic. */
  decision: z.object({ approved: z.boolean(), by: actorView.optional(), at: z.string() }).optional(),
  /** What a person wrote when deciding or settling. */
  note: z.string().optional(),
  /** For a request for erasure: its plan, and then its receipt. */
  erasure: erasureView.optional(),
  /** While it waits for a person. */
  approvalUrl: z.string().optional(),
  next: z.string(),
});
export type ProposalView = z.infer<typeof proposalView>;

const resultView = outcomeView.extend({
  proposalId: z.string(),
  status: proposalStatus,
  /** The provider's reply and error go to the caller of this one apply. */
  reply: z.unknown().optional(),
  error: errorView.optional(),
  note: z.string().optional(),
});
export type ResultView = z.infer<typeof resultView>;

export const applyView = z.object({
  results: z.array(resultView),
  waitingOn: z.object({ proposalId: z.string(), status: proposalStatus, approvalUrl: z.string() }).optional(),
  next: z.string().optional(),
});
export type ApplyView = z.infer<typeof applyView>;

const stakes = {
  /** A decision names this. */
  digest: z.string(),
  /** Absent once the connection has been deleted. */
  account: z.string().optional(),
  risk: riskLevel,
  hazards: z.array(hazard),
};

/** `routine`: it may be approved from a list. */
export const waitingView = proposalView.extend({ ...stakes, routine: z.boolean() });
export type WaitingView = z.infer<typeof waitingView>;

const previewedChange = z.object({ label: z.string(), before: values.nullable(), after: values.nullable() });

/** Everything that the page of a proposal shows. */
export const proposalReview = z.object({
  proposal: proposalView,
  ...stakes,
  connector: z.string(),
  /** `altered`: the stored input does not match its digest, and cannot be approved. */
  content: z.enum(["intact", "erased", "altered"]),
  /** All of it, as it would be sent. */
  input: z.unknown().optional(),
  /** Once it has ended: the part of the input whose records were edited after the approval, or else all that failed or expired. */
  unsentInput: z.unknown().optional(),
  /** Read live, while the proposal is open. */
  preview: z
    .object({
      changes: z.array(previewedChange).optional(),
      omitted: z.number().optional(),
      leavesList: z.boolean().optional(),
      message: message.optional(),
      notes: z.array(z.string()).optional(),
    })
    .optional(),
  /** Once it has ended: for each position that its outcome names, the address or key of that item. */
  itemNames: z.record(z.string(), z.string()).optional(),
  /** With a preview: one page of the records that pass the filter, of all that it touches. */
  records: z
    .object({
      changes: z.array(previewedChange.extend({ op: changeView.shape.op })),
      matching: z.number(),
      pageSize: z.number(),
      /** How many more might pass it, whose present values were too many to read. */
      unchecked: z.number().optional(),
      /** The fields that are set in the records which were read. */
      fields: z.array(z.string()),
      /** What is to be said about these records, beside the notes of the preview. */
      notes: z.array(z.string()),
    })
    .optional(),
  /**
   * While it is open: the live syncs that deliver records which it touches, and how many each. They do not undo it.
   * `complete` is false if some syncs or records were not checked. `linking` are the live syncs whose records can name
   * one that it deletes, as an order names its buyer.
   */
  deliveredBy: z
    .object({
      syncs: z.array(z.object({ sync: z.string(), records: z.number() })),
      complete: z.boolean(),
      linking: z.array(z.string()).optional(),
    })
    .optional(),
  /** While it is open, if it defines a named query. */
  query: z
    .object({
      name: z.string(),
      sql: z.string(),
      replaces: z.string().optional(),
      /** The hidden columns that the SQL could give away. Only a person is told their names. */
      exposes: z.array(exposureView).optional(),
      /** The live syncs and the approved drafts that would need a new approval, and the syncs that would get theirs back. */
      stops: z.object({ syncs: z.array(z.string()), drafts: z.array(z.string()) }),
      restarts: z.array(z.string()),
    })
    .optional(),
  /** Why the current values could not be read. */
  unavailable: errorView.optional(),
  /** The first of the open proposals that are applied before this one, and how many there are. */
  waitsBehind: z.array(proposalView),
  waitsBehindCount: z.number(),
  /** The latest decisions and outcomes, oldest first. `by` is absent where a rule acted. */
  history: z.array(outcomeView.extend({ status: proposalStatus, at: z.string(), by: actorView.optional() })),
});
export type ProposalReview = z.infer<typeof proposalReview>;
