import { z } from "zod";
import { OperationError } from "../../errors.ts";

/** The transactions that were open when `newest` was the highest cursor value. Every other transaction began later. */
const hold = z.object({ newest: z.string().optional(), open: z.array(z.string()), xmax: z.number() });

/** What a pass may treat as already read. An empty watermark means that everything must be read. */
const watermark = z.object({
  /** The pass starts one overlap below this value. */
  floor: z.string().optional(),
  /** The open transactions that keep the floor from rising. */
  hold: hold.optional(),
  /** On a table: every row version of a transaction below `xid` has been read. */
  settled: z.object({ server: z.string(), xid: z.number() }).optional(),
  /** On a view or query: a hash of the rows at or above the floor, as they were read. */
  digest: z.string().optional(),
});
export type Watermark = z.infer<typeof watermark>;

const position = z.object({
  /** The last record read: its key while among null cursor values, else its cursor value and key. */
  after: z.array(z.string()).optional(),
  /** How many rows with those values have been read. Absent if all have. */
  ties: z.int().min(1).optional(),
});
export type Position = z.infer<typeof position>;

const cursor = watermark.extend({
  pass: position
    .extend({
      /** The pass is still among the rows that have no key. */
      keyless: z.boolean().optional(),
      /** The rows with a null cursor value have all been read. */
      pastNulls: z.boolean().optional(),
      /** The watermark to store when the pass ends. It is decided before the first row is read. */
      next: watermark,
    })
    .optional(),
});
export type Cursor = z.infer<typeof cursor>;

export const START = "{}";

export function parseCursor(text: string): Cursor {
  try {
    return cursor.parse(JSON.parse(text));
  } catch {
    const next = "Start it again with syncs.control and the action reset_cursor.";
    throw new OperationError("invalid_input", "The sync's cursor is not one of a Postgres source.", next);
  }
}

/** The state of the database at the start of a pass. */
export interface Snapshot {
  /** The highest cursor value that is not in the future. */
  newest?: string;
  /** The other transactions that are open in this database. */
  open: string[];
  /** The first transaction id that was not yet in use. */
  xmax: number;
  /**
   * The oldest running transaction id, if some transactions are missing from `open`: prepared ones, or those on a
   * standby's primary.
   */
  unnamed?: number;
  settled?: Watermark["settled"];
  digest?: string;
}

/**
 * The watermark at the end of a pass that starts at `from`. An open transaction can commit any cursor value from its
 * own start onwards, so the floor stays below that start until a pass begins after the transaction has ended. Tracking
 * two generations is enough for the floor to keep rising on a database that is never idle.
 */
export function nextWatermark(from: Watermark, { newest, open, xmax, unnamed, settled, digest }: Snapshot): Watermark {
  const busy = open.length > 0 || unnamed !== undefined;
  const lasting = from.hold?.open.filter((id) => open.includes(id)) ?? [];
  const activeHold =
    from.hold && (lasting.length > 0 || (unnamed ?? Infinity) < from.hold.xmax) ? from.hold : undefined;
  const floor = busy ? (from.hold && !activeHold ? from.hold.newest : from.floor) : (newest ?? from.floor);
  if (activeHold) return { floor, hold: { ...activeHold, open: lasting }, settled };
  if (newest === floor || !busy) return { floor, settled, digest: newest === floor ? digest : undefined };
  return { floor, hold: { newest, open, xmax }, settled };
}
