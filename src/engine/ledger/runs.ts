// The stored part of the ledger's index, as in a log-structured merge tree: sorted runs that are written once, and merged.
import { MB } from "../../memory/size.ts";
import type { Store } from "../object/store.ts";
import { entryCount, lowerBound, sortEntries } from "./entries.ts";

/** A run is cut into chunks by the first `bits` of its hashes. Their stored rows are numbered from `firstRow`. */
export interface SortedRun {
  /** No other run of any sync has it, so a chunk can be cached under it. */
  name: string;
  firstRow: number;
  bits: number;
  size: number;
}

const CHUNK_ENTRIES = 2048;
/** A chunk in which very many records share a hash takes several stored rows. */
const [ROW_ENTRIES, ROWS_FOR_A_CHUNK] = [200_000, 64];
const MERGED_AT_ONCE = 4;
/** A merge is one transaction, which should not write much over 128 MB. */
const LARGEST_MERGE = 8_000_000;

/** The chunks of the runs that were read last, for all syncs of the isolate. A run never changes, so none is ever stale. */
const cache = new Map<string, { chunks: (Uint32Array | undefined)[]; bytes: number }>();
const CACHE_BYTES = 16 * MB;
let cachedBytes = 0;

const spanOf = (bits: number) => 2 ** (32 - bits);
const rowOf = ({ firstRow }: SortedRun, chunk: number) => firstRow + chunk * ROWS_FOR_A_CHUNK;
const endOf = (run: SortedRun) => rowOf(run, 2 ** run.bits);

function readChunk(store: Store, run: SortedRun, chunk: number): Uint32Array {
  const query = "select entries from ledger_index where id >= ? and id < ?";
  const parts = store.rows<[ArrayBuffer]>(query, rowOf(run, chunk), rowOf(run, chunk + 1));
  const [only] = parts;
  return only && parts.length === 1
    ? new Uint32Array(only[0])
    : Uint32Array.from(parts.flatMap(([part]) => [...new Uint32Array(part)]));
}

function uncache(name: string): void {
  cachedBytes -= cache.get(name)?.bytes ?? 0;
  cache.delete(name);
}

/** Gives a function that adds the ordinals which `runs` have for a hash to `found`. */
export function searchRuns(store: Store, runs: SortedRun[]): (hash: number, found: number[]) => void {
  const open = runs.map((run) => {
    const cached = cache.get(run.name) ?? { chunks: new Array(2 ** run.bits), bytes: 0 };
    cache.delete(run.name);
    cache.set(run.name, cached);
    return { run, cached, span: spanOf(run.bits) };
  });
  const hasRoom = () => {
    for (const name of cache.keys()) {
      if (cachedBytes < CACHE_BYTES || name === runs[0]?.name) break;
      uncache(name);
    }
    return cachedBytes < CACHE_BYTES;
  };
  return (hash, found) => {
    for (const { run, cached, span } of open) {
      const place = hash / span;
      const chunk = Math.floor(place);
      const entries = cached.chunks[chunk] ?? readChunk(store, run, chunk);
      if (!cached.chunks[chunk] && hasRoom()) {
        cached.chunks[chunk] = entries;
        cached.bytes += entries.byteLength;
        cachedBytes += entries.byteLength;
      }
      for (let at = lowerBound(entries, hash, place - chunk); entries[at] === hash; at += 2)
        found.push(entries[at + 1] as number);
    }
  };
}

/** Sorted entries, in chunks by the first `bits` of their hashes. */
interface Input {
  bits: number;
  size: number;
  chunk(index: number): Uint32Array;
}

/**
 * Stores `entries` as a run, merged with those of `runs` that are about as large, and gives the runs that there are now.
 * `isLive` is called for a merge of several, and tells which ordinals are still worth keeping.
 */
export function addRun(
  store: Store,
  runs: SortedRun[],
  entries: Uint32Array,
  isLive: () => (ordinal: number) => boolean,
): SortedRun[] {
  const merged = runsToMerge(runs, entryCount(entries));
  const inputs: Input[] = [
    { bits: 0, size: entryCount(entries), chunk: () => entries },
    ...merged.map((run) => ({ ...run, chunk: (index: number) => readChunk(store, run, index) })),
  ];
  const size = inputs.reduce((sum, input) => sum + input.size, 0);
  const bits = Math.max(0, Math.ceil(Math.log2(size / CHUNK_ENTRIES)));
  const run = { name: crypto.randomUUID(), firstRow: Math.max(0, ...runs.map(endOf)), bits, size: 0 };
  const keeps = merged.length > 1 ? isLive() : undefined;
  const readers = inputs.map(rangeReader);
  for (let chunk = 0; chunk < 2 ** bits; chunk++) {
    const range: [number, number] = [chunk * spanOf(bits), (chunk + 1) * spanOf(bits)];
    const parts = readers.flatMap((read) => read(...range));
    const sorted = merged.length === 0 ? (parts[0] as Uint32Array) : sortEntries(parts, range, keeps);
    run.size += entryCount(sorted);
    for (let part = 0; part * ROW_ENTRIES < entryCount(sorted); part++) {
      const { buffer } = sorted.slice(2 * part * ROW_ENTRIES, 2 * (part + 1) * ROW_ENTRIES);
      store.write("insert into ledger_index values (?, ?)", rowOf(run, chunk) + part, buffer);
    }
  }
  for (const old of merged) {
    store.write("delete from ledger_index where id >= ? and id < ?", old.firstRow, endOf(old));
    uncache(old.name);
  }
  return [...runs.filter((each) => !merged.includes(each)), run];
}

/** Runs of one level merge into one of the next. Those of a single chunk merge at once, which costs no further row. */
function runsToMerge(runs: SortedRun[], added: number): SortedRun[] {
  const levelOf = (size: number) => Math.max(0, Math.ceil(Math.log(size / CHUNK_ENTRIES) / Math.log(MERGED_AT_ONCE)));
  const merged: SortedRun[] = [];
  for (let size = added; ; ) {
    const level = levelOf(size);
    const peers = runs.filter((run) => levelOf(run.size) === level && !merged.includes(run));
    size += peers.reduce((sum, run) => sum + run.size, 0);
    if (peers.length < (level === 0 ? 1 : MERGED_AT_ONCE - 1) || size > LARGEST_MERGE) return merged;
    merged.push(...peers);
  }
}

/** Gives an input's entries for one range of hashes after another, reading each chunk once. */
function rangeReader({ bits, chunk }: Input): (from: number, to: number) => Uint32Array[] {
  const span = spanOf(bits);
  let last: { index: number; entries: Uint32Array } | undefined;
  return (from, to) => {
    const parts: Uint32Array[] = [];
    for (let index = Math.floor(from / span); index * span < to; index++) {
      if (last?.index !== index) last = { index, entries: chunk(index) };
      const { entries } = last;
      const placeOf = (hash: number) => lowerBound(entries, hash, Math.min(1, Math.max(0, hash / span - index)));
      parts.push(entries.subarray(placeOf(from), placeOf(to)));
    }
    return parts;
  };
}
