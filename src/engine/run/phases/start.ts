import { HOUR_MS } from "../../../time.ts";
import { isFiltered, managesLists } from "../../diff/exits.ts";
import { awaitsContact } from "../../diff/no-contact.ts";
import type { Row } from "../../ledger/row.ts";
import { sourceSize } from "../../source/reader.ts";
import { KeptValues } from "../../undo/kept-values.ts";
import { setCursor } from "../delivery/checkpoints.ts";
import { dropRejected } from "../held-plan.ts";
import type { Slice } from "../slice.ts";
import { appliesHold } from "../state.ts";

const FULL_PASS_HOURS = 24;
/** How long after it was sent an unanswered request is taken to have landed, or never to land. */
const LATEST_LANDING_MS = 10 * 60_000;

/**
 * Begins a full pass if one is asked for or due. Reading every scope from its starting point is one too, which is
 * how a first run, a new revision and a source with no cursor field come to make one.
 */
export async function start(slice: Slice): Promise<boolean> {
  const { run, state, starts, pipeline, services, ledger } = slice;
  if (appliesHold(run)) return true;
  await dropRejected(slice);
  if (!run.plan && pipeline.destination.withoutContact) retryWithoutContact(slice);
  const hours = pipeline.revision.definition.guards?.fullPassHours ?? pipeline.source.fullPassHours ?? FULL_PASS_HOURS;
  const overdue = !state.pass && services.now() - (state.fullPassAt ?? 0) >= hours * HOUR_MS;
  const moved = [...slice.cursors.values()].filter(({ scope, value }) => value !== starts[scope]);
  const unfinished = state.pass && Object.keys(starts).some((scope) => !state.pass?.scopesDone.includes(scope));
  // A source that cannot tell what changed may have changed before the place where an apply or a failure stopped.
  const blind = [...pipeline.selections.values()].some((selection) => !pipeline.source.incremental(selection));
  const restarts = !run.plan && (run.full || overdue || blind);
  if (restarts) for (const { scope } of moved) await setCursor(slice, scope, starts[scope] as string);
  if (!restarts && (moved.length > 0 || unfinished)) {
    // Rows that leave the filter while a pass is unfinished are found by its sweep, or by the next run.
    const findsExits = !state.pass && !blind && managesLists(pipeline) && isFiltered(pipeline);
    if (findsExits) state.exitFrom ??= moved[0]?.value;
    if (state.pass?.total !== undefined) run.total ??= Math.max(0, state.pass.total - state.pass.read);
    return true;
  }

  const total = run.plan ? run.plan.sourceSize : await sourceSize(pipeline);
  slice.commit(() => {
    ledger.clearSeen();
    ledger.receipts.expire(services.now());
    KeptValues.expire(slice.store, services.now());
    if (!run.plan) retryEverything(slice);
    run.total ??= total;
    run.isFullPass = !run.plan;
    state.exitFrom = undefined;
    state.pass = { startedAt: services.now(), ordinals: slice.next.ordinal, scopesDone: [], read: 0, total };
  });
  slice.seen = ledger.seen(slice.next.ordinal);
  return true;
}

function retryWithoutContact(slice: Slice): void {
  const rows = slice.ledger.each(["rejected"]).filter((row) => awaitsContact(row, slice.syncedAt));
  const ids = Array.from(rows, ({ id }) => id);
  if (ids.length > 0) slice.commit(() => slice.ledger.apply("retry", ids));
}

/** A full pass gives rejected records another try, and repairs whatever an unanswered request may have undone. */
function retryEverything({ ledger, services, pipeline }: Slice): void {
  // An event that is sent a day late could start an automation out of turn.
  if (pipeline.settings.sendsKeyOnce) return;
  ledger.applyToAll("retry");
  ledger.applyToAll("retryDelete");
  const hasLanded = ({ unconfirmed }: Row) => services.now() - (unconfirmed?.since ?? 0) >= LATEST_LANDING_MS;
  // A pass that comes sooner repeats the write too, but a later one must do so again, since the request may yet land.
  const rows = ledger.unconfirmed().filter((row) => hasLanded(row) || !row.unconfirmed?.repeated);
  ledger.put(
    rows.map((row) => ({
      ...row,
      unconfirmed: hasLanded(row) ? undefined : row.unconfirmed && { ...row.unconfirmed, repeated: true },
    })),
  );
  ledger.apply(
    "recheck",
    rows.filter(hasLanded).map(({ id }) => id),
  );
  ledger.changeMembership(
    "repeat",
    rows.map(({ id }) => id),
  );
  const exposed = [...ledger.holders(rows.flatMap(({ destinationKeys }) => destinationKeys)).values()].flat();
  ledger.apply(
    "requeue",
    exposed.map(({ id }) => id),
  );
}
