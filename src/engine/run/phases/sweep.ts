import { chunks } from "../../../connectors/shared/chunks.ts";
import { HOUR_MS } from "../../../time.ts";
import { type Row, State } from "../../ledger/ledger.ts";
import { Seen } from "../../ledger/seen.ts";
import { setCursor } from "../delivery/checkpoints.ts";
import { isLeftAlone } from "../notes.ts";
import type { Slice } from "../slice.ts";
import { CLAIMED } from "./delete.ts";
import { mustSearch, searchAbsent, stillPresent } from "./search.ts";

const FULL_PASS_HOURS = 24;
/** How long after it was sent an unanswered request is taken to have landed, or never to. */
const LATEST_LANDING_MS = 10 * 60_000;
const SWEEP_ROWS = 20_000;
/** What one lookup takes. */
export const ROWS_AT_ONCE = 1000;

/**
 * Begins a full pass if one is asked for or due. Reading every scope from its starting point is one too, which is
 * how a first run, a new revision and a source with no cursor field come to make one.
 */
export async function beginPassIfDue(slice: Slice): Promise<void> {
  const { run, state, starts, pipeline, services } = slice;
  const hours = pipeline.revision.definition.guards?.fullPassHours ?? pipeline.source.fullPassHours ?? FULL_PASS_HOURS;
  const overdue = !state.pass && services.now() - (state.fullPassAt ?? 0) >= hours * HOUR_MS;
  const moved = [...slice.cursors.values()].filter(({ scope, value }) => value !== starts[scope]);
  const unfinished = state.pass && Object.keys(starts).some((scope) => !state.pass?.scopesDone.includes(scope));
  // A source that cannot tell what changed may have changed before the place where an apply or a failure stopped.
  const blind = [...pipeline.selections.values()].some((selection) => !pipeline.source.incremental(selection));
  const restarts = !run.plan && (run.full || overdue || blind);
  if (restarts) for (const { scope } of moved) await setCursor(slice, scope, starts[scope] as string);
  const begins = restarts || (moved.length === 0 && !unfinished);

  const total = begins && !run.plan ? await sourceSize(slice) : undefined;
  const edit: Parameters<Slice["later"]>[0] = (active, stored) => {
    active.begun = true;
    active.total ??= total;
    if (!begins) return;
    stored.pass = { startedAt: services.now(), ordinals: stored.nextOrdinal, scopesDone: [] };
    Seen.clear(slice.store);
    if (!run.plan) tryAgain(slice);
  };
  if (begins) slice.commit(edit);
  else slice.later(edit);
}

/** Only for the progress bar, so it is not worth failing for. */
export async function sourceSize({ pipeline }: Pick<Slice, "pipeline">): Promise<number | undefined> {
  let sum = 0;
  for (const selection of pipeline.selections.values()) {
    const count = await pipeline.source.count?.(selection).catch(() => undefined);
    if (count === undefined) return undefined;
    sum += count;
  }
  return sum;
}

/** A full pass gives rejected records another try, and repairs whatever an unanswered request may have undone. */
function tryAgain({ ledger, services }: Slice): void {
  ledger.moveAll(State.rejected, State.due);
  // A pass that comes sooner repeats the write too, but cannot be sure to come after the request.
  const hasLanded = ({ doubt }: Row) => services.now() - Math.abs(doubt) >= LATEST_LANDING_MS;
  const doubted = ledger.doubted().filter((row) => row.doubt > 0 || hasLanded(row));
  ledger.put(doubted.map((row) => ({ ...row, doubt: hasLanded(row) ? 0 : -row.doubt })));
  const unguarded = doubted.filter((row) => hasLanded(row) && row.reason === CLAIMED).map(({ key }) => key);
  ledger.move(unguarded, [State.deleted], State.gone);
  const exposed = ledger.claimants(doubted.flatMap(({ placed }) => placed)).map(({ key }) => key);
  ledger.move(exposed, [State.delivered], State.due);
}

/** Ends a complete pass: a record that it did not meet, and that a lookup does not find either, is gone. */
export async function sweep(slice: Slice): Promise<boolean> {
  const { pass } = slice.state;
  if (!pass || !slice.seen || Object.keys(slice.starts).some((scope) => !pass.scopesDone.includes(scope))) return true;
  for (let after = pass.sweptTo; pass.ordinals > 0; ) {
    const { rows, last } = slice.ledger.unseen(slice.seen, after, SWEEP_ROWS);
    if (last === null) break;
    if (mustSearch(slice, rows)) {
      if (await searchAbsent(slice)) continue;
      return false;
    }
    for (const candidates of chunks(rows, ROWS_AT_ONCE)) {
      const present = await stillPresent(slice, candidates);
      markGone(
        slice,
        candidates.filter(({ key }) => !present.has(key)),
      );
      after = candidates.at(-1)?.key;
      if (slice.spent("soft")) {
        slice.commit((run, state) => [Object.assign(state.pass ?? {}, { sweptTo: after }), slice.progress(run)]);
        return false;
      }
    }
    after = last;
  }
  slice.seen = undefined;
  slice.commit((_, state) => {
    Object.assign(state, { pass: undefined, fullPassAt: pass.startedAt });
    Seen.clear(slice.store);
  });
  return true;
}

/** A record that never reached the destination is simply forgotten. */
export function markGone(slice: Slice, rows: Row[]): void {
  if (rows.length === 0) return;
  const { ledger } = slice;
  const keys = (fits: (row: Row) => boolean) => rows.filter(fits).map(({ key }) => key);
  const present = [State.delivered, State.due, State.rejected];
  slice.commit(() => {
    ledger.remove(keys(({ placed }) => placed.length === 0));
    ledger.move(keys(isLeftAlone), present, State.kept);
    ledger.move(
      keys(({ placed }) => placed.length > 0),
      present,
      State.gone,
    );
  });
}
