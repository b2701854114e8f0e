import { matchNames } from "../../records/compound-match.ts";
import { foldMatch } from "../../records/values.ts";
import type { Store } from "../object/store.ts";
import type { Guarded } from "./row.ts";
import type { StoredKey } from "./stored-key.ts";

/** What must follow once a record's write is confirmed. */
export interface AfterWrite {
  /** The former match values under which it leaves a record behind at the destination. */
  orphans?: string[];
  /** The keys of other records that claim a destination record which it touched. They are sent again. */
  requeue?: string[];
  /** Only a part of it was written, such as its opt-out. The record itself is rejected for this reason. */
  reason?: string;
  /** It was written without its invalid values, for these reasons. */
  invalid?: string[];
  /** It takes over a destination record that the sync first sent under another key, at this time. */
  inherited?: { firstSentAt?: number };
  /** The guard let it through, which holds for another try. With `withheld`, some of its fields were left out. */
  guarded?: Guarded;
  /** It puts a record that the sync has written before on a list. */
  joins?: boolean;
  /** An unanswered request may yet take it off its lists, so its next write joins them again. */
  rejoins?: boolean;
}

/** One record of a write, as a tuple because a million are serialised.  */
export type Upsert = [
  key: StoredKey,
  match: string,
  digest: number,
  ordinal: number,
  sequence: number,
  op: "insert" | "update",
  /** Its marks once it is written. */
  marks: string | null,
  /** For the first write to a destination record, the code of that record's origin. */
  origin: number | null,
  afterWrite?: AfterWrite,
];

/** A row and those of its destination records that are deleted, or leave the lists. `spared` is why any others stay. */
export interface Removal {
  id: string;
  matches: string[];
  spared?: string;
  /** For a row that stays on other lists for another sync: its marks afterwards. */
  sharedMarks?: string;
}

/** The records of one request. Null keeps the place of a person who was erased, since outcomes come in order. */
export type Intent =
  { kind: "upsert"; items: (Upsert | null)[] } | { kind: "delete" | "leave"; items: (Removal | null)[] };

/** Stored before its request is sent, and kept until the outcome is final. A crash therefore hides no write. */
export type PendingWrite = Intent & { id: number; sentAt: number; jobId: string | null };

export class PendingWrites {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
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
        "select id, kind, job_id, sent_at, items from pending_writes order by id",
      )
      .map(([id, kind, jobId, sentAt, items]) => ({ id, kind, jobId, sentAt, items: JSON.parse(items) }));
  }

  close({ id }: PendingWrite): void {
    this.#store.write("delete from pending_writes where id = ?", id);
  }

  /** Takes a person out of the open writes. Gives whether they were in one, which may still land. */
  erase(match: string): boolean {
    const names = (item: Upsert | Removal) => {
      const [key, matches] = Array.isArray(item) ? [item[0], [item[1]]] : [item.id, item.matches];
      return (
        matches.some((each) => matchNames(each, match)) || (match.includes("@") && foldMatch(String(key)) === match)
      );
    };
    const concerned = this.open().filter(({ items }) => items.some((item) => item && names(item)));
    for (const { id, items } of concerned) {
      const rest = items.map((item) => (item && names(item) ? null : item));
      this.#store.write("update pending_writes set items = ? where id = ?", JSON.stringify(rest), id);
    }
    return concerned.length > 0;
  }
}
