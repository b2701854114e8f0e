import { hiddenAsOf } from "../../connections/hidden-columns.ts";
import { OperationError } from "../../errors.ts";
import type { Revision } from "../../state/schema/syncs.ts";
import { revisionById } from "../../state/syncs.ts";
import { endsOf, withPipeline } from "../definition/pipeline.ts";
import { loadSnapshot, prepareContext, type Snapshot } from "../diff/context.ts";
import { recordAbandoned } from "../ledger/outcomes.ts";
import type { SyncState } from "../object/store.ts";
import { loadAppliedDigests } from "../plan/contents.ts";
import { withAllFields } from "../undo/capture.ts";
import { type Applicant, whenAdmitted } from "./admission.ts";
import { pollJobs } from "./delivery/jobs.ts";
import { type OpenHold, requestHeldPlans } from "./held-plan.ts";
import { admit } from "./phases/admit.ts";
import { auditOnSchedule, readBack } from "./phases/check.ts";
import { findFiltered } from "./phases/filter.ts";
import { deleteAbsent, guardDeletes, guardLists, leaveLists } from "./phases/remove.ts";
import { retryDue } from "./phases/retry.ts";
import { scan } from "./phases/scan.ts";
import { searchForAbsent } from "./phases/search.ts";
import { start } from "./phases/start.ts";
import { sweep } from "./phases/sweep.ts";
import { undo } from "./phases/undo.ts";
import { Slice } from "./slice.ts";
import { type ActiveRun, advancePhase, appliesHold, type PhaseName, type PhaseOf } from "./state.ts";

/** `more`: the next slice can start at once. `jobs`: the provider has yet to finish some writes. */
export type SliceEnd = { next: "more" | "jobs" } | { next: "done"; state: SyncState; held: OpenHold[] };

/** Each gives true once its phase is through, and false if the slice must end first. */
type Handlers = { [Name in Exclude<PhaseName, "finished">]: (slice: Slice, phase: PhaseOf<Name>) => Promise<boolean> };

const handlers: Handlers = {
  starting: start,
  scanning: scan,
  filtering: findFiltered,
  retrying: retryDue,
  admitting: admit,
  sending: retryDue,
  searching: searchForAbsent,
  sweeping: sweep,
  guarding_deletes: guardDeletes,
  deleting: deleteAbsent,
  guarding_lists: guardLists,
  leaving: leaveLists,
  repairing: retryDue,
  reading_back: readBack,
  auditing: auditOnSchedule,
  undoing: undo,
};

/** Carries a run as far as one alarm allows. Whatever ends it, the next slice goes on from what was committed. */
export async function runSlice(setting: Applicant): Promise<SliceEnd> {
  const run = setting.store.read().run as ActiveRun;
  const load = () => loadSnapshot(setting.services, setting.fence.syncId);
  const snapshot = await load();
  const ends = endsOf(revisionOf(run, snapshot).definition, snapshot.connections);
  const end = await whenAdmitted(setting, ends, async (services, waited) =>
    carryOut({ ...setting, services }, run, waited ? await load() : snapshot),
  );
  return end ?? { next: "more" };
}

function revisionOf(run: ActiveRun, { sync }: Snapshot): Revision {
  const revision = revisionById(sync, run.revisionId);
  if (revision && revision === sync.live) return revision;
  throw new OperationError("sync_changed", "A connection of the sync changed during the run.", "Plan the sync again.");
}

function carryOut(setting: Applicant, run: ActiveRun, snapshot: Snapshot): Promise<SliceEnd> {
  const { services, store } = setting;
  const { sync, connections, cursors, erased } = snapshot;
  const revision = revisionOf(run, snapshot);
  const asOf = run.plan?.asOf ?? run.startedAt;
  const blueprint = { ...revision, scheduled: run.isScheduled, hiddenAsOf: hiddenAsOf(revision, sync.live), asOf };
  return withPipeline(services, connections, blueprint, sync.createdAt, async (pipeline) => {
    const state = store.read();
    const { fits, ...prepared } = await prepareContext(services, snapshot, pipeline, state);
    const slice = new Slice({
      ...setting,
      ...prepared,
      state,
      pipeline: run.plan?.kind === "undo" ? withAllFields(pipeline) : pipeline,
      erased,
      cursors,
      starts: revision.starts,
    });
    const save = () => {
      slice.releaseReserve();
      slice.commit(() => {
        slice.seen?.save();
        slice.ledger.rest();
      });
    };
    try {
      open(slice, fits);
      const through = await work(slice);
      await slice.overrides?.retire();
      if (!through) {
        save();
        return { next: slice.ledger.pending.open().length > 0 ? "jobs" : "more" };
      }
      if (slice.isFirstLoad && run.plan?.kind !== "undo") slice.state.loadedAt = slice.now;
      if (run.plan?.kind === "growth") slice.state.grownAt = slice.now;
      const held = await requestHeldPlans(slice);
      // Ending the run saves the state, so it is not worth a written row of its own here.
      if (slice.seen) save();
      else {
        slice.releaseReserve();
        slice.owner.commit(() => slice.ledger.rest());
      }
      return { next: "done", held, state: slice.state };
    } catch (error) {
      if (slice.owner.holds()) save();
      throw error;
    }
  });
}

/** Brings the ledger in line with the revision, and with whatever an earlier slice left in flight. */
function open(slice: Slice, ledgerFits: boolean): void {
  const { ledger, pipeline, state, run } = slice;
  slice.commit(() => {
    if (!ledgerFits) {
      ledger.clear();
      Object.assign(state, { ledgerId: pipeline.ledgerId, nextOrdinal: 0, activity: [], loadedAt: undefined });
      slice.next.ordinal = 0;
    }
    if (state.revisionId !== run.revisionId) {
      for (const transition of ["unhold", "retry", "retryDelete", "reconsider"] as const) ledger.applyToAll(transition);
      ledger.changeMembership("unhold");
      Object.assign(state, { revisionId: run.revisionId, pass: undefined });
    }
    state.options = pipeline.revision.definition.destination.options ?? {};
    recordAbandoned(ledger, slice);
    run.wait = undefined;
    run.counts.failed = 0;
  });
  slice.seen = state.pass && ledger.seen(state.pass.ordinals);
}

async function work(slice: Slice): Promise<boolean> {
  if (!(await pollJobs(slice))) return false;
  const { plan } = slice.run;
  if (plan && !appliesHold(slice.run)) slice.planned = await loadAppliedDigests(slice.services, slice.state, plan.id);
  if (plan?.kind === "audit") slice.baselines = await loadAppliedDigests(slice.services, slice.state, plan.id);
  else if (slice.pipeline.settings.once) slice.baselines = slice.planned;
  for (let { phase } = slice.run; phase.name !== "finished"; phase = slice.run.phase) {
    if (!(await handlers[phase.name](slice, phase as never))) return false;
    advancePhase(slice.run);
  }
  return true;
}
