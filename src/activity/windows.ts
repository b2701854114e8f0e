// No index orders the activity by person or outcome, and one would add a written row to every run. Each query
// therefore covers a window of a fixed number of rows along an index that exists, and filters inside that.
import { and, desc, type SQL, sql } from "drizzle-orm";
import type { Services } from "../services.ts";
import { inList } from "../state/in-list.ts";
import { proposals } from "../state/schema/proposals.ts";
import { plans, runs } from "../state/schema/syncs.ts";

const WINDOW_ROWS = 2500;
/** Syncs share a window. This keeps each one's part useful where there are many. */
const LEAST_ROWS_OF_A_SYNC = 25;

/** A row's place in its table: its time, and the key that orders rows of the same time in the index. */
export interface Position {
  at: number;
  key: number | string;
}

export interface Window {
  /** Matches the rows of the window. */
  where: SQL | undefined;
  /** Newest first. */
  order: SQL[];
  /** The newest row that is older than the window. */
  next: Position | undefined;
}

/** The proposals from `from` back. Their keys have the order in which they were made. */
export async function proposalWindow({ db }: Services, from: Position): Promise<Window> {
  const next = await db
    .select({ at: proposals.createdAt, key: proposals.position })
    .from(proposals)
    .where(sql`position <= min(${from.key}, (select max(position) from proposals)) - ${WINDOW_ROWS}`)
    .orderBy(desc(proposals.position))
    .limit(1)
    .get();
  const where = sql`${proposals.position} <= ${from.key} and ${proposals.position} > ${next?.key ?? 0}`;
  return { where, order: [desc(proposals.position)], next };
}

const tables = {
  plans: { syncId: plans.syncId, at: plans.createdAt, key: "rowid" },
  // This table has no rowid.
  runs: { syncId: runs.syncId, at: runs.startedAt, key: "id" },
};

/** The plans or runs of these syncs from `from` back, as far as the busiest sync's part of the window reaches. */
export async function syncWindow(
  { db }: Services,
  name: keyof typeof tables,
  syncIds: string[],
  from: Position,
): Promise<Window> {
  const { syncId, at, key: keyName } = tables[name];
  const [table, time, key] = [sql.raw(name), sql.raw(at.name), sql.raw(keyName)];
  const row = sql`${table}.${key}`;
  const share = Math.max(LEAST_ROWS_OF_A_SYNC, Math.floor(WINDOW_ROWS / syncIds.length));
  // The comparison of the time alone is for the index.
  const reached = sql`${at} <= ${from.at} and (${at}, ${row}) <= (${from.at}, ${from.key})`;
  const order = [desc(at), desc(row)];
  const [next] = await db.all<Position>(sql`
    select edge.${time} as at, edge.${key} as "key" from json_each(${JSON.stringify(syncIds)}) as listed
    cross join ${table} as edge on edge.${key} = (select ${row} from ${table} where ${syncId} = listed.value and ${reached}
      order by ${sql.join(order, sql`, `)} limit 1 offset ${share})
    order by 1 desc, 2 desc limit 1`);
  const inside = next && sql`${at} >= ${next.at} and (${at}, ${row}) > (${next.at}, ${next.key})`;
  return { where: and(inList(syncId, syncIds), reached, inside), order, next };
}
