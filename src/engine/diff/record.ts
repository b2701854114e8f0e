import { bytesOf } from "../../memory/size.ts";
import { joinMatch } from "../../records/compound-match.ts";
import { digestOf } from "../../records/digest.ts";
import { type DataRecord, fingerprintOf, foldMatch, valueAt } from "../../records/values.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import { hashOf, shortHashOf } from "../ledger/hash-set.ts";
import { storedKey } from "../ledger/stored-key.ts";
import { Rejection } from "../mapping/compile.ts";
import { isStorable, keyOf } from "../source/reader.ts";
import type { Marks } from "./marks.ts";

/** A source record after the mapping. It is mapped and serialised once. */
export interface MappedRecord {
  /** Its source key, which is empty if it has none. */
  readonly key: string;
  readonly keyHash: number;
  /** Its place in the page that it came in. */
  readonly index: number;
  /** Empty if the mapping gives none. */
  readonly match: string;
  readonly matchHash: number;
  readonly values: DataRecord;
  /** `values` as JSON. It is empty if nothing of the record can be sent. */
  readonly json: string;
  /** About how much it holds, in characters of JSON. A record that cannot be sent has no JSON, but keeps its values. */
  readonly size: number;
  readonly digest: number;
  /** The source's own hash of the row, or 0. */
  readonly fingerprint: number;
  /** Why the mapping rejects it. `json` then holds its opt-outs, if it has any, since those are sent all the same. */
  readonly reason: string | undefined;
  /** The reason for each invalid value that the mapping left out. */
  readonly invalid: string[] | undefined;
  readonly optsOut: boolean;
  /** Its match value, even where another field gets it rejected. */
  readonly address: string;
  /** The mapped fields that have no value, if there are any. */
  readonly gaps: ReturnType<Marks["gapsIn"]>;
}

export const NO_VALUES = {};

/** With `jsonOnly`, a record with no gaps keeps no `values`, which take several times the memory of their JSON. */
export function mapRecords(
  context: { pipeline: Pipeline; state: { seed: number }; marks: Marks },
  records: DataRecord[],
  jsonOnly = false,
): MappedRecord[] {
  const { pipeline, state, marks } = context;
  const { mapper, revision, destination, target, optOutFields } = pipeline;
  // Other options or rules make another write, even of the same values.
  const digestSeed = digestOf(JSON.stringify(target.options ?? null) + marks.rulesText, state.seed) | 0;
  return records.map((record, index) => {
    const key = keyOf(record, revision.key);
    const mapped = mapper.map(record);
    const values = mapped instanceof Rejection ? mapped.optOut : mapped;
    let reason = mapped instanceof Rejection ? mapped.reason : undefined;
    const match = !values ? "" : destination.keyless ? key : matchIn(values, revision);
    let json = match === "" ? "" : JSON.stringify(values);
    if (match === "") reason ??= `missing_match:${revision.matchOn}`;
    if (json.length > destination.batch.bytes) [reason, json] = ["too_large", ""];
    const gaps = json === "" ? undefined : marks.gapsIn(values as DataRecord);
    const named = match === "" && mapped instanceof Rejection ? mapper.mapMatch(record) : undefined;
    return {
      key,
      keyHash: hashOf(storedKey(key)),
      index,
      match,
      matchHash: shortHashOf(match),
      fingerprint: fingerprintOf(record),
      values: values && (!jsonOnly || gaps) ? values : NO_VALUES,
      json,
      size: json.length || bytesOf(values),
      digest: digestOf(reason === undefined ? json : reason + json, digestSeed),
      reason,
      address: named && !(named instanceof Rejection) ? matchIn(named, revision) : match,
      gaps,
      invalid: values && mapper.invalidIn?.(values),
      optsOut: optOutFields.length > 0 && optOutFields.some((field) => values?.[field] === true),
    };
  });
}

function matchIn(values: DataRecord, { matchOn, matchFields }: Pipeline["revision"]): string {
  if (!matchFields) return foldMatchIn(values, matchOn);
  const match = joinMatch(matchFields.map((name) => foldMatchIn(values, name) || valueAt(values, name)));
  return isStorable(match) ? match : "";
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
