// The two phases in which a run reads the destination to see what it holds: the read-back, and a scheduled audit.
import { OperationError } from "../../../errors.ts";
import { notify } from "../../../notifications.ts";
import { gatedPlans, insertPlan } from "../../../state/plans.ts";
import { syncById } from "../../../state/syncs.ts";
import { HOUR_MS } from "../../../time.ts";
import { plural } from "../../../wording.ts";
import { compare } from "../../audit/compare.ts";
import { canAudit, planAudit } from "../../audit/plan.ts";
import { candidatesOf } from "../../diff/candidates.ts";
import { mapRecords } from "../../diff/record.ts";
import { isKeyed } from "../../ledger/row.ts";
import { LeaseLost } from "../../object/lease.ts";
import { loadPlannedIds } from "../../plan/contents.ts";
import { lookUp } from "../../source/reader.ts";
import { openPlansOf } from "../../status/health.ts";
import { spread } from "../delivery/probe.ts";
import type { Slice } from "../slice.ts";

/** Each can be a request of its own. */
const SAMPLE = 10;

/** Neither phase writes to the destination, so one that cannot read it does not fail the run. */
function unlessUnreadable(error: unknown): undefined {
  if (!(error instanceof OperationError)) throw error;
}

/**
 * After a draft's apply, reads some of its records back. If any differs, each later run looks again at those fields,
 * until they arrive.
 */
export async function readBack(slice: Slice): Promise<true> {
  const { pipeline, state, run, ledger } = slice;
  const isFirst = run.plan?.kind === "draft";
  const lost = isFirst ? undefined : state.readBack;
  if (!isFirst && !lost) return true;
  if (isFirst) state.readBack = undefined;
  if (!canAudit(pipeline)) return true;
  const planned = run.plan && (await loadPlannedIds(slice.services, state, run.plan.id))?.writes;
  const delivered = () =>
    ledger
      .each(["delivered"])
      .filter(isKeyed)
      .take(1000)
      .map(({ id }) => id);
  const keys = lost
    ? ledger.atOrdinals(lost.ordinals).map(({ id }) => id)
    : spread(planned ?? [...delivered()], SAMPLE);
  const found =
    keys.length === 0 ? { compared: 0, differences: [] } : await compareByKey(slice, keys).catch(unlessUnreadable);
  if (!found) return true;

  const differing = found.differences.filter(
    ({ fields }) => !lost || fields.length === 0 || fields.some((name) => lost.fields.includes(name)),
  );
  const fields = [...new Set(differing.flatMap((each) => each.fields))];
  const ordinals = differing.map(({ change }) => change.candidate.ordinal as number);
  state.readBack = differing.length > 0 ? { fields, ordinals } : undefined;
  if (found.compared > 0)
    run.readBack = {
      checked: found.compared,
      asSent: found.compared - differing.length,
      fields: fields.length > 0 ? fields : undefined,
    };
  return true;
}

async function compareByKey(slice: Slice, keys: string[]) {
  const { pipeline, state, syncedAt, marks, overrides } = slice;
  const records = (await Array.fromAsync(lookUp(pipeline, keys, [...pipeline.selections.values()]))).flat();
  // These records have just been written, so a mode that only adds or only updates is no reason to pass over them.
  const upserting = { ...pipeline, settings: { ...pipeline.settings, mode: "upsert" as const } };
  const rules = { pipeline: upserting, state, syncedAt, marks, overrides };
  return compare(slice, candidatesOf(slice, mapRecords(slice, records)), 2 * SAMPLE, rules);
}

/** Each run audits one more part of the source while an audit is due, unless the repair of the last part waits. */
export async function auditOnSchedule(slice: Slice): Promise<true> {
  const { services, pipeline, state, run, fence } = slice;
  const hours = pipeline.revision.definition.auditHours;
  if (hours === undefined || slice.isFirstLoad || !canAudit(pipeline)) return true;
  const last = state.audit?.revisionId === run.revisionId ? state.audit : undefined;
  if (!last?.next && slice.now - (last?.at ?? state.loadedAt ?? 0) < hours * HOUR_MS) return true;
  const sync = await syncById(services, fence.syncId);
  if (openPlansOf(await gatedPlans(services, sync), slice.now).some(({ plan }) => plan.kind === "audit")) return true;

  // Nobody asked for it just now, so it waits as long as any plan may.
  const origin = { syncId: sync.id, revisionId: run.revisionId, planHours: 24, by: run.by };
  const audit = await planAudit(services, slice, origin, slice.starts, { from: last?.next }).catch(unlessUnreadable);
  if (!audit) return true;
  const { id, facts } = audit.plan;
  const repairs = facts.counts.insert + facts.counts.update;
  if (repairs > 0) {
    if (!(await insertPlan(services, audit.plan, fence))) throw new LeaseLost();
    const text = `An audit of the sync "${sync.name}" found ${plural(repairs, "record")} edited or deleted at the destination. The repair waits for a person.`;
    await notify(services, { kind: "plan", subject: id, text, path: `/plans/${id}` });
  }
  state.audit = { revisionId: run.revisionId, at: slice.now, next: facts.audit?.next };
  return true;
}
