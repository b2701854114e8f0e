import type { Child } from "hono/jsx";
import type { PlanView, ReviewView } from "../../engine/status/views.ts";
import { isOpenPlan } from "../../engine/status/views.ts";
import { CountTiles } from "../approval/counts.tsx";
import { Decision, SkipToDecision } from "../approval/decision.tsx";
import { Asked, Risks, Unavailable } from "../approval/parts.tsx";
import { type RecordQuery, SearchForm } from "../approval/search.tsx";
import { Button, Form } from "../design/forms.tsx";
import { Heading } from "../design/layout.tsx";
import { useLink } from "../design/paging.tsx";
import { Badge, Notice } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useMay } from "../page-context.ts";
import { DefinitionCards, Differences } from "../syncs/definition.tsx";
import type { ListNames } from "../syncs/definition-text.ts";
import { LiveProgress, runStatuses } from "../syncs/progress.tsx";
import { Changes } from "./changes.tsx";
import { Receipt } from "./receipt.tsx";
import { effectOf, headline, planRisks, planStatuses } from "./summary.ts";

function NextStep({
  plan,
  intent,
  button,
  children,
}: {
  plan: PlanView;
  intent?: string;
  button: string;
  children: Child;
}) {
  return (
    <div class="row spread">
      <p>{children}</p>
      {useMay("write") && intent && (
        <Form action={`/plans/${plan.planId}`} values={{ intent }}>
          <Button look={plan.status === "pending" ? "plain" : "primary"}>{button}</Button>
        </Form>
      )}
    </div>
  );
}

const startsItself = ({ plan, definition }: ReviewView) => plan.kind === "draft" && Boolean(definition?.schedule);

function Drifted({ review: { plan, drifted } }: { review: ReviewView }) {
  if (drifted === 0) return null;
  return (
    <Notice tone="neutral">
      <NextStep plan={plan} intent="again" button="Plan again">
        A new plan would cover the records that have changed since this one.
      </NextStep>
    </Notice>
  );
}

function Standing({ review }: { review: ReviewView }) {
  const { plan, unavailable } = review;
  if (plan.status === "expired" || plan.status === "stale") {
    const title =
      plan.status === "expired" ? "This plan has expired." : "The sync has changed since this plan was made.";
    return (
      <Notice tone="neutral" title={title}>
        <NextStep plan={plan} intent="again" button="Plan again">
          It can no longer be approved or applied. A new plan reads today's data and writes nothing.
        </NextStep>
      </Notice>
    );
  }
  if (plan.status === "approved" || plan.status === "ready") {
    const title =
      plan.status === "approved"
        ? "Approved, and not applied yet."
        : "This plan needs no approval, since the sync already has one.";
    return (
      <Notice tone={plan.status === "approved" ? "good" : "info"} title={title}>
        <NextStep plan={plan} intent={unavailable ? undefined : "apply"} button="Apply now">
          An agent can apply it until it expires, <Time at={plan.expiresAt} />.
          {startsItself(review) && " Otherwise the sync starts at its next scheduled time."}
        </NextStep>
      </Notice>
    );
  }
  return null;
}

interface PlanPageProps {
  review: ReviewView;
  query: RecordQuery;
  /** The note of a decision that was refused, so that it is not lost. */
  note?: string;
  rejected?: Child;
  lists: ListNames;
}

export function PlanPage({ review, query, note, rejected, lists }: PlanPageProps) {
  const { plan, run, definition, replaces, unavailable } = review;
  const link = useLink("records");
  const pending = plan.status === "pending";
  const open = isOpenPlan(plan.status);
  const readable = open && !unavailable;
  const [tone, status] = run && run.status !== "succeeded" ? runStatuses[run.status] : planStatuses[plan.status];
  return (
    <>
      <Heading
        above={
          <>
            <Badge tone={tone}>{status}</Badge>
            {pending && <SkipToDecision />}
          </>
        }
        title={<Text text={headline(review)} />}
        lead={
          <>
            <Asked actor={plan.createdBy} at={plan.createdAt} /> · <a href={`/syncs/${plan.sync}`}>See the sync</a>
          </>
        }
      />
      {unavailable && open && <Unavailable fault={unavailable} />}
      <Standing review={review} />
      {!pending && <Drifted review={review} />}
      {run?.status === "running" && <LiveProgress run={run} page={`/plans/${plan.planId}`} />}
      <Receipt plan={plan} run={run} />
      {rejected}
      {!run && (
        <CountTiles
          counts={plan.counts}
          current={query.op}
          link={readable ? (op) => link({ op, page: undefined }) : undefined}
        />
      )}
      {open && <Risks title={pending ? "Before you approve" : "What applying it does"} risks={planRisks(review)} />}
      {open && definition && replaces && <Differences live={replaces} draft={definition} lists={lists} />}
      {readable && <Changes review={review} query={query} />}
      {plan.kind === "draft" && definition && <DefinitionCards definition={definition} lists={lists} />}
      {pending && (
        <Decision
          digest={review.digest}
          effect={unavailable ? undefined : effectOf(plan)}
          destructive={plan.counts.delete > 0}
          later={`“Approve for later” writes nothing now: it lets the agent apply the plan.${startsItself(review) ? " If nobody does, the sync starts at its next scheduled time." : ""}`}
          note={note}
          freshness={
            <>
              {unavailable
                ? "Nothing could be checked."
                : "These values were read just now and checked against the plan."}{" "}
              It expires <Time at={plan.expiresAt} />.
            </>
          }
        />
      )}
      {pending && <Drifted review={review} />}
      {readable && <SearchForm query={query} />}
    </>
  );
}
