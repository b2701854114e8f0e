import type { Store } from "../object/store.ts";
import { Journal } from "./journal.ts";
import type { Seen } from "./seen.ts";
import { type StoredKey, storedAfter, storedKey } from "./stored-key.ts";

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
  /** When a request for it was sent that got no answer and may yet land, or 0. Negative once a pass has repeated it. */
  doubt: number;
  /** No write of it was ever confirmed. */
  fresh: boolean;
  reason: string | null;
  /** The match values under which the destination may hold it. */
  placed: string[];
}

/** Stands for a record that a rename left behind. No source key starts like this. */
export const ORPHAN = "\u0001twin:";

type Stored = [StoredKey, string | null, number, number, number, State, number, number, string | null, string | null];

const COLUMNS = "key, match, digest, ordinal, sequence, state, doubt, fresh, reason, placed";
const LIST = "(select value from json_each(?))";
/** `placed` is stored only where it is not simply the row's own match. */
const PLACED_IN = `iif(placed is null, match in ${LIST}, exists (select 1 from json_each(placed) as at where at.value in ${LIST}))`;
/** The first term lets SQLite use the partial index. */
const IN_STATES = `state <> 0 and state in ${LIST}`;

/** A bound value can be 2 MB, and a character takes up to three bytes. */
const LIST_CHARACTERS = 600_000;

/** What it takes to tell that a delivered record is unchanged: four numbers for each key found. */
export type Marks = number[];
export const MARK = { index: 0, digest: 1, ordinal: 2, sequence: 3, length: 4 } as const;

/** A sync's memory of each record. It has no index on the match value, which would double the rows written. */
export class Ledger {
  readonly journal: Journal;
  /** How often the whole ledger was scanned, which a slice must bound. */
  scans = 0;
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    this.journal = new Journal(store);
  }

  find(keys: string[]): Row[] {
    return this.#listsOf(keys).flatMap((list) => this.#select(`key in ${LIST}`, list));
  }

  /** The hot path, in one value because each row and column costs a call. A row that is not delivered has digest 0. */
  marks(keys: string[]): Marks[] {
    let offset = 0;
    return this.#listsOf(keys).map((list) => {
      const [[marks, count]] = this.#store.rows<[string | null, number]>(
        `select group_concat(concat_ws(',', asked.key + ?2, iif(state = 0, digest, 0), ordinal, sequence)), json_array_length(?1)
         from json_each(?1) as asked cross join ledger on ledger.key = asked.value`,
        list,
        offset,
      ) as [[string | null, number]];
      offset += count;
      return JSON.parse(`[${marks ?? ""}]`);
    });
  }

  /** Rows in key order from `after`, in any of `states` (never `delivered`), or all rows. */
  page(states: State[] | "all", after: string | undefined, limit: number): Row[] {
    if (states !== "all" && states.every((state) => this.countRoughly(state, 1) === 0)) return [];
    this.journal.compact();
    const rest = "key > ? order by key limit ?";
    if (states === "all") return this.#select(rest, storedAfter(after), limit);
    return this.#select(`${IN_STATES} and ${rest}`, JSON.stringify(states), storedAfter(after), limit);
  }

  *each(states: State[] | "all"): Generator<Row> {
    let rows = this.page(states, undefined, 5000);
    while (rows.length > 0) {
      yield* rows;
      rows = this.page(states, rows.at(-1)?.key, 5000);
    }
  }

  count(state: State): number {
    // A fold only makes rows delivered, so it cannot add to a state that has none.
    if (this.countRoughly(state, 1) > 0) this.journal.compact();
    return this.countRoughly(state);
  }

  /** During a run it can include records that were just delivered, and does not slow that run down. */
  countRoughly(state: State, most = -1): number {
    return this.#store.value(
      "select count(*) from (select 1 from ledger where state <> 0 and state = ? limit ?)",
      state,
      most,
    );
  }

  /** How many destination records the rows in a state stand for. After an unanswered rename a row stands for two. */
  countPlaced(state: State): number {
    const query = "select total(coalesce(json_array_length(placed), 1)) from ledger where state <> 0 and state = ?";
    return this.count(state) === 0 ? 0 : this.#store.value(query, state);
  }

  /** How many records the destination has from this sync. */
  countKnown(): number {
    this.journal.compact();
    return this.#store.value(`select count(*) from ledger where state <= ${State.held} and placed is not '[]'`);
  }

  /** Of the next `limit` rows after a key that are not yet gone, those that `seen` lacks. `last` is null at the end. */
  unseen(seen: Seen, after: string | undefined, limit: number): { rows: Row[]; last: string | null } {
    this.journal.compact();
    const range = `key > ? and state < ${State.gone}`;
    const [[last, ordinals]] = this.#store.rows<[StoredKey | null, string]>(
      `select max(key), json_group_array(ordinal) from (select key, ordinal from ledger where ${range} order by key limit ?)`,
      storedAfter(after),
      limit,
    ) as [[StoredKey | null, string]];
    const missing = (JSON.parse(ordinals) as number[]).filter((ordinal) => !seen.has(ordinal));
    const where = `${range} and key <= ? and ordinal in ${LIST}`;
    return {
      rows: missing.length === 0 ? [] : this.#select(where, storedAfter(after), last, JSON.stringify(missing)),
      last: last === null ? null : String(last),
    };
  }

  /** The records that the source still has and that were written under one of `matches`. */
  claimants(matches: string[]): Row[] {
    return asLists(matches).flatMap((list) => this.#scan(`state < ${State.gone} and ${PLACED_IN}`, list, list));
  }

  /** Every row that has `match` as a match value, or as its key if it is an address. An id means nothing elsewhere. */
  naming(match: string): Row[] {
    const asKey = "typeof(key) = 'text' and length(key) = length(?2) and lower(key) = ?2";
    const asFormer = "placed is not null and exists (select 1 from json_each(placed) as at where at.value = ?1)";
    return this.#scan(`match = ?1 or (${asKey}) or (${asFormer})`, match, match.includes("@") ? match : null);
  }

  doubted(): Row[] {
    this.journal.compact();
    return this.#select("doubt <> 0");
  }

  put(rows: Row[]): void {
    if (rows.length > 0) this.journal.compactFor(rows.map(({ key }) => storedKey(key)));
    const values = COLUMNS.split(", ").map((_, index) => `value ->> ${index}`);
    const query = `insert or replace into ledger (${COLUMNS}) select ${values.join(", ")} from jsonb_each(?)`;
    for (const list of asLists(rows.map(toStored))) this.#store.write(query, list);
  }

  /** Moves those of `keys` that are in one of the states `from`. */
  move(keys: string[], from: State[], to: State): void {
    const query = `update ledger set state = ? where key in ${LIST} and state in ${LIST}`;
    for (const list of this.#listsOf(keys)) this.#store.write(query, to, list, JSON.stringify(from));
  }

  moveAll(from: State, to: State): void {
    this.journal.compact();
    this.#store.write("update ledger set state = ? where state <> 0 and state = ?", to, from);
  }

  remove(keys: string[]): void {
    for (const list of this.#listsOf(keys)) this.#store.write(`delete from ledger where key in ${LIST}`, list);
  }

  clear(): void {
    this.#store.write("delete from ledger");
    this.#store.write("delete from flights");
  }

  /** Keys ready to be bound, with the table current for them. */
  #listsOf(keys: string[]): string[] {
    const stored = keys.map(storedKey);
    if (stored.length > 0) this.journal.compactFor(stored);
    return asLists(stored);
  }

  #scan(where: string, ...values: SqlStorageValue[]): Row[] {
    this.journal.compact();
    this.scans++;
    return this.#select(where, ...values);
  }

  #select(where: string, ...values: SqlStorageValue[]): Row[] {
    return this.#store.rows<Stored>(`select ${COLUMNS} from ledger where ${where}`, ...values).map(toRow);
  }
}

function asLists(values: unknown[]): string[] {
  if (values.length === 0) return [];
  const list = JSON.stringify(values);
  if (list.length <= LIST_CHARACTERS || values.length === 1) return [list];
  const middle = values.length >> 1;
  return [...asLists(values.slice(0, middle)), ...asLists(values.slice(middle))];
}

function toRow([key, match, digest, ordinal, sequence, state, doubt, fresh, reason, placed]: Stored): Row {
  const places: string[] = placed === null ? [match as string] : JSON.parse(placed);
  return {
    key: String(key),
    match,
    digest,
    ordinal,
    sequence,
    state,
    doubt,
    fresh: fresh !== 0,
    reason,
    placed: places,
  };
}

function toStored({ key, match, digest, ordinal, sequence, state, doubt, fresh, reason, placed }: Row): Stored {
  const places = placed.length === 1 && placed[0] === match ? null : JSON.stringify(placed);
  return [storedKey(key), match, digest, ordinal, sequence, state, doubt, Number(fresh), reason, places];
}
