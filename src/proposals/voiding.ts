// Statements for the batch that changes a connection.
import { eq, isNull, not } from "drizzle-orm";
import { actorOf, type Caller } from "../security/caller.ts";
import type { Services } from "../services.ts";
import type { Connection } from "../state/connections.ts";
import { inList } from "../state/in-list.ts";
import { proposals } from "../state/schema/proposals.ts";
import { advance, eventValue } from "./states.ts";

/** What was approved for the old address or account waits for a person again. */
export function voidProposalsOn(services: Services, caller: Caller, { id }: Connection) {
  const facts = { actor: actorOf(caller), code: "connection_changed" };
  return advance(services, "pending", [eq(proposals.connectionId, id)], facts);
}

/** What only the policy approved waits for a person once its action is no longer among `automatic`. */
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
