import { foldMatch } from "../../records/values.ts";
import type { Store } from "../object/store.ts";
import type { Journal } from "./journal.ts";
import type { Row } from "./row.ts";
import type { StoredKey } from "./stored-key.ts";

/** What must follow once a record's write is confirmed. */
export interface AfterWrite {
  /** The former match values under which it leaves a record behind at the destination. */
  orphans?: string[];
  /** The keys of other records that claim a destination record which it touched. They are sent again. */
  requeue?: string[];
  /** Only its opt-out was written. The record itself is rejected for this reason. */
  reason?: string;
  /** Its row now stands for another destination record, which has this origin. */
  origin?: Row["origin"];
}

/** One record of a write, as a tuple because a million are serialised. The first five go straight into the ledger. */
export type Upsert = [
  key: StoredKey,
  match: string,
  digest: number,
  ordinal: number,
  sequence: number,
  op: "insert" | "update",
  afterWrite?: AfterWrite,
];

/** A row and those of its destination records that are deleted. `spared` is why any others stay. */
export interface Delete {
  id: string;
  matches: string[];
  spared?: string;
}

/** The records of one request. Null keeps the place of a person who was erased, since outcomes come in order. */
export type Intent = { kind: "upsert"; items: (Upsert | null)[] } | { kind: "delete"; items: (Delete | null)[] };

/** Stored before its request is sent, and kept until the outcome is final. A crash therefore hides no write. */
export type PendingWrite = Intent & { id: number; sentAt: number; jobId: string | null };

export class PendingWrites {
  readonly #store: Store;
  readonly #journal: Journal;

  constructor(store: Store, journal: Journal) {
    this.#store = store;
    this.#journal = journal;
  }

  add(intent: Intent, sentAt: number): PendingWrite {
    const query = "insert into pending_writes (kind, sent_at, items) values (?, ?, ?)";
    this.#store.write(query, intent.kind, sentAt, JSON.stringify(intent.items));
    return { ...intent, id: this.#store.value("select last_insert_rowid()"), sentAt, jobId: null };
  }

  /** The provider accepted the write, and finishes it later. */
  recordJob({ id }: PendingWrite, jobId: string): void {
    this.#store.write("update pending_writes set job_id = ? where id = ?", jobId, id);
  }

  open(): PendingWrite[] {
    return this.#store
      .rows<[number, Intent["kind"], string | null, number, string]>(
        "select id, kind, job_id, sent_at, items from pending_writes where not delivered order by id",
      )
      .map(([id, kind, jobId, sentAt, items]) => ({ id, kind, jobId, sentAt, items: JSON.parse(items) }));
  }

  /** Ends a pending write. Those of its items that are in `delivered` become delivered rows. */
  close(write: PendingWrite, delivered: Upsert[] = []): void {
    const last = delivered.at(-1);
    const whole = delivered.length === write.items.length;
    if (last) {
      const { id } = whole ? write : this.add({ kind: "upsert", items: delivered }, write.sentAt);
      const keys = delivered.map((item) => item[0]);
      this.#journal.add(id, keys, last[3]);
    }
    if (!last || !whole) this.#store.write("delete from pending_writes where id = ?", write.id);
  }

  /** Takes a person out of the open writes. Gives whether they were in one, which may still land. */
  erase(match: string): boolean {
    const names = (item: Upsert | Delete) => {
      const [key, matches] = Array.isArray(item) ? [item[0], [item[1]]] : [item.id, item.matches];
      return matches.includes(match) || (match.includes("@") && foldMatch(String(key)) === match);
    };
    const concerned = this.open().filter(({ items }) => items.some((item) => item && names(item)));
    for (const { id, items } of concerned) {
      const rest = items.map((item) => (item && names(item) ? null : item));
      this.#store.write("update pending_writes set items = ? where id = ?", JSON.stringify(rest), id);
    }
    return concerned.length > 0;
  }
}
