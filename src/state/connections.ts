import { eq } from "drizzle-orm";
import { type Caller, sees } from "../access/caller.ts";
import { OperationError, suggest } from "../errors.ts";
import type { Services } from "../services.ts";
import { connections } from "./schema/connections.ts";

export type Connection = typeof connections.$inferSelect;

export async function listConnections({ db }: Services, caller: Caller): Promise<Connection[]> {
  const rows = await db.select().from(connections).orderBy(connections.name);
  return rows.filter(({ name }) => sees(caller, name));
}

/** A connection that the caller may not use does not exist for it. */
export async function requireConnection(services: Services, caller: Caller, name: string): Promise<Connection> {
  const row = await services.db.select().from(connections).where(eq(connections.name, name)).get();
  if (row && sees(caller, name)) return row;
  const names = (await listConnections(services, caller)).map((each) => each.name);
  throw new OperationError("not_found", `There is no connection "${name}".`, suggest(name, names));
}
