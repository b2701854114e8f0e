import { matchNames } from "../../records/compound-match.ts";
import { foldMatch } from "../../records/values.ts";
import type { Store } from "../object/store.ts";
import { shortHashOf } from "./hash-set.ts";
import type { Guarded } from "./row.ts";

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

/** One record of a write. */
export interface Upsert {
  key: string;
  match: string;
  matchHash: number;
  digest: number;
  fingerprint: number;
  ordinal: number;
  sequence: number;
  op: "insert" | "update";
  /** Its marks once it is written. */
  marks: string | null;
  /** For the first write to a destination record, the code of that record's origin. */
  origin: number | null;
  afterWrite: AfterWrite | undefined;
}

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

/** What the records of a write have in common from `position` on, until the next of these. */
type Shared = [
  position: number,
  op: Upsert["op"],
  marks: string | null,
  origin: number | null,
  afterWrite?: AfterWrite | null,
];
type Columns = [keys: (string | null)[], matches: string[], shared: Shared[]];
const NUMBERS = 4;

/** A million records pass through here, so they are stored by column, and their numbers as they are in memory. */
function encode({ kind, items }: Intent): [items: string, numbers: ArrayBuffer | null] {
  if (kind !== "upsert") return [JSON.stringify(items), null];
  const numbers = new Float64Array(NUMBERS * items.length);
  const shared: Shared[] = [];
  let before: Upsert | undefined;
  items.forEach((item, position) => {
    if (!item) return;
    const { op, marks, origin, afterWrite } = item;
    if (op !== before?.op || marks !== before.marks || origin !== before.origin || afterWrite !== before.afterWrite)
      shared.push([position, op, marks, origin, afterWrite]);
    before = item;
    numbers[NUMBERS * position] = item.digest;
    numbers[NUMBERS * position + 1] = item.ordinal;
    numbers[NUMBERS * position + 2] = item.sequence;
    numbers[NUMBERS * position + 3] = item.fingerprint;
  });
  const columns: Columns = [items.map((item) => item?.key ?? null), items.map((item) => item?.match ?? ""), shared];
  return [JSON.stringify(columns), numbers.buffer];
}

function decodeUpserts([keys, matches, shared]: Columns, numbers: Float64Array): (Upsert | null)[] {
  let next = 0;
  return keys.map((key, position) => {
    if (shared[next]?.[0] === position) next++;
    if (key === null) return null;
    const [, op, marks, origin, afterWrite] = shared[next - 1] as Shared;
    const [digest = 0, ordinal = 0, sequence = 0, fingerprint = 0] = numbers.subarray(NUMBERS * position);
    const match = matches[position] as string;
    const record = { key: String(key), match, matchHash: shortHashOf(match), digest, fingerprint, ordinal, sequence };
    return { ...record, op, marks, origin, afterWrite: afterWrite ?? undefined };
  });
}

export class PendingWrites {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  add(intent: Intent, sentAt: number): PendingWrite {
    const query = "insert into pending_writes (kind, sent_at, items, numbers) values (?, ?, ?, ?)";
    this.#store.write(query, intent.kind, sentAt, ...encode(intent));
    return { ...intent, id: this.#store.value("select last_insert_rowid()"), sentAt, jobId: null };
  }

  /** The provider accepted the write, and finishes it later. */
  recordJob({ id }: PendingWrite, jobId: string): void {
    this.#store.write("update pending_writes set job_id = ? where id = ?", jobId, id);
  }

  open(): PendingWrite[] {
    return this.#store
      .rows<[number, Intent["kind"], string | null, number, string, ArrayBuffer | null]>(
        "select id, kind, job_id, sent_at, items, numbers from pending_writes order by id",
      )
      .map(([id, kind, jobId, sentAt, text, numbers]) => {
        const items = numbers ? decodeUpserts(JSON.parse(text), new Float64Array(numbers)) : JSON.parse(text);
        return { id, kind, jobId, sentAt, items };
      });
  }

  close({ id }: PendingWrite): void {
    this.#store.write("delete from pending_writes where id = ?", id);
  }

  /** Takes a person out of the open writes. Gives whether they were in one, which may still land. */
  erase(match: string): boolean {
    const names = (item: Upsert | Removal) => {
      const [key, matches] = "key" in item ? [item.key, [item.match]] : [item.id, item.matches];
      return matches.some((each) => matchNames(each, match)) || (match.includes("@") && foldMatch(key) === match);
    };
    const concerned = this.open().filter(({ items }) => items.some((item) => item && names(item)));
    for (const write of concerned) {
      const rest = { ...write, items: write.items.map((item) => (item && names(item) ? null : item)) } as Intent;
      this.#store.write("update pending_writes set items = ?, numbers = ? where id = ?", ...encode(rest), write.id);
    }
    return concerned.length > 0;
  }
}
