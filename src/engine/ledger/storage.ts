// How a row is laid out in SQLite. Only the files of this folder know it.
import type { Membership, Row, RowState } from "./row.ts";
import { type StoredKey, storedKey } from "./stored-key.ts";

// Each of these is stored as its position in the list, so a list may only grow at its end.
const STATES: RowState[] = [
  "delivered",
  "due",
  "rejected",
  "gone",
  "held",
  "deleted",
  "kept",
  "skipped",
  "superseded",
  "unkeyed",
  "delete_rejected",
  "queued",
  "withheld",
  "admitted",
  "shared",
];
const MEMBERSHIPS: Membership[] = ["member", "joining", "leaving", "held", "left", "shared", "repeating"];
const KINDS: Row["kind"][] = ["record", "orphan"];
const ORIGINS: Row["origin"][] = ["unknown", "created", "found"];
const ROUTES: Row["route"][] = ["batch", "direct", "isolated", "refused"];

export const codeOf = (state: RowState) => STATES.indexOf(state);
export const codeOfMembership = (membership: Membership) => MEMBERSHIPS.indexOf(membership);
export const codeOfOrigin = (origin: Row["origin"]) => ORIGINS.indexOf(origin);
export const originOf = (code: number) => ORIGINS[code] as Row["origin"];

export const encodeMarks = (marks: bigint) => marks.toString(16);
export const decodeMarks = (text: string) => BigInt(`0x${text}`);

/** A condition on the membership of rows that are to leave the lists, spelt so that SQLite uses their index. */
export const inMembership = (memberships: Membership[]) =>
  `membership in (2, 3, 6) and membership in (${memberships.map(codeOfMembership)})`;

/** Nothing asks for rows by these states, so the index of states leaves them out. */
const UNINDEXED: RowState[] = ["delivered", "skipped"];

/** A condition on the row's state, spelt so that SQLite uses the index where it can. */
export function inStates(states: RowState[]): string {
  const among = `state in (${states.map(codeOf)})`;
  return states.some((state) => UNINDEXED.includes(state)) ? among : `state not in (0, 7) and ${among}`;
}

export type Stored = [
  key: StoredKey,
  match: string | null,
  digest: number,
  ordinal: number,
  sequence: number,
  state: number,
  unconfirmedSince: number,
  repeated: number,
  neverConfirmed: number,
  reason: string | null,
  /** Null where the only one is the row's own match value. */
  destinationKeys: string | null,
  kind: number,
  origin: number,
  route: number,
  otherKey: StoredKey | null,
  firstSentAt: number | null,
  leftAt: number | null,
  marks: string | null,
  membership: number,
  guarded: string | null,
];

export const COLUMNS = [
  "key",
  "match",
  "digest",
  "ordinal",
  "sequence",
  "state",
  "unconfirmed_since",
  "repeated",
  "never_confirmed",
  "reason",
  "destination_keys",
  "kind",
  "origin",
  "route",
  "other_key",
  "first_sent_at",
  "left_at",
  "marks",
  "membership",
  "guarded",
];

export function decode(stored: Stored): Row {
  const [key, match, digest, ordinal, sequence, state, since, repeated, neverConfirmed, reason, keys, ...rest] = stored;
  const [kind, origin, route, otherKey, firstSentAt, leftAt, marks, membership, guarded] = rest;
  return {
    id: String(key),
    kind: KINDS[kind] as Row["kind"],
    state: STATES[state] as RowState,
    match,
    digest,
    ordinal,
    sequence,
    destinationKeys: keys === null ? [match as string] : JSON.parse(keys),
    origin: originOf(origin),
    firstSentAt: firstSentAt ?? undefined,
    leftAt: leftAt ?? undefined,
    marks: marks === null ? undefined : decodeMarks(marks),
    membership: MEMBERSHIPS[membership] as Membership,
    guarded: guarded === null ? undefined : JSON.parse(guarded),
    neverConfirmed: neverConfirmed !== 0,
    unconfirmed: since === 0 ? undefined : { since, repeated: repeated !== 0 },
    route: ROUTES[route] as Row["route"],
    reason,
    otherKey: otherKey === null ? null : String(otherKey),
  };
}

export function encode(row: Row): Stored {
  const { match, destinationKeys: keys } = row;
  return [
    storedKey(row.id),
    match,
    row.digest,
    row.ordinal,
    row.sequence,
    codeOf(row.state),
    row.unconfirmed?.since ?? 0,
    Number(row.unconfirmed?.repeated ?? false),
    Number(row.neverConfirmed),
    row.reason,
    keys.length === 1 && keys[0] === match ? null : JSON.stringify(keys),
    KINDS.indexOf(row.kind),
    codeOfOrigin(row.origin),
    ROUTES.indexOf(row.route),
    row.otherKey === null ? null : storedKey(row.otherKey),
    row.firstSentAt ?? null,
    row.leftAt ?? null,
    row.marks === undefined ? null : encodeMarks(row.marks),
    codeOfMembership(row.membership),
    row.guarded ? JSON.stringify(row.guarded) : null,
  ];
}

/** A bound value can be 2 MB, and a character takes up to three bytes. */
const LIST_CHARACTERS = 600_000;

/** `values` as JSON arrays, each small enough to be bound to a statement. */
export function asLists(values: unknown[]): string[] {
  if (values.length === 0) return [];
  const list = JSON.stringify(values);
  if (list.length <= LIST_CHARACTERS || values.length === 1) return [list];
  const middle = values.length >> 1;
  return [...asLists(values.slice(0, middle)), ...asLists(values.slice(middle))];
}
