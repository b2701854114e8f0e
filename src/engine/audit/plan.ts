// The plan of an audit: the repair of what was edited or deleted at the destination.
import { OperationError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { noCounts } from "../../state/counts.ts";
import { type NewPlan, newPlan, type PlanOrigin } from "../../state/plans.ts";
import type { AuditPosition, FieldCounts, PlanFacts } from "../../state/schema/syncs.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import type { DiffContext } from "../diff/context.ts";
import { baselinesOf } from "../plan/baselines.ts";
import { changeView } from "../plan/change-view.ts";
import { NO_IDS, packContents, planDigest } from "../plan/contents.ts";
import { PlanDigests, type Signed } from "../plan/digests.ts";
import { effectOn, LOOKUP_REQUESTS } from "../plan/predict.ts";
import { readWindow } from "../plan/window.ts";
import type { ChangeView } from "../status/views.ts";
import { compare } from "./compare.ts";

/** An audit starts no further window once it has taken this long, or has this many records to repair. */
const BOUNDS = { ms: 10_000, repairs: 10_000 };
const SAMPLE = 3;

export const canAudit = ({ destination }: Pipeline) => destination.lookup !== undefined;

/** Compares window after window from `from`, as far as one call can. `limit` bounds the source rows that it reads. */
export async function planAudit(
  services: Services,
  context: DiffContext,
  origin: PlanOrigin,
  starts: Record<string, string>,
  { from, limit = Infinity }: { from?: AuditPosition; limit?: number },
): Promise<{ plan: NewPlan; sample: ChangeView[] }> {
  const { pipeline, state } = context;
  if (!canAudit(pipeline)) {
    const next = "To send every record again, call syncs.control with resend.";
    throw new OperationError("conflict", "This sync's destination cannot be read, so it cannot be audited.", next);
  }
  const scopes = [...pipeline.selections.keys()];
  const startOf = (scope: string | undefined) =>
    scope === undefined ? undefined : { scope, cursor: starts[scope] as string };
  const deadline = services.now() + BOUNDS.ms;
  const repairs = new Map<string, "insert" | "update">();
  const [fields, sample]: [Record<string, FieldCounts>, ChangeView[]] = [Object.create(null), []];
  const baselines: Signed[] = [];
  let [records, compared, unverified] = [0, 0, 0];
  let next = from ?? startOf(scopes[0]);
  do {
    const { scope, cursor } = next as AuditPosition;
    const request = { scope, limit: Math.min(limit - records, 10_000) };
    const window = await readWindow(context, { starts: { ...starts, [scope]: cursor } }, [], request, services.now);
    const found = await compare(context, window.candidates, LOOKUP_REQUESTS);
    pipeline.meter.forget();
    records += window.windows[0]?.records ?? 0;
    compared += found.compared;
    unverified += found.unverified;
    for (const { change, fields: names } of found.differences.filter(
      (each) => !repairs.has(each.change.candidate.record.key),
    )) {
      repairs.set(change.candidate.record.key, change.op);
      baselines.push(...baselinesOf([change], found.destination));
      if (sample.length < SAMPLE) sample.push(changeView(pipeline, change, found.destination));
      for (const name of names) {
        const effect =
          effectOn(change.values[name], found.destination.get(change.match)?.values[name], true) ?? "changed";
        fields[name] = { ...fields[name], [effect]: (fields[name]?.[effect] ?? 0) + 1 };
      }
    }
    next = window.more
      ? { scope, cursor: window.windows[0]?.to as string }
      : startOf(scopes[scopes.indexOf(scope) + 1]);
  } while (
    next &&
    records < limit &&
    repairs.size < BOUNDS.repairs &&
    services.now() < deadline &&
    pipeline.to.requests() < LOOKUP_REQUESTS
  );

  const missing = [...repairs].flatMap(([key, op]) => (op === "insert" ? key : []));
  const counts = { ...noCounts(), insert: missing.length, update: repairs.size - missing.length };
  const facts: PlanFacts = {
    counts: { ...counts, unchanged: Math.max(0, compared - repairs.size), skipped: records - compared },
    fields: Object.keys(fields).length > 0 ? fields : undefined,
    cleared: Object.values(fields).reduce((sum, { cleared = 0 }) => sum + cleared, 0) || undefined,
    records,
    unverified,
    more: next !== undefined,
    limit: limit === Infinity ? undefined : limit,
    audit: { from, next, sequence: context.newSequence() },
  };
  const plan = newPlan(services, "audit", origin, [], facts);
  const entries = packContents(state, new PlanDigests(state).pack([], baselines), {
    ...NO_IDS,
    retries: [...repairs.keys()],
    missing,
  });
  return { plan: { ...plan, entries, digest: planDigest(state, plan, entries) }, sample };
}
