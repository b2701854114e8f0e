import type { Outcome } from "../../connectors/destination.ts";
import { foldMatch } from "../../records/values.ts";
import type { Store, SyncState } from "../store.ts";
import type { RunCounts } from "../views.ts";
import { type Ledger, type Row, State, TWIN } from "./ledger.ts";
import type { StoredKey } from "./stored-key.ts";

/** What must follow once an item's write is confirmed. */
export interface Sequel {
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
  sequel?: Sequel,
];

/** The keys of one request, noted before it is sent and kept until its outcome is final. */
export interface Flight {
  id: number;
  sentAt: number;
  items: Item[];
}

/** `unsure`: no answer, so it may land at any time. `unsent`: turned away, though part of it may have been written. */
export type Verdict = Outcome | { status: "unsure" | "unsent" };

export class Flights {
  readonly #store: Store;
  readonly #ledger: Ledger;

  constructor(store: Store, ledger: Ledger) {
    this.#store = store;
    this.#ledger = ledger;
  }

  note(items: Item[], now: number): Flight {
    this.#store.write("insert into flights (sent_at, items) values (?, ?)", now, JSON.stringify(items));
    return { id: this.#store.value("select last_insert_rowid()"), sentAt: now, items };
  }

  keepTicket({ id }: Flight, ticket: string): void {
    this.#store.write("update flights set ticket = ? where id = ?", ticket, id);
  }

  open(): (Flight & { ticket: string | null })[] {
    return this.#store
      .rows<[number, string | null, number, string]>(
        "select id, ticket, sent_at, items from flights where not delivered order by id",
      )
      .map(([id, ticket, sentAt, items]) => ({ id, ticket, sentAt, items: JSON.parse(items) }));
  }

  /** What an owner left in flight without a ticket has no outcome that anyone will ever learn. */
  recover(state: SyncState, counts: RunCounts): void {
    for (const flight of this.open()) {
      // Noting a flight does not save the counters, which spares a written row for each request.
      for (const [, , , ordinal, sequence] of flight.items) {
        state.nextOrdinal = Math.max(state.nextOrdinal, ordinal + 1);
        state.nextSequence = Math.max(state.nextSequence, sequence + 1);
      }
      if (flight.ticket === null) this.land(flight, () => ({ status: "unsure" }), state, counts);
    }
  }

  drop({ id }: Flight): void {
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
  land(flight: Flight, verdictOf: (match: string) => Verdict, state: SyncState, counts: RunCounts): void {
    const exceptions: [Item, Verdict][] = [];
    for (const item of flight.items) {
      const verdict = verdictOf(item[1]);
      if (verdict.status !== "ok" || item[6]) exceptions.push([item, verdict]);
      if (verdict.status !== "ok" || item[6]?.reason) continue;
      const told = verdict.created === undefined || item[5] === "skipped" ? undefined : verdict.created;
      counts[told === undefined ? item[5] : told ? "insert" : "update"]++;
    }
    const deliver = ({ id, items }: Flight) =>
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

function rowsAfter(item: Item, verdict: Verdict, before: Row | undefined, sentAt: number, state: SyncState): Row[] {
  const [key, match, digest, ordinal, sequence, counts, sequel] = item;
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
    const reason = sequel?.reason ?? null;
    const own = { ...row, state: reason ? State.rejected : State.delivered, reason, fresh: false, placed: [match] };
    const twins = (sequel?.twins ?? []).map(
      (at): Row => ({
        ...row,
        key: TWIN + at,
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
