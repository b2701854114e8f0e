import type { Selection } from "../../connectors/contract/source.ts";
import { OperationError } from "../../errors.ts";
import { entriesOf } from "../../state/plans.ts";
import { revisionById } from "../../state/syncs.ts";
import { withPipeline } from "../definition/pipeline.ts";
import { loadSnapshot } from "../diff/snapshot.ts";
import { State } from "../ledger/ledger.ts";
import { Seen } from "../ledger/seen.ts";
import type { ActiveRun } from "../object/store.ts";
import { PlanEntries } from "../plan/entries.ts";
import { heldPlan } from "../plan/held.ts";
import { readPages } from "../source/reader.ts";
import { Batcher } from "./delivery/batcher.ts";
import { pollJobs } from "./delivery/jobs.ts";
import { deleteGone, deleteRows } from "./phases/delete.ts";
import { deliverParked } from "./phases/retry.ts";
import { beginPassIfDue, sweep } from "./phases/sweep.ts";
import { Slice, type SliceSetting } from "./slice.ts";

/** `more`: the next slice can start at once. `jobs`: the provider has yet to finish some writes. */
export type SliceEnd = { next: "more" | "jobs" } | { next: "done"; run: ActiveRun; heldPlanId?: string };

/** Carries a run as far as one alarm allows. Whatever ends it, the next slice goes on from what was committed. */
export async function runSlice(
  setting: Pick<SliceSetting, "services" | "store" | "owner" | "fence" | "signal">,
): Promise<SliceEnd> {
  const { services, store, fence } = setting;
  const run = store.read().run as ActiveRun;
  const { sync, connections, cursors, erased } = await loadSnapshot(services, fence.syncId);
  const revision = revisionById(sync, run.revisionId);
  if (!revision || revision !== sync.live) {
    throw new OperationError(
      "sync_changed",
      "A connection of the sync changed during the run.",
      "Plan the sync again.",
    );
  }
  return withPipeline(services, connections, revision, sync.createdAt, async (pipeline) => {
    const slice = new Slice({ ...setting, pipeline, erased, cursors, starts: revision.starts });
    const save = () =>
      slice.commit((active) => {
        active.counts.failed = slice.failed;
        slice.seen?.save(store);
      });
    try {
      open(slice);
      const next = await work(slice);
      if (next !== "done" || slice.seen) save();
      if (next !== "done") return { next };
      // The run's own record is about to be removed, so its last edits are not worth a written row.
      return { next, heldPlanId: await heldPlan(slice), run: slice.unsavedRun() };
    } catch (error) {
      if (slice.owner.holds()) save();
      throw error;
    }
  });
}

function open(slice: Slice): void {
  const { ledger, pipeline } = slice;
  slice.commit((run, state) => {
    if (state.ledgerId !== pipeline.ledgerId) {
      ledger.clear();
      Object.assign(state, { ledgerId: pipeline.ledgerId, nextOrdinal: 0, deletes: [] });
    }
    if (state.revisionId !== run.revisionId) {
      ledger.moveAll(State.held, State.gone);
      ledger.moveAll(State.rejected, State.due);
      Object.assign(state, { revisionId: run.revisionId, pass: undefined });
    }
    slice.flights.recover(state, run.counts);
    run.wait = undefined;
    run.counts.failed = 0;
  });
}

async function work(slice: Slice): Promise<SliceEnd["next"]> {
  const unfinished = () => (slice.flights.open().length > 0 ? "jobs" : "more");
  if (!(await pollJobs(slice))) return "jobs";
  const { plan } = slice.run;
  if (plan && Object.keys(plan.windows).length === 0) return (await deleteRows(slice, State.held)) ? "done" : "more";
  if (plan) slice.planned = new PlanEntries(slice.state, await entriesOf(slice.services, plan.id));

  if (!slice.run.begun) await beginPassIfDue(slice);
  const { pass } = slice.state;
  slice.seen = pass && new Seen(pass.ordinals).load(slice.store);
  if (!(await deliverScopes(slice))) return unfinished();
  // Deletes can make other records due, and parked records can turn out to be gone.
  const steps = plan ? [sweep, deleteGone] : [deliverParked, sweep, deleteGone, deliverParked];
  for (const step of steps) if (!(await step(slice))) return unfinished();
  return "done";
}

/** A scope that one failing record stops is tried again after the rest, whose records can show that it is at fault. */
async function deliverScopes(slice: Slice): Promise<boolean> {
  const { selections } = slice.pipeline;
  const queue = [...selections];
  for (const [turn, [scope, selection]] of queue.entries()) {
    try {
      if (!(await deliverScope(slice, scope, selection))) return false;
    } catch (error) {
      const othersFollow = turn < Math.min(selections.size, queue.length - 1);
      if (error !== slice.suspects.unproven || !othersFollow || slice.flights.open().length > 0) throw error;
      slice.commit();
      slice.failed = 0;
      queue.push([scope, selection]);
    }
  }
  return true;
}

/** False if the slice must end before the scope is through. */
async function deliverScope(slice: Slice, scope: string, selection: Selection): Promise<boolean> {
  const { run, state, pipeline } = slice;
  const window = run.plan && Object.hasOwn(run.plan.windows, scope) ? run.plan.windows[scope] : undefined;
  if (run.finished.includes(`scope:${scope}`) || (run.plan && !window)) return true;
  const cursor = window?.cursor ?? (slice.cursors.get(scope)?.value as string);
  const through = await new Batcher(slice, scope).fill(
    readPages(pipeline, selection, cursor, window?.left),
    (page) => page,
  );
  // A window that stops short of the source's end has no last checkpoint to say so.
  if (through && window) slice.later((active) => active.finished.push(`scope:${scope}`));
  if (state.pass || window) slice.commit();
  return through;
}
