import type { WriteRecord } from "../../connectors/contract/destination.ts";
import { digestOf } from "../../records/digest.ts";
import { type DataRecord, foldMatch, valueAt } from "../../records/values.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import { HashSet, hashOf } from "../ledger/hash-set.ts";
import { type Ledger, MARK, type Row, State } from "../ledger/ledger.ts";
import type { AfterWrite } from "../ledger/pending-writes.ts";
import { storedKey } from "../ledger/stored-key.ts";
import { Rejection } from "../mapping/compile.ts";
import type { SyncState } from "../object/store.ts";
import { isStorable, keyOf } from "../source/reader.ts";
import { type Erased, namesErased } from "./erasures.ts";

/** One source record on its way. It is handed to the destination as it is. */
export interface Entry extends WriteRecord {
  key: string;
  keyHash: number;
  /** Its place in the page that it came in. */
  index: number;
  digest: number;
  /** Why the mapping refuses it. Then `json` is empty, unless an opt-out must travel all the same. */
  reason: string | undefined;
  /** Its ledger row, unless that says it is delivered as it is. */
  row: Row | undefined;
  /** That row's ordinal, or -1 if it has none. */
  ordinal: number;
  /** `adopt`: the destination already has it. `defer`: it is parked by key. Neither is sent. */
  step: "none" | "send" | "reject" | "erased" | "adopt" | "defer" | "skip";
  sequence: number;
  /** Whether the destination has it, where that is known better than the ledger knows it. */
  exists?: boolean;
  /** Earlier records with the same match, which it replaces in its batch. */
  superseded?: Entry[];
  afterWrite?: AfterWrite;
}

export interface DiffContext {
  pipeline: Pipeline;
  /** Absent where the revision would start an empty one. */
  ledger: Ledger | undefined;
  state: Pick<SyncState, "seed" | "resendBefore">;
  erased: Erased | undefined;
}

/** Maps a page. Where a key comes twice, the later record stands. */
export function mapRecords({ pipeline, state }: DiffContext, records: DataRecord[]): Entry[] {
  // Other options are another write, even of the same values.
  const seed = digestOf(JSON.stringify(pipeline.target.options ?? null), state.seed) | 0;
  const entries = records.map((record, index) => {
    const entry = entryOf(pipeline, record, index);
    entry.digest = digestOf(entry.reason === undefined ? entry.json : entry.reason + entry.json, seed);
    return entry;
  });
  return lastOfEachKey(entries);
}

export function lastOfEachKey(entries: Entry[]): Entry[] {
  const hashes = new HashSet(entries.length);
  const repeats = entries.some(({ keyHash }) => hashes.has(keyHash) || hashes.add(keyHash));
  if (!repeats) return entries;
  const keys = new Set(entries.map(({ key }) => key));
  return entries
    .toReversed()
    .filter(({ key }) => keys.delete(key))
    .reverse();
}

function entryOf({ mapper, revision, destination }: Pipeline, record: DataRecord, index: number): Entry {
  const key = keyOf(record, revision.key);
  const mapped = key === "" ? new Rejection(`missing_key:${revision.key}`) : mapper.map(record);
  const values = mapped instanceof Rejection ? mapped.optOut : mapped;
  let reason = mapped instanceof Rejection ? mapped.reason : undefined;
  const match = values ? foldMatchIn(values, revision.matchOn) : "";
  let json = match === "" ? "" : JSON.stringify(values);
  if (match === "") reason ??= `missing_match:${revision.matchOn}`;
  if (json.length > destination.batch.bytes) [reason, json] = ["too_large", ""];
  return {
    key,
    keyHash: hashOf(storedKey(key)),
    index,
    match,
    values: values ?? {},
    json,
    digest: 0,
    reason,
    row: undefined,
    ordinal: -1,
    known: false,
    step: "send",
    sequence: 0,
  };
}

/** Gives the match value, and writes its folded spelling back so that the destination sees one spelling too. */
function foldMatchIn(values: DataRecord, matchOn: string): string {
  const direct = values[matchOn];
  const value = typeof direct === "string" ? direct : valueAt(values, matchOn);
  if (typeof value !== "string") {
    const text = value == null ? "" : JSON.stringify(value);
    return /^-?\d/.test(text) ? text : "";
  }
  const match = foldMatch(value);
  if (match !== value) {
    const dot = Object.hasOwn(values, matchOn) ? -1 : matchOn.lastIndexOf(".");
    const parent = dot < 0 ? values : (valueAt(values, matchOn.slice(0, dot)) as DataRecord);
    parent[matchOn.slice(dot + 1)] = match;
  }
  return isStorable(match) ? match : "";
}

/** Decides for each entry, from the ledger, whether anything is to be done. */
export function diff({ pipeline, ledger, state, erased }: DiffContext, entries: Entry[]): void {
  const changed = new Map<number, Entry>();
  for (const marks of ledger?.marks(entries.map(({ key }) => key)) ?? []) {
    for (let at = 0; at < marks.length; at += MARK.length) {
      const entry = entries[marks[at + MARK.index] as number] as Entry;
      entry.ordinal = marks[at + MARK.ordinal] as number;
      const sequence = marks[at + MARK.sequence] as number;
      if (marks[at + MARK.digest] !== entry.digest || sequence < state.resendBefore) changed.set(entry.ordinal, entry);
      else {
        entry.step = "none";
        entry.sequence = sequence;
      }
    }
  }
  for (const row of ledger?.find([...changed.values()].map(({ key }) => key)) ?? []) {
    const entry = changed.get(row.ordinal) as Entry;
    const same = row.digest === entry.digest && row.sequence >= state.resendBefore;
    // A second try of the same values is no newer than the first.
    if (same && row.state < State.gone) entry.sequence = row.sequence;
    if (same && row.state === State.rejected && pipeline.settings.onRejected === "park") entry.step = "none";
    if (row.reason === "again") entry.again = true;
    entry.row = row;
    entry.known = !row.fresh;
  }
  for (const entry of entries) {
    if (entry.step === "none") continue;
    if (entry.json === "") entry.step = "reject";
    if (erased && (erased(entry.match) || namesErased([entry.key, entry.values], erased))) entry.step = "erased";
  }
}

const NONE: string[] = [];

/** The match values that an entry was written under before, other than its present one. */
export function formerMatches({ row, match }: Entry): string[] {
  return row ? row.placed.filter((at) => at !== match) : NONE;
}

/** Whether the mode leaves a record out, given whether the destination has it. */
export function modeSkips({ settings }: Pipeline, exists: boolean): boolean {
  return settings.mode === (exists ? "insert_only" : "update_only");
}
