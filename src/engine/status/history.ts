// A sync's approved revisions as callers see them, each with what it changed.
import { z } from "zod";
import { boundRecords, firstBeyond } from "../../records/bounded.ts";
import { type Difference, difference, differences } from "../../records/differences.ts";
import { actorView, type Caller, presentActor } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { type ApprovedRevision, latestRevisions } from "../../state/approved-revisions.ts";
import { meaningsOf, resolutionOf } from "../../state/resolution.ts";
import type { Revision } from "../../state/schema/syncs.ts";
import { type Sync, seesRevision } from "../../state/syncs.ts";
import { isoIf } from "../../time.ts";

const REVISIONS_A_PAGE = 20;
const [PAGE_CHARACTERS, REVISION_CHARACTERS, CHANGE_CHARACTERS] = [12_000, 4_000, 800];

const revisionView = z.object({
  /** Counts from 1. `syncs.save` takes it as `revert`. */
  revision: z.number(),
  live: z.boolean().optional(),
  /** The earlier revision to which this one went back. */
  reverts: z.number().optional(),
  savedBy: actorView.optional(),
  approvedBy: actorView.optional(),
  approvedAt: z.string().optional(),
  liveAt: z.string().optional(),
  planId: z.string().optional(),
  /** Against the revision before it, or against nothing if the caller may not see that one or there is none. */
  changes: z.array(difference),
  omittedChanges: z.number().optional(),
});
export type RevisionView = z.infer<typeof revisionView>;

export const historyView = z.object({
  /** Newest first. */
  history: z.array(revisionView).optional(),
  /** Set if there are older revisions. Pass it as `before` to get them. */
  nextBefore: z.number().optional(),
});
export type HistoryView = z.infer<typeof historyView>;

export async function historyOf(services: Services, caller: Caller, sync: Sync, before?: number): Promise<HistoryView> {
  const rows = await latestRevisions(services, sync.id, REVISIONS_A_PAGE + 1, before);
  const visible = rows.map((row) => (seesRevision(caller, row.revision) ? row : undefined));
  const views = visible
    .slice(0, REVISIONS_A_PAGE)
    .flatMap((row, index) => (row ? present(row, visible[index + 1]?.revision, sync) : []));
  const history = fitting(views, PAGE_CHARACTERS);
  const last =
    history.length < views.length ? history.at(-1)?.revision : rows.slice(0, REVISIONS_A_PAGE).at(-1)?.number;
  return { history, nextBefore: last === 1 ? undefined : last };
}

function present(row: ApprovedRevision, previous: Revision | undefined, { live }: Sync): RevisionView {
  const { revision, approvedBy } = row;
  const all = changesOf(previous, revision);
  const changes = fitting(all.map(shortened), REVISION_CHARACTERS);
  return {
    revision: row.number,
    live: revision.id === live?.id || undefined,
    reverts: revision.revert?.revision,
    savedBy: revision.savedBy && presentActor(revision.savedBy),
    approvedBy: approvedBy ? presentActor(approvedBy) : undefined,
    approvedAt: isoIf(row.approvedAt),
    liveAt: isoIf(revision.liveAt),
    planId: revision.approvedPlan,
    changes,
    omittedChanges: all.length - changes.length || undefined,
  };
}

function changesOf(previous: Revision | undefined, revision: Revision): Difference[] {
  const { definition } = revision;
  return [
    ...differences(previous?.definition ?? { name: definition.name, mapping: {} }, definition),
    ...differences(meaningsOf(previous && resolutionOf(previous)), meaningsOf(resolutionOf(revision))),
  ];
}

function shortened({ path, ...sides }: Difference): Difference {
  const given = Object.fromEntries(Object.entries(sides).filter(([, value]) => value !== undefined));
  return { path, ...boundRecords([given], CHANGE_CHARACTERS).records[0] };
}

function fitting<Item>(items: Item[], room: number): Item[] {
  const firstOver = firstBeyond(items, room);
  return firstOver < 0 ? items : items.slice(0, firstOver);
}
