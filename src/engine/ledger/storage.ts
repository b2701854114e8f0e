// How a row is laid out in SQLite. Only the files of this folder know it.
import type { Row, RowState } from "./row.ts";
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
];
const KINDS: Row["kind"][] = ["record", "orphan"];
const ORIGINS: Row["origin"][] = ["unknown", "created", "found"];
const ROUTES: Row["route"][] = ["batch", "direct", "isolated"];

export const codeOf = (state: RowState) => STATES.indexOf(state);

/** Most rows are in these states. The index of states leaves them out, which halves the rows written. */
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
];

export function decode(stored: Stored): Row {
  const [key, match, digest, ordinal, sequence, state, since, repeated, neverConfirmed, reason, keys, ...rest] = stored;
  const [kind, origin, route, otherKey] = rest;
  return {
    id: String(key),
    kind: KINDS[kind] as Row["kind"],
    state: STATES[state] as RowState,
    match,
    digest,
    ordinal,
    sequence,
    destinationKeys: keys === null ? [match as string] : JSON.parse(keys),
    origin: ORIGINS[origin] as Row["origin"],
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
    ORIGINS.indexOf(row.origin),
    ROUTES.indexOf(row.route),
    row.otherKey === null ? null : storedKey(row.otherKey),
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
