import type { z } from "zod";
import type { DataRecord } from "../../../records/values.ts";
import type { Outcome, WriteRecord } from "../../contract/destination.ts";

/** Leaves out nulls at any depth, since the shop routes have no documented way to clear a value. */
function withoutNulls(json: string): unknown {
  return JSON.parse(json, (_, value) => value ?? undefined);
}

/**
 * Brevo names no row when it refuses a batch, and an order batch is accepted before it is read. So each record is
 * checked here, and only those that pass are handed to `send`.
 */
export async function writeValid<Item>(
  schema: z.ZodType<Item>,
  records: WriteRecord[],
  send: (items: Item[]) => Promise<void>,
): Promise<Outcome[]> {
  const items: Item[] = [];
  const outcomes = records.map(({ json }): Outcome => {
    const given = withoutNulls(json) as DataRecord;
    const result = schema.safeParse(given);
    if (result.success) {
      items.push(result.data);
      return { status: "ok" };
    }
    const name = String(result.error.issues[0]?.path[0]);
    return { status: "rejected", reason: `${name in given ? "invalid_value" : "missing_required"}:${name}` };
  });
  if (items.length > 0) await send(items);
  return outcomes;
}
