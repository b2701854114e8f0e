// Deleting the records that have left the source, and taking records off the sync's lists. Both are guarded alike.
import { chunks } from "../../../connectors/shared/chunks.ts";
import type { Change } from "../../diff/change.ts";
import { mayDelete } from "../../diff/diff.ts";
import { type Claims, gatherClaims } from "../../diff/facts.ts";
import { baselineTime, recent } from "../../diff/guards.ts";
import { IN_SOURCE, type Row, type RowState } from "../../ledger/row.ts";
import { leaveKey } from "../../plan/digests.ts";
import { LOOKUP_KEYS } from "../../source/reader.ts";
import { BatchWriter } from "../delivery/batch-writer.ts";
import { diffAbsentRows, diffLeavingRows } from "../delivery/changes.ts";
import { recordUnsent } from "../delivery/unsent.ts";
import { needsPerson } from "../guard.ts";
import type { Slice } from "../slice.ts";
import { isApproved } from "../state.ts";
import { stillInSource } from "./sweep.ts";

/** Each delete can be a lookup and a request of its own, and should follow its check for an opt-out within seconds. */
const DELETES_AT_ONCE = { least: 25, most: 100 };

interface Removal {
  /** The rows that this run is to deal with, from just past `after`. */
  page(after: string | undefined): Row[];
  /** Whether one of them can be dealt with now. */
  isReady(row: Row): boolean;
  diff(rows: Row[], claims: Claims): Promise<Change[]>;
  /** Comes before any of them is removed. */
  announce?(rows: Row[], claims: Claims): Promise<void>;
  batchSize: number;
  needsPerson(): boolean;
  hold(): void;
  /** Takes up what is left of a hold once the source has been put right, if that is too little to be held. */
  release(): void;
}

export function deletesOf(slice: Slice): Removal {
  const { ledger, pipeline, run, planned } = slice;
  const deletes = pipeline.settings.mode === "mirror" && pipeline.destination.remove !== undefined;
  const states: RowState[] = run.plan?.kind === "deletes" ? ["held"] : run.plan ? ["gone"] : ["gone", "deleted"];
  return {
    page: (after) => (deletes ? ledger.page(states, after, LOOKUP_KEYS) : []),
    // A delete is repeated only once a full pass has found that its unanswered request must have landed.
    isReady: (row) =>
      (row.state !== "deleted" || !row.unconfirmed) && (!planned || planned.ofKey(row.id) !== undefined),
    diff: (rows, claims) => diffAbsentRows(slice, rows, claims),
    announce: (rows, claims) =>
      slice.otherSyncs.announceDeletes(
        rows.flatMap((row) => row.destinationKeys.filter((match) => mayDelete(row, match, claims))),
      ),
    batchSize: Math.min(DELETES_AT_ONCE.most, Math.max(pipeline.destination.batch.records, DELETES_AT_ONCE.least)),
    needsPerson() {
      if (!deletes || ledger.count("gone") === 0) return false;
      const count = ledger.census.deleting();
      // Deleting every record that the sync had needs a person, however few they are.
      const isAll = !ledger.census.keepsAny(baselineTime(slice, "deletes"));
      return isAll || needsPerson(slice, "deletes", count + recent(slice, "deletes"));
    },
    hold: () => ledger.applyToAll("hold"),
    // A delete cannot be undone, so more than a few keep waiting even under the guard's share.
    release() {
      const held = ledger.census.destinationRecords("held");
      if (held > 0 && held <= pipeline.settings.deleteCount) slice.commit(() => ledger.applyToAll("unhold"));
    },
  };
}

function leavesOf(slice: Slice): Removal {
  const { ledger, pipeline, run, planned } = slice;
  const hasLists = pipeline.destination.lists !== undefined;
  return {
    page: (after) =>
      hasLists ? ledger.pageLeaving(run.plan?.kind === "leaves" ? "held" : "leaving", after, LOOKUP_KEYS) : [],
    // A record that is back in the selection is about to be written, and so stays on its lists.
    isReady: (row) =>
      (row.state === "rejected" || !IN_SOURCE.includes(row.state)) &&
      (!planned || planned.ofKey(leaveKey(row.id)) !== undefined),
    diff: async (rows, claims) => diffLeavingRows(slice, rows, claims),
    batchSize: Math.min(LOOKUP_KEYS, pipeline.destination.batch.records),
    needsPerson: () =>
      hasLists &&
      ledger.census.leaving("leaving") > 0 &&
      needsPerson(slice, "leaves", ledger.census.leaving("leaving", "held") + recent(slice, "leaves")),
    hold: () => ledger.changeMembership("hold"),
    release() {
      const held = ledger.census.leaving("held");
      if (held > 0 && !needsPerson(slice, "leaves", held)) slice.commit(() => ledger.changeMembership("unhold"));
    },
  };
}

export const guardDeletes = (slice: Slice, phase: { after?: string }) => guard(slice, phase, deletesOf(slice));
export const deleteAbsent = (slice: Slice) => carryOut(slice, deletesOf(slice));
export const guardLists = (slice: Slice, phase: { after?: string }) => guard(slice, phase, leavesOf(slice));
export const leaveLists = (slice: Slice) => carryOut(slice, leavesOf(slice));

export function* pagesOf({ page }: Removal, after?: string): Generator<Row[]> {
  for (let rows = page(after); rows.length > 0; rows = page(rows.at(-1)?.id)) yield rows;
}

const claimsOf = (slice: Slice, rows: Row[]) =>
  gatherClaims(
    slice,
    rows.flatMap(({ destinationKeys }) => destinationKeys),
  );

/** Holds the removals if they are too many. It first sets aside the records that would stay, so that it counts exactly. */
async function guard(slice: Slice, phase: { after?: string }, removal: Removal): Promise<boolean> {
  if (!slice.run.plan) removal.release();
  if (isApproved(slice.run) || !removal.needsPerson()) return true;
  for (const page of pagesOf(removal, phase.after)) {
    const rows = page.filter(removal.isReady);
    const changes = await removal.diff(rows, await claimsOf(slice, rows));
    phase.after = page.at(-1)?.id;
    slice.madeProgress();
    recordUnsent(slice, changes);
    if (slice.spent("soft")) return false;
  }
  if (removal.needsPerson()) slice.commit(removal.hold);
  return true;
}

async function carryOut(slice: Slice, removal: Removal): Promise<boolean> {
  const writer = new BatchWriter(slice);
  const through = await writeAll(slice, removal, writer).catch(async (error: unknown) => {
    await writer.close().catch(() => {});
    throw error;
  });
  await writer.close();
  return through;
}

/** Removes each record only if the selection still lacks it. */
async function writeAll(slice: Slice, removal: Removal, writer: BatchWriter): Promise<boolean> {
  for (const page of pagesOf(removal)) {
    const rows = page.filter(removal.isReady);
    const back = await stillInSource(
      slice,
      rows.filter(({ state }) => !IN_SOURCE.includes(state)),
    );
    if (back.size > 0) slice.commit(() => slice.ledger.apply("reappear", [...back]));
    const absent = rows.filter(({ id }) => !back.has(id));
    const claims = await claimsOf(slice, absent);
    await removal.announce?.(absent, claims);
    for (const some of chunks(absent, removal.batchSize)) {
      await writer.write(some, (part) => removal.diff(part, claims));
      if (writer.stopped || slice.spent("soft")) return false;
    }
  }
  return true;
}
