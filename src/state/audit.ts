import { actorOf, type Caller } from "../security/caller.ts";
import type { Services } from "../services.ts";
import { audit } from "./schema/audit.ts";

/** A statement: put it in the same batch as the change that it records. */
export function auditEntry({ db, now }: Services, caller: Caller, action: string, subject: string, detail?: string) {
  return db.insert(audit).values({ at: now(), actor: actorOf(caller), action, subject, detail });
}
