import { matchNames } from "../../records/compound-match.ts";
import type { Store } from "../object/store.ts";
import { Census, type GuardedGroup } from "./census.ts";
import { isPlain, PACKED_STATES, PAGE_SLOTS, pageOf, slotOf } from "./page.ts";
import { Pages } from "./pages.ts";
import { PendingWrites, type Upsert } from "./pending-writes.ts";
import { Receipts } from "./receipts.ts";
import {
  advance,
  CLAIMING,
  type Guarded,
  LEFT_SOURCE,
  type MembershipTransition,
  membershipTransitions,
  mergeById,
  type Row,
  type RowState,
  type Transition,
  transitions,
  UP_TO_DATE,
} from "./row.ts";
import { Seen } from "./seen.ts";
import { asLists, codeOf, codeOfMembership, inMembership, inStates } from "./storage.ts";
import { type StoredKey, storedAfter } from "./stored-key.ts";
import { LIST, Table } from "./table.ts";

/** The little that it takes to tell that a record is unchanged. */
export interface Summary {
  upToDate: boolean;
  /** It is delivered, from a time before rows had marks. */
  lacksMarks: boolean;
  digest: number;
  /** 0 if none is known. Undefined for a row that cannot keep one. */
  fingerprint: number | undefined;
  ordinal: number;
  sequence: number;
  /** Set if it was asked for. */
  row: Row | undefined;
}

/** A sync's memory of each record. A plain row is packed into a page, and any other has a stored row in the table. */
export class Ledger {
  readonly pending: PendingWrites;
  readonly receipts: Receipts;
  readonly census: Census;
  readonly #pages: Pages;
  readonly #table: Table;
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    this.#pages = new Pages(store);
    this.#table = new Table(store);
    this.pending = new PendingWrites(store);
    this.receipts = new Receipts(store);
    this.census = new Census(this.#table, this.#pages);
  }

  /** How often the whole ledger was scanned, which a slice must bound. */
  get scans(): number {
    return this.#table.scans;
  }

  find(ids: string[]): Map<string, Row> {
    const rows = this.summaries(ids, () => true).flatMap((summary) => summary?.row ?? []);
    return new Map(rows.map((row) => [row.id, row]));
  }

  /** The plain rows that have these ordinals. */
  atOrdinals(ordinals: number[]): Row[] {
    return ordinals.flatMap((ordinal) => {
      const page = this.#pages.read(pageOf(ordinal));
      return page.isEmpty(slotOf(ordinal)) ? [] : page.row(slotOf(ordinal));
    });
  }

  /** For each id in turn. This is the hot path, so a whole row is made only where `needsRow` says so. */
  summaries(ids: string[], needsRow: (summary: Summary, index: number) => boolean): (Summary | undefined)[] {
    const found = new Array<Summary | undefined>(ids.length);
    this.#pages.locate(ids, (index, page, slot) => {
      const upToDate = page.isDelivered(slot);
      const summary: Summary = {
        upToDate,
        lacksMarks: upToDate && !page.hasMarks(slot),
        digest: page.digest(slot),
        fingerprint: page.fingerprint(slot),
        ordinal: page.ordinal(slot),
        sequence: page.sequence(slot),
        row: undefined,
      };
      if (needsRow(summary, index)) summary.row = page.row(slot);
      found[index] = summary;
    });
    const rows = new Map(this.#table.find(ids.filter((_, index) => !found[index])).map((row) => [row.id, row]));
    for (let index = 0; rows.size > 0 && index < ids.length; index++) {
      const row = found[index] ? undefined : rows.get(ids[index] as string);
      if (!row) continue;
      const { state, marks, digest, ordinal, sequence } = row;
      const summary: Summary = {
        upToDate: UP_TO_DATE.includes(state),
        lacksMarks: state === "delivered" && marks === undefined,
        digest,
        fingerprint: undefined,
        ordinal,
        sequence,
        row: undefined,
      };
      found[index] = needsRow(summary, index) ? { ...summary, row } : summary;
    }
    return found;
  }

  /** The rows in any of `states`, in the order of their ids, from just past `after`. It leaves out the plain ones. */
  page(states: RowState[], after: string | undefined, limit: number): Row[] {
    return this.#table.select(`${inStates(states)} and key > ? order by key limit ?`, storedAfter(after), limit);
  }

  /** The same for the rows that were delivered without some values. */
  pageInvalid(after: string | undefined, limit: number): Row[] {
    const where = `${inStates(["delivered"])} and reason is not null`;
    return this.#table.select(`${where} and key > ? order by key limit ?`, storedAfter(after), limit);
  }

  *each(states: RowState[]): Generator<Row> {
    if (states.some((state) => PACKED_STATES.includes(state)))
      yield* this.#pages.rowsWhere("true").filter(({ state }) => states.includes(state));
    yield* paged((after) => this.page(states, after, 5000));
  }

  eachLeaving(membership: "leaving" | "held"): Generator<Row> {
    return paged((after) => this.pageLeaving(membership, after, 5000));
  }

  /** It leaves out the plain rows. */
  count(...states: RowState[]): number {
    return this.#store.value(`select count(*) from ledger where ${inStates(states)}`);
  }

  /** The rows that are to leave the lists, or wait to, in the order of their ids, from just past `after`. */
  pageLeaving(membership: "leaving" | "held", after: string | undefined, limit: number): Row[] {
    return this.#table.select(
      `${inMembership(membership === "held" ? ["held"] : ["leaving", "repeating"])} and key > ? order by key limit ?`,
      storedAfter(after),
      limit,
    );
  }

  /** The rows that the pass in progress has met, of the first `ordinals`. */
  seen(ordinals: number): Seen {
    return new Seen(this.#store, ordinals);
  }

  clearSeen(): void {
    this.#store.write("delete from seen");
  }

  /** The rows of source records that `seen` lacks. The ledger may be changed between any two of them. */
  *unseen(seen: Seen): Generator<Row> {
    for (let id = 0; id <= pageOf(seen.ordinals); id++) {
      if (seen.hasAll(id * PAGE_SLOTS, PAGE_SLOTS)) continue;
      const page = this.#pages.read(id);
      for (const slot of page.slots()) if (!seen.has(page.ordinal(slot))) yield page.row(slot);
    }
    const range = `key > ? and ${inStates(CLAIMING)}`;
    const next = `select max(key), json_group_array(ordinal) from (select key, ordinal from ledger where ${range} order by key limit 10000)`;
    for (let after: StoredKey | null = storedAfter(undefined); after !== null; ) {
      const [[last, ordinals]] = this.#store.rows(next, after) as [[StoredKey | null, string]];
      const missing = (JSON.parse(ordinals) as number[]).filter((ordinal) => !seen.has(ordinal));
      const where = `${range} and key <= ? and ordinal in ${LIST}`;
      if (missing.length > 0) yield* this.#table.select(where, after, last, JSON.stringify(missing));
      after = last;
    }
  }

  /** For each of `matches`, the rows that were written under it or have it at the source, whatever their state. */
  holders(matches: string[]): Map<string, Row[]> {
    const holders = new Map(matches.map((match): [string, Row[]] => [match, []]));
    const asked = [...holders.keys()];
    const wasMoved = `destination_keys <> '[]' and exists (select 1 from json_each(destination_keys) as at where at.value in ${LIST})`;
    const rows = [
      ...this.#pages.withMatches(asked),
      ...asLists(asked).flatMap((list) => [
        ...this.#table.select(`match in ${LIST}`, list),
        ...this.#table.select(`key in (select key from ledger where ${wasMoved})`, list),
      ]),
    ];
    for (const row of new Map(rows.map((each) => [each.id, each])).values())
      for (const match of new Set([row.match ?? "", ...row.destinationKeys])) holders.get(match)?.push(row);
    return holders;
  }

  /**
   * Every row that has `match` as a match value or a part of one, or as its key if it is an address. An id means
   * nothing elsewhere. This is a scan.
   */
  naming(match: string): Row[] {
    const address = match.includes("@") ? match : null;
    const asKey = (key: string) => `typeof(${key}) = 'text' and length(${key}) = length(?2) and lower(${key}) = ?2`;
    const asFormer = "exists (select 1 from json_each(destination_keys) as at where at.value = ?1)";
    const asPart =
      "?2 is not null and (instr(match, json_quote(?2)) or instr(destination_keys, '\\\"' || ?2 || '\\\"'))";
    const mentions = "(instr(lower(text), lower(?)) or instr(text, json_quote(?)))";
    const names = (row: Row) => matchNames(row.match ?? undefined, match) || row.id.toLowerCase() === address;
    return [
      ...this.#pages.rowsWhere(mentions, match, match).filter(names),
      ...this.#table.select(
        `match = ?1 or (${asPart}) or (${asKey("key")}) or (${asKey("other_key")}) or (destination_keys is not null and ${asFormer})`,
        match,
        address,
      ),
    ];
  }

  /** The rows for which a request got no answer. */
  unconfirmed(): Row[] {
    return this.#table.select("unconfirmed_since <> 0");
  }

  /** The ids of the superseded rows whose winner is not delivered under their match value, or not any more. */
  withoutWinner(): string[] {
    const query = `select key, other_key, match from ledger where ${inStates(["superseded"])} and key > ? order by key limit 5000`;
    const page = (after: StoredKey) => this.#store.rows<[StoredKey, StoredKey | null, string]>(query, after);
    const ids: string[] = [];
    for (let rows = page(storedAfter(undefined)); rows.length > 0; rows = page(rows.at(-1)?.[0] as StoredKey)) {
      const winners = this.find(rows.map(([, winner]) => String(winner ?? "")));
      for (const [id, key, match] of rows) {
        const winner = winners.get(String(key ?? ""));
        if (winner?.state !== "delivered" || winner.match !== match) ids.push(String(id));
      }
    }
    return ids;
  }

  /** Stores rows as they are. Make them with `advance`, which checks the transition. */
  put(given: Row[]): void {
    const rows = new Map(given.map((row) => [row.id, row]));
    const { plain = [], others = [] } = Object.groupBy(rows.values(), (row) => (isPlain(row) ? "plain" : "others"));
    const left = this.#pages.replace(this.#packedOrdinals([...rows.keys()]), plain);
    this.#table.remove(plain.map(({ id }) => id));
    this.#table.put([...others, ...left]);
  }

  /**
   * Makes the transition `deliver` for records that were written whole. It gives those whose rows are not plain, for
   * the caller to `put`.
   */
  deliver(items: Upsert[], sentAt: number): Upsert[] {
    const inTable = new Set(this.#table.find(items.map(({ key }) => key)).map(({ id }) => id));
    if (inTable.size === 0) return this.#pages.deliver(items, sentAt);
    const { plain = [], others = [] } = Object.groupBy(items, ({ key }) => (inTable.has(key) ? "others" : "plain"));
    return [...others, ...this.#pages.deliver(plain, sentAt)];
  }

  /** Notes the fingerprints of source rows that are delivered with these digests. */
  setFingerprints(records: { ordinal: number; digest: number; fingerprint: number }[]): void {
    this.#pages.setFingerprints(records);
  }

  /** Stores new orphans, each merged with any that another key has left under the same match value. */
  putOrphans(orphans: Row[]): void {
    const stored = this.find(orphans.map(({ id }) => id)).values();
    this.put(mergeById([...stored.filter(({ state }) => LEFT_SOURCE.includes(state)), ...orphans]));
  }

  /** Makes a transition for each of `ids` whose state allows it. What a guard allowed for the row no longer holds. */
  apply(name: Transition, ids: string[]): void {
    const { from, to } = transitions[name];
    const query = `update ledger set state = ${codeOf(to)}, guarded = null where key in ${LIST} and +state in (${from.map(codeOf)})`;
    for (const list of this.#table.listsOf(ids)) this.#store.write(query, list);
    this.#advancePacked(name, ids);
  }

  /** Marks the rows of records that have left the source. */
  leave(ids: string[], at: number): void {
    const { from, to } = transitions.leave;
    const query = `update ledger set state = ${codeOf(to)}, guarded = null, left_at = ? where key in ${LIST} and +state in (${from.map(codeOf)})`;
    for (const list of this.#table.listsOf(ids)) this.#store.write(query, at, list);
    this.#advancePacked("leave", ids, { leftAt: at });
  }

  /** Notes that a row whose match value has changed, and has yet to be written, may be someone who left by `at`. */
  leaveUnfollowed(at: number): void {
    this.#store.write("update ledger set left_at = ? where destination_keys <> '[]' and left_at is null", at);
  }

  /** Makes a transition for every row whose state allows it. No plain row's does. */
  applyToAll(name: Transition): void {
    const { from, to } = transitions[name];
    this.#store.write(`update ledger set state = ${codeOf(to)}, guarded = null where ${inStates(from)}`);
  }

  /** Queues, admits or withholds a group of rows, which the guards then count as `guarded`. */
  decide({ state, guarded: before }: GuardedGroup, name: "queue" | "admit" | "withhold", guarded: Guarded): void {
    const query = `update ledger set state = ${codeOf(transitions[name].to)}, guarded = ? where ${inStates([state])} and guarded = ?`;
    this.#store.write(query, JSON.stringify(guarded), JSON.stringify(before));
  }

  /** Changes the membership of each of `ids` that allows it, or without `ids` of every row that is leaving or held. */
  changeMembership(name: MembershipTransition, ids?: string[]): void {
    const { from, to } = membershipTransitions[name];
    const update = `update ledger set membership = ${codeOfMembership(to)} where`;
    if (!ids) this.#store.write(`${update} ${inMembership(from)}`);
    for (const list of this.#table.listsOf(ids ?? []))
      this.#store.write(`${update} key in ${LIST} and +membership in (${from.map(codeOfMembership)})`, list);
    if (from.some((each) => each === "member"))
      this.put(this.#packed(ids ?? []).map((row) => ({ ...row, membership: to })));
  }

  /** No index leads to these rows, so only a full pass does this. */
  recheckSharedLists(): void {
    const { from, to } = membershipTransitions.recheck;
    this.#store.write(
      `update ledger set membership = ${codeOfMembership(to)} where membership in (${from.map(codeOfMembership)})`,
    );
  }

  forget(ids: string[]): void {
    this.#pages.replace(this.#packedOrdinals(ids), []);
    this.#table.remove(ids);
  }

  clear(): void {
    this.#store.write("delete from ledger");
    this.#store.write("delete from pending_writes");
    this.#pages.clear();
  }

  /** Call it after many writes. The ledger gives the same answers without it, but the next reader gets them later. */
  rest(): void {
    this.#pages.rest();
  }

  #packedOrdinals(ids: string[]): number[] {
    const ordinals: number[] = [];
    this.#pages.locate(ids, (_, page, slot) => ordinals.push(page.ordinal(slot)));
    return ordinals;
  }

  #packed(ids: string[]): Row[] {
    const rows: Row[] = [];
    this.#pages.locate(ids, (_, page, slot) => rows.push(page.row(slot)));
    return rows;
  }

  #advancePacked(name: Transition, ids: string[], changes?: Partial<Row>): void {
    const from: RowState[] = transitions[name].from;
    if (!PACKED_STATES.some((state) => from.includes(state))) return;
    this.put(this.#packed(ids).flatMap((row) => (from.includes(row.state) ? advance(row, name, changes) : [])));
  }
}

function* paged(page: (after: string | undefined) => Row[]): Generator<Row> {
  for (let rows = page(undefined); rows.length > 0; rows = page(rows.at(-1)?.id)) yield* rows;
}
