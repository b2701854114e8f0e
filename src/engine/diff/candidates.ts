import type { Summary } from "../ledger/ledger.ts";
import { IN_SOURCE, type Row, type RowState } from "../ledger/row.ts";
import type { DiffContext } from "./context.ts";
import { namesErased } from "./erasures.ts";
import type { MappedRecord } from "./record.ts";

/** A mapped record beside what the ledger knows of it. */
export interface Candidate {
  readonly record: MappedRecord;
  /** The ledger says that nothing is to be done for these values: they were delivered or rejected, or wait for a guard. */
  readonly unchanged: boolean;
  /** Its ledger row, unless it has none or is delivered as it is. */
  readonly row: Row | undefined;
  /** Its row's ordinal, if it has a row. */
  readonly ordinal: number | undefined;
  /** Orders its change among those of other records. A second try of the same values keeps the number of the first. */
  readonly sequence: number;
  readonly erased: boolean;
  /** It is delivered as it is, and its row has yet to learn its marks. */
  readonly lacksMarks: boolean;
  /** It is delivered as it is, and its row has yet to learn its fingerprint. */
  readonly lacksFingerprint: boolean;
  /** Set if it has no key of its own. `record.key` is then an id made for the ledger, and this the key it shares. */
  readonly unkeyed?: { sharedKey: string | null };
}

/** Looks records up in the ledger. Whole rows are read only for those that a short summary does not show unchanged. */
export function candidatesOf(context: DiffContext, records: MappedRecord[]): Candidate[] {
  const { ledger, state, erased, pipeline } = context;
  const { sendsKeyOnce } = pipeline.settings;
  const isSame = (record: MappedRecord, known: Summary) =>
    (known.digest === record.digest || (sendsKeyOnce && known.upToDate)) && known.sequence >= state.resendBefore;
  const differs = (known: Summary, index: number) => !(known.upToDate && isSame(records[index] as MappedRecord, known));
  const keys = records.map(({ key }) => key);
  const summaries = ledger?.summaries(keys, differs) ?? [];
  const waiting: RowState[] = ["withheld", ...(pipeline.settings.onRejected === "park" ? (["rejected"] as const) : [])];
  const parked = context.isNewRevision ? [] : waiting;

  return records.map((record, index) => {
    const summary = summaries[index];
    const same = summary !== undefined && isSame(record, summary);
    const row = summary?.row;
    const unchanged = same && (summary.upToDate || (row !== undefined && parked.includes(row.state)));
    const isRetry = same && row && row.state !== "skipped" && IN_SOURCE.includes(row.state);
    return {
      record,
      unchanged,
      row,
      ordinal: summary?.ordinal,
      lacksMarks: unchanged && summary?.lacksMarks === true,
      lacksFingerprint:
        unchanged && record.fingerprint !== 0 && (summary?.fingerprint ?? record.fingerprint) !== record.fingerprint,
      sequence: summary && (unchanged || isRetry) ? summary.sequence : context.newSequence(),
      erased:
        !unchanged &&
        erased !== undefined &&
        (erased(record.match) || namesErased([record.key, record.values], erased)),
    };
  });
}

/** One empty list for every record that has nothing to list, which saves an allocation for each. */
export const NONE: never[] = [];

/** The match values that a record was written under before, other than its present one. */
export function formerMatches({ row, record }: Candidate): string[] {
  return row ? row.destinationKeys.filter((match) => match !== record.match) : NONE;
}

/** Whether anything of it can be sent. The diff may still decide against that. */
export function isSendable({ unchanged, erased, record }: Candidate): boolean {
  return !unchanged && !erased && record.json !== "";
}

/** An opt-out and a change of match value must each be written, even if a later record then overwrites the rest. */
export function maySupersede(candidate: Candidate): boolean {
  return !candidate.record.optsOut && formerMatches(candidate).length === 0;
}

/** Whether the sync has yet to send anything for this record to its present match value. */
export function isFirstWrite({ row, record }: Candidate): boolean {
  // A record that was skipped or superseded stands for a destination record that it never wrote.
  return (
    !row?.destinationKeys.includes(record.match) ||
    (row.neverConfirmed && row.origin === "found" && row.firstSentAt === undefined)
  );
}
