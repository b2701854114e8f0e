import type { DataRecord } from "../../records/values.ts";
import type { Filter } from "../../records/where.ts";
import type { Related } from "./query.ts";

/** The part of a stream that one scope of a sync reads. */
export interface Selection {
  /** The field that identifies a record. */
  key: string;
  /** For a source that has `compositeKeys`: all fields of a key of several, of which `key` is the first. */
  keyFields?: string[];
  cursorField?: string;
  /** The sync's and the scope's conditions. Push down what you can; the engine applies them unless `filtered`. */
  where: Filter[];
  /** Relations that the client's `queries` has accepted. Each record gets their values, and `where` may test them. */
  with?: Related[];
  /** The top-level fields that the sync uses, `key`, `cursorField` and those of `where` included. */
  fields: string[];
  /** Asks a source that `respells` for `WRITTEN`, and names those of `fields` that are used only as written. */
  asWritten?: string[];
  /** `startFrom` as an ISO instant. No read, overlap or lookup may give a record last changed before it. */
  since?: string;
  /** The sync's time zone, if it names one. A time without a zone is compared with `since` in it. */
  timezone?: string;
  /** The schedule started the run, so nobody waits for the latest change. A recent poll by another sync may serve. */
  scheduled?: boolean;
  /**
   * Asks a source that has `scanFingerprints` to give each record a `FINGERPRINT`: a whole number that changes with
   * `seed` and with any of `fields` but the key. With `withoutCursor` it need not change with `cursorField`.
   */
  fingerprint?: { seed: number; withoutCursor: boolean };
}

/**
 * A stream that a sync can read. A cursor is a plain string that only the connector interprets. It is either inside
 * a pass, and then reading goes on exactly where it stopped, or at rest, and then reading begins a new pass with
 * enough overlap to catch what became visible late. Repeats are free, since the ledger drops them; gaps lose data.
 * A pass that finds nothing new should end on the cursor that it began with, which spares a write.
 */
export interface Source {
  /** Used where the definition names none. */
  defaults?: { key?: string; cursorField?: string };
  /** Hours between full passes, where a daily one would cost the account too much. */
  fullPassHours?: number;
  /** The least minutes between scheduled runs that the provider's allowance bears. */
  minIntervalMinutes?: number;
  /** A scan whose `where` names some values of a field is one cheap request, and not a read of the whole stream. */
  searchable?: boolean;
  /** It takes `keyFields`, and its `lookup` then takes keys as `joinKey` spells them. */
  compositeKeys?: boolean;
  /** It gives values that people wrote, such as 1.234,50, in a standard spelling. */
  respells?: boolean;
  /** Whether a pass from a cursor at rest reads only what changed. If not, every pass starts from `start`. */
  incremental(selection: Selection): boolean;
  /**
   * Whether the provider guarantees that no two records share a key. It makes no request that a scan would not make.
   * Either way, `scan` and `lookup` leave out no record for having no key or another record's.
   */
  uniqueKeys?(selection: Selection): Promise<boolean>;
  /** Runs when a sync is saved. Throws `invalid_input` if the selection cannot work; may return warnings. */
  check?(selection: Selection): Promise<string[]>;
  /** The cursor from which a pass gives every selected record. No I/O and no clock: always the same string. */
  start(selection: Selection): string;
  /** The next records, oldest change first where the provider can. `limit` is a wish: a page may differ in size. */
  scan(selection: Selection, cursor: string, limit: number): Promise<SourcePage>;
  /**
   * Resolves once the provider is at work on the page that was asked for last. A source whose request takes several
   * exchanges needs it, or those would wait until the page before has been mapped.
   */
  sent?(): Promise<void>;
  /**
   * As `scan`, but with only the key and the fingerprint of each record. It needs `lookup` and unique keys, and gives
   * undefined for a selection whose records have no fingerprint.
   */
  scanFingerprints?(selection: Selection, cursor: string, limit: number): Promise<FingerprintPage | undefined>;
  /**
   * All current records of up to 1,000 keys, in any order. A key that is left out counts as deleted or no longer
   * selected, so throw when in doubt, or list it in `unknown` if the doubt will last: such a key is neither delivered
   * nor deleted. Without this the engine scans again.
   */
  lookup?(
    selection: Selection,
    keys: string[],
  ): Promise<Pick<SourcePage, "records" | "filtered"> & { unknown?: string[] }>;
  /** About how many records are selected, if that is cheap to learn. */
  count?(selection: Selection): Promise<number | undefined>;
}

export interface SourcePage {
  /** A row that cannot be read whole is among them, marked with `UNREADABLE`. */
  records: DataRecord[];
  /** Where to read on once all of `records` are settled. At rest if `done`. */
  cursor: string;
  /** The pass is complete. An error, a cut-off reply or throttling must throw, and never look like this. */
  done: boolean;
  /** The provider applied all of `where` exactly. */
  filtered?: boolean;
  /** Each record after these takes a request of a scarce allowance, so a plan ends its window here. */
  costlyAfter?: boolean;
  /** Says where `records[index]` is, for an error. By default its key names it. */
  nameOf?(index: number): string;
  /** The cursor just after `records[index]`, where the connector can name it. */
  cursorAfter?(index: number): string;
}

export interface FingerprintPage extends Pick<SourcePage, "cursor" | "done"> {
  keys: string[];
  fingerprints: number[];
}
