// Where a plan stands, and the step that moves it on.
import type { Child } from "hono/jsx";
import { nextRunAt } from "../../engine/definition/schedule.ts";
import { holdKindOf, holds } from "../../engine/status/holds.ts";
import type { PlanView, ReviewView, SyncView } from "../../engine/status/views.ts";
import { iso } from "../../time.ts";
import { plural } from "../../wording.ts";
import { Who } from "../approval/parts.tsx";
import { refusalFor } from "../approval/words.ts";
import { Button, Form, LinkButton } from "../design/forms.tsx";
import { Notice } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useMay, useNow } from "../page-context.ts";
import { isAppliedByName, notComparedText } from "./summary.ts";

interface StandingProps {
  review: ReviewView;
  sync: SyncView;
}

function Step({ action, children }: { action?: Child; children: Child }) {
  return (
    <div class="row spread">
      <p>{children}</p>
      {action}
    </div>
  );
}

function Intent({ plan, intent, children }: { plan: PlanView; intent: string; children: string }) {
  if (!useMay("write")) return null;
  return (
    <Form action={`/plans/${plan.planId}`} values={{ intent }}>
      <Button look={plan.status === "pending" ? "plain" : "primary"}>{children}</Button>
    </Form>
  );
}

const PlanAgain = ({ plan }: { plan: PlanView }) => (
  <Intent plan={plan} intent="again">
    Plan again
  </Intent>
);

/** Any scheduled run applies an approved plan first. That includes a run on the live version's schedule. */
function nextScheduled({ review: { plan, definition }, sync }: StandingProps, now: number): number {
  const known = sync.nextRunAt ? Date.parse(sync.nextRunAt) : Infinity;
  // The sync gives the draft's own time only once the plan is approved, and only if the plan lasts until then.
  const isUntold = plan.kind === "draft" && (plan.status === "pending" || !sync.nextRunAt);
  const own = isUntold && definition && nextRunAt(definition, now);
  return Math.max(Math.min(known, own || Infinity), now + 1);
}

/** What becomes of an approved plan that nobody applies. */
export function IfNobodyApplies(props: StandingProps) {
  const { plan, replaces } = props.review;
  const next = nextScheduled(props, useNow());
  if (isAppliedByName(plan)) return <>No run or schedule applies it, so if nobody does, nothing changes.</>;
  const paused = props.sync.status === "paused";
  if (!paused && next < Date.parse(plan.expiresAt))
    return (
      <>
        If nobody does, the schedule applies it <Time at={iso(next)} />.
      </>
    );
  const cause = paused
    ? "The sync is paused"
    : next === Infinity
      ? "The sync has no schedule"
      : "The next scheduled time comes after the plan expires";
  const held = holdKindOf(plan);
  const result = held
    ? `the ${holds[held].many} stay held`
    : `${replaces ? "the new version" : "the sync"} stays a draft`;
  return <>{`${cause}, so if nobody does, ${result}.`}</>;
}

export function Drifted({ review: { plan, drifted } }: { review: ReviewView }) {
  if (drifted === 0) return null;
  return (
    <Notice tone="neutral">
      <Step action={<PlanAgain plan={plan} />}>
        A new plan would cover the records that have changed since this one.
      </Step>
    </Notice>
  );
}

function wayOn({ review: { plan }, sync }: StandingProps): [string, Child] {
  const link = (href: string, label: string) => (
    <LinkButton look="primary" href={href}>
      {label}
    </LinkButton>
  );
  const held = holdKindOf(plan);
  if (held && !sync.held?.[held])
    return [
      `No ${holds[held].many} are held now, so nothing is left to decide.`,
      link(`/syncs/${plan.sync}`, "Go to the sync"),
    ];
  if (plan.replacedBy) return ["", link(`/plans/${plan.replacedBy}`, "Open the newer plan")];
  return ["A new plan reads today's data and writes nothing.", <PlanAgain plan={plan} />];
}

function Lapsed({ alert, ...props }: StandingProps & { alert?: string }) {
  const { status, refusal, decision } = props.review.plan;
  const cause = refusalFor(refusal)?.message;
  const [advice, action] = wayOn(props);
  return (
    <Notice tone="neutral" title={status === "expired" ? "This plan has expired." : "This plan is out of date."}>
      <Step action={action}>
        {cause && cause !== alert && <Text text={`${cause} `} />}
        It was not applied
        {decision && (
          <>
            , although <Who actor={decision.by} /> had approved it
          </>
        )}
        . {advice}
      </Step>
    </Notice>
  );
}

function Clean({ plan }: { plan: PlanView }) {
  const { unchanged, skipped } = plan.counts;
  const findings =
    plan.kind === "audit"
      ? [
          `${plural(unchanged, "record is", "records are")} as the sync sent them.`,
          skipped > 0 && notComparedText(plan),
        ]
      : [
          unchanged > 0 && `${plural(unchanged, "record is", "records are")} already as before the run.`,
          skipped > 0 &&
            `${plural(skipped, "record has", "records have")} to stay, for a reason such as a later edit or an opt-out.`,
          "The sync is not paused by this plan.",
        ];
  return (
    <Notice tone={skipped > 0 ? "info" : "good"} title="There is nothing to approve.">
      {findings.filter(Boolean).join(" ")}
    </Notice>
  );
}

/** What is left to do after an undo, or after an audit of a part of the source. */
export function Afterwards({ review: { plan, run }, sync }: StandingProps) {
  if (plan.kind === "undo" && run && sync.status === "paused")
    return (
      <Notice tone="warn" title="The sync is paused.">
        <Step action={<LinkButton href={`/syncs/${plan.sync}`}>Go to the sync</LinkButton>}>
          Once resumed, it can write the same again. First correct its source, or go back to an earlier version.
        </Step>
      </Notice>
    );
  const hasEnded = plan.status === "clean" || plan.status === "rejected" || (run && run.status !== "running");
  if (plan.kind !== "audit" || !plan.more || !hasEnded) return null;
  const action = (
    <Intent plan={plan} intent="again">
      Audit the next part
    </Intent>
  );
  return (
    <Notice tone="info" title="This audit covered only a part of the source.">
      <Step action={action}>Within a day, the next one continues where the last one ended.</Step>
    </Notice>
  );
}

/** `alert` is the message of a refusal that the page already shows, which is not said twice. */
export function Standing({ review, sync, alert }: StandingProps & { alert?: string }) {
  const { plan, unavailable } = review;
  if (plan.status === "expired" || plan.status === "stale") return <Lapsed review={review} sync={sync} alert={alert} />;
  if (plan.status === "clean") return <Clean plan={plan} />;
  if (plan.status !== "approved" && plan.status !== "ready") return null;
  const approved = plan.status === "approved";
  const apply = !unavailable && (
    <Intent plan={plan} intent="apply">
      Apply now
    </Intent>
  );
  return (
    <Notice
      tone={approved && !alert ? "good" : "info"}
      title={
        approved ? "Approved, and not applied yet." : "This plan needs no approval, since the sync already has one."
      }
    >
      <Step action={apply}>
        An agent can apply it until it expires, <Time at={plan.expiresAt} />.{" "}
        {approved && <IfNobodyApplies review={review} sync={sync} />}
      </Step>
    </Notice>
  );
}
