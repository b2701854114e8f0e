import { needsAdmin } from "../../proposals/reading.ts";
import type { ProposalReview } from "../../proposals/views.ts";
import { Decision, SkipToDecision } from "../approval/decision.tsx";
import { AgentReason, Asked, Risks, riskLevels, Unavailable } from "../approval/parts.tsx";
import { ProposedRecords } from "../approval/proposed-records.tsx";
import { type RecordQuery, SearchForm } from "../approval/search.tsx";
import { Heading } from "../design/layout.tsx";
import { Badge, ErrorNotice, Notice } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useMay } from "../page-context.ts";
import { LeftAsEdited } from "./edited.tsx";
import { ChangeCounts, Input, Message } from "./effect.tsx";
import { Receipt, WaitsBehind } from "./history.tsx";
import { NextStep } from "./next-step.tsx";
import { QueryCards } from "./query.tsx";
import { StandingBadge } from "./standing.tsx";
import { effectOf, headline, proposalRisks } from "./summary.ts";

export function ProposalPage({ review, query, note }: { review: ProposalReview; query: RecordQuery; note?: string }) {
  const { proposal, preview, unavailable, content } = review;
  const pending = proposal.status === "pending";
  const open = pending || proposal.status === "approved";
  const forAdmin = needsAdmin(review.hazards) && !useMay("govern");
  const approvable = !unavailable && content === "intact" && !forAdmin;
  const [riskTone, risk] = riskLevels[review.risk];
  return (
    <>
      <Heading
        above={
          <>
            <StandingBadge proposal={proposal} />
            {open && review.hazards.length === 0 && <Badge tone={riskTone}>{risk}</Badge>}
            {pending && <SkipToDecision />}
          </>
        }
        title={<Text text={headline(review)} />}
        lead={<Asked actor={proposal.createdBy} at={proposal.createdAt} />}
      />
      <AgentReason reason={proposal.reason} />
      {pending && unavailable && <Unavailable fault={unavailable} />}
      {proposal.status === "approved" && (
        <ErrorNotice error={unavailable} title="It cannot be sent at the moment.">
          <p>
            <a href="?">Check again</a>
          </p>
        </ErrorNotice>
      )}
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
      <NextStep review={review} note={note} />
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
