import type { Store } from "../store.ts";
import type { Seen } from "./seen.ts";

/** Stored as these numbers. */
export const State = {
  /** The destination has it as `digest` says. */
  delivered: 0,
  /** It is sent whatever its digest: deferred, tried again on request, or its outcome was never learned. */
  due: 1,
  rejected: 2,
  /** The source no longer has it. In `mirror` it waits to be deleted. */
  gone: 3,
  /** Gone, and its delete waits for a person. */
  held: 4,
  /** Deleted, but a late write could bring it back, so the next full pass deletes it once more. */
  deleted: 5,
  /** Gone, but opted out or older than the sync, so it stays. Remembered in case it returns under a new match. */
  kept: 6,
} as const;
export type State = (typeof State)[keyof typeof State];

export interface Row {
  key: string;
  /** The match value last seen at the source. */
  match: string | null;
  digest: number;
  /** Its place in a pass's bitmap. */
  ordinal: number;
  /** When its digest was first seen, as a count. Of two records with one match, the higher wins. */
  sequence: number;
  state: State;
  /** A request for it got no answer, and may yet land. */
  doubt: boolean;
  /** No write of it was ever confirmed. */
  fresh: boolean;
  reason: string | null;
  /** The match values under which the destination may hold it. */
  placed: string[];
}

/** Stands for a record that a rename left behind. No source key starts like this. */
export const TWIN = "\u0001twin:";

type Stored = [string, string | null, number, number, number, State, number, number, string | null, string | null];

const COLUMNS = "key, match, digest, ordinal, sequence, state, doubt, fresh, reason, placed";
const LIST = "(select value from json_each(?))";
/** `placed` is stored only where it is not simply the row's own match. */
const PLACED_IN = `iif(placed is null, match in ${LIST}, exists (select 1 from json_each(placed) as at where at.value in ${LIST}))`;
/** The first term lets SQLite use the partial index. */
const IN_STATES = `state <> 0 and state in ${LIST}`;

/** A sync's memory of each record. It has no index on the match value, which would double the rows written. */
export class Ledger {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  find(keys: string[]): Row[] {
    return this.#select(`key in ${LIST}`, JSON.stringify(keys));
  }

  /** Rows in key order from `after`, in any of `states` (never `delivered`), or all rows. */
  page(states: State[] | "all", after: string | undefined, limit: number): Row[] {
    const rest = `key ${after === undefined ? ">=" : ">"} ? order by key limit ?`;
    if (states === "all") return this.#select(rest, after ?? "", limit);
    return this.#select(`${IN_STATES} and ${rest}`, JSON.stringify(states), after ?? "", limit);
  }

  *each(states: State[] | "all"): Generator<Row> {
    for (
      let rows = this.page(states, undefined, 5000);
      rows.length > 0;
      rows = this.page(states, rows.at(-1)?.key, 5000)
    ) {
      yield* rows;
    }
  }

  count(...states: State[]): number {
    return this.#store.value(`select count(*) from ledger where ${IN_STATES}`, JSON.stringify(states));
  }

  /** How many records the destination has from this sync. */
  countKnown(): number {
    return this.#store.value(`select count(*) from ledger where state <= ${State.held} and placed is not '[]'`);
  }

  /** Of the next `limit` rows after a key that are not yet gone, those that `seen` lacks. `last` is null at the end. */
  unseen(seen: Seen, after: string | undefined, limit: number): { rows: Row[]; last: string | null } {
    const range = `key ${after === undefined ? ">=" : ">"} ? and state < ${State.gone}`;
    const [[last, ordinals]] = this.#store.rows<[string | null, string]>(
      `select max(key), json_group_array(ordinal) from (select key, ordinal from ledger where ${range} order by key limit ?)`,
      after ?? "",
      limit,
    ) as [[string | null, string]];
    const missing = (JSON.parse(ordinals) as number[]).filter((ordinal) => !seen.has(ordinal));
    if (missing.length === 0) return { rows: [], last };
    return {
      rows: this.#select(`${range} and key <= ? and ordinal in ${LIST}`, after ?? "", last, JSON.stringify(missing)),
      last,
    };
  }

  /** The records that the source still has and that were written under one of `matches`. Scans the whole ledger. */
  claimants(matches: string[]): Row[] {
    if (matches.length === 0) return [];
    const list = JSON.stringify(matches);
    return this.#select(`state < ${State.gone} and ${PLACED_IN}`, list, list);
  }

  /** Every row that names `match` in any way. Scans the whole ledger. */
  naming(match: string): Row[] {
    const list = JSON.stringify([match]);
    return this.#select(`match = ? or lower(key) = lower(?) or ${PLACED_IN}`, match, match, list, list);
  }

  doubted(): Row[] {
    return this.#select("doubt <> 0");
  }

  put(rows: Row[]): void {
    if (rows.length === 0) return;
    const values = COLUMNS.split(", ").map((_, index) => `value ->> ${index}`);
    const query = `insert or replace into ledger (${COLUMNS}) select ${values.join(", ")} from json_each(?)`;
    this.#store.write(query, JSON.stringify(rows.map(toStored)));
  }

  /** The hot path: marks every item of a flight as delivered, straight from the flight's own row. */
  putDelivered(flight: number): void {
    this.#store.write(
      `insert into ledger (key, match, digest, ordinal, sequence)
       select value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4
       from json_each((select items from flights where id = ?)) where true
       on conflict do update set match = excluded.match, digest = excluded.digest, sequence = excluded.sequence,
         state = 0, fresh = 0, reason = null, placed = null`,
      flight,
    );
  }

  /** Moves those of `keys` that are in one of the states `from`. */
  move(keys: string[], from: State[], to: State): void {
    if (keys.length === 0) return;
    const query = `update ledger set state = ? where key in ${LIST} and state in ${LIST}`;
    this.#store.write(query, to, JSON.stringify(keys), JSON.stringify(from));
  }

  moveAll(from: State, to: State): void {
    this.#store.write("update ledger set state = ? where state <> 0 and state = ?", to, from);
  }

  remove(keys: string[]): void {
    if (keys.length > 0) this.#store.write(`delete from ledger where key in ${LIST}`, JSON.stringify(keys));
  }

  clear(): void {
    this.#store.write("delete from ledger");
    this.#store.write("delete from flights");
  }

  #select(where: string, ...values: SqlStorageValue[]): Row[] {
    return this.#store.rows<Stored>(`select ${COLUMNS} from ledger where ${where}`, ...values).map(toRow);
  }
}

function toRow([key, match, digest, ordinal, sequence, state, doubt, fresh, reason, placed]: Stored): Row {
  const places: string[] = placed === null ? [match as string] : JSON.parse(placed);
  return {
    key,
    match,
    digest,
    ordinal,
    sequence,
    state,
    doubt: doubt !== 0,
    fresh: fresh !== 0,
    reason,
    placed: places,
  };
}

function toStored({ key, match, digest, ordinal, sequence, state, doubt, fresh, reason, placed }: Row): Stored {
  const places = placed.length === 1 && placed[0] === match ? null : JSON.stringify(placed);
  return [key, match, digest, ordinal, sequence, state, Number(doubt), Number(fresh), reason, places];
}
