// For a proposal that is decided and not applied: what is true of it now, and the way on.
import type { Child, PropsWithChildren } from "hono/jsx";
import { needsPerson, standingOf } from "../../proposals/standing.ts";
import type { ProposalReview } from "../../proposals/views.ts";
import { ActionButton, Button, Form, LinkButton, TextArea } from "../design/forms.tsx";
import { Card, Notice, type Tone } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useMay } from "../page-context.ts";
import { connectorTitle } from "../words.ts";
import { wasEdited } from "./edited.tsx";
import { blockerAmong, troubleOf, waitsForText } from "./standing.tsx";

interface StepProps {
  review: ProposalReview;
  /** What the person wrote in a form that was refused. */
  note?: string;
}

function Step({ actions, children, ...notice }: PropsWithChildren<{ tone: Tone; title: string; actions: Child }>) {
  return (
    <Notice {...notice}>
      <div class="row spread">
        <p>{children}</p>
        {actions}
      </div>
    </Notice>
  );
}

function Settlement({ review, note }: StepProps) {
  const system = connectorTitle(review.connector);
  return (
    <Card
      id="decision"
      title={`Did it reach ${system}?`}
      lead={`It was sent and no answer came back. Sending it again could do it twice, so later proposals wait until someone has looked in ${system}.`}
    >
      {useMay("decide") && (
        <Form>
          <TextArea name="note" label="What you found (optional)" maxlength={1000}>
            {note}
          </TextArea>
          <div class="decision">
            <Button name="decision" value="landed">
              Yes, it happened
            </Button>
            <Button name="decision" value="lost">
              No, it did not happen
            </Button>
          </div>
        </Form>
      )}
    </Card>
  );
}

function Approved({ review: { digest, unavailable, proposal, waitsBehind } }: StepProps) {
  const blocker = blockerAmong(waitsBehind);
  const trouble = troubleOf(proposal);
  // With such a proposal first in the queue, an apply would do nothing at all.
  const isStuck = waitsBehind.slice(0, 1).some(needsPerson);
  const actions = useMay("decide") && (
    <Form values={{ digest }} class="row">
      {!unavailable && !isStuck && (
        <Button name="decision" value="approve_and_apply" look="primary">
          {trouble ? "Try again" : "Apply now"}
        </Button>
      )}
      {trouble && useMay("admin") && (
        <LinkButton href={`/connections/${proposal.connection}`}>Check the connection</LinkButton>
      )}
      {blocker && (
        <LinkButton href={`/proposals/${blocker.proposalId}`} look={isStuck ? "primary" : "plain"}>
          Open the earlier one
        </LinkButton>
      )}
      <Button name="decision" value="reject" look="danger">
        Reject after all
      </Button>
    </Form>
  );
  return (
    <Step
      tone={trouble || blocker ? "warn" : "good"}
      title={trouble ? "It could not be sent, and stays approved." : "Approved, and not applied yet."}
      actions={actions}
    >
      {trouble && <Text text={`${trouble} `} />}
      {blocker ? <Text text={waitsForText(blocker)} /> : "It waits for an approver or an agent to apply it."}
      {proposal.expiresAt && [" It expires ", <Time at={proposal.expiresAt} />, "."]}
    </Step>
  );
}

function Sent({ review: { proposal, connector } }: StepProps) {
  const system = connectorTitle(connector);
  const button = (label: string) =>
    useMay("write") && (
      <ActionButton values={{ decision: "send" }} look="primary">
        {label}
      </ActionButton>
    );
  if (standingOf(proposal) === "applying")
    return (
      <Step tone="info" title={`It is being sent to ${system}.`} actions={button("Wait for the outcome")}>
        No answer has come yet.
      </Step>
    );
  return (
    <Step tone="warn" title={`It was sent, and ${system} did not confirm it.`} actions={button("Try again")}>
      It may or may not have arrived. Nothing tries again by itself, and later proposals wait for this one. Trying again
      cannot make it happen twice.
    </Step>
  );
}

function NotDone({ review: { proposal, unsentInput } }: StepProps) {
  const expired = proposal.status === "expired";
  const again = unsentInput !== undefined && useMay("write");
  return (
    <Step
      tone={expired ? "neutral" : "warn"}
      title={expired ? "This proposal has expired, and nothing was sent." : "It failed, and is not sent again."}
      actions={again && <ActionButton values={{ decision: "again" }}>Propose this again</ActionButton>}
    >
      {again
        ? `If ${expired ? "it is still wanted" : "the cause is put right"}, propose it again for a new decision.`
        : "If it is still wanted, it must be proposed again."}
    </Step>
  );
}

export function NextStep(props: StepProps) {
  const { status } = props.review.proposal;
  if (status === "approved") return <Approved {...props} />;
  if (status === "applying") return <Sent {...props} />;
  if (status === "unknown") return <Settlement {...props} />;
  return (status === "failed" || status === "expired") && !wasEdited(props.review.proposal) ? (
    <NotDone {...props} />
  ) : null;
}
