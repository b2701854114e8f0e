// One connection's open proposals, in the order in which they are applied.
import { EVERYWHERE } from "../../proposals/erasure/views.ts";
import { needsPerson, standingOf } from "../../proposals/standing.ts";
import type { WaitingView } from "../../proposals/views.ts";
import { number } from "../../wording.ts";
import { Asked, riskLevels } from "../approval/parts.tsx";
import { ActionButton, Button, Form } from "../design/forms.tsx";
import { Badge, Card, QueueItem } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
import { useMay, usePageContext } from "../page-context.ts";
import { blockerAmong, StandingBadge, troubleOf, waitsForText } from "../proposal/standing.tsx";
import { hazards, summaryOf } from "../proposal/summary.ts";

const isRoutine = ({ routine, status }: WaitingView) => routine && status === "pending";

/** Requests for erasure are listed together, but each is carried out on its own page and waits for no other. */
const isQueue = (connection: string) => connection !== EVERYWHERE.connection;

function waitText(proposal: WaitingView, ahead: WaitingView[]): string {
  const standing = standingOf(proposal);
  if (standing === "pending" || standing === "applying") return "";
  if (!isQueue(proposal.connection)) return "It waits for someone to finish it on its page.";
  if (standing === "unknown") return "It waits for someone to check whether it happened.";
  if (standing !== "approved") return `${troubleOf(proposal)} It waits to be tried again.`;
  const blocker = blockerAmong(ahead);
  return blocker ? waitsForText(blocker) : "It waits for an approver or an agent to send it.";
}

interface ItemProps {
  proposal: WaitingView;
  ahead: WaitingView[];
  /** Absent where the list has no tick boxes. */
  ticked?: boolean;
}

function ProposalItem({ proposal, ahead, ticked }: ItemProps) {
  const { proposalId, digest, status, risk } = proposal;
  const [title, waits] = [summaryOf(proposal), waitText(proposal, ahead)];
  const tick = isRoutine(proposal) ? (
    <label>
      <input
        type="checkbox"
        name="proposal"
        value={`${proposalId}:${digest}`}
        checked={ticked}
        aria-label={`Select: ${title}`}
      />
    </label>
  ) : (
    <span class="no-tick" />
  );
  return (
    <QueueItem href={`/proposals/${proposalId}`} title={title} tick={ticked !== undefined && tick}>
      <div class="row">
        {status !== "pending" && <StandingBadge proposal={proposal} />}
        {proposal.hazards.length === 0 && <Badge tone={riskLevels[risk][0]}>{riskLevels[risk][1]}</Badge>}
        {proposal.hazards.map((hazard) => (
          <Badge tone="danger">{hazards[hazard].badge}</Badge>
        ))}
        <span class="muted small">
          <Asked actor={proposal.createdBy} at={proposal.createdAt} />
        </span>
      </div>
      {waits && (
        <p class="small">
          <Text text={waits} />
        </p>
      )}
    </QueueItem>
  );
}

/** It names the proposals that it counts, so that it sends none that was made after the page was shown. */
function SendAll({ connection, proposals }: { connection: string; proposals: WaitingView[] }) {
  const stop = proposals.findIndex(needsPerson);
  const ready = stop < 0 ? proposals : proposals.slice(0, stop);
  const ids = ready.map(({ proposalId }) => proposalId).join(",");
  if (!ids || !isQueue(connection) || !useMay("write")) return null;
  return (
    <ActionButton action="/" values={{ decision: "send", connection, proposals: ids }} look="primary" small>
      {ready.length === 1 ? "Send the approved one" : `Send all ${number(ready.length)} approved`}
    </ActionButton>
  );
}

export function Queue({ connection, proposals }: { connection: string; proposals: WaitingView[] }) {
  const routine = proposals.filter(isRoutine).length;
  const ticks = useMay("decide") && routine > 1;
  const allTicked = usePageContext().req.query("tick") === connection;
  const account = proposals[0]?.account;
  const id = isQueue(connection) ? `queue-${connection}` : undefined;
  return (
    <Card
      id={id}
      title={<Text text={`Proposals for ${connection}${account ? ` (${account})` : ""}`} />}
      actions={<SendAll connection={connection} proposals={proposals} />}
      lead={
        ticks ? (
          <>
            Applied in this order. Tick low-risk ones to decide them together.{" "}
            <a class="unbroken" href={allTicked ? `/#${id}` : `/?tick=${connection}#${id}`}>
              {allTicked ? "Untick all" : `Tick all ${number(routine)}`}
            </a>
          </>
        ) : (
          proposals.length > 1 && isQueue(connection) && "Applied in this order."
        )
      }
    >
      <Form action="/" values={{ connection }}>
        <ol class="queue">
          {proposals.map((proposal, index) => (
            <ProposalItem
              proposal={proposal}
              ahead={proposals.slice(0, index)}
              ticked={ticks ? allTicked : undefined}
            />
          ))}
        </ol>
        {ticks && (
          <div class="row">
            <Button name="decision" value="approve">
              Approve ticked
            </Button>
            <Button name="decision" value="approve_and_apply" look="primary">
              Approve and send ticked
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
