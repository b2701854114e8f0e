import type { Hazard } from "../../connectors/contract/action.ts";
import type { ProposalReview, ProposalView } from "../../proposals/views.ts";
import { plural } from "../../wording.ts";
import type { Risk } from "../approval/parts.tsx";
import { accountName, connectorTitle, spelledOut } from "../words.ts";
import { queryRisks } from "./query.tsx";

export const hazards: Record<Hazard, { badge: string; verb: string; title: string; detail: string }> = {
  erases_person: {
    badge: "Erasure, for an admin",
    verb: "erase",
    title: "It erases a person.",
    detail: "This cannot be undone, and no sync will deliver them again.",
  },
  deletes: { badge: "Deletes", verb: "delete", title: "It deletes data.", detail: "This cannot be undone." },
  merges: { badge: "Merges", verb: "merge", title: "It merges records.", detail: "They cannot be separated again." },
  sends_message: {
    badge: "Sends a message",
    verb: "send",
    title: "It sends a message, or can set one off.",
    detail: "A message cannot be called back.",
  },
  lifts_opt_out: {
    badge: "Lifts an opt-out",
    verb: "lift the opt-out",
    title: "It lifts an opt-out.",
    detail: "Approve only if this person has asked to hear from you again.",
  },
  moves_money: {
    badge: "Moves money",
    verb: "move the money",
    title: "It moves money.",
    detail: "This cannot be undone.",
  },
  runs_sql: {
    badge: "SQL for an admin",
    verb: "store the query",
    title: "It lets this SQL run from now on, whenever anyone reads the query.",
    detail: "It runs as the connection's user, in a read-only transaction. Approve only SQL that you understand.",
  },
};

/** Leaving a list needs a person as a delete does, but no record is lost. */
const leavingList = {
  verb: "take them off the list",
  title: "It takes records off a list.",
  detail: "The records themselves stay.",
};

const wordsFor = (hazard: Hazard, { preview }: ProposalReview) =>
  hazard === "deletes" && preview?.leavesList ? leavingList : hazards[hazard];

/** The summary is erased with the input, and the action's name then stands in. */
export const summaryOf = ({ summary, action }: ProposalView) => summary?.replace(/\.$/, "") ?? spelledOut(action);

export function headline({ proposal, connector, account = proposal.connection }: ProposalReview): string {
  return `${summaryOf(proposal)}, in ${accountName({ connector, account })}`;
}

export function effectOf(review: ProposalReview): string {
  const [hazard] = review.hazards;
  const plain = hazard === undefined || (hazard === "sends_message" && !review.preview?.message);
  return plain
    ? `Approve and write to ${connectorTitle(review.connector)}`
    : `Approve and ${wordsFor(hazard, review).verb} now`;
}

function syncRisks({ deliveredBy }: ProposalReview): Risk[] {
  const { syncs = [], complete = true, linking = [] } = deliveredBy ?? {};
  const risks = syncs.map(
    ({ sync, records }): Risk => ({
      tone: "info",
      title: `The sync ${sync} delivers ${plural(records, "record")} that this changes.`,
      detail: "It will not undo this. Its other changes still arrive, unless the record is deleted.",
    }),
  );
  for (const sync of linking)
    risks.push({
      tone: "info",
      title: `The sync ${sync} sends records that may name this one, such as a buyer's orders.`,
      detail: "It will not create this record again. What it sends from now on arrives without the link to it.",
    });
  if (complete) return risks;
  const title = "Not every sync could be checked for these records.";
  return [...risks, { tone: "info", title, detail: "A sync that delivers them will not undo this." }];
}

export function proposalRisks(review: ProposalReview): Risk[] {
  const { changes = [], notes = [] } = review.preview ?? {};
  const cleared = changes.flatMap(({ before, after }) =>
    Object.keys(after ?? {}).filter((name) => after?.[name] === null && before?.[name] != null),
  );
  const risks: Risk[] = [
    ...review.hazards.map((hazard): Risk => ({ tone: "danger", ...wordsFor(hazard, review) })),
    ...notes.map((note): Risk => ({ tone: "info", title: "", detail: note })),
    ...syncRisks(review),
  ];
  if (review.hazards.includes("runs_sql")) return [...risks, ...(review.query ? queryRisks(review.query) : [])];
  if (cleared.length > 0)
    risks.push({
      tone: "warn",
      title: `It clears ${[...new Set(cleared)].join(", ")}.`,
      detail: "Countersign keeps no copy of the old values.",
    });
  if (review.hazards.length === 0 && review.risk === "low")
    risks.push({ tone: "good", title: "It deletes no record and sends no message of its own." });
  return [
    ...risks,
    { tone: "good", title: "Approval covers this one write.", detail: "It lands once, and allows nothing later." },
  ];
}
