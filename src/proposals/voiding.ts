// Statements for the batch that changes a connection.
import { eq, isNull, not } from "drizzle-orm";
import { actorOf, type Caller } from "../security/caller.ts";
import type { Services } from "../services.ts";
import type { Connection } from "../state/connections.ts";
import { inList } from "../state/in-list.ts";
import { proposals } from "../state/schema/proposals.ts";
import { advance, eventValue } from "./states.ts";

/** Proposals that were approved for the old address or account become pending again. */
export function voidProposalsOn(services: Services, caller: Caller, { id }: Connection) {
  const facts = { actor: actorOf(caller), code: "connection_changed" };
  return advance(services, "pending", [eq(proposals.connectionId, id)], facts);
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
