// Where a proposal stands, in the words that its page, the inbox and the activity share.
import { needsPerson, type Standing, standingOf } from "../../proposals/standing.ts";
import type { ProposalView } from "../../proposals/views.ts";
import { plural } from "../../wording.ts";
import { Badge, type Tone } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
import { reasonText } from "../words.ts";
import { summaryOf } from "./summary.ts";

export const standings: Record<Standing, [Tone, string]> = {
  pending: ["warn", "Waiting for approval"],
  approved: ["info", "Approved, not sent yet"],
  not_sent: ["warn", "Could not be sent"],
  applying: ["info", "Being sent"],
  unanswered: ["warn", "Sent, not confirmed"],
  unfinished: ["warn", "Not finished"],
  unknown: ["danger", "Outcome unknown"],
  applied: ["good", "Applied"],
  partial: ["warn", "Applied in part"],
  failed: ["danger", "Failed"],
  rejected: ["danger", "Rejected"],
  withdrawn: ["neutral", "Withdrawn"],
  expired: ["neutral", "Expired"],
};

export function StandingBadge({ proposal }: { proposal: ProposalView }) {
  const [tone, label] = standings[standingOf(proposal)];
  return <Badge tone={tone}>{label}</Badge>;
}

/** Why its last step did less than all, from what is stored. It is empty if nothing went wrong. */
export function troubleOf(proposal: ProposalView): string {
  const { code, httpStatus = 0, failedCount, status } = proposal;
  if (failedCount) return `${plural(failedCount, "record was", "records were")} not written.`;
  if (!code || status === "applied" || standingOf(proposal) === "approved") return "";
  if (code === "settled") return "A person found that it did not happen.";
  return `${reasonText(code)}${httpStatus >= 300 ? ` (HTTP ${httpStatus})` : ""}.`;
}

export function Trouble({ proposal }: { proposal: ProposalView }) {
  const text = troubleOf(proposal);
  return text ? (
    <p class="small">
      <Text text={text} />
    </p>
  ) : null;
}

/** The first of the proposals ahead that an apply does not get past, or did not the last time. */
export const blockerAmong = (ahead: ProposalView[]) =>
  ahead.find((each) => ["pending", "unknown", "not_sent", "unanswered"].includes(standingOf(each)));

export function waitsForText(blocker: ProposalView): string {
  const name = `“${summaryOf(blocker)}”`;
  if (!needsPerson(blocker)) return `It waits until ${name} has gone through.`;
  return blocker.status === "pending"
    ? `It waits for a decision on ${name}.`
    : `It waits until someone has checked whether ${name} happened.`;
}
