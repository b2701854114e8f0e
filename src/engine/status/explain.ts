import { type DataRecord, foldMatch } from "../../records/values.ts";
import { compileWhere } from "../../records/where.ts";
import type { Services } from "../../services.ts";
import { newestRevision } from "../../state/syncs.ts";
import { diff, type Entry, mapRecords, modeSkips } from "../diff/diff.ts";
import { namesErased } from "../diff/erasures.ts";
import { findSome } from "../diff/existing.ts";
import { loadSnapshot, type Reading, withReading } from "../diff/snapshot.ts";
import { Ledger, ORPHAN, type Row, State } from "../ledger/ledger.ts";
import { explainReason } from "../mapping/compile.ts";
import type { Store } from "../object/store.ts";
import { existingOf, mappedPart, plainValues, sameValues } from "../plan/compare.ts";
import { keyOf, lookUp, readPages } from "../source/reader.ts";
import type { Explanation } from "./views.ts";

const MOST_RECORDS = 10;
/** How far a source that cannot be asked for one value is searched. */
const SEARCH_RECORDS = 20_000;

export type Question = { key?: string; match?: string } | { after: string | undefined; limit: number };

type Finding = Pick<Explanation, "state" | "why" | "next" | "reason">;

const RUN = "Run the sync, or wait for its schedule.";

/** Why records are or are not delivered: the one that is named, against live values, or else the rejected ones. */
export async function explain(
  services: Services,
  store: Store,
  syncId: string,
  question: Question,
): Promise<Explanation[]> {
  const snapshot = await loadSnapshot(services, syncId);
  const { sync } = snapshot;
  if ("limit" in question) {
    const rows = new Ledger(store).page([State.rejected], question.after, question.limit);
    return rows.map(({ key, match, reason }) => ({
      sync: sync.name,
      key,
      match: match ?? undefined,
      ...rejection(reason),
    }));
  }
  const match = question.match && foldMatch(question.match);
  if (snapshot.erased && (match ? snapshot.erased(match) : namesErased(question.key, snapshot.erased)))
    return [{ sync: sync.name, ...question, ...ERASED }];
  return withReading(services, store, snapshot, sync.live ?? newestRevision(sync), async (reading) => {
    const named = match ? (reading.ledger?.naming(match) ?? []).map(({ key }) => key) : [question.key as string];
    const keys = match && named.length === 0 ? await keysInSource(reading, match) : named;
    const found: Explanation[] = [];
    for (const key of keys.slice(0, MOST_RECORDS))
      found.push({ sync: sync.name, ...(await explainKey(reading, key, sync.live !== null)) });
    return found;
  });
}

const ERASED: Finding = { state: "erased", why: "This person was erased, so no sync delivers them." };

function rejection(reason: string | null | undefined): Finding {
  return { state: "rejected", reason: reason ?? undefined, why: explainReason(reason ?? "refused") };
}

/** Looks for a match value that the ledger does not know, in the whole stream whatever the sync's filters. */
async function keysInSource(reading: Reading, match: string): Promise<string[]> {
  const { pipeline } = reading;
  const { definition, matchOn } = pipeline.revision;
  const given = definition.mapping[matchOn];
  const field = typeof given === "string" ? given : (given as { from?: unknown } | undefined)?.from;
  const isText = pipeline.sourceFields?.some(({ name, type }) => name === field && ["string", "email"].includes(type));
  const where = isText ? [{ field: field as string, op: "eq" as const, value: match }] : [];
  const selection = { ...unfiltered(reading), where };
  const keys: string[] = [];
  for await (const page of readPages(pipeline, selection, pipeline.source.start(selection), SEARCH_RECORDS)) {
    for (const entry of mapRecords(reading, page.records)) {
      const raw = typeof field === "string" ? String(page.records[entry.index]?.[field]) : "";
      if (entry.match === match || foldMatch(raw) === match) keys.push(entry.key);
    }
    if (keys.length >= MOST_RECORDS || pipeline.from.requests() >= 100) break;
  }
  return keys;
}

function unfiltered({ pipeline }: Reading) {
  const selections = [...pipeline.selections.values()];
  const fields = [...new Set(selections.flatMap((each) => each.fields))];
  return { ...(selections[0] as (typeof selections)[number]), fields, where: [], since: undefined };
}

async function recordOf(reading: Reading, key: string, selected: boolean): Promise<DataRecord | undefined> {
  const { pipeline } = reading;
  let record: DataRecord | undefined;
  for await (const records of lookUp(
    pipeline,
    [key],
    selected ? [...pipeline.selections.values()] : [unfiltered(reading)],
  )) {
    record = records.findLast((each) => keyOf(each, pipeline.revision.key) === key) ?? record;
  }
  return record;
}

async function explainKey(reading: Reading, key: string, isLive: boolean): Promise<Omit<Explanation, "sync">> {
  const { pipeline, ledger } = reading;
  const [row] = ledger?.find([key]) ?? [];
  const selected = await recordOf(reading, key, true);
  const record = selected ?? (await recordOf(reading, key, false));
  const entries = mapRecords(reading, record ? [record] : []);
  diff(reading, entries);
  const [entry] = entries;
  if (entry?.step === "erased") return { key, ...ERASED };

  const match = entry?.match || row?.match || undefined;
  const found = await findSome(pipeline, [...(match ? [match] : []), ...(row?.placed ?? [])], 10);
  const existing = entry ? existingOf(entry, found) : found?.get(match ?? "");
  const finding =
    !entry || !record
      ? absent(reading, row, key)
      : !selected
        ? leftOut(reading, record)
        : present(reading, entry, existing, isLive);
  return {
    key: key.startsWith(ORPHAN) ? undefined : key,
    match,
    ...finding,
    mapped: entry?.json ? plainValues(entry.values) : undefined,
    destination: existing && mappedPart(existing.values, pipeline.target.fields),
  };
}

function absent({ pipeline }: Reading, row: Row | undefined, key: string): Finding {
  if (row?.state === State.rejected && row.reason?.startsWith("delete_")) return rejection(row.reason);
  if (row?.state === State.held) {
    return {
      state: "delete_held",
      why: "The source no longer has it, and its delete waits for a person.",
      next: "See syncs.get for the plan.",
    };
  }
  const cause = key.startsWith(ORPHAN)
    ? "Its source record has another match value now."
    : "The source has no record with this key.";
  const fate = !row
    ? ""
    : row.state === State.kept
      ? " It stays at the destination, being opted out, older than the sync or never written by it."
      : pipeline.settings.mode === "mirror"
        ? " A full pass deletes it at the destination."
        : " Only mirror deletes, so it stays at the destination.";
  return { state: "not_in_source", why: cause + fate };
}

function leftOut({ pipeline }: Reading, record: DataRecord): Finding {
  const failed = [...pipeline.selections.values()].map(({ where }) =>
    where.find((each) => !compileWhere([each], pipeline.sourceFields ?? [])(record)),
  );
  const conditions = [
    ...new Set(failed.map((each) => each && `${each.field} ${each.op} ${JSON.stringify(each.value ?? true)}`)),
  ];
  const why = failed.includes(undefined)
    ? `It last changed before startFrom (${pipeline.revision.since}).`
    : `The sync's filter leaves it out: it fails ${conditions.join(", and ")}.`;
  return { state: "filtered_out", why };
}

function present(reading: Reading, entry: Entry, existing: ReturnType<typeof existingOf>, isLive: boolean): Finding {
  const { pipeline, ledger } = reading;
  const { row } = entry;
  if (entry.reason) return rejection(entry.reason);
  if (row?.state === State.rejected && row.digest === entry.digest) {
    return {
      ...rejection(row.reason),
      next: "It is tried again when it changes, or after syncs.control with retry_rejected.",
    };
  }
  if (entry.step !== "none") {
    if (modeSkips(pipeline, existing === undefined ? entry.known : existing !== null)) {
      return { state: "skipped", why: `The mode ${pipeline.settings.mode} leaves it out.` };
    }
    if (!isLive)
      return {
        state: "pending",
        why: "The sync is a draft, and has delivered nothing yet.",
        next: "Plan it with syncs.dryRun.",
      };
    const why = row
      ? "It has changed since it was delivered, or is to be sent again."
      : "It has not been delivered yet.";
    return { state: "pending", why, next: `${RUN} If it changed without a new timestamp, run it with full: true.` };
  }
  const winner = ledger?.claimants([entry.match]).find(({ sequence }) => sequence > entry.sequence);
  if (winner)
    return { state: "superseded", why: `The source record ${winner.key} has the same match value, and changed later.` };
  const differs = existing === null || (existing && !sameValues(entry.values, existing.values));
  const optedOut = existing?.optOuts?.length ? " The person has opted out there, and a sync never lifts that." : "";
  if (!differs) return { state: "delivered", why: `It was delivered as it is now.${optedOut}` };
  const why = `It was delivered, and has since been ${existing ? "changed" : "removed"} at the destination.${optedOut}`;
  return {
    state: "delivered",
    why,
    next: "To write it again, use syncs.control with resend and this key, then run the sync.",
  };
}
