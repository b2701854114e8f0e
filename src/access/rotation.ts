import { keyLabel } from "../security/sealing.ts";
import { sealingKeys } from "../security/secrets.ts";
import type { Services } from "../services.ts";

/**
 * Every sealed column, with its context as SQL. What a connection's object remembers is not here: it is a cache, and
 * is fetched again when it does not open.
 */
export const sealedColumns = [
  { table: "connections", column: "sealed_config", context: "id" },
  { table: "settings", column: "sealed", context: "'setting:' || name" },
  { table: "proposals", column: "sealed_words", context: "id || ':words'" },
  { table: "proposals", column: "sealed_input", context: "id" },
  { table: "undo_sets", column: "sealed_key", context: "id" },
];

type SealedColumn = (typeof sealedColumns)[number];

/** A value can be 2 MB, and a call stays well inside a Worker's memory and its 1,000 queries. */
const ROWS_AT_ONCE = 8;
const READS_PER_CALL = 150;

const labelOf = (column: string) => `substr(${column}, 1, instr(${column}, '.') - 1)`;
const among = "in (select value from json_each(?1))";

/** Moves values from older keys to the newest. It can be stopped and repeated, and runs beside other writers. */
export async function reseal(services: Services) {
  const { DB } = services.env;
  const [newest, ...rest] = sealingKeys(services.env).map(keyLabel);
  const older = JSON.stringify(rest.filter((label) => label !== newest));
  const counts = { resealed: 0, remaining: 0, unreadable: 0 };
  let reads = 0;

  for (const place of sealedColumns) {
    const { table, column, context } = place;
    const read = DB.prepare(
      `select rowid as position, ${column} as sealed, ${context} as context from ${table}
       where ${labelOf(column)} ${among} and rowid > ?2 order by rowid limit ${ROWS_AT_ONCE}`,
    );
    let after = 0;
    let altered = 0;
    while (reads++ < READS_PER_CALL) {
      const { results } = await read.bind(older, after).all<SealedRow>();
      if (results.length === 0) break;
      const moved = await resealRows(services, place, results);
      counts.resealed += moved;
      altered += results.length - moved;
      after = Math.max(...results.map(({ position }) => position));
    }
    const left = await DB.prepare(
      `select total(${labelOf(column)} ${among}) as old, count(*) as other from ${table} where ${labelOf(column)} != ?2`,
    )
      .bind(older, newest)
      .first<{ old: number; other: number }>();
    const remaining = Math.max(0, (left?.old ?? 0) - altered);
    counts.remaining += remaining;
    counts.unreadable += (left?.other ?? 0) - remaining;
  }
  return counts;
}

interface SealedRow {
  position: number;
  sealed: string;
  context: string;
}

/**
 * Returns the number of rows that could be decrypted. A value that was changed or erased meanwhile is not overwritten.
 */
async function resealRows({ env, sealer }: Services, { table, column }: SealedColumn, rows: SealedRow[]) {
  const update = env.DB.prepare(`update ${table} set ${column} = ? where rowid = ? and substr(${column}, 1, 25) = ?`);
  const updates: D1PreparedStatement[] = [];
  for (const { position, sealed, context } of rows) {
    const text = await sealer.open(sealed, context).catch(() => undefined);
    // The label and the random IV, 25 characters, tell one sealed text from another.
    if (text !== undefined) updates.push(update.bind(await sealer.seal(text, context), position, sealed.slice(0, 25)));
  }
  if (updates.length > 0) await env.DB.batch(updates);
  return updates.length;
}
