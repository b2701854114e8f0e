import { type ErasureInput, otherAddresses } from "../../proposals/erasure/request.ts";
import type { ErasureView } from "../../proposals/erasure/views.ts";
import type { ProposalReview } from "../../proposals/views.ts";
import { listed, plural } from "../../wording.ts";
import { Decision, SkipToDecision } from "../approval/decision.tsx";
import { AgentReason, Asked, type Risk, Risks } from "../approval/parts.tsx";
import { ActionButton } from "../design/forms.tsx";
import { Heading } from "../design/layout.tsx";
import { Notice } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useMay } from "../page-context.ts";
import { Receipt } from "../proposal/history.tsx";
import { StandingBadge } from "../proposal/standing.tsx";
import { hazards, summaryOf } from "../proposal/summary.ts";
import { Coverage } from "./coverage.tsx";
import { ErasurePart } from "./erasure-part.tsx";

const unsearchedIn = ({ notSearched }: ErasureView) => [...new Set(notSearched.map(({ connection }) => connection))];

function risksOf(erasure: ErasureView, addresses: string[]): Risk[] {
  const byHand = erasure.connections.filter(({ steps }) => steps.some(({ effect }) => effect === "by_hand"));
  const unsearched = unsearchedIn(erasure);
  const risks: (Risk | false)[] = [
    { tone: "danger", ...hazards.erases_person },
    addresses.length > 0 && {
      tone: "danger",
      title: `It erases the contacts of ${listed(addresses)}.`,
      detail: "Check that they are this person's. No sync will deliver those addresses again.",
    },
    byHand.length > 0 && {
      tone: "warn",
      title: `Some of it must be done by hand, in ${listed(byHand.map(({ connection }) => connection))}.`,
      detail: "The receipt will list it.",
    },
    unsearched.length > 0 && {
      tone: "warn",
      title: `Not all of ${listed(unsearched)} could be searched.`,
      detail: "What was not found is not erased.",
    },
    {
      tone: "info",
      title: "Countersign then erases them from its own records.",
      detail: "Proposals that name them are withdrawn. It keeps only hashes, of the erasure and of any opt-out.",
    },
    {
      tone: "good",
      title: "Approval covers the records below, and no others.",
      detail: "One that is no longer theirs, or has opted out meanwhile, is left and reported.",
    },
  ];
  return risks.filter((risk) => risk !== false);
}

function Result({ erasure }: { erasure: ErasureView }) {
  const [{ remainsAt = [] }, unsearched] = [erasure, unsearchedIn(erasure)];
  if (remainsAt.length + unsearched.length === 0)
    return <Notice tone="good" title="They are erased. A new search found nothing of theirs in any connection." />;
  return (
    <Notice tone="warn" title="Countersign has done what it can. Check what is left, below.">
      {remainsAt.length > 0 && `Something remains in ${listed(remainsAt)}. `}
      {unsearched.length > 0 && `Not all of ${listed(unsearched)} could be searched.`}
    </Notice>
  );
}

function Unfinished() {
  return (
    <Notice tone="warn" title="It is approved, and not finished.">
      <div class="row spread">
        <p>Trying again needs no new approval, and cannot do anything twice.</p>
        {useMay("write") && (
          <ActionButton values={{ decision: "finish" }} look="primary">
            Try the rest again
          </ActionButton>
        )}
      </div>
    </Notice>
  );
}

export function ErasurePage({ review, note }: { review: ProposalReview; note?: string }) {
  const { proposal, content } = review;
  const { status, erasure, expiresAt } = proposal;
  const input = review.input as ErasureInput | undefined;
  const pending = status === "pending";
  const isAdmin = useMay("govern");
  const targets = input?.parts.flatMap(({ steps }) => steps.flatMap((step) => step.targets)).length ?? 0;
  const effect =
    targets > 0 ? `Approve and erase ${plural(targets, "record")} now` : "Approve and erase from Countersign";
  return (
    <>
      <Heading
        above={
          <>
            <StandingBadge proposal={proposal} />
            {pending && <SkipToDecision />}
          </>
        }
        title={<Text text={summaryOf(proposal)} />}
        lead={<Asked actor={proposal.createdBy} at={proposal.createdAt} />}
        actions={
          input && (
            <ActionButton action="/records" values={{ match: input.match, intent: "find" }}>
              See their records
            </ActionButton>
          )
        }
      />
      <AgentReason reason={proposal.reason} />
      {content === "altered" && <Notice tone="danger" title="The stored request was altered. Reject it." />}
      {pending && !isAdmin && (
        <Notice tone="info" title="Only an admin can approve an erasure.">
          Send this page's address to one.
        </Notice>
      )}
      {(status === "approved" || status === "applying") && <Unfinished />}
      {status === "applied" && erasure && <Result erasure={erasure} />}
      {!erasure && <Notice tone="neutral">The details have been erased. The audit trail has the outcome.</Notice>}
      <Receipt review={review} />
      {pending && erasure && (
        <Risks title="Before you approve" risks={risksOf(erasure, input ? otherAddresses(input) : [])} />
      )}
      {erasure?.connections.map((part) => (
        <ErasurePart part={part} />
      ))}
      {erasure && <Coverage {...erasure} />}
      {pending && (
        <Decision
          digest={review.digest}
          effect={isAdmin && content === "intact" ? effect : undefined}
          destructive
          note={note}
          freshness={
            <>
              The connections were searched <Time at={proposal.createdAt} />. This request expires{" "}
              <Time at={expiresAt ?? proposal.createdAt} />.
            </>
          }
        />
      )}
    </>
  );
}
