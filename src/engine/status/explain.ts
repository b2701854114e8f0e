import { type DataRecord, foldMatch } from "../../records/values.ts";
import { type Condition, compileCondition, conditionsIn } from "../../records/where.ts";
import type { Services } from "../../services.ts";
import { newestRevision } from "../../state/syncs.ts";
import { candidatesOf } from "../diff/candidates.ts";
import { plainValues, shownPart } from "../diff/compare.ts";
import { type DiffContext, loadSnapshot, withDiffContext } from "../diff/context.ts";
import { diff } from "../diff/diff.ts";
import { namesErased } from "../diff/erasures.ts";
import { gatherFacts, lookUpDestination } from "../diff/facts.ts";
import { matchField } from "../diff/in-source.ts";
import { KeyCheck } from "../diff/key-check.ts";
import { mapRecords } from "../diff/record.ts";
import { Ledger } from "../ledger/ledger.ts";
import { isKeyed, REJECTED, type Row, sourceKeyOf, splitReasons } from "../ledger/row.ts";
import type { Store } from "../object/store.ts";
import { keyOf, lookUp, readPages, unfiltered } from "../source/reader.ts";
import { ERASED, type Finding, ofAbsence, ofChange, ofInvalid, ofRejection, withHeldLeave } from "./findings.ts";
import type { Explanation } from "./views.ts";

const MOST_RECORDS = 10;
/** How far a source that cannot be asked for one value is searched. */
const SEARCH_RECORDS = 20_000;

export interface Question {
  key?: string;
  match?: string;
}

const LOOKUP = { maxRequests: 10 };

type Found = Omit<Explanation, "sync">;

export interface FaultsRequest {
  /** Lists the records that were delivered without their invalid values, and not the rejected ones. */
  invalid?: boolean;
  after?: string;
  limit: number;
}

/** One page of the records at fault. A page that is to go on after one of them starts from its `last`. */
export function listFaults(store: Store, { invalid, after, limit }: FaultsRequest): (Found & { last: string })[] {
  const ledger = new Ledger(store);
  const rows = invalid ? ledger.pageInvalid(after, limit) : ledger.page(REJECTED, after, limit);
  return rows.map((row) => ({ ...ofFaultyRow(row), last: row.id }));
}

function ofFaultyRow(row: Row): Found {
  const finding = row.state === "delivered" ? ofInvalid(splitReasons(row)) : ofRejection(row.reason);
  return { key: sourceKeyOf(row), match: row.match ?? row.destinationKeys[0], ...finding };
}

/** Why the record that is named is or is not delivered, by the same diff that a run would make now. */
export async function explain(
  services: Services,
  store: Store,
  syncId: string,
  question: Question,
): Promise<Explanation[]> {
  const snapshot = await loadSnapshot(services, syncId);
  const { sync, erased } = snapshot;
  const match = question.match && foldMatch(question.match);
  if (erased && (match ? erased(match) : namesErased(question.key, erased)))
    return [{ sync: sync.name, ...question, ...ERASED }];
  return withDiffContext(services, store, snapshot, sync.live ?? newestRevision(sync), async (context) => {
    const rows = match ? rowsNaming(context, match) : [];
    const keys = !match
      ? [question.key as string]
      : rows.length === 0
        ? await keysInSource(context, match)
        : rows.filter(isKeyed).map(({ id }) => id);
    const found: Found[] = [];
    for (const key of [...new Set(keys)].slice(0, MOST_RECORDS))
      found.push(...(await explainKey(context, key, sync.live !== null)));
    for (const row of rows.filter((each) => !isKeyed(each)).slice(0, MOST_RECORDS))
      found.push(row.state === "unkeyed" ? ofFaultyRow(row) : await explainAbsent(context, row));
    // The row that was asked about comes before others that only share its key.
    const ordered = found.toSorted((a, b) => Number(b.match === match) - Number(a.match === match));
    return ordered.slice(0, MOST_RECORDS).map((each) => ({ sync: sync.name, ...each }));
  });
}

/** An address can also be a record's key, or one of several match fields. */
function rowsNaming({ ledger, pipeline }: DiffContext, match: string): Row[] {
  if (!ledger) return [];
  if (pipeline.revision.matchFields) return ledger.naming(match);
  const byKey = match.includes("@") ? ledger.find([match]).values() : [];
  return [...new Map([...(ledger.holders([match]).get(match) ?? []), ...byKey].map((row) => [row.id, row])).values()];
}

/** Looks for a match value that the ledger does not know, in the whole stream whatever the sync's filters. */
async function keysInSource(context: DiffContext, match: string): Promise<string[]> {
  const { pipeline } = context;
  const field = matchField(pipeline);
  const where =
    field && ["string", "email"].includes(field.type) ? [{ field: field.name, op: "eq" as const, value: match }] : [];
  const selection = { ...unfiltered(pipeline), where };
  const keys: string[] = [];
  for await (const page of readPages(pipeline, selection, pipeline.source.start(selection), SEARCH_RECORDS)) {
    for (const record of mapRecords(context, page.records)) {
      const raw = field ? String(page.records[record.index]?.[field.name]) : "";
      if (record.address === match || foldMatch(raw) === match) keys.push(record.key);
    }
    if (keys.length >= MOST_RECORDS || pipeline.from.requests() >= 100) break;
  }
  return keys;
}

/** One finding for each source row that has the key. */
async function explainKey(context: DiffContext, key: string, isLive: boolean): Promise<Found[]> {
  const { pipeline, ledger } = context;
  if (key === "") return [ofRejection(`missing_key:${pipeline.revision.key}`)];
  // Scopes can overlap, so the rows come from the first that has any.
  for (const selection of pipeline.selections.values()) {
    const rows = (await Array.fromAsync(lookUp(pipeline, [key], [selection]))).flat();
    if (rows.length === 0) continue;
    const candidates = await new KeyCheck(context, selection).candidatesOf(mapRecords(context, rows));
    const matches = candidates.map(({ record }) => record.match).filter(Boolean);
    const facts = await gatherFacts(context, { candidates, alsoAbout: matches }, LOOKUP);
    return candidates.map((candidate) => {
      const change = diff(candidate, facts, context);
      if (change.action === "skip" && change.reason === "erased") return { key, ...ERASED };
      const { record, row } = candidate;
      const existing = facts.destination.get((change.action === "write" && change.renameFrom) || record.match);
      const written = context.marks.without(record.values, existing ? context.marks.keptIn(existing.values) : 0n);
      const lists = pipeline.destination.lists?.of(pipeline.target.options, record.values) ?? [];
      return {
        key,
        match: record.address || row?.destinationKeys[0],
        ...withHeldLeave(ofChange(change, existing, written, lists, isLive), row),
        mapped: record.json ? plainValues(record.values) : undefined,
        destination: existing && shownPart(existing.values, pipeline.target.fields),
      };
    });
  }
  const row = ledger?.find([key]).get(key);
  const record = (await Array.fromAsync(lookUp(pipeline, [key], [unfiltered(pipeline)]))).flat().at(-1);
  if (record) return [await explainFiltered(context, record, row)];
  return [
    row
      ? await explainAbsent(context, row)
      : { key, state: "not_in_source", why: "The source has no record with this key." },
  ];
}

async function explainAbsent(context: DiffContext, row: Row): Promise<Found> {
  const { pipeline } = context;
  const facts = await gatherFacts(context, { absent: [row] }, LOOKUP);
  const existing = facts.destination.get(row.match ?? "");
  return {
    key: sourceKeyOf(row),
    match: row.match ?? undefined,
    ...withHeldLeave(ofAbsence(diff(row, facts, context), pipeline.settings.mode), row),
    destination: existing && shownPart(existing.values, pipeline.target.fields),
  };
}

async function explainFiltered(context: DiffContext, source: DataRecord, row: Row | undefined): Promise<Found> {
  const { pipeline } = context;
  const key = keyOf(source, pipeline.revision.key);
  const [candidate] = candidatesOf(context, mapRecords(context, [source]));
  if (!candidate || candidate.erased) return { key, ...ERASED };
  const { record } = candidate;
  const match = record.address || row?.destinationKeys[0];
  const existing = (await lookUpDestination(pipeline, match ? [match] : [], LOOKUP)).get(match ?? "");
  return {
    key,
    match,
    ...withHeldLeave(ofFilter(context, source), row),
    mapped: record.json ? plainValues(record.values) : undefined,
    destination: existing && shownPart(existing.values, pipeline.target.fields),
  };
}

function ofFilter({ pipeline }: DiffContext, record: DataRecord): Finding {
  const failed = [...pipeline.selections.values()].map(({ where }) =>
    where.find((each) => compileCondition(each, pipeline.sourceFields ?? [])(record) === false),
  );
  const spell = ({ field, op, value }: Condition) => `${field} ${op} ${JSON.stringify(value ?? true)}`;
  const conditions = [...new Set(failed.map((each) => each && conditionsIn([each]).map(spell).join(" or ")))];
  const why = failed.includes(undefined)
    ? `It last changed before startFrom (${pipeline.revision.since}).`
    : `The sync's filter leaves it out: it fails ${conditions.join(", and ")}.`;
  return { state: "filtered_out", why };
}
