import { standingOf } from "../../proposals/standing.ts";
import type { OutcomeView, ProposalReview } from "../../proposals/views.ts";
import { number, plural } from "../../wording.ts";
import { Asked, Quote, Who } from "../approval/parts.tsx";
import { Card } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { connectorTitle, reasonText } from "../words.ts";
import { StandingBadge, standings } from "./standing.tsx";
import { summaryOf } from "./summary.ts";

/** `positions` are the first of `count`. An item has no name once the request has been erased. */
function itemsText(count: number, positions: number[], names: Record<string, string> = {}): string {
  const named = positions.map((position) => names[position] ?? `number ${number(position + 1)} of the request`);
  const which = named.length < count ? [...named, `${number(count - named.length)} more`] : named;
  return `${plural(count, "record")}${named.length > 0 ? `: ${which.join("; ")}` : ""}`;
}

function outcomeText(outcome: OutcomeView, system: string, names: ProposalReview["itemNames"]): string {
  const { code, httpStatus, failedCount = 0, failedPositions = [], editedCount = 0, editedPositions = [] } = outcome;
  const notTaken = failedPositions.filter((position) => !editedPositions.includes(position));
  return [
    code && `${code === "settled" ? "Checked by a person" : reasonText(code)}.`,
    httpStatus && httpStatus >= 300 && `${system} answered with HTTP ${httpStatus}.`,
    editedCount > 0 && `An edit after the approval kept back ${itemsText(editedCount, editedPositions, names)}.`,
    failedCount > editedCount && `${system} did not take ${itemsText(failedCount - editedCount, notTaken, names)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The steps whose usual words speak of the present. */
const pastSteps: Partial<typeof standings> = { approved: ["good", "Approved"], applying: ["info", "Sent"] };

export function Receipt({ review: { proposal, history, connector, itemNames } }: { review: ProposalReview }) {
  const events = history.filter(({ status, code }, index) =>
    status === "applying" ? code || index === history.length - 1 : status !== "pending" || index > 0,
  );
  if (events.length === 0) return null;
  return (
    <Card title="Receipt" id="receipt">
      <ol class="timeline">
        {events.map((event) => {
          const standing = standingOf({ ...event, connection: proposal.connection });
          const [tone, label] = pastSteps[standing] ?? standings[standing];
          return (
            <li class={tone}>
              <p>
                <strong>{label}</strong>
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
              <p>
                <Text text={outcomeText(event, connectorTitle(connector), itemNames)} />
              </p>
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
            <StandingBadge proposal={ahead} />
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
