import { eq, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { OperationError, suggest } from "../errors.ts";
import { type Caller, sees } from "../security/caller.ts";
import type { Services } from "../services.ts";
import { connections } from "./schema/connections.ts";

export type Connection = typeof connections.$inferSelect;

export async function listConnections({ db }: Services, caller: Caller): Promise<Connection[]> {
  const rows = await db.select().from(connections).orderBy(connections.name);
  return rows.filter(({ name }) => sees(caller, name));
}

/** A connection that the caller may not use does not exist for it. With `connector`, it must be of that one. */
export async function requireConnection(
  services: Services,
  caller: Caller,
  name: string,
  connector?: string,
): Promise<Connection> {
  const row = await services.db.select().from(connections).where(eq(connections.name, name)).get();
  if (row && sees(caller, name)) {
    if (!connector || row.connector === connector) return row;
    const message = `connection: "${name}" is a ${row.connector} connection, not a ${connector} one.`;
    throw new OperationError("invalid_input", message, `Use the ${row.connector} operations for it.`);
  }
  const names = (await listConnections(services, caller)).map((each) => each.name);
  throw new OperationError("not_found", `There is no connection "${name}".`, suggest(name, names));
}

/** Changes a connection together with `statements`, or does nothing if its config is no longer the one in `seen`. */
export async function changeConnection(
  { db }: Services,
  seen: Connection,
  changes: Partial<Connection>,
  statements: BatchItem<"sqlite">[],
): Promise<void> {
  // A name may not be null, so a mismatch undoes the whole batch, which a `where` would not.
  const name = sql`case when ${connections.sealedConfig} = ${seen.sealedConfig} then ${connections.name} end`;
  const same = eq(connections.id, seen.id);
  try {
    await db.batch([
      db
        .update(connections)
        .set({ ...changes, name })
        .where(same),
      ...statements,
    ]);
  } catch (error) {
    if ((await db.select().from(connections).where(same).get())?.sealedConfig === seen.sealedConfig) throw error;
    throw new OperationError("conflict", `Connection "${seen.name}" was changed meanwhile.`, "Check it and try again.");
  }
}
