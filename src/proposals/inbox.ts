import { and } from "drizzle-orm";
import type { Context } from "../context.ts";
import { answer, OperationError } from "../errors.ts";
import { listConnections } from "../state/connections.ts";
import { inList } from "../state/in-list.ts";
import { proposals } from "../state/schema/proposals.ts";
import { decisionDigest } from "./content.ts";
import { decide } from "./decisions.ts";
import { viewOf } from "./reading.ts";
import { type Proposal, queued, selectProposals, visibleTo } from "./store.ts";

export const INBOX_SIZE = 100;

function routine({ risk, hazards }: Proposal): boolean {
  return risk === "low" && hazards.length === 0;
}

/** These proposals as they stand now, open or not, in the order of their queues. */
async function named(context: Context, ids: string[]) {
  const { services, caller } = context;
  const rows = await selectProposals(services)
    .where(and(inList(proposals.id, ids), visibleTo(caller)))
    .orderBy(proposals.position);
  return Promise.all(rows.map((row) => viewOf(context, row)));
}

export async function waiting(context: Context, include?: string[]) {
  const { services, caller } = context;
  const open = and(queued(services.now()), visibleTo(caller));
  const [rows, total, connections] = await Promise.all([
    selectProposals(services).where(open).orderBy(proposals.position).limit(INBOX_SIZE),
    services.db.$count(proposals, open),
    listConnections(services, caller),
  ]);
  const views = rows.map(async (row) => {
    const connection = connections.find(({ id }) => id === row.connectionId);
    return {
      ...(await viewOf(context, row)),
      digest: decisionDigest(row, connection),
      account: connection?.account,
      risk: row.risk,
      hazards: row.hazards,
      routine: routine(row),
    };
  });
  return { proposals: await Promise.all(views), total, included: include && (await named(context, include)) };
}

/**
 * If any proposal is not routine, the whole approval is refused. One whose status has changed meanwhile gets its own
 * error.
 */
export async function decideMany(
  context: Context,
  decisions: { proposalId: string; digest: string }[],
  approve: boolean,
) {
  const ids = decisions.map(({ proposalId }) => proposalId);
  const rows = approve ? await selectProposals(context.services).where(inList(proposals.id, ids)) : [];
  const risky = rows.find((row) => !routine(row));
  if (risky) {
    const message = `Proposal ${risky.id} is too risky to approve from a list. Nothing was approved.`;
    throw new OperationError("forbidden", message, "Approve it on its own page.");
  }
  const results = [];
  for (const { proposalId, digest } of decisions) {
    const reply = await answer(() => decide(context, { proposalId, digest, approve }));
    results.push({ proposalId, ...("error" in reply ? reply : { status: reply.value.status }) });
  }
  return results;
}
