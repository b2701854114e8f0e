import { type Column, output, reference } from "./columns.ts";
import type { Snapshot, Watermark } from "./cursor.ts";
import type { Database } from "./database.ts";
import { lookbacks } from "./lookback.ts";
import type { Selected } from "./selected.ts";
import { type Bind, statement } from "./statement.ts";

/** The condition for rows at or above one overlap below `floor`, which is an SQL expression. */
export function fromFloor(column: Column, floor: string): string {
  return `${reference(column)} >= ${lookbacks[column.kind]?.below(floor)}`;
}

/** The row versions that are not known to have been read. `age` is right across wraparound. */
export function unreadVersions({ xid }: NonNullable<Watermark["settled"]>, bind: Bind): string {
  return `age(t.xmin) <= (select age(${bind(xid % 2 ** 32, "xid")}))`;
}

/** Whether ids from `earlier` can be compared with today's: not after a failover, a restore or half a wraparound. */
export function stillValid(earlier: Watermark["settled"], { settled, xmax }: Snapshot): boolean {
  return !!earlier && earlier.server === settled?.server && earlier.xid <= xmax && xmax - earlier.xid < 1e9;
}

/** Every role may read these columns of `pg_locks` and `pg_stat_activity`, and each transaction locks its virtual id. */
const ACTIVITY = `
  pg_snapshot_xmin(pg_current_snapshot())::text::float8 as xmin,
  pg_snapshot_xmax(pg_current_snapshot())::text::float8 as xmax,
  extract(epoch from pg_postmaster_start_time())::text as started,
  (select coalesce(json_agg(json_build_object(
      'id', l.virtualxid, 'xid', a.backend_xid::text::float8, 'ours', a.application_name = 'countersign')), '[]')
    from pg_stat_activity a left join pg_locks l on l.pid = a.pid and l.locktype = 'virtualxid' and l.granted
      and l.virtualxid = l.virtualtransaction
    where a.datname = current_database() and a.usesysid is not null and a.pid <> pg_backend_pid()) as sessions,
  pg_is_in_recovery() or exists (select from pg_prepared_xacts where database = current_database()) as unnamed`;

interface Observed {
  newest: string | null;
  digest: string | null;
  xmin: number;
  xmax: number;
  started: string;
  sessions: { id: string | null; xid: number | null; ours: boolean }[];
  unnamed: boolean;
}

/**
 * Runs before a pass reads its first row. The sessions are listed after the snapshot is taken, so a transaction
 * that the snapshot does not see is either listed, or has ended and is seen by the pass.
 */
export async function observe(database: Database, selected: Selected, cursor: Column): Promise<Snapshot> {
  const { relation, columns, conditions } = selected;
  const asked = statement((bind) => {
    const rows = `from ${relation.from} t where ${conditions(bind)}`;
    const value = reference(cursor);
    const present = lookbacks[cursor.kind]?.present;
    const finite = cursor.kind === "decimal" ? `${value} < 1e100` : "true";
    const real = present ? `${value} <= ${present} and ${value} > '-infinity'` : finite;
    const hash = `hashtextextended(row(${columns.map((column) => output(column)).join(", ")})::text, 0)`;
    const sum = (which: string) => `(select count(*) || ':' || coalesce(sum(${hash}), 0) ${rows} and ${which})`;
    const digest = relation.versioned
      ? "null"
      : `${sum(fromFloor(cursor, "top.value"))} || '/' || ${sum(`${value} is null`)}`;
    return `select to_json(top.value) #>> '{}' as newest, ${digest} as digest, ${ACTIVITY}
      from (select max(${value}) as value ${rows} and ${real}) top`;
  });
  const [seen] = (await database.read<Observed>(asked)) as [Observed];

  const { xmax } = seen;
  const unnamed = seen.unnamed && seen.xmin < xmax ? seen.xmin : undefined;
  // A session shows the low 32 bits of its id.
  const running = seen.sessions.flatMap(({ xid }) => (xid === null ? [] : [xmax - ((xmax - xid) | 0)]));
  return {
    newest: seen.newest ?? undefined,
    open: seen.sessions.flatMap(({ id, xid, ours }) => (id === null || (ours && xid === null) ? [] : [id])),
    xmax,
    unnamed,
    settled: relation.versioned
      ? { server: `${relation.oid}@${seen.started}`, xid: Math.min(unnamed ?? xmax, ...running) }
      : undefined,
    digest: seen.digest ?? undefined,
  };
}
