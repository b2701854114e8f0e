import { chunksOf } from "../../../connectors/shared/chunks.ts";
import { exitingOf, managesLists } from "../../diff/exits.ts";
import { gatherClaims } from "../../diff/facts.ts";
import { claimsOn } from "../../diff/identity.ts";
import { isKeyed, LEFT_SOURCE, type Row } from "../../ledger/row.ts";
import { LOOKUP_KEYS, presentKeys } from "../../source/reader.ts";
import type { Slice } from "../slice.ts";
import type { PhaseOf } from "../state.ts";

const ROWS_AT_ONCE = 20_000;
const SHARED_AT_ONCE = 10_000;

function passIsComplete({ state: { pass }, starts }: Slice): boolean {
  return pass !== undefined && Object.keys(starts).every((scope) => pass.scopesDone.includes(scope));
}

/** The rows that a complete pass did not meet. Nothing, while the pass is not complete. */
export function* unseenRows(slice: Slice): Generator<Row> {
  if (slice.seen && passIsComplete(slice)) yield* slice.ledger.unseen(slice.seen);
}

/** Ends a complete pass. A record that it did not meet, and that a lookup does not find either, is gone. */
export async function sweep(slice: Slice, phase: PhaseOf<"sweeping">): Promise<boolean> {
  const { state, ledger, pipeline } = slice;
  const { pass } = state;
  if (!pass || !passIsComplete(slice)) return true;
  if (!(await checkListsOfEarlier(slice, phase))) return false;
  for (const rows of chunksOf(unseenRows(slice), keysAtOnce(slice))) {
    const present = await stillInSource(slice, rows);
    const absent = rows.filter(({ id }) => !present.has(id));
    markGone(slice, absent, await exitingOf(slice, absent));
    for (const { ordinal } of rows) slice.seen?.add(ordinal);
    if (!slice.spent("soft")) continue;
    slice.madeProgress();
    return false;
  }
  if (!slice.run.plan) await recheckShared(slice);
  slice.seen = undefined;
  slice.commit(() => {
    ledger.clearSeen();
    if (!slice.run.plan && managesLists(pipeline)) ledger.recheckSharedLists();
    Object.assign(state, { pass: undefined, fullPassAt: pass.startedAt });
    if (!state.distrust || state.distrust.until !== undefined) return;
    state.distrust.until = slice.now;
    ledger.leaveUnfollowed(state.distrust.until);
  });
  return true;
}

/** A record that stayed because another sync or another key had it is looked at again once none has. */
async function recheckShared(slice: Slice): Promise<void> {
  const { ledger } = slice;
  for (let rows = ledger.page(["shared"], undefined, SHARED_AT_ONCE); rows.length > 0 && !slice.spent("soft"); ) {
    const claims = await gatherClaims(
      slice,
      rows.flatMap(({ destinationKeys }) => destinationKeys),
    );
    // Once a record with the same match value has been written, that record's row takes over.
    const isWanted = (match: string) =>
      claims.elsewhere.lists.has(match) ||
      claimsOn(match, claims, "").some(({ destinationKeys }) => !destinationKeys.includes(match));
    const free = rows.filter(({ destinationKeys }) => !destinationKeys.every(isWanted));
    slice.commit(() =>
      ledger.apply(
        "recheck",
        free.map(({ id }) => id),
      ),
    );
    rows = ledger.page(["shared"], rows.at(-1)?.id, SHARED_AT_ONCE);
  }
}

/** A source that has no lookup is read whole for each question, so it is asked about more keys at once. */
const keysAtOnce = ({ pipeline }: Slice) => (pipeline.source.lookup ? LOOKUP_KEYS : ROWS_AT_ONCE);

/** A record that left the source under an earlier revision may have to leave the lists under this one. */
async function checkListsOfEarlier(slice: Slice, phase: PhaseOf<"sweeping">): Promise<boolean> {
  const { state, ledger, pipeline, run } = slice;
  if (state.listsCheckedFor === run.revisionId || !managesLists(pipeline)) return true;
  const page = () => ledger.page(LEFT_SOURCE, phase.after, keysAtOnce(slice));
  for (let rows = page(); rows.length > 0; rows = page()) {
    const exiting = await exitingOf(slice, rows);
    phase.after = rows.at(-1)?.id;
    slice.madeProgress();
    markGone(slice, [], exiting);
    if (slice.spent("soft")) return false;
  }
  state.listsCheckedFor = run.revisionId;
  return true;
}

/** The ids of those `rows` that the source still has. Where it has no lookup, the phase `searching` has dealt with them. */
export async function stillInSource({ pipeline }: Slice, rows: Row[]): Promise<Set<string>> {
  return presentKeys(pipeline, pipeline.source.lookup ? rows.filter(isKeyed).map(({ id }) => id) : []);
}

/** Marks `rows` as gone, and `exiting` as leaving the lists. A record that never reached the destination is forgotten. */
export function markGone(slice: Slice, rows: Row[], exiting: Row[]): void {
  if (rows.length + exiting.length === 0) return;
  const { ledger } = slice;
  const idsOf = (some: Row[] = []) => some.map(({ id }) => id);
  const { written, unwritten } = Object.groupBy(rows, (row) =>
    row.destinationKeys.length > 0 ? "written" : "unwritten",
  );
  slice.commit(() => {
    ledger.forget(idsOf(unwritten));
    ledger.leave(idsOf(written), slice.now);
    ledger.changeMembership("exit", idsOf(exiting));
  });
}
