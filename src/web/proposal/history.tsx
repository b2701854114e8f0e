import type { OutcomeView, ProposalReview } from "../../proposals/views.ts";
import { listed, number, plural } from "../../wording.ts";
import { Asked, Quote, Who } from "../approval/parts.tsx";
import { Badge, Card } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { connectorTitle, reasonText } from "../words.ts";
import { proposalStatuses, summaryOf } from "./summary.ts";

/** `positions` are the first of `count`. */
function itemsText(count: number, positions: number[]): string {
  const places = positions.map((position) => number(position + 1));
  const which = places.length < count ? `${places.join(", ")} and others` : listed(places);
  return `${plural(count, "item")} of the list${places.length > 0 ? `: number ${which}` : ""}`;
}

function outcomeText(outcome: OutcomeView, system: string): string {
  const { code, httpStatus, failedCount = 0, failedPositions = [], editedCount = 0, editedPositions = [] } = outcome;
  const notTaken = failedPositions.filter((position) => !editedPositions.includes(position));
  return [
    code && `${code === "settled" ? "Checked by a person" : reasonText(code)}.`,
    httpStatus && httpStatus >= 300 && `${system} answered with HTTP ${httpStatus}.`,
    editedCount > 0 && `An edit after the approval kept back ${itemsText(editedCount, editedPositions)}.`,
    failedCount > editedCount && `${system} did not take ${itemsText(failedCount - editedCount, notTaken)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function Receipt({ review: { proposal, history, connector } }: { review: ProposalReview }) {
  const events = history.filter(({ status }, index) =>
    status === "applying" ? index === history.length - 1 : status !== "pending" || index > 0,
  );
  if (events.length === 0) return null;
  return (
    <Card title="Receipt" id="receipt">
      <ol class="timeline">
        {events.map((event) => {
          const [tone, label] = proposalStatuses[event.status];
          return (
            <li class={event.failedCount ? "warn" : tone}>
              <p>
                <strong>{event.failedCount ? "Applied in part" : label}</strong>
                {event.by && (
                  <>
                    {" by "}
                    <Who actor={event.by} />
                  </>
                )}
                {!event.by && event.status === "approved" && !event.code && " automatically, as an admin allowed"}
              </p>
              <p class="muted small">
                <Time at={event.at} exact />
              </p>
              <p>{outcomeText(event, connectorTitle(connector))}</p>
            </li>
          );
        })}
      </ol>
      {proposal.note && <Quote caption="Note for the agent" text={proposal.note} />}
    </Card>
  );
}

export function WaitsBehind({ review: { waitsBehind, waitsBehindCount } }: { review: ProposalReview }) {
  if (waitsBehindCount === 0) return null;
  return (
    <Card
      id="ahead"
      title={`It waits behind ${plural(waitsBehindCount, "other proposal")}`}
      lead="Proposals are applied in the order they were made. Applying this one first applies the approved ones ahead of it, and stops at one that still waits."
    >
      <ol class="stack tight">
        {waitsBehind.map((ahead) => (
          <li>
            <a href={`/proposals/${ahead.proposalId}`}>
              <Text text={summaryOf(ahead)} />
            </a>{" "}
            <Badge tone={proposalStatuses[ahead.status][0]}>{proposalStatuses[ahead.status][1]}</Badge>
            <p class="muted small">
              <Asked actor={ahead.createdBy} at={ahead.createdAt} />
            </p>
          </li>
        ))}
      </ol>
      {waitsBehindCount > waitsBehind.length && (
        <a href="/">{number(waitsBehindCount - waitsBehind.length)} more are in the inbox</a>
      )}
    </Card>
  );
}
