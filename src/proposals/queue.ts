import { and, eq, gt, lte } from "drizzle-orm";
import { withConnection } from "../connections/open.ts";
import type { Context } from "../context.ts";
import { OperationError } from "../errors.ts";
import type { Services } from "../services.ts";
import { requireConnection } from "../state/connections.ts";
import { proposals } from "../state/schema/proposals.ts";
import { announceWaiting } from "./announce.ts";
import { attempt } from "./attempt.ts";
import { openAnnotations } from "./content.ts";
import { approvalUrl, nextStep, outcomeOf, whatIsLeft } from "./reading.ts";
import { advance, eventValue, OPEN } from "./states.ts";
import { type Proposal, queuedOn, requireProposal, selectProposals } from "./store.ts";
import type { ApplyView, ResultView } from "./views.ts";

/** One call stops before these limits, and tells the caller to call again. */
const MAX_PROPOSALS = 50;
const MAX_MS = 20_000;
const MAX_CHARACTERS = 14_000;

/**
 * Applies a connection's approved proposals in order. It needs no lock: only the head of the queue is ever tried,
 * and only one caller can store the intent to send it.
 */
export async function applyQueue(context: Context, name: string, upToId?: string): Promise<ApplyView> {
  const { services, caller, origin } = context;
  const connection = await requireConnection(services, caller, name);
  const last = upToId === undefined ? undefined : await requireProposal(services, caller, upToId);
  if (last && last.connectionId !== connection.id) {
    const message = `proposalId: ${last.id} was proposed on another connection, "${last.connection}".`;
    throw new OperationError("invalid_input", message, "Name the connection that it was proposed on.");
  }
  const results: ResultView[] = [];
  const startedAt = services.now();
  const spent = () =>
    results.length >= MAX_PROPOSALS ||
    services.now() - startedAt > MAX_MS ||
    JSON.stringify(results).length > MAX_CHARACTERS;
  const head = () =>
    selectProposals(services)
      .where(and(queuedOn(connection.id, services.now()), last && lte(proposals.position, last.position)))
      .orderBy(proposals.position)
      .get();
  const again = { next: `More is approved. Call ${connection.connector}.apply again.` };
  const stopAt = (proposalId: string, status: Proposal["status"]) => ({
    next:
      last && last.id !== proposalId && status === "pending"
        ? `An earlier proposal comes first. A person must decide it at approvalUrl, unless you withdraw it. Then call ${connection.connector}.apply.`
        : nextStep(status, connection.connector),
    ...((status === "pending" || status === "unknown") && {
      waitingOn: { proposalId, status, approvalUrl: approvalUrl(origin, proposalId) },
    }),
  });

  const stop = await withConnection(
    services,
    connection,
    async (provider): Promise<Omit<ApplyView, "results">> => {
      // Once a query is defined, the connection is no longer the one that was opened.
      let outdated = false;
      for (let proposal = await head(); proposal; proposal = await head()) {
        const { id, status, latest } = proposal;
        if (status === "pending" || status === "unknown") return stopAt(id, status);
        if (outdated || (results.length > 0 && spent())) return again;
        const busy = status === "applying" && (latest?.heldUntil ?? 0) > services.now();
        const result = busy ? { proposalId: id, status } : await attempt(context, connection, provider, proposal);
        if (!result) return { next: `The queue changed meanwhile. Call ${connection.connector}.apply again.` };
        results.push(result);
        if (result.status === "unknown") await announceWaiting(services, id);
        if (result.status === "approved")
          return { next: "It was not done and stays approved. See error, then apply again." };
        if (result.status !== "applied") return stopAt(id, result.status);
        outdated = proposal.action === provider.connector.namedQueries?.action;
      }
      return {};
    },
    // The HTTP client must not retry. Whether a write is sent again is decided here, from the stored state.
    { retries: 0 },
  );

  if (last && !OPEN.includes(last.status)) {
    const { note } = await openAnnotations(services, last);
    const result = { proposalId: last.id, status: last.status, ...outcomeOf(last.latest), note };
    return {
      results: [...results, result],
      next: whatIsLeft(result) ?? nextStep(last.status, last.connector),
      ...stop,
    };
  }
  const partial = results.find(({ editedCount }) => editedCount);
  const next = results.length === 0 ? "Nothing is waiting to be applied." : partial && whatIsLeft(partial);
  return { results, ...(next && { next }), ...stop };
}

/**
 * Abandons the attempts in progress on this connection, so that a restart need not wait for them to time out. This is
 * safe even if the sender is still running: its write is treated as one whose response was lost.
 */
export async function abandonAttempts(services: Services, connectionId: string): Promise<void> {
  const inProgress = [
    eq(proposals.status, "applying"),
    eq(proposals.connectionId, connectionId),
    gt(eventValue("held_until"), services.now()),
  ];
  await advance(services, "applying", inProgress, { code: "interrupted", repeatUntil: eventValue("repeat_until") });
}
