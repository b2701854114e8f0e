// The history of a sync's definition: one row for each revision that went live.
import { and, desc, eq, lt, type SQL, sql } from "drizzle-orm";
import type { Services } from "../services.ts";
import { approvedRevisions, type Revision } from "./schema/syncs.ts";

export type ApprovedRevision = typeof approvedRevisions.$inferSelect;

/** A statement for the batch that makes a draft live. It adds `live` to the history if the sync meets `condition`. */
export function recordRevision({ db }: Services, syncId: string, planId: string, live: SQL<Revision>, condition: SQL) {
  const decided = (part: string) => sql`(select decision ->> ${`$.${part}`} from plans where id = ${planId})`;
  const number = sql`(select ifnull(max(number), 0) + 1 from ${approvedRevisions} where sync_id = ${syncId})`;
  return db
    .insert(approvedRevisions)
    .select(
      sql`select id, ${number}, ${decided("by")}, ${decided("at")}, ${live} from syncs where id = ${syncId} and ${condition}`,
    );
}

/** Newest first. A definition can be 200,000 characters, so there is always a limit. */
export function latestRevisions({ db }: Services, syncId: string, limit: number, before?: number) {
  const { number } = approvedRevisions;
  return db
    .select()
    .from(approvedRevisions)
    .where(and(eq(approvedRevisions.syncId, syncId), before === undefined ? undefined : lt(number, before)))
    .orderBy(desc(number))
    .limit(limit);
}
