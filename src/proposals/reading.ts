import { and, desc, eq, gte, inArray } from "drizzle-orm";
import type { Hazard } from "../connectors/contract/action.ts";
import type { Context } from "../context.ts";
import { parseInput } from "../errors.ts";
import { presentActor } from "../security/caller.ts";
import { type ProposalStatus, proposals } from "../state/schema/proposals.ts";
import { iso } from "../time.ts";
import { EDITED, IF_EDITED } from "./baseline.ts";
import { openAnnotations, openContent } from "./content.ts";
import { isErasure } from "./erasure/views.ts";
import { UNSENT } from "./states.ts";
import {
  onConnections,
  type Proposal,
  type ProposalEvent,
  requireProposal,
  selectProposals,
  statusAt,
  visibleTo,
} from "./store.ts";
import { type OutcomeView, type ProposalView, proposalStatus } from "./views.ts";

const SHOWN_POSITIONS = 200;
const SHOWN_INPUT_CHARACTERS = 8_000;

export function approvalUrl(origin: string, id: string): string {
  return `${origin}/proposals/${id}`;
}

export function outcomeOf(
  event: Partial<Pick<ProposalEvent, "code" | "httpStatus" | "failedPositions" | "editedPositions">> | null,
): OutcomeView {
  return {
    code: event?.code ?? undefined,
    httpStatus: event?.httpStatus ?? undefined,
    failedCount: event?.failedPositions?.length,
    failedPositions: event?.failedPositions?.slice(0, SHOWN_POSITIONS),
    editedCount: event?.editedPositions?.length,
    editedPositions: event?.editedPositions?.slice(0, SHOWN_POSITIONS),
  };
}

/** An attempt that has outlasted its time with no outcome was interrupted, although nothing has stored that yet. */
export function latestOutcome({ status, latest }: Proposal, now: number): OutcomeView {
  const isOverdue = status === "applying" && (latest?.heldUntil ?? Number.POSITIVE_INFINITY) <= now;
  return outcomeOf(isOverdue ? { code: "interrupted" } : latest);
}

export function stampOf({ actor, at }: ProposalEvent) {
  return { by: actor ? presentActor(actor) : undefined, at: iso(at) };
}

export const needsAdmin = (hazards: Hazard[]) => hazards.includes("runs_sql") || hazards.includes("erases_person");

const erasureSteps: Partial<Record<ProposalStatus, string>> = {
  pending: "An admin must approve it at approvalUrl, which carries it out. Then state.get gives the receipt.",
  approved: "A person must apply it at approvalUrl.",
  applying: "It is not finished: see each connection's outcome. A person can try the rest again at approvalUrl.",
  applied: "Tell the user what is in each connection's remains, and in notSearched. The rest is erased.",
};

export function nextStep(status: ProposalStatus, connector: string, hazards: Hazard[] = []): string {
  const steps: Record<ProposalStatus, string> = {
    pending: `${needsAdmin(hazards) ? "An admin" : "A person"} must approve it at approvalUrl. Then call ${connector}.apply.`,
    approved: `Call ${connector}.apply.`,
    applying: `It was sent and has no answer yet. Call ${connector}.apply again, which cannot make it land twice.`,
    unknown: "It may or may not have landed. Do not propose it again: a person must settle it at approvalUrl.",
    applied: "Nothing: it is done.",
    failed: "It was not done. Correct the cause and propose it again.",
    rejected: "A person rejected it. Do not propose it again unchanged.",
    withdrawn: "It was withdrawn, and nothing was sent.",
    expired: "It expired, and nothing was sent. Propose it again if it is still wanted.",
  };
  return (isErasure({ connector }) && erasureSteps[status]) || steps[status];
}

/** The next step where a proposal has ended with some or all of its records left. */
export function whatIsLeft({ status, code, failedCount, editedCount }: OutcomeView & { status: ProposalStatus }) {
  if (status === "failed" && code === EDITED)
    return `It was not done, since a record was edited after the approval. ${IF_EDITED}`;
  if (status !== "applied" || !failedCount) return undefined;
  const done = "It is done, but for the items at failedPositions.";
  return editedCount
    ? `${done} Those at editedPositions were edited after the approval. Propose them again if they are still wanted.`
    : `${done} Correct those and propose them again.`;
}

export async function viewOf({ services, origin }: Omit<Context, "caller">, proposal: Proposal): Promise<ProposalView> {
  const { id, connection, action, status, decision, latest } = proposal;
  return {
    proposalId: id,
    connection,
    action,
    status,
    ...(await openAnnotations(services, proposal)),
    ...latestOutcome(proposal, services.now()),
    createdBy: presentActor(proposal.createdBy),
    createdAt: iso(proposal.createdAt),
    expiresAt: UNSENT.includes(status) ? iso(proposal.expiresAt) : undefined,
    decision: decision ? { approved: decision.status === "approved", ...stampOf(decision) } : undefined,
    approvalUrl:
      status === "pending" || status === "unknown" || isErasure(proposal) ? approvalUrl(origin, id) : undefined,
    next: whatIsLeft({ status, ...outcomeOf(latest) }) ?? nextStep(status, proposal.connector, proposal.hazards),
  };
}

export async function getProposal(context: Context, id: string): Promise<ProposalView> {
  const proposal = await requireProposal(context.services, context.caller, id);
  const content = await openContent(context.services, proposal);
  const small =
    !isErasure(proposal) &&
    typeof content === "object" &&
    JSON.stringify(content.input).length <= SHOWN_INPUT_CHARACTERS;
  return { ...(await viewOf(context, proposal)), input: small ? content.input : undefined };
}

interface Listed {
  connection?: string;
  status?: string;
  /** Only those that were made or changed their status at this time or later. */
  since?: number;
  limit?: number;
  page?: number;
}

/** Newest first. Pages count from 1. */
export async function listProposals(
  context: Context,
  { connection, status, since, limit = 20, page = 1 }: Listed,
): Promise<{ items: ProposalView[]; nextPage?: number }> {
  const { services, caller } = context;
  const wanted = parseInput(proposalStatus.optional(), status, "status");
  const rows = await selectProposals(services)
    .where(
      and(
        visibleTo(caller),
        connection ? onConnections([connection]) : undefined,
        since === undefined ? undefined : gte(proposals.changedAt, since),
        // The first of these two is for the index.
        wanted && inArray(proposals.status, wanted === "expired" ? [wanted, ...UNSENT] : [wanted]),
        wanted && eq(statusAt(services.now()), wanted),
      ),
    )
    .orderBy(desc(proposals.position))
    .limit(limit + 1)
    .offset((page - 1) * limit);
  const items = await Promise.all(rows.slice(0, limit).map((row) => viewOf(context, row)));
  return { items, ...(rows.length > limit && { nextPage: page + 1 }) };
}
