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
  /** Its change is of a kind that a guard counts, so it waits until the run has read the whole source. */
  | "queued"
  /** Its change passed a guard, and waits for a person. */
  | "withheld"
  /** Its guard or a person has let its change through. It is fetched by key and sent. */
  | "admitted"
  | "rejected"
  /** A source row with no key, or with another row's key. It is kept only so that it can be listed as rejected. */
  | "unkeyed"
  /** The source no longer has it. In `mirror` it waits to be deleted. */
  | "gone"
  /** It is gone, and its delete waits for a person. */
  | "held"
  /** It is gone, and stays at the destination for the `reason` given. */
  | "kept"
  /** It is gone, and stays for as long as another sync delivers it. */
  | "shared"
  /** It was deleted, but an unanswered write could still bring it back, so it will be deleted once more. */
  | "deleted"
  /** It is gone, and the destination refused to delete it. */
  | "delete_rejected";

/** The states of a record that the source still has. */
export const IN_SOURCE: RowState[] = [
  "delivered",
  "superseded",
  "skipped",
  "due",
  "queued",
  "withheld",
  "admitted",
  "rejected",
];
/** A row that has no key of its own still names a person, whose record must not be deleted or renamed. */
export const CLAIMING: RowState[] = [...IN_SOURCE, "unkeyed"];
/** The states of a record that has left the source and may still be at the destination. */
export const LEFT_SOURCE: RowState[] = ["gone", "held", "kept", "shared", "delete_rejected"];
/** Nothing is sent for a row in these states while its digest stays the same. */
export const UP_TO_DATE: RowState[] = ["delivered", "superseded"];
/** These are shown to users as rejected records. */
export const REJECTED: RowState[] = ["rejected", "unkeyed", "delete_rejected"];

const DELETABLE: RowState[] = ["gone", "held", "deleted"];
const ANY_RECORD: RowState[] = [...IN_SOURCE, ...LEFT_SOURCE, "deleted"];

/** Every legal change of a row's state. A row can also be forgotten, from any state. */
export const transitions = {
  // The record was read from the source.
  deliver: { from: ANY_RECORD, to: "delivered" },
  supersede: { from: ANY_RECORD, to: "superseded" },
  skip: { from: ANY_RECORD, to: "skipped" },
  defer: { from: ANY_RECORD, to: "due" },
  reject: { from: ANY_RECORD, to: "rejected" },
  rejectUnkeyed: { from: ["unkeyed"], to: "unkeyed" },
  // A guard counts the record's change.
  queue: { from: ANY_RECORD, to: "queued" },
  withhold: { from: ANY_RECORD, to: "withheld" },
  admit: { from: ["queued", "withheld"], to: "admitted" },
  drop: { from: ["withheld"], to: "skipped" },
  postpone: { from: ["admitted"], to: "due" },
  reconsider: { from: ["queued", "withheld", "admitted"], to: "due" },
  // The record is to be sent again, though it has not changed.
  repair: { from: ["delivered"], to: "admitted" },
  requeue: { from: UP_TO_DATE, to: "due" },
  resend: { from: IN_SOURCE, to: "due" },
  retry: { from: ["rejected"], to: "due" },
  // The record left the source, or came back.
  leave: { from: IN_SOURCE, to: "gone" },
  reappear: { from: [...LEFT_SOURCE, "deleted"], to: "due" },
  hold: { from: ["gone"], to: "held" },
  unhold: { from: ["held"], to: "gone" },
  keep: { from: DELETABLE, to: "kept" },
  share: { from: DELETABLE, to: "shared" },
  recheck: { from: ["kept", "shared"], to: "gone" },
  delete: { from: DELETABLE, to: "deleted" },
  rejectDelete: { from: DELETABLE, to: "delete_rejected" },
  retryDelete: { from: ["delete_rejected"], to: "gone" },
} satisfies Record<string, { from: RowState[]; to: RowState }>;
export type Transition = keyof typeof transitions;

/** Where a record stands with the sync's lists. It changes apart from the row's state. */
export type Membership =
  /** It is on the lists that its marks name, and no write puts it on those again. */
  | "member"
  /** It may be off the lists, as after a write that was not confirmed, so its next write joins them. */
  | "joining"
  /** It has left the selection or lost its address, and is to be taken off the lists. */
  | "leaving"
  /** Its leaving waits for a person. */
  | "held"
  /** It stays on a list for as long as another sync keeps it there. Each full pass asks again. */
  | "shared"
  | "left"
  /** It has left, and is taken off the lists once more, since an unanswered write may have put it back. */
  | "repeating";

/** Every legal change of a membership, beside a write, which ends in `member` or `joining`. */
export const membershipTransitions = {
  exit: { from: ["member", "joining"], to: "leaving" },
  hold: { from: ["leaving"], to: "held" },
  unhold: { from: ["held"], to: "leaving" },
  leave: { from: ["leaving", "held", "repeating"], to: "left" },
  stay: { from: ["leaving", "held"], to: "member" },
  share: { from: ["leaving", "held", "repeating"], to: "shared" },
  recheck: { from: ["shared"], to: "leaving" },
  repeat: { from: ["left"], to: "repeating" },
  /** Another row, or another sync, is about to unlist or delete its destination record. */
  displace: { from: ["member"], to: "joining" },
} satisfies Record<string, { from: Membership[]; to: Membership }>;
export type MembershipTransition = keyof typeof membershipTransitions;

/** What the guards count a queued or withheld change as. Sets of fields are marks, written in hexadecimal. */
export interface Guarded {
  /**
   * `clears` also stands for a change that only might have been one of the first two. `deletes` is on a row whose
   * delete got no answer, and says that the guard has counted it. `repairs` is on a row that an approved audit admitted.
   */
  kind: "renames" | "growth" | "clears" | "repeats" | "backfill" | "deletes" | "repairs";
  /** The fields that it would clear. */
  clearing?: string;
  /** Those of them that wait for a person. The rest of the record is sent without them. */
  withheld?: string;
  /** Its key changed its match value among many that passed to other people, so it is no longer the same person's. */
  reassigned?: true;
}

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
  /** `found`: the destination had the record before the sync came to it, so the sync never deletes or renames it. */
  origin: "unknown" | "created" | "found";
  /** When the sync first sent it to its present destination record, if that is known, or found it to have no contact. */
  firstSentAt: number | undefined;
  /** When it was found to have left the source. */
  leftAt: number | undefined;
  /** The fields in which the sync has delivered a value, and the lists that it has joined. See `diff/marks.ts`. */
  marks: bigint | undefined;
  membership: Membership;
  /** Set while its change is queued or withheld. On a row that is admitted or due, it says that the guard let it through. */
  guarded: Guarded | undefined;
  /** No write of it was ever confirmed. */
  neverConfirmed: boolean;
  /** A request for it got no answer and may still land. `repeated` says that a full pass has sent it again since. */
  unconfirmed: { since: number; repeated: boolean } | undefined;
  /**
   * How it is sent next. `direct`: a bulk route gave no outcome for it. `isolated`: it is a poison record, and goes
   * in a request of its own. `refused`: the destination refused these values, so another refusal is no sign of a fault.
   */
  route: "batch" | "direct" | "isolated" | "refused";
  /** Why it is rejected, deferred or kept, or delivered without some values. It is only shown to users. */
  reason: string | null;
  /** For a superseded row, the key that won. For an unkeyed row, the key that it shares. For an orphan, the key that left it. */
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
    firstSentAt: undefined,
    leftAt: undefined,
    marks: 0n,
    membership: "member",
    guarded: undefined,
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
  const otherKey = row.kind === "orphan" ? row.otherKey : null;
  return { ...row, route: "batch", reason: null, otherKey, guarded: undefined, ...changes, state: to };
}

/** No source key may start with this character, so the ids below cannot collide with one. */
export const RESERVED = "\u0001";

export const orphanId = (match: string) => `${RESERVED}twin:${match}`;

export const unkeyedId = (hash: number, occurrence: number) => `${RESERVED}row:${hash}.${occurrence}`;

/** The row of the destination record that `row` leaves behind under `match`. */
export function orphanOf(row: Row, match: string, ordinal: number, leftAt?: number): Row {
  return advance(newRow(orphanId(match), ordinal), "leave", {
    kind: "orphan",
    otherKey: row.id,
    match,
    sequence: row.sequence,
    destinationKeys: [match],
    origin: row.origin,
    firstSentAt: row.firstSentAt,
    leftAt,
    marks: row.marks,
    membership: row.membership === "left" && !row.unconfirmed ? "left" : "leaving",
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

/** The change that makes a row leave its lists, unless it is already leaving or has left. */
export function exit({ membership }: Row): Pick<Row, "membership"> {
  const { from, to } = membershipTransitions.exit;
  return { membership: (from as Membership[]).includes(membership) ? to : membership };
}

type Provenance = Pick<Row, "origin" | "firstSentAt">;

/** Of the rows that were written to one destination record, the one that came first knows where the record is from. */
export function provenanceOf(rows: Provenance[]): Provenance {
  const rank = ({ origin }: Provenance) => ["created", "unknown", "found"].indexOf(origin);
  const [first] = rows.toSorted((a, b) => rank(a) - rank(b) || (a.firstSentAt ?? 0) - (b.firstSentAt ?? 0));
  const { origin, firstSentAt } = first as Provenance;
  return { origin, firstSentAt };
}

/** Several keys can leave one record behind. The last of its orphans stands, with what the first knew of it. */
export function mergeById(rows: Row[]): Row[] {
  const groups = Map.groupBy(rows, ({ id }) => id).values();
  return Array.from(groups, (same) => ({ ...(same.at(-1) as Row), ...provenanceOf(same) }));
}

/** A delivered row's `reason` has one line for each invalid value that was left out. */
export const joinReasons = (reasons: string[] | undefined) => reasons?.join("\n") ?? null;
export const splitReasons = ({ reason }: Row) => reason?.split("\n") ?? [];
