// What people and agents can do to a proposal, short of applying it.

import { and, eq, gt, isNotNull, type SQL, sql } from "drizzle-orm";
import { actionOf, withConnection } from "../connections/open.ts";
import type { Context } from "../context.ts";
import { OperationError, parseInput } from "../errors.ts";
import { actorOf, may } from "../security/caller.ts";
import { type ProposalStatus, proposals } from "../state/schema/proposals.ts";
import { type Baseline, storeBaseline, takeBaseline } from "./baseline.ts";
import { alteredError, decisionDigest, openAnnotations, openContent, sealAnnotations } from "./content.ts";
import { isErasure } from "./erasure/views.ts";
import { needsAdmin, nextStep } from "./reading.ts";
import { advance, type Facts, sameAccount, unchanged } from "./states.ts";
import { connectionOf, type Proposal, requireProposal } from "./store.ts";

interface Change {
  status: ProposalStatus;
  from: ProposalStatus[];
  conditions?: SQL[];
  facts?: Facts;
  note?: string;
  baseline?: Baseline;
}

/** Deciding the same again, as by a double click, changes nothing. */
export async function decide(
  context: Context,
  { proposalId, digest: given, approve, note }: { proposalId: string; digest: string; approve: boolean; note?: string },
): Promise<Proposal> {
  const { services, caller } = context;
  const proposal = await requireProposal(services, caller, proposalId);
  const connection = await connectionOf(services, proposal);
  const [digest, shown] = given.split(".");
  if (digest !== decisionDigest(proposal, connection)) {
    const message = "This is no longer what the page showed: the proposal or its connection has changed.";
    throw new OperationError("conflict", message, "Load the page again, then decide.");
  }
  const live = gt(proposals.expiresAt, services.now());
  const facts = { digest };
  if (!approve) {
    return change(context, proposal, {
      status: "rejected",
      from: ["pending", "approved"],
      conditions: [live],
      facts,
      note,
    });
  }
  if (proposal.status === "pending" && needsAdmin(proposal.hazards) && !may(caller, "govern")) {
    const message = `Only an admin can approve ${isErasure(proposal) ? "an erasure" : "SQL"}.`;
    throw new OperationError("forbidden", message, "Send this page's address to an admin.");
  }
  const content = proposal.status === "pending" ? await openContent(services, proposal) : undefined;
  if (typeof content === "string") throw alteredError(proposalId);
  // An erasure checks each of its connections when it is applied.
  if (isErasure(proposal))
    return change(context, proposal, { status: "approved", from: ["pending"], conditions: [live], facts, note });
  if (!connection) throw new OperationError("conflict", "Its connection has been deleted.", "Reject it.");
  const conditions = [live, sameAccount(connection)];
  const baseline =
    content &&
    (await withConnection(services, connection, (provider) => {
      const action = actionOf(provider, proposal.action);
      const input = parseInput(action.input, content.input, "input");
      return takeBaseline(services, { action, input, nonce: content.nonce }, shown);
    }));
  return change(context, proposal, { status: "approved", from: ["pending"], conditions, facts, note, baseline });
}

export async function withdraw(context: Context, proposalId: string): Promise<Proposal> {
  const proposal = await requireProposal(context.services, context.caller, proposalId);
  return change(context, proposal, { status: "withdrawn", from: ["pending", "approved"] });
}

/** A person has looked at the provider, and says whether an `unknown` write landed. */
export async function settle(
  context: Context,
  { proposalId, outcome, note }: { proposalId: string; outcome: "applied" | "failed"; note?: string },
): Promise<Proposal> {
  const proposal = await requireProposal(context.services, context.caller, proposalId);
  return change(context, proposal, { status: outcome, from: ["unknown"], facts: { code: "settled" }, note });
}

async function change(
  { services, caller }: Context,
  proposal: Proposal,
  { status, from, conditions = [], facts, note, baseline }: Change,
): Promise<Proposal> {
  const { db } = services;
  const { id } = proposal;
  if (from.includes(proposal.status)) {
    const event = advance(services, status, [unchanged(proposal), ...conditions], { ...facts, actor: actorOf(caller) });
    const sealedAnnotations = await sealAnnotations(services, id, {
      ...(await openAnnotations(services, proposal)),
      note: note || undefined,
    });
    // `changes()` refers to the previous statement, so the note is stored only if its event was.
    const eventWritten = and(eq(proposals.id, id), isNotNull(proposals.sealedAnnotations), sql`changes() = 1`);
    const writes = [event, db.update(proposals).set({ sealedAnnotations }).where(eventWritten)] as const;
    await db.batch(baseline ? [storeBaseline(services, proposal, baseline), ...writes] : writes);
  }
  const after = await requireProposal(services, caller, id);
  const sent = ["applying", "applied", "failed", "unknown"].includes(after.status);
  if (after.status === status || (status === "approved" && sent)) return after;
  if (from.includes(after.status)) {
    throw new OperationError("conflict", `Proposal ${id} changed meanwhile.`, "Look at it again, then try again.");
  }
  const message = `Proposal ${id} is ${after.status}; only one that is ${from.join(" or ")} can become ${status}.`;
  throw new OperationError("conflict", message, nextStep(after.status, after.connector));
}
