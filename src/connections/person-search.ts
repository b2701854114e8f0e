// Looks for one person in one connection, within bounds, and notes all that it could not search.
import type { Stream } from "../connectors/contract/connector.ts";
import type { People, Search, SearchRead } from "../connectors/contract/people.ts";
import { ProviderError } from "../connectors/contract/provider-error.ts";
import { publicError } from "../errors.ts";
import { mentionsOf } from "../records/mentions.ts";
import { PHONE_FIELD } from "../records/phones.ts";
import { type DataRecord, HIDDEN } from "../records/values.ts";
import { number } from "../wording.ts";

const STREAM_RECORDS = 1000;
const CONNECTION_CHARACTERS = 2_000_000;
const CONNECTION_MS = 25_000;
const STREAM_PAGES = 100;
const EMAIL_FIELD = /e?mail(_?address)?$/i;

/** The part of an open connection that a search uses. */
export interface Searched {
  client: { people?: People };
  streams(): Promise<Record<string, Stream>>;
  now(): number;
}

export interface Findings {
  /** Only the streams in which something was found. */
  found: Map<string, DataRecord[]>;
  /** Without a stream, it is the whole connection. */
  notSearched: { stream?: string; reason: string }[];
}

/** The connection's own way to search, or else a read of every stream. */
export async function searchEverywhere(provider: Searched, person: Parameters<People["find"]>[0], search: Search) {
  const { people } = provider.client;
  if (people) return people.find(person, search);
  for (const stream of Object.keys(await provider.streams())) await search.read(stream);
}

/** In our own words, since a provider's can quote the person, and a receipt stores this. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof ProviderError)) return publicError(error).message;
  return `It could not be read: ${error.fault.summary}`;
}

/** Runs `look`. With `only`, other streams are passed over, and an error is thrown instead of being noted. */
export async function collect(
  provider: Searched,
  match: string,
  look: (search: Search) => Promise<void>,
  only?: string[],
): Promise<Findings> {
  const deadline = provider.now() + CONNECTION_MS;
  const mentions = mentionsOf(match);
  const found = new Map<string, Map<string, DataRecord>>();
  const notSearched: Findings["notSearched"] = [];
  let characters = 0;

  function skip(stream: string | undefined, reason: string): void {
    if (!notSearched.some((each) => each.stream === stream && each.reason === reason))
      notSearched.push({ stream, reason });
  }

  /** False once there is no room for more. */
  function keep(stream: string, record: DataRecord): boolean {
    const records = found.get(stream) ?? new Map();
    const text = JSON.stringify(record);
    if (records.has(text)) return true;
    if (records.size >= STREAM_RECORDS || characters + text.length > CONNECTION_CHARACTERS) return false;
    characters += text.length;
    found.set(stream, records.set(text, record));
    return true;
  }

  async function noteHidden(name: string, stream: Stream): Promise<void> {
    const hidden: string[] = Reflect.get((await stream.fields()) ?? [], HIDDEN) ?? [];
    const identifying = match.includes("@") ? EMAIL_FIELD : PHONE_FIELD;
    if (hidden.some((column) => identifying.test(column))) skip(name, "A column that could name them is hidden.");
  }

  type Pages = (stream: Stream) => AsyncIterable<{ records: DataRecord[]; more: boolean }>;

  async function scan(name: string, pages: Pages, { holds = mentions, isAbsent }: SearchRead): Promise<DataRecord[]> {
    const stream = (await provider.streams())[name];
    const own: DataRecord[] = [];
    if (!stream || (only && !only.includes(name))) return own;
    let [read, isWhole] = [0, false];
    try {
      if (provider.now() < deadline) {
        await noteHidden(name, stream);
        for await (const { records, more } of pages(stream)) {
          const wanted = records.filter((record) => holds(record));
          const fitting = wanted.filter((record) => keep(name, record));
          own.push(...fitting);
          read += records.length;
          isWhole = !more && fitting.length === wanted.length;
          if (fitting.length < wanted.length || provider.now() >= deadline) break;
        }
      }
      if (!isWhole)
        skip(name, read > 0 ? `The search stopped after ${number(read)} records.` : "The search ran out of time.");
    } catch (error) {
      if (isAbsent?.(error)) return own;
      if (only) throw error;
      skip(name, reasonOf(error));
    }
    return own;
  }

  const search: Search = {
    skip,
    load: (name, load, holds) =>
      scan(
        name,
        async function* () {
          yield await load(STREAM_RECORDS);
        },
        { holds },
      ),
    read: (name, request = {}) =>
      scan(
        name,
        async function* ({ read, maxPageSize = 1000 }) {
          const { id, where = [], fields, pages = STREAM_PAGES } = request;
          if (!read) skip(name, "It cannot be read.");
          let page: string | undefined;
          for (let count = 0; count === 0 || (page !== undefined && count < pages); count++) {
            const { records = [], nextPage } = (await read?.({ id, where, fields, limit: maxPageSize, page })) ?? {};
            page = nextPage;
            yield { records, more: page !== undefined };
          }
        },
        request,
      ),
  };

  try {
    await look(search);
  } catch (error) {
    if (only) throw error;
    skip(undefined, reasonOf(error));
  }
  return { found: new Map([...found].map(([stream, records]) => [stream, [...records.values()]])), notSearched };
}
