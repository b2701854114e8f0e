import { and, desc, eq, lt } from "drizzle-orm";
import { actionOf, withConnection } from "../connections/open.ts";
import { ERASE_PERSON } from "../connectors/contract/people.ts";
import type { Context } from "../context.ts";
import { parseInput, publicError } from "../errors.ts";
import type { Connection } from "../state/connections.ts";
import { proposalEvents, proposals } from "../state/schema/proposals.ts";
import { EDITED, shownDigest, withItems } from "./baseline.ts";
import { type Content, decisionDigest, openContent } from "./content.ts";
import { reviewQuery } from "./define-query.ts";
import { outcomeOf, stampOf, viewOf } from "./reading.ts";
import { itemNames, listRecords, type RecordsRequest } from "./records.ts";
import { OPEN } from "./states.ts";
import { connectionOf, type Proposal, queuedOn, requireProposal, selectProposals } from "./store.ts";
import { deliveringSyncs } from "./syncs.ts";
import type { ProposalReview } from "./views.ts";

const SHOWN_AHEAD = 10;
const SHOWN_EVENTS = 50;

type Effect = Pick<
  ProposalReview,
  "input" | "unsentInput" | "preview" | "records" | "itemNames" | "query" | "deliveredBy" | "unavailable"
> & {
  shown?: string;
};

/** Changes nothing, here or at the provider. */
export async function review(context: Context, id: string, request: RecordsRequest = {}): Promise<ProposalReview> {
  const { services, caller } = context;
  const proposal = await requireProposal(services, caller, id);
  const [connection, content, events, ahead] = await Promise.all([
    connectionOf(services, proposal),
    openContent(services, proposal),
    services.db
      .select()
      .from(proposalEvents)
      .where(eq(proposalEvents.proposalId, id))
      .orderBy(desc(proposalEvents.step))
      .limit(SHOWN_EVENTS),
    aheadOf(context, proposal),
  ]);
  const intact = typeof content === "object";
  const { shown, ...effect }: Effect = intact ? await effectOf(context, connection, proposal, content, request) : {};
  return {
    proposal: await viewOf(context, proposal),
    digest: decisionDigest(proposal, connection) + (shown ? `.${shown}` : ""),
    connector: proposal.connector,
    account: connection?.account,
    risk: proposal.risk,
    hazards: proposal.hazards,
    content: intact ? "intact" : content,
    ...effect,
    ...ahead,
    history: events.reverse().map((event) => ({ status: event.status, ...stampOf(event), ...outcomeOf(event) })),
  };
}

async function effectOf(
  context: Context,
  connection: Connection | undefined,
  proposal: Proposal,
  { input: stored, pin: precondition, nonce }: Content,
  request: RecordsRequest,
): Promise<Effect> {
  const effect: Effect = { input: stored };
  if (!connection) return effect;
  try {
    await withConnection(context.services, connection, async (provider) => {
      const action = actionOf(provider, proposal.action);
      effect.input = parseInput(action.input, stored, "input");
      if (!OPEN.includes(proposal.status)) {
        effect.itemNames = itemNames(action, effect.input, [
          ...(proposal.latest?.failedPositions ?? []),
          ...(proposal.latest?.editedPositions ?? []),
        ]);
        const { code, editedPositions } = proposal.latest ?? {};
        if (editedPositions || code === EDITED) effect.unsentInput = withItems(action, stored, editedPositions ?? []);
        else if (["failed", "expired"].includes(proposal.status) && proposal.action !== ERASE_PERSON)
          effect.unsentInput = stored;
        return;
      }
      effect.preview = await action.preview?.(effect.input, precondition);
      if (effect.preview)
        effect.records = await listRecords(
          { action, input: effect.input, precondition, first: effect.preview },
          request,
        );
      if (proposal.status === "pending") effect.shown = await shownDigest({ action, input: effect.input, nonce });
      const query = action.definesQuery?.(effect.input);
      if (query) effect.query = await reviewQuery(context, connection, provider, query);
      const touches = action.touches?.bind(action, effect.input);
      if (touches) effect.deliveredBy = await deliveringSyncs(context, provider, touches);
    });
  } catch (error) {
    effect.unavailable = publicError(error);
  }
  return effect;
}

async function aheadOf(context: Context, { status, connectionId, position }: Proposal) {
  if (!OPEN.includes(status)) return { waitsBehind: [], waitsBehindCount: 0 };
  const { services } = context;
  const ahead = and(queuedOn(connectionId, services.now()), lt(proposals.position, position));
  const [rows, total] = await Promise.all([
    selectProposals(services).where(ahead).orderBy(proposals.position).limit(SHOWN_AHEAD),
    services.db.$count(proposals, ahead),
  ]);
  const waitsBehind = await Promise.all(rows.map((row) => viewOf(context, row)));
  return { waitsBehind, waitsBehindCount: total };
}
