import type { z } from "zod";
import type { DataRecord, Field, FieldType } from "../../records/values.ts";
import type { AnyOf, Condition } from "../../records/where.ts";
import type { Action } from "./action.ts";
import type { Destination } from "./destination.ts";
import type { Http, HttpProfile } from "./http.ts";
import type { HyperdriveTarget } from "./hyperdrive.ts";
import type { NewRecords } from "./new-records.ts";
import type { People } from "./people.ts";
import type { ProviderError, ProviderFault } from "./provider-error.ts";
import type { KeyedRead, Queries, Related } from "./query.ts";
import type { Source } from "./source.ts";
import type { Delivery } from "./webhook.ts";

/**
 * The code for one kind of system. The engine handles batching, retries, rate limits, checkpoints and redaction for it.
 */
export interface Connector<Config = unknown> {
  id: string;
  title: string;
  /** An object schema. Fields marked `.meta({ secret: true })` are never shown again; `title` labels the form. */
  config: z.ZodType<Config>;
  /** What a person does at the provider before connecting, one step each. */
  setup: string[];
  /** Whether it has any action to propose. */
  hasActions: boolean;
  /** How many syncs may use one connection at once, unless an admin sets another number. The default is 8. */
  runSlots?: number;
  /** About the most that a page of records takes, if it does not come through `http.send`, which counts its replies. */
  pageBytes?: number;
  /**
   * It applies `host.hides` itself to reads, sources, previews and replies, as it must if a page token or a statement
   * could give a column away. Otherwise the hidden columns are taken out of what it returns.
   */
  omitsHiddenColumns?: boolean;
  lists?: NamedLists;
  namedQueries?: NamedQueries;
  /** The streams whose records are never people, such as a catalogue. */
  impersonalStreams?: string[];
  /** Where the credentials are sent, free of secrets. A change needs the secret again and voids approvals. */
  address(config: Config): string;
  /**
   * What each stream and action that the config itself declares stands for, as JSON that is free of secrets. A change
   * to one voids the approvals that use it.
   */
  definitions?(config: Config): Partial<Record<Use, unknown>>;
  /** For a database: reads the URL from which `countersign deploy` makes a binding for the config's `hyperdrive`. */
  hyperdrive?(url: string): HyperdriveTarget;
  /** Does no I/O. A client lives for one request or slice. */
  open(config: Config, host: Host): Client;
  /**
   * Returns undefined unless the provider sent the request. Otherwise it names the streams that may have changed, or
   * none to mean all.
   */
  verifyWebhook?(config: Config, delivery: Delivery): { streams?: string[] } | undefined;
}

/** For a provider with lists that people know by name, while filters and syncs refer to them by a numeric id. */
export interface NamedLists {
  /** A readable stream whose records have an `id` and a `name`. */
  stream: string;
  /** The destination options that hold the ids or names of lists, each with the label that pages give it. */
  options: Record<string, string>;
  /** The names of lists that the connector creates for its own use. They are never offered to anyone. */
  hidden?: string[];
}

/** For a database whose config names SQL queries, each of which is a stream. */
export interface NamedQueries {
  /** The config field that holds each query's SQL by its name. */
  field: string;
  /** The action that proposes one, from `name` and `sql`. It is never automatic. */
  action: string;
  /** Matches SQL that can read a table which it does not name. */
  opaque: RegExp;
}

/** One use of a connection, with the name of the stream or action. */
export type Use = `${"source" | "destination" | "action"}:${string}`;

/** Whether a column is hidden. `derived` is the stream's own. */
export type Hides = (stream: string, column: string, derived?: boolean) => boolean;

/** A client reaches the outside world only through this interface. */
export interface Host {
  connection: string;
  local: boolean;
  now(): number;
  hides: Hides;
  http(profile: HttpProfile): Http;
  /** The error to throw for `fault`. */
  error(fault: ProviderFault): ProviderError;
  /** A Worker binding by name, such as a Hyperdrive configuration. */
  binding(name: string): unknown;
  /** Counts a request that does not go through `http`, such as a database query. */
  countRequest(): void;
  /**
   * Caches a small value beyond the client's life, such as an access token. `load` runs only if none is cached or
   * `renew` is set. The value is sealed, and dropped when the config changes. It must never be customer data.
   */
  remember<T>(name: string, load: () => Promise<{ value: T; ttlMs: number }>, renew?: boolean): Promise<T>;
  /** What `remember` has cached under `name`, if anything. */
  recall<T>(name: string): Promise<T | undefined>;
  /**
   * Reads the connection's suppression list, for a provider that forgets opt-outs. Returns those of `addresses` that
   * have any.
   */
  recallOptOuts(addresses: string[]): Promise<OptOuts>;
  /** Writes to the suppression list. Replacing an address's channels with none removes the address. */
  noteOptOuts(optOuts: OptOuts, how: "add" | "replace"): Promise<void>;
  /**
   * What approved proposals have done to those of a stream's records that have these match values. The engine obeys
   * this for the records that a sync writes. A write asks before it creates one that the engine does not know of.
   */
  overridden(stream: string, matchOn: string, matches: string[]): Promise<Map<string, Overridden>>;
  newRecords: NewRecords;
}

export interface Overridden {
  /** A proposal deleted the record, so no sync creates it again. */
  deleted: boolean;
  /** The lists that a proposal took it off. */
  left: string[];
}

/** For each folded address, the channels that it has opted out of, in the connector's own words. */
export type OptOuts = Map<string, string[]>;

export interface Client {
  /** Verifies the credentials, or throws an error that says how to correct them. */
  test(): Promise<TestResult>;
  /** Lists the streams and their abilities. It must be cheap, so fields are fetched only when asked for. */
  streams(): Promise<Record<string, Stream>>;
  /** Where streams can be created: the destination for one that is missing. It has no field, and a `provisioner`. */
  newStream?(name: string): Destination;
  /** The names of all columns, hidden ones included, of the streams for which one request can tell. */
  columns?(): Promise<Map<string, string[]>>;
  actions: Record<string, Action>;
  /** For a system that can join and group its own streams. */
  queries?: Queries;
  people?: People;
  close?(): Promise<void>;
}

export interface TestResult {
  /** The account as a person knows it. Pages show it. */
  account: string;
  /** The provider's stable id of the account, where the address does not tell. A change voids approvals. */
  accountId?: string;
  /** Missing scopes, switched-off features and risky settings, each with its remedy. */
  warnings: string[];
}

export interface Stream {
  description?: string;
  /**
   * The fields of the records that `read` and `source` give, or null if they cannot be known. With `needed`, a cached
   * or partial list is enough if it has those fields, which saves a request.
   */
  fields(needed?: string[]): Promise<Field[] | null>;
  /** Its records can hold more than `fields` lists. */
  undeclaredFields?: boolean;
  /** Those of its fields whose name is a dotted path into a nested object. */
  nestedFields?: string[];
  /** It repeats the columns of other streams, as a view does. A name that is hidden in any of them is hidden here. */
  derived?: boolean;
  /** The field that a read's `id` names. */
  idField?: string;
  /** The most records that one provider request can give. */
  maxPageSize?: number;
  /** What a read that names no fields gives, where that is not all of them. */
  usualFields?: string[];
  read?(request: ReadRequest): Promise<ReadPage>;
  /** Whether `read` finds the records whose `field` has given values, compared as `type`, without reading the others. */
  keyedRead?(field: string, type: FieldType | undefined): Promise<KeyedRead | undefined>;
  /** Throws if the provider silently hides records that meet `where`, so that a relation to the stream would lack them. */
  requireWhole?(where: Condition[]): Promise<void>;
  source?: Source;
  destination?: Destination;
}

/**
 * One provider request. The connector may push `where` and `fields` down to the provider; the caller applies both
 * again.
 */
export interface ReadRequest {
  id?: string;
  where: Condition[];
  fields?: string[];
  /** For a client that has `queries`: further filters, which `filtered` then covers, and relations as in a `Selection`. */
  any?: AnyOf[];
  with?: Related[];
  limit: number;
  /** The `nextPage` of the previous page. Callers can forge it, so validate it like any input. */
  page?: string;
}

export interface ReadPage {
  records: DataRecord[];
  nextPage?: string;
  /** The provider applied all of `where` exactly, so the caller need not. */
  filtered?: boolean;
  /** The page that starts just after `records[index]`, where the connector can name it. */
  pageAfter?(index: number): string;
}
