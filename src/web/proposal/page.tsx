import { needsAdmin } from "../../proposals/reading.ts";
import type { ProposalReview } from "../../proposals/views.ts";
import { Decision, SkipToDecision } from "../approval/decision.tsx";
import { AgentReason, Asked, Risks, riskLevels, Unavailable } from "../approval/parts.tsx";
import { ProposedRecords } from "../approval/proposed-records.tsx";
import { type RecordQuery, SearchForm } from "../approval/search.tsx";
import { Button, Form, TextArea } from "../design/forms.tsx";
import { Heading } from "../design/layout.tsx";
import { Badge, Card, Notice } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useMay } from "../page-context.ts";
import { connectorTitle } from "../words.ts";
import { LeftAsEdited } from "./edited.tsx";
import { ChangeCounts, Input, Message } from "./effect.tsx";
import { Receipt, WaitsBehind } from "./history.tsx";
import { QueryCards } from "./query.tsx";
import { effectOf, headline, proposalRisks, proposalStatuses } from "./summary.ts";

function Settlement({ connector }: { connector: string }) {
  const system = connectorTitle(connector);
  return (
    <Card
      id="decision"
      title={`Did it reach ${system}?`}
      lead={`It was sent and no answer came back. Sending it again could do it twice, so later proposals wait until someone has looked in ${system}.`}
    >
      {useMay("decide") && (
        <Form>
          <TextArea name="note" label="What you found (optional)" maxlength={1000} />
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

function Approved({ review: { digest, unavailable, proposal } }: { review: ProposalReview }) {
  return (
    <Notice tone="good" title="Approved, and not applied yet.">
      <div class="row spread">
        <p>
          An agent can apply it
          {proposal.expiresAt && (
            <>
              {" "}
              until it expires, <Time at={proposal.expiresAt} />
            </>
          )}
          .
        </p>
        {useMay("decide") && (
          <Form values={{ digest }} class="row">
            {!unavailable && (
              <Button name="decision" value="approve_and_apply" look="primary">
                Apply now
              </Button>
            )}
            <Button name="decision" value="reject" look="danger">
              Reject after all
            </Button>
          </Form>
        )}
      </div>
    </Notice>
  );
}

export function ProposalPage({ review, query, note }: { review: ProposalReview; query: RecordQuery; note?: string }) {
  const { proposal, preview, unavailable, content } = review;
  const pending = proposal.status === "pending";
  const open = pending || proposal.status === "approved";
  const forAdmin = needsAdmin(review.hazards) && !useMay("govern");
  const approvable = !unavailable && content === "intact" && !forAdmin;
  const [tone, status] = proposalStatuses[proposal.status];
  const [riskTone, risk] = riskLevels[review.risk];
  return (
    <>
      <Heading
        above={
          <>
            <Badge tone={proposal.failedCount ? "warn" : tone}>
              {proposal.failedCount ? "Applied in part" : status}
            </Badge>
            {open && review.hazards.length === 0 && <Badge tone={riskTone}>{risk}</Badge>}
            {pending && <SkipToDecision />}
          </>
        }
        title={<Text text={headline(review)} />}
        lead={<Asked actor={proposal.createdBy} at={proposal.createdAt} />}
      />
      <AgentReason reason={proposal.reason} />
      {open && unavailable && <Unavailable fault={unavailable} />}
      {content === "altered" && (
        <Notice tone="danger" title="The stored request is not the one that was proposed.">
          It cannot be approved or sent. Reject it, and tell an admin.
        </Notice>
      )}
      {pending && forAdmin && (
        <Notice tone="info" title="Only an admin can approve SQL.">
          Send this page's address to one.
        </Notice>
      )}
      {proposal.status === "approved" && <Approved review={review} />}
      {proposal.status === "expired" && (
        <Notice tone="neutral" title="This proposal has expired, and nothing was sent.">
          Ask the agent to propose it again.
        </Notice>
      )}
      {proposal.status === "unknown" && <Settlement connector={review.connector} />}
      <Receipt review={review} />
      <LeftAsEdited review={review} />
      {preview && open && <ChangeCounts preview={preview} />}
      {open && <Risks title={pending ? "Before you approve" : "What applying it does"} risks={proposalRisks(review)} />}
      {preview?.message && <Message message={preview.message} proposalId={proposal.proposalId} />}
      <ProposedRecords review={review} query={query} />
      {review.query ? <QueryCards query={review.query} /> : content === "intact" && <Input {...review} />}
      {content === "erased" && (
        <Notice tone="neutral">The request itself has been erased. Only the record of what was decided stays.</Notice>
      )}
      <WaitsBehind review={review} />
      {pending && (
        <Decision
          digest={review.digest}
          effect={approvable ? effectOf(review) : undefined}
          destructive={review.hazards.includes("deletes") && !preview?.leavesList}
          later="“Approve for later” sends nothing yet: it lets the agent apply the proposal."
          note={note}
          freshness={
            <>
              {preview?.changes?.length ? "The current values were read just now. " : ""}
              {proposal.expiresAt && (
                <>
                  This proposal expires <Time at={proposal.expiresAt} />.
                </>
              )}
            </>
          }
        />
      )}
      {preview && <SearchForm query={query} />}
    </>
  );
}
