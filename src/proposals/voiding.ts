// Statements for the batch that changes a connection.
import { and, eq, gt, inArray, isNotNull, isNull, not, type SQL, sql } from "drizzle-orm";
import type { Use } from "../connectors/contract/connector.ts";
import { actorOf, type Caller } from "../security/caller.ts";
import type { Services } from "../services.ts";
import { type Connection, versionOf } from "../state/connections.ts";
import { inList } from "../state/in-list.ts";
import { proposalEvents, proposals } from "../state/schema/proposals.ts";
import { decisionDigest } from "./content.ts";
import { CONNECTION_RESTORED } from "./standing.ts";
import { advance, eventValue, UNSENT } from "./states.ts";

const CONNECTION_CHANGED = "connection_changed";

/** The proposals that wait for a person again once `before` becomes `after`, and those that get their approval back. */
export async function proposalChanges(services: Services, caller: Caller, before: Connection, after: Connection) {
  const onConnection = eq(proposals.connectionId, before.id);
  const redefined = (Object.keys({ ...before.redefined, ...after.redefined }) as Use[])
    .filter((use) => use.startsWith("action:") && versionOf(before, use) !== versionOf(after, use))
    .map((use) => use.slice("action:".length));
  const concerned = [
    onConnection,
    ...(before.generation === after.generation ? [inList(proposals.action, redefined)] : []),
  ];
  const decisions = await standingDecisions(services, concerned);
  const restored = decisions.filter(
    (each) =>
      each.signed === decisionDigest(each, after) && (each.actor || after.automaticActions.includes(each.action)),
  );
  const restores = new Set(restored.map(({ id }) => id));
  const approved = new Set(decisions.filter(({ status }) => status === "approved").map(({ id }) => id));

  const steps = JSON.stringify(Object.fromEntries(restored.map(({ id, step }) => [id, step])));
  const earlier = (column: "actor" | "digest") => sql`(select e.${sql.raw(column)} from ${proposalEvents} e
    where e.proposal_id = ${proposals.id} and e.step = ${steps} ->> ${proposals.id})`;
  return {
    voids: [...approved].filter((id) => !restores.has(id)),
    restores: [...restores].filter((id) => !approved.has(id)),
    statements: [
      advance(services, "pending", concerned, { actor: actorOf(caller), code: CONNECTION_CHANGED }),
      advance(services, "approved", [inList(proposals.id, [...restores]), eq(proposals.status, "pending")], {
        actor: earlier("actor"),
        digest: earlier("digest"),
        code: CONNECTION_RESTORED,
      }),
    ],
  };
}

/** The approvals of unsent proposals that nothing but a change to the connection has ended, oldest first. */
function standingDecisions({ db, now }: Services, conditions: SQL[]) {
  const { id, action, digest, status } = proposals;
  const { step, actor, digest: signed } = proposalEvents;
  const takenBack = sql`exists (select 1 from ${proposalEvents} later where later.proposal_id = ${id}
    and later.step > ${step} and later.status = 'pending' and later.code is not ${CONNECTION_CHANGED})`;
  const unsent = [inArray(status, UNSENT), gt(proposals.expiresAt, now())];
  return db
    .select({ id, action, digest, status, step, actor, signed })
    .from(proposals)
    .innerJoin(proposalEvents, eq(proposalEvents.proposalId, id))
    .where(and(...conditions, ...unsent, eq(proposalEvents.status, "approved"), isNotNull(signed), not(takenBack)))
    .orderBy(proposals.position, step);
}

/** Proposals that were approved automatically become pending once their action is no longer in `automatic`. */
export function voidAutomaticOn(services: Services, caller: Caller, { id }: Connection, automatic: string[]) {
  const conditions = [
    eq(proposals.connectionId, id),
    isNull(eventValue("actor", "decidedStep")),
    not(inList(proposals.action, automatic)),
  ];
  return advance(services, "pending", conditions, { actor: actorOf(caller), code: "no_longer_automatic" });
}

export function withdrawProposalsOn(services: Services, caller: Caller, { id }: Connection) {
  const facts = { actor: actorOf(caller), code: "connection_deleted" };
  return advance(services, "withdrawn", [eq(proposals.connectionId, id)], facts);
}
