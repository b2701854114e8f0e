import { and } from "drizzle-orm";
import type { Host, Overridden } from "../connectors/contract/connector.ts";
import type { Services } from "../services.ts";
import { connectionsToAccount } from "../state/connections.ts";
import { inList } from "../state/in-list.ts";
import { inForceOn, overriddenAfter, overrideHashes } from "../state/overrides.ts";
import { connections } from "../state/schema/connections.ts";
import { overrides } from "../state/schema/overrides.ts";

/** The most queries that one reading takes. */
export const OVERRIDE_QUERIES = 3;

/** Reads what proposals did through any connection to the same account as `name`. */
export function overriddenAt(services: Services, name: string): Host["overridden"] {
  const { db } = services;
  return async (stream, matchOn, matches) => {
    const found = new Map<string, Overridden>();
    if (matches.length === 0) return found;
    const [hashes, all] = await Promise.all([overrideHashes(services), db.select().from(connections)]);
    const byHash = new Map(matches.map((match) => [hashes.match(match), match]));
    const rows = await db
      .select({ hash: overrides.hash, edit: overrides.edit })
      .from(overrides)
      .where(
        and(inForceOn(connectionsToAccount(all, name), stream, matchOn), inList(overrides.hash, [...byHash.keys()])),
      )
      .orderBy(overrides.id);
    for (const { hash, edit } of rows) {
      const match = byHash.get(hash) as string;
      found.set(match, overriddenAfter(found.get(match) ?? { deleted: false, left: [] }, edit));
    }
    return found;
  };
}
