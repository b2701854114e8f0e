import type { Outcome } from "../../connectors/contract/destination.ts";
import { foldMatch } from "../../records/values.ts";
import type { RunCounts } from "../../state/counts.ts";
import type { Store, SyncState } from "../object/store.ts";
import { type Ledger, ORPHAN, type Row, State } from "./ledger.ts";
import type { StoredKey } from "./stored-key.ts";

/** What must follow once an item's write is confirmed. */
export interface AfterWrite {
  /** Match values that it leaves behind at the destination. */
  twins?: string[];
  /** Other keys that claim a record which it touched, and are to be sent again. */
  wake?: string[];
  /** Only its opt-out was written; the record itself is rejected for this reason. */
  reason?: string;
}

/** One record in a request, as a tuple because a million are serialised. The first five go straight into the ledger. */
export type Item = [
  key: StoredKey,
  match: string,
  digest: number,
  ordinal: number,
  sequence: number,
  counts: "insert" | "update" | "skipped",
  afterWrite?: AfterWrite,
];

/** The keys of one request, noted before it is sent and kept until its outcome is final. */
export interface PendingWrite {
  id: number;
  sentAt: number;
  items: Item[];
}

/** `unsure`: no answer, so it may land at any time. `unsent`: turned away, though part of it may have been written. */
export type WriteResult = Outcome | { status: "unsure" | "unsent" };

export class PendingWrites {
  readonly #store: Store;
  readonly #ledger: Ledger;

  constructor(store: Store, ledger: Ledger) {
    this.#store = store;
    this.#ledger = ledger;
  }

  note(items: Item[], now: number): PendingWrite {
    this.#store.write("insert into flights (sent_at, items) values (?, ?)", now, JSON.stringify(items));
    return { id: this.#store.value("select last_insert_rowid()"), sentAt: now, items };
  }

  recordJob({ id }: PendingWrite, jobId: string): void {
    this.#store.write("update flights set ticket = ? where id = ?", jobId, id);
  }

  open(): (PendingWrite & { jobId: string | null })[] {
    return this.#store
      .rows<[number, string | null, number, string]>(
        "select id, ticket, sent_at, items from flights where not delivered order by id",
      )
      .map(([id, jobId, sentAt, items]) => ({ id, jobId, sentAt, items: JSON.parse(items) }));
  }

  /** What an owner left in flight without a jobId has no outcome that anyone will ever learn. */
  recover(state: SyncState, counts: RunCounts): void {
    for (const flight of this.open()) {
      // Noting a flight does not save the counters, which spares a written row for each request.
      for (const [, , , ordinal, sequence] of flight.items) {
        state.nextOrdinal = Math.max(state.nextOrdinal, ordinal + 1);
        state.nextSequence = Math.max(state.nextSequence, sequence + 1);
      }
      if (flight.jobId === null) this.recordOutcome(flight, () => ({ status: "unsure" }), state, counts);
    }
  }

  drop({ id }: PendingWrite): void {
    this.#store.write("delete from flights where id = ?", id);
  }

  /** Takes a person out of the open flights. Gives whether there was one, whose write may still land. */
  forget(match: string): boolean {
    let found = false;
    for (const { id, items } of this.open()) {
      const kept = items.filter(
        ([key, at]) => at !== match && !(match.includes("@") && foldMatch(String(key)) === match),
      );
      if (kept.length === items.length) continue;
      found = true;
      this.#store.write("update flights set items = ? where id = ?", JSON.stringify(kept), id);
    }
    return found;
  }

  /** Moves a flight into the ledger. `verdictOf` is asked by match, since a superseded record shares the winner's. */
  recordOutcome(
    flight: PendingWrite,
    verdictOf: (match: string) => WriteResult,
    state: SyncState,
    counts: RunCounts,
  ): void {
    const exceptions: [Item, WriteResult][] = [];
    for (const item of flight.items) {
      const verdict = verdictOf(item[1]);
      if (verdict.status !== "ok" || item[6]) exceptions.push([item, verdict]);
      if (verdict.status !== "ok" || item[6]?.reason) continue;
      const told = verdict.created === undefined || item[5] === "skipped" ? undefined : verdict.created;
      counts[told === undefined ? item[5] : told ? "insert" : "update"]++;
    }
    const deliver = ({ id, items }: PendingWrite) =>
      this.#ledger.journal.add(
        id,
        items.map((item) => item[0]),
        state.nextOrdinal,
      );
    if (exceptions.length === 0) {
      deliver(flight);
      return;
    }
    const odd = new Set(exceptions.map(([[key]]) => String(key)));
    const before = new Map(this.#ledger.find([...odd]).map((row) => [row.key, row]));
    const plain = flight.items.filter(([key]) => !odd.has(String(key)));
    if (plain.length > 0) deliver(this.note(plain, 0));
    const rows = exceptions.flatMap(([item, verdict]) =>
      rowsAfter(item, verdict, before.get(String(item[0])), flight.sentAt, state),
    );
    this.#ledger.put(rows);
    counts.rejected += rows.filter((row) => row.state === State.rejected).length;
    const woken = exceptions.flatMap(([item, verdict]) => (verdict.status === "ok" ? (item[6]?.wake ?? []) : []));
    this.#ledger.move(woken, [State.delivered], State.due);
    this.drop(flight);
  }
}

function rowsAfter(item: Item, verdict: WriteResult, before: Row | undefined, sentAt: number, state: SyncState): Row[] {
  const [key, match, digest, ordinal, sequence, counts, afterWrite] = item;
  const { doubt = 0, fresh = true, placed = [] } = before ?? {};
  const row: Row = {
    key: String(key),
    match,
    digest,
    ordinal,
    sequence,
    state: State.due,
    doubt,
    fresh,
    reason: null,
    placed,
  };
  if (verdict.status === "ok") {
    const reason = afterWrite?.reason ?? null;
    const own = { ...row, state: reason ? State.rejected : State.delivered, reason, fresh: false, placed: [match] };
    const twins = (afterWrite?.twins ?? []).map(
      (at): Row => ({
        ...row,
        key: ORPHAN + at,
        match: at,
        ordinal: state.nextOrdinal++,
        state: State.gone,
        placed: [at],
      }),
    );
    return [own, ...twins];
  }
  // A record that yielded to one which was then refused gets a turn of its own.
  if (verdict.status === "rejected")
    return [counts === "skipped" ? row : { ...row, state: State.rejected, reason: verdict.reason }];
  const again = verdict.status === "failed" && verdict.again;
  const unanswered = verdict.status !== "unsent" && !again;
  return [
    {
      ...row,
      doubt: unanswered ? sentAt : doubt,
      reason: again ? "again" : null,
      placed: [...new Set([...placed, match])],
    },
  ];
}
