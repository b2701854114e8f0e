import { z } from "zod";
import type { DataRecord, Field } from "../../records/values.ts";
import type { Provisioner } from "./provisioner.ts";

/** The `matchOn` of a sync that appends to a destination in which no field identifies a record. */
export const NO_MATCH = "";

/** The reason for which an event is rejected while the destination has no contact for it. */
export const NO_CONTACT = "no_contact";

/** Something that whoever approves a plan should know: one sentence, and what follows from it. */
export const notice = z.object({ summary: z.string(), detail: z.string() });
export type Notice = z.infer<typeof notice>;

/** The destination half of a sync, with `options` already parsed. */
export interface Target<Options = unknown> {
  matchOn: string;
  /** Set where several fields identify a record. `matchOn` then only names them, and `splitMatch` reads a match value. */
  matchFields?: string[];
  options: Options;
  /** The top-level fields that the mapping writes. */
  fields: string[];
  /** Every target as a dotted path, which names all keys of a record. Absent if a mapped value can be an object. */
  paths?: string[];
  /** For `check`: those of them that are yet to be created. */
  missing?: string[];
  /** The targets whose mapping entry says `"write": "always"`, as dotted paths. A write may lift an opt-out in these. */
  alwaysWritten?: string[];
  /** The sync's mode is `update_only`, so it writes only records that `lookup` has found. */
  updatesOnly?: boolean;
  /** When the sync was first saved, in epoch milliseconds. */
  syncCreatedAt: number;
  /** The sync's time zone, if it names one. A field that keeps no zone gets its times in it. */
  timezone?: string;
}

/** A stream that a sync can write. Unless it is `keyless`, writing a record twice must leave the same state as once. */
export interface Destination<Options = unknown> {
  options?: z.ZodType<Options>;
  /** The fields that can identify a record, the default first. Absent if any mapped field can. */
  matchOn?: string[];
  /** The default where `matchOn` is absent because only `check` can tell which fields will do. */
  defaultMatchOn?: string | string[];
  /**
   * Every write adds its records, so it serves only `append`, with `NO_MATCH`. A record's `match` is its source key.
   * `write` must change something in one request at most. If that throws `unavailable`, its records wait for a person.
   */
  keyless?: boolean;
  /** For events that can start automations: the field that says when one happened. */
  eventTime?: string;
  /** For events: the field that says what happened. */
  eventName?: string;
  /**
   * For events that need a contact: the matches of those whose contact is known to be missing, in about `maxRequests`
   * at most. The engine rejects them as `NO_CONTACT`, and tries them again for a day.
   */
  withoutContact?(records: Pick<WriteRecord, "match" | "values">[], maxRequests: number): Promise<Set<string>>;
  /** Whether `matchOn` may be a list of fields. */
  matchesSeveral?: boolean;
  /** The destination that takes this one's place for a sync that matches on this field, if it behaves differently. */
  matchingOn?(field: string): Destination<Options> | undefined;
  /**
   * The most that one `write` takes. Bytes are those of the records' `json`. `singles` bounds the renames and the
   * records sent `again`, where each of them is a request of its own.
   */
  batch: { records: number; bytes: number; singles?: number };
  /** `write` uses only `json`, so the engine need not keep `values` in memory beside it. */
  jsonOnly?: boolean;
  /** Whether `write` obeys `renameFrom`. */
  renames?: boolean;
  /** The name of another stream, if this one writes that stream's records, as a list's members are contacts. */
  sharesRecordsWith?: string;
  /** The name of another stream, if a write can create the record there that it names, as an order does its buyer. */
  linksTo?: string;
  /** The options that say where records go. A sync that changes one of them starts an empty ledger. */
  placeOptions?: string[];
  /**
   * `lookup` costs about as much as a write, and cannot say when a record was created. The engine then looks a record
   * up before it first writes it, to learn whether the sync creates it.
   */
  lookupBeforeInsert?: boolean;
  lists?: Lists<Options>;
  provisioner?: Provisioner;
  /**
   * What can be written, or null if anything can. The mapping converts each value to its field's type. `mapped` are a
   * mapping's targets, for a destination that has fields which cost too much to list unasked.
   */
  fields(mapped?: string[]): Promise<Field[] | null>;
  /** Runs when a sync is saved. Throws `invalid_input` if the target cannot work; may return warnings. */
  check?(target: Target<Options>): Promise<string[]>;
  /** What its writes create in the account beside the records, if at most `mostInserts` of those are new. No I/O. */
  sideEffects?(target: Target<Options>, mostInserts: number): Notice[];
  /**
   * The live records for `matches`: by key or by a scan, whichever takes fewer requests, and in about `maxRequests`
   * at most. Null means that there is no such record; a match left out of the map was not verified.
   */
  lookup?(target: Target<Options>, matches: string[], maxRequests: number): Promise<Found>;
  /**
   * For a destination whose `write` leaves out or overrides the values that would lift an opt-out: the values that it
   * would really write, for a plan to count. No I/O.
   */
  asWritten?(
    target: Target<Options>,
    record: Pick<WriteRecord, "values" | "known">,
    existing: Existing | null | undefined,
  ): DataRecord;
  /**
   * For a destination whose fields are not marked `optOut`: the part of a record that says that its person has opted
   * out. If a record that the destination has is rejected, this part is still sent. No I/O.
   */
  optOutsIn?(values: DataRecord): DataRecord;
  /**
   * Creates or updates each record; no two share a match. Gives an outcome for each, in order, or a jobId if the
   * provider finishes later. Throws `refused` if the provider turns down the whole batch without saying which record
   * is at fault: the engine then splits it. A write never lifts an opt-out, and sets a field that is marked `optOut`
   * even if it rejects the rest of the record.
   */
  write(target: Target<Options>, records: WriteRecord[]): Promise<Outcome[] | { jobId: string }>;
  /** For each job its outcomes, or null while the provider still works on it. The engine spaces these calls out. */
  pollJobs?(target: Target<Options>, jobs: Job[]): Promise<(Outcome[] | null)[]>;
  /** Deletes by match, with an outcome for each. One that is already gone is `ok`. */
  remove?(target: Target<Options>, matches: string[]): Promise<Outcome[]>;
  /** Those of `matches` that other records refer to, which a delete would take with it or change. */
  referenced?(target: Target<Options>, matches: string[]): Promise<string[]>;
}

/** For a destination whose records can be on lists. The engine decides when a record joins and leaves them. */
export interface Lists<Options = unknown> {
  /** The ids of the lists that a sync puts its records on. With `values`, without those that its opt-outs keep it off. */
  of(options: Options, values?: DataRecord): string[];
  /** Takes records off one list, with an outcome for each. One that is not on it, or does not exist, is `ok`. */
  leave(target: Target<Options>, list: string, matches: string[]): Promise<Outcome[]>;
  /** The stream keeps nothing but membership. A record that leaves the source leaves the lists, and is never deleted. */
  only?: boolean;
  byName?: ListsByName<Options>;
}

/** For options that can give a list by its name. A live revision keeps the ids that the names had at its approval. */
export interface ListsByName<Options = unknown> {
  /** Undefined if the options give no name. Throws `invalid_input` for a name that several lists have. */
  resolve(options: Options): Promise<ResolvedLists<Options> | undefined>;
  create(name: string): Promise<void>;
}

export interface ResolvedLists<Options> {
  /** With ids in place of names. A name that no list has stays, and `of` and `lookup` take it for an empty list. */
  options: Options;
  /** The id for each name that was given, or null if there is no such list. */
  ids: Record<string, string | null>;
  /** The names of the account's lists. */
  names: string[];
}

export interface WriteRecord {
  /** The value of `matchOn`, folded by `foldMatch`. */
  match: string;
  /** The mapped record. Null clears a field; a missing field stays as it is. */
  values: DataRecord;
  /** `values` as JSON, ready to be sent. */
  json: string;
  /** The ledger says that this sync delivered it before, so it probably exists. A hint for choosing a route. */
  known: boolean;
  /** The lists that it joins with this write. It is put on no other, and taken off none. */
  join?: string[];
  /** Give the record that has this match the new one. It exists, has no opt-out, and the new match is free. */
  renameFrom?: string;
  /** The match that the same person had until now. What only one record may have can move from that record to this. */
  formerly?: string | undefined;
  /** The person had these opt-outs under an earlier match. The record must never exist without them. */
  optOuts?: string[];
  /** Its last outcome was `again`: take a route that says what became of it. */
  again?: boolean;
}

export interface Found extends Map<string, Existing | null> {
  /**
   * The matches that are null since their record is blocked until its person consents, and counts as absent. An insert
   * lifts that block, and no other record can be renamed to it.
   */
  taken?: Set<string>;
}

export interface Existing {
  /** Named and typed like a mapped record, so that the two can be compared. */
  values: DataRecord;
  /** The channels that the person has opted out of, in the connector's own words. */
  optOuts?: string[];
  /** The ids of all the lists that it is on, for a destination that has lists. */
  lists?: string[];
  /** Epoch milliseconds. It tells whether the record was there before the sync first wrote it. */
  createdAt?: number;
  /** A write would change it even where the values agree, as when it has yet to join a list. */
  incomplete?: boolean;
  /** Why a write under this match would be rejected, as when several records have it. */
  refusal?: string;
}

/** A write that the provider accepted and has yet to finish. The jobId is stored, so it holds no field value. */
export interface Job {
  jobId: string;
  matches: string[];
}

/**
 * `created` says whether the write made the record, and decides whether the sync may ever delete or rename it. Give it
 * wherever the provider tells. `rejected`: this record itself was refused, or with `inPart` was saved without some values.
 * `failed`: it was not written, or may not have been, through no fault
 * of its own; with `again`, a bulk route left it in doubt, and the engine writes it once more at once.
 * `reason` is our own code in snake case, optionally followed by a colon and a field's name.
 */
export type Outcome =
  | { status: "ok"; created?: boolean }
  | { status: "rejected"; reason: string; inPart?: true }
  | { status: "failed"; reason: string; again?: true };
