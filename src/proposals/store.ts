import { and, eq, getTableColumns, inArray, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/sqlite-core";
import { OperationError } from "../errors.ts";
import { type Caller, connectionLimit } from "../security/caller.ts";
import type { Services } from "../services.ts";
import type { Connection } from "../state/connections.ts";
import { inList } from "../state/in-list.ts";
import { connections } from "../state/schema/connections.ts";
import { type ProposalStatus, proposalEvents, proposals } from "../state/schema/proposals.ts";
import { OPEN, UNSENT } from "./states.ts";

export type ProposalEvent = typeof proposalEvents.$inferSelect;
export type Proposal = Omit<typeof proposals.$inferSelect, "sealedInput"> & {
  latest: ProposalEvent | null;
  decision: ProposalEvent | null;
};

/** The status at `now`. A proposal expires on time, whether or not the clean-up has run. */
export function statusAt(now: number): SQL<ProposalStatus> {
  return sql`iif(${inArray(proposals.status, UNSENT)} and ${proposals.expiresAt} <= ${now}, 'expired', ${proposals.status})`;
}

/** Selects proposals without their input. */
export function selectProposals({ db, now }: Services) {
  const { sealedInput: _, ...columns } = getTableColumns(proposals);
  const latest = alias(proposalEvents, "latest");
  const decision = alias(proposalEvents, "decision");
  return db
    .select({ ...columns, status: statusAt(now()), latest, decision })
    .from(proposals)
    .leftJoin(latest, and(eq(latest.proposalId, proposals.id), eq(latest.step, proposals.step)))
    .leftJoin(decision, and(eq(decision.proposalId, proposals.id), eq(decision.step, proposals.decidedStep)));
}

/** The proposals that hold a place in a queue. */
export function queued(now: number): SQL {
  return sql`${inArray(proposals.status, OPEN)} and ${statusAt(now)} <> 'expired'`;
}

export function queuedOn(connectionId: string, now: number): SQL {
  return sql`${queued(now)} and ${eq(proposals.connectionId, connectionId)}`;
}

/** The proposals of the connections that have these names now, and not of deleted ones that had them. */
export function onConnections(names: string[]): SQL {
  return sql`${proposals.connectionId} in (select ${connections.id} from ${connections} where ${inList(connections.name, names)})`;
}

export function visibleTo(caller: Caller): SQL | undefined {
  const allowed = connectionLimit(caller);
  return allowed ? onConnections(allowed) : undefined;
}

/** A proposal on a connection that the caller may not use does not exist for it. */
export async function requireProposal(services: Services, caller: Caller, id: string): Promise<Proposal> {
  const proposal = await selectProposals(services)
    .where(and(eq(proposals.id, id), visibleTo(caller)))
    .get();
  if (proposal) return proposal;
  throw new OperationError("not_found", "There is no proposal with this id.", 'Call state.list with kind "proposal".');
}

/** Undefined once the connection has been deleted. */
export function connectionOf({ db }: Services, proposal: Proposal): Promise<Connection | undefined> {
  return db.select().from(connections).where(eq(connections.id, proposal.connectionId)).get();
}
