import type { WriteRecord } from "../connectors/destination.ts";
import { type DataRecord, foldMatch, valueAt } from "../records/values.ts";
import { type Erased, namesErased } from "./erasures.ts";
import { digestOf } from "./ledger/digest.ts";
import type { Sequel } from "./ledger/flights.ts";
import { type Ledger, type Row, State } from "./ledger/ledger.ts";
import { Rejection } from "./mapping/compile.ts";
import type { Pipeline } from "./pipeline.ts";
import { isStorable, keyOf } from "./reader.ts";
import type { SyncState } from "./store.ts";

/** One source record on its way. It is handed to the destination as it is. */
export interface Entry extends WriteRecord {
  key: string;
  /** Its place in the page that it came in. */
  index: number;
  digest: number;
  /** Why the mapping refuses it. Then `json` is empty, unless an opt-out must travel all the same. */
  reason: string | undefined;
  row: Row | undefined;
  /** `adopt`: the destination already has it. `defer`: it is parked by key. Neither is sent. */
  step: "none" | "send" | "reject" | "erased" | "adopt" | "defer" | "skip";
  sequence: number;
  /** Whether the destination has it, where that is known better than the ledger knows it. */
  exists?: boolean;
  /** Earlier records with the same match, which it replaces in its batch. */
  riders?: Entry[];
  sequel?: Sequel;
}

export interface Scales {
  pipeline: Pipeline;
  /** Absent where the revision would start an empty one. */
  ledger: Ledger | undefined;
  state: Pick<SyncState, "seed" | "resendBefore">;
  erased: Erased | undefined;
}

/** Maps a page. Where a key comes twice, the later record stands. */
export function mapRecords({ pipeline, state }: Scales, records: DataRecord[]): Map<string, Entry> {
  // Other options are another write, even of the same values.
  const seed = digestOf(JSON.stringify(pipeline.target.options ?? null), state.seed) | 0;
  const entries = new Map<string, Entry>();
  for (let index = 0; index < records.length; index++) {
    const entry = entryOf(pipeline, records[index] as DataRecord, index);
    entry.digest = digestOf(entry.reason === undefined ? entry.json : entry.reason + entry.json, seed);
    const size = entries.size;
    if (entries.set(entry.key, entry).size === size) {
      entries.delete(entry.key);
      entries.set(entry.key, entry);
    }
  }
  return entries;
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
    index,
    match,
    values: values ?? {},
    json,
    digest: 0,
    reason,
    row: undefined,
    known: false,
    step: "send",
    sequence: 0,
  };
}

/** Gives the match value, and writes its folded spelling back so that the destination sees one spelling too. */
function foldMatchIn(values: DataRecord, matchOn: string): string {
  const value = valueAt(values, matchOn);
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
export function weigh({ pipeline, ledger, state, erased }: Scales, entries: Map<string, Entry>): void {
  for (const row of ledger?.find([...entries.keys()]) ?? []) (entries.get(row.key) as Entry).row = row;
  const parks = pipeline.settings.onRejected === "park";
  for (const entry of entries.values()) {
    const { row } = entry;
    if (row) {
      const settled = row.state === State.delivered || (row.state === State.rejected && parks);
      const same = row.digest === entry.digest && row.sequence >= state.resendBefore;
      if (same && settled) {
        entry.step = "none";
        continue;
      }
      // A second try of the same values is no newer than the first.
      if (same && row.state < State.gone) entry.sequence = row.sequence;
      if (row.reason === "again") entry.again = true;
      entry.known = !row.fresh;
    }
    if (entry.json === "") entry.step = "reject";
    if (erased && (erased(entry.match) || erased(entry.key) || namesErased(entry.values, erased)))
      entry.step = "erased";
  }
}

/** The match values that an entry was written under before, other than its present one. */
export function formerMatches({ row, match }: Entry): string[] {
  return row ? row.placed.filter((at) => at !== match) : [];
}

/** Whether the mode leaves a record out, given whether the destination has it. */
export function modeSkips({ settings }: Pipeline, exists: boolean): boolean {
  return settings.mode === (exists ? "insert_only" : "update_only");
}
