import type { Outcome } from "../../connectors/destination.ts";
import { isFault } from "../../connectors/provider-error.ts";
import { type Found, findAll } from "../existing.ts";
import { type Row, State } from "../ledger/ledger.ts";
import type { Pipeline } from "../pipeline.ts";
import { lookupSize, presentKeys } from "../reader.ts";
import type { SyncState } from "../store.ts";
import { recordsFailed } from "./landing.ts";
import { claimsOn } from "./prepare.ts";
import type { Slice } from "./slice.ts";

const HOUR_MS = 3_600_000;
/** Each can be a lookup and a request of its own. */
const DELETES_AT_ONCE = 100;

/** Why a sync must leave a destination record alone, if it must. */
export function protectionOf({ target }: Pipeline, found: Found | undefined, match: string): string | undefined {
  const existing = found?.get(match);
  if (existing?.optOuts?.length) return "opted_out";
  return (existing?.createdAt ?? Infinity) < target.syncCreatedAt ? "older_than_sync" : undefined;
}

/** In `mirror`, deletes what is gone, unless that is so much that a person must see it first. */
export async function deleteGone(slice: Slice): Promise<boolean> {
  const { ledger, pipeline, services } = slice;
  const gone = pipeline.settings.mode === "mirror" ? ledger.count(State.gone) : 0;
  if (gone === 0) return true;
  const doomed = gone + ledger.count(State.held);
  const known = ledger.countKnown();
  const recent = recentDeletes(slice.state, services.now()).reduce((sum, [, count]) => sum + count, 0);
  const { deleteShare, deleteCount } = pipeline.settings;
  if (doomed >= known || (doomed + recent > deleteShare * (known + recent) && doomed + recent > deleteCount)) {
    slice.commit(() => ledger.moveAll(State.gone, State.held));
    return true;
  }
  return deleteRows(slice, State.gone);
}

function recentDeletes({ deletes }: SyncState, now: number): SyncState["deletes"] {
  return deletes.filter(([hour]) => hour >= Math.floor(now / HOUR_MS) - 24);
}

/** Deletes the rows in one state, each only if the source still lacks it. False if the slice must end first. */
export async function deleteRows(slice: Slice, state: typeof State.gone | typeof State.held): Promise<boolean> {
  const { ledger, pipeline } = slice;
  for (let after: string | undefined; ; ) {
    const page = ledger.page([state], after, lookupSize(pipeline));
    if (page.length === 0) return true;
    after = page.at(-1)?.key;
    const rows = page.filter((row) => slice.planned?.permitsDelete(row) ?? true);
    const present = await presentKeys(
      pipeline,
      rows.map(({ key }) => key),
    );
    if (present.size > 0) slice.commit(() => ledger.move([...present], [state], State.due));
    const absent = rows.filter(({ key }) => !present.has(key));
    const claims = claimsOn(
      slice,
      absent.flatMap(({ placed }) => placed),
    );
    const size = Math.min(DELETES_AT_ONCE, Math.max(pipeline.destination.batch.records, 25));
    for (let at = 0; at < absent.length; at += size) {
      await deleteSome(slice, absent.slice(at, at + size), claims, state === State.gone);
      if (slice.spent("soft")) return false;
    }
  }
}

async function deleteSome(slice: Slice, rows: Row[], claims: Map<string, Row[]>, unapproved: boolean): Promise<void> {
  const { ledger, pipeline, services } = slice;
  const unclaimed = [...new Set(rows.flatMap(({ placed }) => placed))].filter((match) => !claims.has(match));
  const found = await findAll(pipeline, unclaimed);
  const kept = new Set(unclaimed.filter((match) => protectionOf(pipeline, found, match)));
  const matches = unclaimed.filter((match) => !kept.has(match) && found?.get(match) !== null);

  // The mark in flight: if the answer is lost, the delete can land after the record has come back.
  slice.commit(() => ledger.put(rows.map((row) => ({ ...row, doubt: true }))));
  const outcomes = await remove(pipeline, matches);
  const outcomeOf = new Map(matches.map((match, index) => [match, outcomes[index] as Outcome]));
  const has = (row: Row, status: Outcome["status"]) =>
    row.placed.some((match) => outcomeOf.get(match)?.status === status);
  const settled = rows.filter((row) => !has(row, "failed"));
  const stays = (row: Row) => has(row, "rejected") || row.placed.some((match) => kept.has(match));
  const deleted = outcomes.filter(({ status }) => status === "ok").length;

  slice.commit((run, state) => {
    ledger.put(
      settled
        .filter((row) => row.doubt || stays(row))
        .map((row) => ({ ...row, state: stays(row) ? State.kept : State.deleted })),
    );
    ledger.remove(settled.filter((row) => !row.doubt && !stays(row)).map(({ key }) => key));
    // The record holds what the deleted source record wrote, so whoever still claims it writes it again.
    const claimants = settled.flatMap(({ placed }) => placed.flatMap((match) => claims.get(match) ?? []));
    ledger.move(
      claimants.map(({ key }) => key),
      [State.delivered],
      State.due,
    );
    run.counts.delete += deleted;
    run.counts.skipped += settled.filter((row) => !has(row, "ok")).length;
    if (settled.length > 0) slice.progress(run);
    if (!unapproved || deleted === 0) return;
    const hour = Math.floor(services.now() / HOUR_MS);
    const earlier = recentDeletes(state, services.now());
    state.deletes = [
      ...earlier.filter(([at]) => at !== hour),
      [hour, deleted + (earlier.find(([at]) => at === hour)?.[1] ?? 0)],
    ];
  });
  const failed = outcomes.filter((outcome) => outcome.status === "failed");
  slice.failed += failed.length;
  if (failed[0]) throw recordsFailed(pipeline.to.name, failed[0].reason);
}

async function remove(pipeline: Pipeline, matches: string[]): Promise<Outcome[]> {
  const { destination, target } = pipeline;
  const step = destination.batch.records;
  if (matches.length === 0) return [];
  if (!destination.remove) return matches.map(() => ({ status: "rejected", reason: "cannot_delete" }));
  let middle = step;
  if (matches.length <= step) {
    try {
      return await destination.remove(target, matches);
    } catch (error) {
      if (!isFault(error, "refused")) throw error;
      if (matches.length === 1) return [{ status: "rejected", reason: error.fault.reason }];
      middle = Math.ceil(matches.length / 2);
    }
  }
  return [...(await remove(pipeline, matches.slice(0, middle))), ...(await remove(pipeline, matches.slice(middle)))];
}
