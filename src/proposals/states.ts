import { and, eq, inArray, is, SQL, sql } from "drizzle-orm";
import type { Actor } from "../security/caller.ts";
import type { Services } from "../services.ts";
import type { Connection } from "../state/connections.ts";
import { connections } from "../state/schema/connections.ts";
import { type ProposalStatus, proposalEvents, proposals } from "../state/schema/proposals.ts";

/** Proposals with these statuses have not been sent, so they can still be withdrawn. */
export const UNSENT: ProposalStatus[] = ["pending", "approved"];
/** These hold a place in the queue. */
export const OPEN: ProposalStatus[] = [...UNSENT, "applying", "unknown"];

/** Every legal change: for each status, those that it may follow. */
const follows: Record<ProposalStatus, ProposalStatus[]> = {
  pending: ["approved"],
  approved: ["pending", "applying"],
  rejected: UNSENT,
  withdrawn: UNSENT,
  expired: UNSENT,
  applying: ["approved", "applying"],
  applied: ["applying", "unknown"],
  failed: ["approved", "applying", "unknown"],
  unknown: ["applying"],
};

export type Facts = Omit<
  typeof proposalEvents.$inferInsert,
  "proposalId" | "step" | "status" | "at" | "actor" | "digest" | "repeatUntil"
> & {
  actor?: Actor | SQL;
  digest?: string | SQL;
  repeatUntil?: number | SQL;
};

/**
 * The only way in which a status changes: a statement that appends an event to each proposal that meets `conditions`
 * and may take `status`, and gives the events that it wrote. Check and write are one statement, so one caller wins.
 */
export function advance({ db, now }: Services, status: ProposalStatus, conditions: SQL[], facts: Facts = {}) {
  const json = (value: unknown) => (value ? JSON.stringify(value) : null);
  return db
    .insert(proposalEvents)
    .select(
      sql`select ${proposals.id}, ${proposals.step} + 1, ${status}, ${now()}, ${is(facts.actor, SQL) ? facts.actor : json(facts.actor)},
        ${facts.digest ?? null}, ${facts.code ?? null}, ${facts.httpStatus ?? null}, ${json(facts.failedPositions)},
        ${facts.heldUntil ?? null}, ${facts.repeatUntil ?? null}, ${json(facts.editedPositions)}
        from ${proposals} where ${and(inArray(proposals.status, follows[status]), ...conditions)}`,
    )
    .returning({ proposalId: proposalEvents.proposalId, step: proposalEvents.step });
}

/** Nothing has happened to the proposal since it was read. */
export function unchanged({ id, step }: { id: string; step: number }): SQL {
  return sql`${eq(proposals.id, id)} and ${eq(proposals.step, step)}`;
}

/** The connection still has the address, account and definitions that it had when it was read, and meets `more`. */
export function sameAccount({ id, generation, redefined }: Connection, more?: SQL): SQL {
  const same = and(
    eq(connections.id, id),
    eq(connections.generation, generation),
    eq(connections.redefined, redefined),
    more,
  );
  return sql`exists (select 1 from ${connections} where ${same})`;
}

/** A column of a proposal's latest event, or of the decision that is in force. */
export function eventValue(column: "actor" | "held_until" | "repeat_until", of: "step" | "decidedStep" = "step"): SQL {
  return sql`(select e.${sql.raw(column)} from ${proposalEvents} e
    where e.proposal_id = ${proposals.id} and e.step = ${proposals[of]})`;
}
