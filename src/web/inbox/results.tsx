import { standingOf } from "../../proposals/standing.ts";
import type { ProposalView } from "../../proposals/views.ts";
import { number } from "../../wording.ts";
import { Card, QueueItem } from "../design/parts.tsx";
import { StandingBadge, standings, Trouble } from "../proposal/standing.tsx";
import { summaryOf } from "../proposal/summary.ts";

/** Where the proposals that were just decided or sent together stand now. */
export function Results({ proposals }: { proposals: ProposalView[] }) {
  if (proposals.length === 0) return null;
  const tally = [...Map.groupBy(proposals, standingOf)].map(
    ([standing, group]) => `${standings[standing][1]}: ${number(group.length)}.`,
  );
  const failed = proposals.findIndex(({ status }) => status === "failed");
  const stopped = failed >= 0 && proposals.slice(failed).some(({ status }) => status === "approved");
  const listOf = (some: ProposalView[]) => (
    <ol class="queue">
      {some.map((proposal) => (
        <QueueItem href={`/proposals/${proposal.proposalId}`} title={summaryOf(proposal)}>
          <div class="row">
            <StandingBadge proposal={proposal} />
            <Trouble proposal={proposal} />
          </div>
        </QueueItem>
      ))}
    </ol>
  );
  const { troubled = [], plain = [] } = Object.groupBy(proposals, (proposal) =>
    ["applied", "approved", "rejected"].includes(standingOf(proposal)) ? "plain" : "troubled",
  );
  return (
    <Card
      id="results"
      title="What came of them"
      lead={`${tally.join(" ")}${stopped ? " Sending stops at a failure, since later proposals may depend on it. The rest can be sent below." : ""}`}
      actions={<a href="/activity">All activity</a>}
    >
      {troubled.length > 0 && listOf(troubled)}
      {plain.length > 0 && (
        <details>
          <summary>{troubled.length > 0 ? "Show the others" : "Show each"}</summary>
          {listOf(plain)}
        </details>
      )}
    </Card>
  );
}
