import type { Child, PropsWithChildren } from "hono/jsx";
import type { EntryView, Outcome } from "../../activity/views.ts";
import type { RunView } from "../../engine/status/views.ts";
import type { ActorView } from "../../security/caller.ts";
import { plural } from "../../wording.ts";
import { CountLine } from "../approval/counts.tsx";
import { Asked, Who } from "../approval/parts.tsx";
import { causeOf } from "../design/fault.tsx";
import { Badge, QueueItem, type Tone } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { planTitle } from "../inbox/plan-item.tsx";
import { planStatuses } from "../plan/summary.ts";
import { StandingBadge, Trouble } from "../proposal/standing.tsx";
import { summaryOf } from "../proposal/summary.ts";
import { runStatuses } from "../syncs/progress.tsx";
import { hasWritten } from "../syncs/undo.tsx";

type EntryOf<Kind> = Extract<EntryView, { kind: Kind }>;

export const outcomeLabels: Record<Outcome, string> = {
  waiting: "Waiting",
  running: "In progress",
  done: "Done",
  partial: "Done in part",
  failed: "Failed",
  unknown: "Outcome unknown",
  rejected: "Rejected",
  dropped: "Withdrawn, expired or replaced",
};

/** One sentence of the line that says who did what. */
function Did({ verb, by, at }: { verb: string; by: ActorView; at?: string }) {
  return (
    <>
      {` ${verb} by `}
      <Who actor={by} />
      {at && [", ", <Time at={at} />]}.
    </>
  );
}

function Item({
  status,
  people,
  children,
  ...link
}: PropsWithChildren<{ href: string; title: string; status: Child; people: Child }>) {
  return (
    <QueueItem {...link}>
      <div class="row">{status}</div>
      {children}
      <p class="muted small">{people}</p>
    </QueueItem>
  );
}

function ProposalEntry({ proposal, endedBy }: EntryOf<"proposal">) {
  const { decision, connection } = proposal;
  return (
    <Item
      href={`/proposals/${proposal.proposalId}`}
      title={`${summaryOf(proposal)}, in ${connection}`}
      status={<StandingBadge proposal={proposal} />}
      people={
        <>
          <Asked actor={proposal.createdBy} at={proposal.createdAt} />.
          {decision?.by && <Did verb={decision.approved ? "Approved" : "Rejected"} by={decision.by} at={decision.at} />}
          {decision && !decision.by && " Approved automatically, as an admin allowed."}
          {endedBy && <Did verb={proposal.status === "withdrawn" ? "Withdrawn" : "Checked"} by={endedBy} />}
        </>
      }
    >
      <Trouble proposal={proposal} />
    </Item>
  );
}

function RunResult({ run, outcome }: { run: RunView; outcome: Outcome }) {
  const [tone, label]: [Tone, string] =
    outcome === "done" || outcome === "partial"
      ? [outcome === "done" ? "good" : "warn", outcomeLabels[outcome]]
      : runStatuses[run.status];
  const counted = hasWritten(run) || run.counts.rejected + run.counts.skipped > 0;
  return (
    <>
      <Badge tone={tone}>{label}</Badge>
      {counted && <CountLine counts={run.counts} tense="done" />}
      {!counted && run.status !== "running" && <span class="muted">No record changed</span>}
    </>
  );
}

/** Why a run did less than all. */
function RunTrouble({ run: { status, error, counts } }: { run: RunView }) {
  const left = counts.deferred + counts.failed;
  const sentences = [
    error && causeOf(error),
    status === "cancelled" && "It was cancelled before its end.",
    status === "awaiting_approval" && "Some changes were held for a person.",
    left > 0 && `${plural(left, "record was", "records were")} left for a later run.`,
  ].filter(Boolean);
  if (sentences.length === 0) return null;
  return (
    <p class="small">
      <Text text={sentences.join(" ")} />
    </p>
  );
}

function PlanEntry({ plan, run, outcome }: EntryOf<"plan">) {
  const { decision } = plan;
  const [tone, label] = planStatuses[plan.status];
  return (
    <Item
      href={`/plans/${plan.planId}`}
      title={planTitle(plan)}
      status={
        run ? (
          <RunResult run={run} outcome={outcome} />
        ) : (
          <>
            <Badge tone={tone}>{plan.status === "approved" ? "Approved, not applied yet" : label}</Badge>
            {outcome === "waiting" && <CountLine counts={plan.counts} tense="planned" />}
          </>
        )
      }
      people={
        <>
          <Asked actor={plan.createdBy} at={plan.createdAt} />.
          {decision && <Did verb={plan.status === "rejected" ? "Rejected" : "Approved"} {...decision} />}
          {run && <Did verb="Applied" by={run.startedBy} at={run.startedAt} />}
        </>
      }
    >
      {run && <RunTrouble run={run} />}
      {plan.refusal && <p class="small">{causeOf(plan.refusal)}</p>}
    </Item>
  );
}

function RunEntry({ run, outcome }: EntryOf<"run">) {
  return (
    <Item
      href={`/runs/${run.runId}`}
      title={`Run of the sync “${run.sync}”`}
      status={<RunResult run={run} outcome={outcome} />}
      people={<Did verb="Started" by={run.startedBy} at={run.startedAt} />}
    >
      <RunTrouble run={run} />
    </Item>
  );
}

export function Entry({ entry }: { entry: EntryView }) {
  if (entry.kind === "proposal") return <ProposalEntry {...entry} />;
  return entry.kind === "plan" ? <PlanEntry {...entry} /> : <RunEntry {...entry} />;
}

/** Everyone whom an entry names. */
export function actorsOf(entry: EntryView): ActorView[] {
  const actors =
    entry.kind === "proposal"
      ? [entry.proposal.createdBy, entry.proposal.decision?.by, entry.endedBy]
      : [entry.run?.startedBy, ...(entry.kind === "plan" ? [entry.plan.createdBy, entry.plan.decision?.by] : [])];
  return actors.filter((actor) => actor !== undefined);
}
