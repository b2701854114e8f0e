import { and, desc, eq, gt, isNotNull, isNull, sql } from "drizzle-orm";
import { OperationError, suggest } from "../errors.ts";
import { type Caller, may, type TokenScope } from "../security/caller.ts";
import type { Services } from "../services.ts";
import { auditEntry } from "../state/audit.ts";
import { listConnections } from "../state/connections.ts";
import { people, tokens } from "../state/schema/access.ts";
import { DAY_MS, iso, isoIf } from "../time.ts";
import { cappedScope } from "./tokens.ts";

/** How long a token or grant that has ended is still listed. */
const LISTED_MS = 30 * DAY_MS;

/** A grant is listed as a client only after its authorization code has been redeemed. */
const kinds = { tokens: isNotNull(tokens.hash), clients: isNotNull(tokens.grantId) };
type Kind = keyof typeof kinds;

export async function listBearers({ db, now }: Services, kind: Kind, personId?: string) {
  const recent = gt(sql`coalesce(${tokens.revokedAt}, ${tokens.expiresAt}, ${now()})`, now() - LISTED_MS);
  const rows = await db
    .select({ token: tokens, owner: people.email, role: people.role })
    .from(tokens)
    .innerJoin(people, eq(people.id, tokens.personId))
    .where(and(kinds[kind], recent, personId === undefined ? undefined : eq(tokens.personId, personId)))
    .orderBy(desc(tokens.createdAt));
  return rows.map(({ token, owner, role }) => ({
    id: token.id,
    name: token.name,
    scope: cappedScope(token.scope, role),
    connections: token.connections,
    owner,
    status: statusOf(token, now()),
    redirectHost: token.redirectHost ?? undefined,
    createdAt: iso(token.createdAt),
    expiresAt: isoIf(token.expiresAt),
    lastUsedAt: isoIf(token.lastUsedAt),
  }));
}

function statusOf({ revokedAt, expiresAt }: typeof tokens.$inferSelect, now: number): "active" | "expired" | "revoked" {
  if (revokedAt !== null) return "revoked";
  return expiresAt !== null && expiresAt <= now ? "expired" : "active";
}

/** An admin may revoke anyone's, and everyone else their own. */
export async function revokeBearer(services: Services, caller: Caller, kind: Kind, id: string) {
  const { db, now } = services;
  const named = and(eq(tokens.id, id), kinds[kind], may(caller, "govern") ? undefined : eq(tokens.personId, caller.id));
  const row = await db.select().from(tokens).where(named).get();
  if (!row) throw new OperationError("not_found", "There is no such token or app.", "Open the list again.");
  if (row.revokedAt === null) {
    await db.batch([
      db
        .update(tokens)
        .set({ revokedAt: now() })
        .where(and(named, isNull(tokens.revokedAt))),
      auditEntry(services, caller, `${kind}.revoke`, row.name),
    ]);
  }
  return { name: row.name };
}

export async function requireConnectionNames(services: Services, caller: Caller, wanted: string[]): Promise<void> {
  const names = (await listConnections(services, caller)).map(({ name }) => name);
  const unknown = wanted.find((name) => !names.includes(name));
  if (unknown === undefined) return;
  const message = `connections: there is no connection "${unknown.slice(0, 100)}".`;
  throw new OperationError("invalid_input", message, suggest(unknown, names));
}

/** A statement that takes a name out of every token and grant that is limited to it, so that no later connection gets it. */
export function dropFromLimits({ db }: Services, connection: string) {
  const names = sql`json_each(${tokens.connections})`;
  return db
    .update(tokens)
    .set({ connections: sql`(select json_group_array(value) from ${names} where value <> ${connection})` })
    .where(sql`${connection} in (select value from ${names})`);
}

export function describeReach(scope: TokenScope, connections?: string[] | null): string {
  return `${scope} scope, on ${connections ? connections.join(", ") || "no connection" : "all connections"}`;
}
