import { z } from "zod";
import type { DataRecord } from "../../records/values.ts";

/** What an input would do that needs a person even where the action is automatic. */
export const hazard = z.enum([
  "erases_person",
  "deletes",
  "merges",
  "sends_message",
  "lifts_opt_out",
  "moves_money",
  "runs_sql",
]);
export type Hazard = z.infer<typeof hazard>;

export const riskLevel = z.enum(["low", "medium", "high"]);

/** A message as its recipients get it. */
export const message = z.object({
  from: z.string().optional(),
  replyTo: z.string().optional(),
  to: z.array(z.string()),
  cc: z.array(z.string()).optional(),
  bcc: z.array(z.string()).optional(),
  subject: z.string().optional(),
  /** The line that a mail program shows after the subject. */
  previewText: z.string().optional(),
  html: z.string().optional(),
  text: z.string().optional(),
});
export type Message = z.infer<typeof message>;

export interface NamedQuery {
  name: string;
  sql: string;
}

/** A write that an agent can propose. */
export interface Action<Input = unknown> {
  description: string;
  input: z.ZodType<Input>;
  risk: z.infer<typeof riskLevel>;
  /** After a lost answer it may be sent again: always, never, or while the provider remembers the idempotency key. */
  repeat: "always" | "never" | { withinMs: number };
  hazards?(input: Input): Hazard[];
  /**
   * For the connector's `namedQueries.action`, whose hazard is `runs_sql`: the query that is tested and stored in the
   * connection once `run` has returned. Nothing in the action itself may send the SQL. No I/O.
   */
  definesQuery?(input: Input): NamedQuery;
  /**
   * The stream whose records it writes, where the input names them by that stream's own fields. Erasing an id then
   * leaves alone an input that has the same value elsewhere. No I/O.
   */
  stream?(input: Input): string;
  /** One sentence on the effect, without the account: "Add 3 contacts to the list Newsletter". No I/O. */
  summary(input: Input): string;
  /** Runs at propose, and only reads. The same sentence with the names of what the input gives by id. It is stored in its place. */
  namedSummary?(input: Input): Promise<string>;
  /** Runs at propose, and only reads. Throws `invalid_input` for what the schema cannot know, such as a field's name. */
  check?(input: Input): Promise<void>;
  /**
   * Runs at propose, where the effect depends on something that the input only names. Its result is sealed with the
   * input and handed to `preview` and `run`, which refuse if that thing has changed.
   */
  precondition?(input: Input): Promise<string | undefined>;
  /** What the approver sees, read live. */
  preview?(input: Input, precondition?: string): Promise<Preview>;
  /**
   * The records that it changes in streams that a sync can write, read live just before `run`. No sync undoes these
   * changes. Leave out opt-outs, which have rules of their own. Give it with `replaces` in any stream, so that a later
   * proposal does not take these changes for an edit.
   */
  touches?(input: Input): Promise<TouchedRecord[]>;
  /**
   * The record whose values it overwrites or deletes, or one for each of its `items`, in order. It is read live at the
   * approval and just before `run`, and a record that was edited in between is not sent. Leave it out for an opt-out.
   */
  replaces?(input: Input): AsyncIterable<Replacement>;
  /**
   * The name of the input's list of records. The page previews parts of it, to show what a preview has `omitted`. With
   * `replaces`, the rest of it is sent without the items that were edited.
   */
  items?: string;
  /**
   * Sends it, in as many requests as the input needs. Throws a `ProviderError`: any kind but `unavailable` promises
   * that nothing was done, or that doing it all again is harmless. `idempotencyKey` is a UUID that is the same on
   * every attempt.
   */
  run(input: Input, attempt: { idempotencyKey: string; precondition?: string }): Promise<ActionResult>;
}

export interface Replacement {
  /**
   * The present values of the fields that are set, or for a delete of those that a person could have entered. They are
   * named and typed as in `TouchedRecord`. Null: no such record.
   */
  before: DataRecord | null;
  /** The values that it gets. Null if there is no such record afterwards. */
  after: DataRecord | null;
}

/** What an action does to one record. Values are named and typed as a destination's `lookup` gives them. */
export interface TouchedRecord {
  /** The stream that holds the record, also where only its lists change. */
  stream: string;
  /** The fields, or lists of them, on which a sync could match it. Where that cannot be known, `match` is the value itself. */
  identity: { fields: (string | string[])[] } | { match: string };
  /** Its present values in those fields and in the fields that are set. A field is missing if its value is unknown. */
  before: DataRecord;
  /** The values that it gets, or null if it is deleted. Absent if only its lists change. */
  after?: DataRecord | null;
  /** The ids of the lists that it joins and leaves. */
  join?: string[];
  leave?: string[];
  /** Where the input is a list: its position, as in `failedPositions`. */
  position?: number;
}

export interface Preview {
  /** Current values beside the new ones, under a label that a person recognises. Null: no such record. */
  changes?: { label: string; before: DataRecord | null; after: DataRecord | null }[];
  /** How many more records it touches than `changes` shows. */
  omitted?: number;
  /** Its changes take records off a list, and delete none. */
  leavesList?: boolean;
  message?: Message;
  notes?: string[];
}

export interface ActionResult {
  /** The provider's reply. It goes to the caller of this apply, and is never stored. */
  reply?: unknown;
  httpStatus?: number;
  /** Where the input is a list: the positions, from 0, that the provider did not take. */
  failedPositions?: number[];
}

/** Infers an action's input type from its schema. */
export function defineAction<Input>(action: Action<Input>): Action {
  return action;
}
