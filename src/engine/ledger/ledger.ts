import type { Store } from "../object/store.ts";
import { Journal } from "./journal.ts";
import { PendingWrites } from "./pending-writes.ts";
import { Receipts } from "./receipts.ts";
import { IN_SOURCE, type Row, type RowState, type Transition, transitions, UP_TO_DATE } from "./row.ts";
import { Seen } from "./seen.ts";
import { asLists, COLUMNS, codeOf, decode, encode, inStates, type Stored } from "./storage.ts";
import { type StoredKey, storedAfter, storedKey } from "./stored-key.ts";

const LIST = "(select value from json_each(?))";
const DESTINATION_KEYS = "json_each(coalesce(destination_keys, json_array(match)))";

/** The little that it takes to tell that a record is unchanged. */
export interface Summary {
  upToDate: boolean;
  digest: number;
  ordinal: number;
  sequence: number;
}

/** A sync's memory of each record. It has no index on the match value, which would double the rows written. */
export class Ledger {
  readonly pending: PendingWrites;
  readonly receipts: Receipts;
  /** How often the whole ledger was scanned, which a slice must bound. */
  scans = 0;
  readonly #store: Store;
  readonly #journal: Journal;

  constructor(store: Store) {
    this.#store = store;
    this.#journal = new Journal(store);
    this.pending = new PendingWrites(store, this.#journal);
    this.receipts = new Receipts(store);
  }

  find(ids: string[]): Map<string, Row> {
    const rows = this.#listsOf(ids).flatMap((list) => this.#select(`key in ${LIST}`, list));
    return new Map(rows.map((row) => [row.id, row]));
  }

  /** For each id in turn. This is the hot path, so SQLite answers in one value: each row and column costs a call. */
  summaries(ids: string[]): (Summary | undefined)[] {
    const found = new Array<Summary | undefined>(ids.length);
    let offset = 0;
    for (const list of this.#listsOf(ids)) {
      const [[text, count]] = this.#store.rows<[string | null, number]>(
        `select group_concat(concat_ws(',', asked.key, ${inStates(UP_TO_DATE)}, digest, ordinal, sequence)), json_array_length(?1)
         from json_each(?1) as asked cross join ledger on ledger.key = asked.value`,
        list,
      ) as [[string | null, number]];
      const numbers: number[] = JSON.parse(`[${text ?? ""}]`);
      for (let at = 0; at < numbers.length; at += 5) {
        found[offset + (numbers[at] as number)] = {
          upToDate: numbers[at + 1] === 1,
          digest: numbers[at + 2] as number,
          ordinal: numbers[at + 3] as number,
          sequence: numbers[at + 4] as number,
        };
      }
      offset += count;
    }
    return found;
  }

  /** The rows in any of `states`, in the order of their ids, from just past `after`. */
  page(states: RowState[], after: string | undefined, limit: number): Row[] {
    if (!this.#hasAny(states)) return [];
    return this.#select(`${inStates(states)} and key > ? order by key limit ?`, storedAfter(after), limit);
  }

  *each(states: RowState[]): Generator<Row> {
    let rows = this.page(states, undefined, 5000);
    while (rows.length > 0) {
      yield* rows;
      rows = this.page(states, rows.at(-1)?.id, 5000);
    }
  }

  count(...states: RowState[]): number {
    return this.#hasAny(states) ? this.countRoughly(...states) : 0;
  }

  /** During a run this can include records that were just delivered. It does not slow that run down. */
  countRoughly(...states: RowState[]): number {
    return this.#store.value(`select count(*) from ledger where ${inStates(states)}`);
  }

  /** How many destination records the rows in these states stand for. */
  countDestinationRecords(...states: RowState[]): number {
    if (!this.#hasAny(states)) return 0;
    return this.#store.value(
      `select count(distinct at.value) from ledger, ${DESTINATION_KEYS} as at where ${inStates(states)}`,
    );
  }

  /** How many rows stand for a destination record that the sync has not given up. */
  countKnown(): number {
    this.#journal.compact();
    const known = inStates([...IN_SOURCE, "gone", "held"]);
    return this.#store.value(`select count(*) from ledger where ${known} and destination_keys is not '[]'`);
  }

  /** The rows that the pass in progress has met, of the first `ordinals`. */
  seen(ordinals: number): Seen {
    return new Seen(this.#store, ordinals);
  }

  clearSeen(): void {
    this.#store.write("delete from seen");
  }

  /**
   * Looks at the next `limit` rows of source records past `after`, and gives those that `seen` lacks. `last` is the
   * id of the last row looked at, and null at the ledger's end.
   */
  unseen(seen: Seen, after: string | undefined, limit: number): { rows: Row[]; last: string | null } {
    this.#journal.compact();
    const range = `key > ? and ${inStates([...IN_SOURCE, "unkeyed"])}`;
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

  /** For each of `matches`, the rows of the records that the source still has and that were written under it. */
  claims(matches: string[]): Map<string, Row[]> {
    const claims = new Map(matches.map((match): [string, Row[]] => [match, []]));
    const where = `${inStates(IN_SOURCE)} and iif(destination_keys is null, match in ${LIST},
      exists (select 1 from json_each(destination_keys) as at where at.value in ${LIST}))`;
    const rows = asLists([...claims.keys()]).flatMap((list) => this.#scan(where, list, list));
    for (const row of new Map(rows.map((each) => [each.id, each])).values())
      for (const match of row.destinationKeys) claims.get(match)?.push(row);
    return claims;
  }

  /** Every row that has `match` as a match value, or as its key if it is an address. An id means nothing elsewhere. */
  naming(match: string): Row[] {
    const asKey = (key: string) => `typeof(${key}) = 'text' and length(${key}) = length(?2) and lower(${key}) = ?2`;
    const asFormer = "exists (select 1 from json_each(destination_keys) as at where at.value = ?1)";
    return this.#scan(
      `match = ?1 or (${asKey("key")}) or (${asKey("other_key")}) or (destination_keys is not null and ${asFormer})`,
      match,
      match.includes("@") ? match : null,
    );
  }

  /** The rows for which a request got no answer. */
  unconfirmed(): Row[] {
    this.#journal.compact();
    return this.#select("unconfirmed_since <> 0");
  }

  /** The superseded rows whose winner is not delivered under their match value, or not any more. */
  withoutWinner(): Row[] {
    if (!this.#hasAny(["superseded"])) return [];
    return this.#select(`${inStates(["superseded"])} and not exists (select 1 from ledger as winner
      where winner.key = ledger.other_key and winner.state = ${codeOf("delivered")} and winner.match = ledger.match)`);
  }

  /** Stores rows as they are. Make them with `advance`, which checks the transition. */
  put(rows: Row[]): void {
    if (rows.length > 0) this.#journal.compactFor(rows.map(({ id }) => storedKey(id)));
    const values = COLUMNS.map((_, index) => `value ->> ${index}`);
    const query = `insert or replace into ledger (${COLUMNS}) select ${values} from jsonb_each(?)`;
    for (const list of asLists(rows.map(encode))) this.#store.write(query, list);
  }

  /** Makes a transition for each of `ids` whose state allows it. Nothing else of a row changes. */
  apply(name: Transition, ids: string[]): void {
    const { from, to } = transitions[name];
    const query = `update ledger set state = ${codeOf(to)} where key in ${LIST} and +state in (${from.map(codeOf)})`;
    for (const list of this.#listsOf(ids)) this.#store.write(query, list);
  }

  /** Makes a transition for every row whose state allows it. */
  applyToAll(name: Transition): void {
    const { from, to } = transitions[name];
    if (this.#hasAny(from)) this.#store.write(`update ledger set state = ${codeOf(to)} where ${inStates(from)}`);
  }

  forget(ids: string[]): void {
    for (const list of this.#listsOf(ids)) this.#store.write(`delete from ledger where key in ${LIST}`, list);
  }

  clear(): void {
    this.#store.write("delete from ledger");
    this.#store.write("delete from pending_writes");
  }

  /** Whether `compact` has anything to do. The ledger gives the same answers either way. */
  needsCompaction(): boolean {
    return !this.#journal.isEmpty();
  }

  compact(): void {
    this.#journal.compact();
  }

  /** Also brings the table up to date, unless that cannot matter: compaction only ever makes rows `delivered`. */
  #hasAny(states: RowState[]): boolean {
    const may =
      states.includes("delivered") ||
      this.#store.value(`select exists (select 1 from ledger where ${inStates(states)})`);
    if (may) this.#journal.compact();
    return Boolean(may);
  }

  /** Ids ready to be bound, with the table up to date for them. */
  #listsOf(ids: string[]): string[] {
    const stored = ids.map(storedKey);
    if (stored.length > 0) this.#journal.compactFor(stored);
    return asLists(stored);
  }

  #scan(where: string, ...values: SqlStorageValue[]): Row[] {
    this.#journal.compact();
    this.scans++;
    return this.#select(where, ...values);
  }

  #select(where: string, ...values: SqlStorageValue[]): Row[] {
    return this.#store.rows<Stored>(`select ${COLUMNS} from ledger where ${where}`, ...values).map(decode);
  }
}
