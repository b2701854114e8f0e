import { z } from "zod";
import { queriesUsedBy } from "../../connections/named-queries.ts";
import { describeOverlap } from "../../engine/definition/overlaps.ts";
import { callSyncObject } from "../../engine/object/client.ts";
import { followRun } from "../../engine/object/follow.ts";
import { maskOf, maskRecord } from "../../engine/status/masking.ts";
import { presentPlan } from "../../engine/status/present.ts";
import { isOpenPlan, type ReviewView, recordFilter, reviewView } from "../../engine/status/views.ts";
import { OperationError } from "../../errors.ts";
import { listConnections } from "../../state/connections.ts";
import { requirePlan } from "../../state/plans.ts";
import { resolutionOf, resolvedDefinition, withResolution } from "../../state/resolution.ts";
import { newestRevision, revisionById } from "../../state/syncs.ts";
import { defineOperation, readsProvider } from "../operation.ts";
import { shortenedChange } from "../syncs/bounded.ts";
import { stateId } from "../syncs/inputs.ts";

const VALUE_CHARACTERS = 20_000;

export const plansReview = defineOperation({
  id: "plans.review",
  title: "Review a plan",
  description:
    "All that a plan's page shows: the definition, and 50 of its records with live values, checked against the plan's digests.",
  needs: "read",
  mcp: false,
  hints: readsProvider,
  input: z.strictObject({
    planId: stateId,
    ...recordFilter.shape,
    page: z.int().min(1).max(100_000).optional(),
  }),
  output: reviewView,
  async handler({ planId, page = 1, ...filter }, context) {
    const { services, caller, origin } = context;
    const [state, connections] = await Promise.all([
      requirePlan(services, caller, planId),
      listConnections(services, caller),
    ]);
    const { plan, sync } = state;
    const view = presentPlan(state, origin, services.now());
    const revision = revisionById(sync, plan.revisionId);
    const side = (name: "source" | "destination") => {
      const { connection, stream } = (revision ?? newestRevision(sync)).definition[name];
      const { connector = "", account = "" } = connections.find((each) => each.name === connection) ?? {};
      return { connection, connector, account, stream };
    };
    const resolution = revision && (resolutionOf(revision) ?? plan.facts.resolution);
    const shown: ReviewView = {
      plan: view,
      digest: plan.digest,
      source: side("source"),
      destination: side("destination"),
      definition: revision && withResolution(revision.definition, resolution),
      lists: resolution?.lists,
      replaces: revision === sync.draft && sync.live ? resolvedDefinition(sync.live) : undefined,
      queries: revision && (await queriesUsedBy(services, connections, revision.definition)),
      overlaps: plan.facts.overlaps?.map((each) => describeOverlap(each, caller)),
      changes: [],
      matching: 0,
      drifted: 0,
      outdated: false,
      counts: view.counts,
      run: plan.runId ? await followRun(context, sync, plan.runId, 0) : undefined,
    };
    const { runId, notDone } = shown.run ?? {};
    const mask = await maskOf(services, revision ?? sync.live, connections);
    if (runId && notDone) {
      const request = { search: filter.search, page, mask };
      return { ...shown, notDone: await callSyncObject(services, sync.id, (object) => object.receipt(runId, request)) };
    }
    if (!revision || !isOpenPlan(view.status)) return shown;
    try {
      const live = await callSyncObject(services, sync.id, (object) =>
        object.review(plan, revision, { ...filter, page, mask }),
      );
      const changes = live.changes.map((each) => shortenedChange(maskRecord(each, mask), VALUE_CHARACTERS));
      const hidden = [...(mask?.targets ?? []), ...(mask?.written ?? [])];
      const filterFields = live.filterFields?.filter((name) => !hidden.includes(name));
      return { ...shown, ...live, changes, filterFields };
    } catch (error) {
      if (!(error instanceof OperationError)) throw error;
      if (error.code === "drift_exceeded")
        return { ...shown, outdated: true, plan: { ...view, refusal: error.toJSON() } };
      return { ...shown, unavailable: { message: error.message, next: error.next } };
    }
  },
});
