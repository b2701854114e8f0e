import type { Outcome } from "../../../connectors/contract/destination.ts";
import { chunks } from "../../../connectors/shared/chunks.ts";
import { HOUR_MS } from "../../../time.ts";
import type { Pipeline } from "../../definition/pipeline.ts";
import { type Found, findAll } from "../../diff/existing.ts";
import { type Row, State } from "../../ledger/ledger.ts";
import type { SyncState } from "../../object/store.ts";
import { recordsFailed } from "../delivery/outcomes.ts";
import { claimsOn } from "../prepare.ts";
import { KEEPS_FAILING, removeMatches } from "../removal.ts";
import type { Slice } from "../slice.ts";
import { mustSearch, searchAbsent, stillPresent } from "./search.ts";
import { ROWS_AT_ONCE } from "./sweep.ts";

/** The reason of a deleted row whose record stayed for another source key, and so was never diffed by the guard. */
export const CLAIMED = "claimed";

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
  if (pipeline.settings.mode !== "mirror") return true;
  // These were allowed once, so the guard does not diff them again.
  if (!(await deleteRows(slice, State.deleted))) return false;
  if (ledger.count(State.gone) === 0) return true;
  const doomed = ledger.countPlaced(State.gone) + ledger.countPlaced(State.held);
  // A source that was swapped for a larger one must not dilute its own deletes.
  const known = ledger.countKnown() - slice.run.counts.insert;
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
export async function deleteRows(slice: Slice, state: (typeof State)["gone" | "held" | "deleted"]): Promise<boolean> {
  const { ledger, pipeline } = slice;
  for (let after: string | undefined; ; ) {
    const page = ledger.page([state], after, ROWS_AT_ONCE);
    if (page.length === 0) return true;
    // A delete is repeated only after a full pass has lifted the doubt, by when a late write has landed.
    const waits = (row: Row) => state === State.deleted && row.doubt !== 0;
    const rows = page.filter((row) => !waits(row) && (slice.planned?.permitsDelete(row) ?? true));
    if (mustSearch(slice, rows)) {
      if (await searchAbsent(slice)) continue;
      return false;
    }
    after = page.at(-1)?.key;
    const present = await stillPresent(slice, rows);
    if (present.size > 0) slice.commit(() => ledger.move([...present], [state], State.due));
    const absent = rows.filter(({ key }) => !present.has(key));
    const claims = claimsOn(
      slice,
      absent.flatMap(({ placed }) => placed),
    );
    const size = Math.min(DELETES_AT_ONCE, Math.max(pipeline.destination.batch.records, 25));
    for (const some of chunks(absent, size)) {
      await deleteSome(slice, some, claims, state);
      if (slice.spent("soft")) return false;
    }
  }
}

async function deleteSome(slice: Slice, rows: Row[], claims: Map<string, Row[]>, from: State): Promise<void> {
  const { ledger, pipeline, services } = slice;
  const unclaimed = [...new Set(rows.flatMap(({ placed }) => placed))].filter((match) => !claims.has(match));
  const found = await findAll(pipeline, unclaimed);
  const kept = new Set(unclaimed.filter((match) => protectionOf(pipeline, found, match)));
  const matches = unclaimed.filter((match) => !kept.has(match) && found?.get(match) !== null);

  // The mark in flight: if the answer is lost, the delete can land after the record has come back.
  slice.commit(() => ledger.put(rows.map((row) => ({ ...row, doubt: services.now() }))));
  const parked = new Set(rows.flatMap(({ reason, placed }) => (reason === KEEPS_FAILING ? placed : [])));
  const outcomes = await removeMatches(slice, matches, parked);
  const outcomeOf = new Map(matches.map((match, index) => [match, outcomes[index] as Outcome]));
  const has = (row: Row, status: Outcome["status"]) =>
    row.placed.some((match) => outcomeOf.get(match)?.status === status);
  const settled = rows.filter((row) => !has(row, "failed"));
  const after = new Map(settled.map((row) => [row, rowAfter(row, outcomeOf, kept, claims)]));
  const refused = settled.filter((row) => has(row, "rejected")).length;
  const repeats = from === State.deleted;
  // What is missing after a delete that got no answer was taken by that delete.
  const taken = (row: Row) =>
    row.placed.filter((match) => outcomeOf.get(match)?.status === "ok" || (row.doubt && found?.get(match) === null));
  const deleted = repeats ? 0 : new Set(settled.flatMap(taken)).size;

  slice.commit((run, state) => {
    ledger.put(settled.flatMap((row) => after.get(row) ?? []));
    ledger.remove(settled.filter((row) => !after.get(row)).map(({ key }) => key));
    // The record holds what the deleted source record wrote, so whoever still claims it writes it again.
    const claimants = settled.flatMap(({ placed }) => placed.flatMap((match) => claims.get(match) ?? []));
    ledger.move(
      claimants.map(({ key }) => key),
      [State.delivered],
      State.due,
    );
    run.counts.delete += deleted;
    run.counts.rejected += refused;
    if (!repeats)
      run.counts.skipped += settled.filter((row) => taken(row).length === 0 && !has(row, "rejected")).length;
    if (settled.length > 0) slice.progress(run);
    if (from !== State.gone || deleted === 0) return;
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

/** What the ledger keeps of a row whose delete is settled. A refused delete is parked like any rejected record. */
function rowAfter(
  row: Row,
  outcomeOf: Map<string, Outcome>,
  kept: Set<string>,
  claims: Map<string, Row[]>,
): Row | undefined {
  const refusal = row.placed.map((match) => outcomeOf.get(match)).find((outcome) => outcome?.status === "rejected");
  if (refusal) {
    const reason = refusal.reason === KEEPS_FAILING ? KEEPS_FAILING : "delete_refused";
    return { ...row, state: State.rejected, digest: 0, reason };
  }
  if (row.placed.some((match) => kept.has(match))) return { ...row, state: State.kept };
  const reason = row.placed.some((match) => claims.has(match)) ? CLAIMED : null;
  return row.doubt ? { ...row, state: State.deleted, reason } : undefined;
}
