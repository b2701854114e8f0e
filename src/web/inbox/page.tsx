import { heldAction, holdKindOf } from "../../engine/status/holds.ts";
import type { PlanView, SyncSummary } from "../../engine/status/views.ts";
import type { WaitingView } from "../../proposals/views.ts";
import { number, plural } from "../../wording.ts";
import { CountLine } from "../approval/counts.tsx";
import { Asked, riskLevels } from "../approval/parts.tsx";
import { Button, Form } from "../design/forms.tsx";
import { Heading } from "../design/layout.tsx";
import { Badge, Card, Empty, QueueItem } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useMay } from "../page-context.ts";
import { draftSize, repairsText } from "../plan/summary.ts";
import { hazards, proposalStatuses, summaryOf } from "../proposal/summary.ts";
import { Health, Route } from "../syncs/list.tsx";
import { capitalised } from "../words.ts";

function titleOf(plan: PlanView): string {
  const sync = `the sync “${plan.sync}”`;
  if (plan.kind === "undo") return `Undo a run of ${sync}`;
  if (plan.kind === "audit") return `Repair ${repairsText(plan)} at the destination of ${sync}`;
  if (plan.kind === "deletes") return `Delete up to ${plural(plan.counts.delete, "record")} held back by ${sync}`;
  const held = holdKindOf(plan);
  return held
    ? `${capitalised(heldAction(held, plan))}, held back by ${sync}`
    : `Turn on ${sync}, for ${draftSize(plan)}`;
}

function PlanItem({ plan }: { plan: PlanView }) {
  return (
    <QueueItem href={`/plans/${plan.planId}`} title={titleOf(plan)}>
      <div class="row">
        {plan.counts.delete > 0 && <Badge tone="danger">Deletes</Badge>}
        {plan.kind === "draft" && <Badge tone="warn">Allows later runs</Badge>}
        {plan.kind === "undo" && <Badge tone="warn">Pauses the sync</Badge>}
        {!holdKindOf(plan) && <CountLine counts={plan.counts} tense="planned" />}
      </div>
      <p class="muted small">
        <Asked actor={plan.createdBy} at={plan.createdAt} />. Expires <Time at={plan.expiresAt} />.
      </p>
    </QueueItem>
  );
}

function ProposalItem({ proposal, ticks }: { proposal: WaitingView; ticks: boolean }) {
  const { proposalId, digest, status, risk } = proposal;
  const title = summaryOf(proposal);
  const tick = isRoutine(proposal) ? (
    <label>
      <input type="checkbox" name="proposal" value={`${proposalId}:${digest}`} aria-label={`Select: ${title}`} />
    </label>
  ) : (
    <span class="no-tick" />
  );
  return (
    <QueueItem href={`/proposals/${proposalId}`} title={title} tick={ticks && tick}>
      <div class="row">
        {status !== "pending" && (
          <Badge tone={proposalStatuses[status][0]}>
            {status === "approved" ? "Approved, not applied yet" : proposalStatuses[status][1]}
          </Badge>
        )}
        {proposal.hazards.length === 0 && <Badge tone={riskLevels[risk][0]}>{riskLevels[risk][1]}</Badge>}
        {proposal.hazards.map((hazard) => (
          <Badge tone="danger">{hazards[hazard].badge}</Badge>
        ))}
        <span class="muted small">
          <Asked actor={proposal.createdBy} at={proposal.createdAt} />
        </span>
      </div>
    </QueueItem>
  );
}

const isRoutine = ({ routine, status }: WaitingView) => routine && status === "pending";

function Queue({ connection, proposals }: { connection: string; proposals: WaitingView[] }) {
  const ticks = useMay("decide") && proposals.filter(isRoutine).length > 1;
  const account = proposals[0]?.account;
  return (
    <Card
      title={<Text text={`Proposals for ${connection}${account ? ` (${account})` : ""}`} />}
      lead={
        ticks
          ? "Applied in this order. Tick low-risk ones to decide them together."
          : proposals.length > 1 && "Applied in this order."
      }
    >
      <Form action="/">
        <ol class="queue">
          {proposals.map((proposal) => (
            <ProposalItem proposal={proposal} ticks={ticks} />
          ))}
        </ol>
        {ticks && (
          <div class="row">
            <Button name="decision" value="approve" look="primary">
              Approve ticked
            </Button>
            <Button name="decision" value="reject" look="danger">
              Reject ticked
            </Button>
          </div>
        )}
      </Form>
    </Card>
  );
}

export interface Waiting {
  plans: PlanView[];
  proposals: WaitingView[];
  /** How many proposals are open, shown or not. */
  total: number;
  /** The syncs that go no further without a person. */
  troubled: SyncSummary[];
}

export function Inbox({ plans, proposals, total, troubled }: Waiting) {
  const decisions =
    plans.length + proposals.filter(({ status }) => status === "pending" || status === "unknown").length;
  const hidden = total - proposals.length;
  return (
    <>
      <Heading
        title="Inbox"
        lead={
          decisions > 0 &&
          `${hidden > 0 ? "At least " : ""}${plural(decisions, "request waits", "requests wait")} for a decision.`
        }
      />
      {decisions === 0 && hidden === 0 && (
        <Card>
          <Empty icon="good" title="Nothing waits for a decision">
            When an agent asks to change something, it appears here. <a href="/start">Connect an agent</a>
          </Empty>
        </Card>
      )}
      {plans.length > 0 && (
        <Card title="Plans">
          <ol class="queue">
            {plans.map((plan) => (
              <PlanItem plan={plan} />
            ))}
          </ol>
        </Card>
      )}
      {[...Map.groupBy(proposals, ({ connection }) => connection)].map(([connection, queue]) => (
        <Queue connection={connection} proposals={queue} />
      ))}
      {hidden > 0 && <p class="muted">{number(hidden)} later proposals appear as these are decided and applied.</p>}
      {troubled.length > 0 && (
        <Card title="Syncs that need attention">
          <ul class="queue">
            {troubled.map((sync) => (
              <QueueItem href={`/syncs/${sync.name}`} title={sync.name}>
                <div class="row">
                  <Health sync={sync} />
                  <span class="muted small">
                    <Route sync={sync} />
                  </span>
                </div>
              </QueueItem>
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}
