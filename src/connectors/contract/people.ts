// How a connector finds one person's records, and erases them.
import { z } from "zod";
import type { Person } from "../../records/person.ts";
import type { DataRecord } from "../../records/values.ts";
import type { Condition } from "../../records/where.ts";

/** The action that carries out one connection's part of an approved erasure. No agent can propose it. */
export const ERASE_PERSON = "erase_person";

/**
 * `request`: the provider erases it in its own time. `follows`: it only repeats or belongs to a record that is erased.
 * `keep`: it is an opt-out. `by_hand`: a person must see to it.
 */
export const erasureEffect = z.enum(["delete", "anonymise", "request", "follows", "keep", "by_hand"]);
export type ErasureEffect = z.infer<typeof erasureEffect>;

/** The effects for which `erase` is called. */
export const SENT_EFFECTS: ErasureEffect[] = ["delete", "anonymise", "request"];

/** Without this, each of a connection's streams is read through, and what is found is erased by hand. */
export interface People {
  /** Looks in every stream that can hold the person. */
  find(person: Person, search: Search): Promise<void>;
  /** What an erasure would do to each of the records that were found in a stream, in order. It only reads. */
  plan(person: Person, stream: string, records: DataRecord[]): Promise<Treatment[]>;
  /** It must be harmless to repeat, and never lose an opt-out. */
  erase(step: ErasureStep, idempotencyKey: string): Promise<void>;
}

export interface Treatment {
  effect: ErasureEffect;
  /** What happens or must be done, in full sentences. It is stored, so it holds no field value. */
  note: string;
  /** The record's id, by which a person can find it. */
  id?: string;
  /** For an effect that is sent: all that `erase` needs to know of the record. Readers see it, so it holds no hidden value. */
  target?: string;
  /** With `target`: the record's address. It is erased from Countersign too, or a sync would deliver it again. */
  address?: string;
}

export interface ErasureStep {
  stream: string;
  effect: ErasureEffect;
  /** The approved targets for which `plan` has just given the same again. */
  targets: string[];
  /** The other approved targets. An earlier attempt may have deleted them, and still owe their opt-outs. */
  others: string[];
}

/** Collects what is found. A stream that fails, or passes a bound, is reported as not searched, and the rest go on. */
export interface Search {
  /** Reads a stream without its hidden columns, and gives the records that are the person's. */
  read(stream: string, request?: SearchRead): Promise<DataRecord[]>;
  /** The same for a connector that `omitsHiddenColumns`. `load` gives up to `limit` records. */
  load(
    stream: string,
    load: (limit: number) => Promise<{ records: DataRecord[]; more: boolean }>,
    holds?: SearchRead["holds"],
  ): Promise<DataRecord[]>;
  /** Reports that a stream, or a part of it, cannot be searched. `reason` is a full sentence. */
  skip(stream: string, reason: string): void;
}

export interface SearchRead {
  id?: string;
  /** For the provider. Only `holds` decides which records count. */
  where?: Condition[];
  fields?: string[];
  /** By default, a record is the person's if it names them anywhere. */
  holds?(record: DataRecord): boolean;
  /** The most pages to read, where requests are scarce. */
  pages?: number;
  /** Whether this error shows that the account has no such records at all. */
  isAbsent?(error: unknown): boolean;
}
