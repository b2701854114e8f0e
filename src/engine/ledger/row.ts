/** What the ledger knows of one record. */
export type RowState =
  /** The destination has it as `digest` says. */
  | "delivered"
  /** Another source record has the same match value and changed later, so that one was sent instead. */
  | "superseded"
  /** The mode leaves it out. That depends on the destination, so it is diffed again whenever it is read. */
  | "skipped"
  /** The next run fetches it by key and diffs it, wherever the cursor stands. */
  | "due"
  | "rejected"
  /** A source row with no key, or with another row's key. It is kept only so that it can be listed as rejected. */
  | "unkeyed"
  /** The source no longer has it. In `mirror` it waits to be deleted. */
  | "gone"
  /** It is gone, and its delete waits for a person. */
  | "held"
  /** It is gone, and stays at the destination for the `reason` given. */
  | "kept"
  /** It was deleted, but an unanswered write could still bring it back, so it will be deleted once more. */
  | "deleted"
  /** It is gone, and the destination refused to delete it. */
  | "delete_rejected";

/** The states of a record that the source still has. Such a row claims its destination records. */
export const IN_SOURCE: RowState[] = ["delivered", "superseded", "skipped", "due", "rejected"];
/** Nothing is sent for a row in these states while its digest stays the same. */
export const UP_TO_DATE: RowState[] = ["delivered", "superseded"];
/** These are shown to users as rejected records. */
export const REJECTED: RowState[] = ["rejected", "unkeyed", "delete_rejected"];

const DELETABLE: RowState[] = ["gone", "held", "deleted"];
const ANY_RECORD: RowState[] = [...IN_SOURCE, ...DELETABLE, "kept", "delete_rejected"];

/** Every legal change of a row's state. A row can also be forgotten, from any state. */
export const transitions = {
  // The record was read from the source.
  deliver: { from: ANY_RECORD, to: "delivered" },
  supersede: { from: ANY_RECORD, to: "superseded" },
  skip: { from: ANY_RECORD, to: "skipped" },
  defer: { from: ANY_RECORD, to: "due" },
  reject: { from: ANY_RECORD, to: "rejected" },
  rejectUnkeyed: { from: ["unkeyed"], to: "unkeyed" },
  // The record is to be sent again, though it has not changed.
  requeue: { from: UP_TO_DATE, to: "due" },
  resend: { from: IN_SOURCE, to: "due" },
  retry: { from: ["rejected"], to: "due" },
  // The record left the source, or came back.
  leave: { from: IN_SOURCE, to: "gone" },
  reappear: { from: DELETABLE, to: "due" },
  hold: { from: ["gone"], to: "held" },
  unhold: { from: ["held"], to: "gone" },
  keep: { from: DELETABLE, to: "kept" },
  recheck: { from: ["kept"], to: "gone" },
  delete: { from: DELETABLE, to: "deleted" },
  rejectDelete: { from: DELETABLE, to: "delete_rejected" },
  retryDelete: { from: ["delete_rejected"], to: "gone" },
} satisfies Record<string, { from: RowState[]; to: RowState }>;
export type Transition = keyof typeof transitions;

export interface Row {
  /** For a source record, its key. Orphans and unkeyed rows have ids from `orphanId` and `unkeyedId`. */
  id: string;
  /** An orphan is the destination record that stayed under a source record's former match value. */
  kind: "record" | "orphan";
  state: RowState;
  /** The match value last seen at the source. */
  match: string | null;
  /** A hash of the mapped values last seen at the source. */
  digest: number;
  /** Its place in a full pass's bitmap. */
  ordinal: number;
  /** When its digest was first seen, as a count. Of two records with one match value, the higher wins. */
  sequence: number;
  /** The match values under which the destination may hold it. */
  destinationKeys: string[];
  /** `found`: the destination had the record before the sync came to it, so the sync never deletes it. */
  origin: "unknown" | "created" | "found";
  /** No write of it was ever confirmed. */
  neverConfirmed: boolean;
  /** A request for it got no answer and may still land. `repeated` says that a full pass has sent it again since. */
  unconfirmed: { since: number; repeated: boolean } | undefined;
  /**
   * How it is sent next. `direct`: a bulk route gave no outcome for it. `isolated`: it is a poison record, and goes
   * in a request of its own.
   */
  route: "batch" | "direct" | "isolated";
  /** Why it is rejected, deferred or kept. It is shown to users, and no decision depends on it. */
  reason: string | null;
  /** For a superseded row, the key of the record that won. For an unkeyed row, the key that it shares. */
  otherKey: string | null;
}

/** The facts of a record that the ledger has not met before. */
export function newRow(id: string, ordinal: number): NewRow {
  return {
    id,
    kind: "record",
    match: null,
    digest: 0,
    ordinal,
    sequence: 0,
    destinationKeys: [],
    origin: "unknown",
    neverConfirmed: true,
    unconfirmed: undefined,
    route: "batch",
    reason: null,
    otherKey: null,
  };
}
export type NewRow = Omit<Row, "state"> & { state?: undefined };

/** The row after a transition. What explained its former state is dropped, unless `changes` gives it again. */
export function advance(row: Row | NewRow, name: Transition, changes: Partial<Omit<Row, "state">> = {}): Row {
  const { from, to } = transitions[name];
  if (row.state && !(from as RowState[]).includes(row.state)) throw new Error(`A ${row.state} row cannot ${name}.`);
  return { ...row, route: "batch", reason: null, otherKey: null, ...changes, state: to };
}

/** No source key may start with this character, so the ids below cannot collide with one. */
export const RESERVED = "\u0001";

export const orphanId = (match: string) => `${RESERVED}twin:${match}`;

export const unkeyedId = (hash: number, occurrence: number) => `${RESERVED}row:${hash}.${occurrence}`;

/** The row of the destination record that `row` leaves behind under `match`. */
export function orphanOf(row: Row, match: string, ordinal: number): Row {
  return advance(newRow(orphanId(match), ordinal), "leave", {
    kind: "orphan",
    match,
    sequence: row.sequence,
    destinationKeys: [match],
    origin: row.origin,
    unconfirmed: row.unconfirmed,
  });
}

/** The key by which the source knows the row, if it has one. */
export function sourceKeyOf(row: Row): string | undefined {
  if (row.state === "unkeyed") return row.otherKey ?? undefined;
  return row.kind === "record" ? row.id : undefined;
}

/** Whether the source can be asked for the row by its id. */
export const isKeyed = (row: Row) => row.kind === "record" && row.state !== "unkeyed";
