// What the code that records overrides shares with the code that reads them.
import { and, eq, isNull, or, type SQL, sql } from "drizzle-orm";
import type { Overridden } from "../connectors/contract/connector.ts";
import { digestOf } from "../records/digest.ts";
import type { Services } from "../services.ts";
import { type Connection, versionOf } from "./connections.ts";
import { inList } from "./in-list.ts";
import { type Edit, overrides } from "./schema/overrides.ts";
import { proposals } from "./schema/proposals.ts";
import { hashKey } from "./settings.ts";

/** The row's proposal has landed, or may have. */
export const inForce: SQL = sql`exists (select 1 from ${proposals}
  where ${proposals.position} = ${overrides.proposal} and ${proposals.status} in ('applying', 'unknown', 'applied'))`;

/** The rows that count for the records of one stream, in the account to which `connections` now lead. */
export function inForceOn(connections: Connection[], stream: string, matchOn: string): SQL | undefined {
  return and(
    inList(
      overrides.connectionId,
      connections.map(({ id }) => id),
    ),
    eq(overrides.stream, stream),
    inList(
      sql`${overrides.connectionId} || '.' || ${overrides.version}`,
      connections.map((each) => `${each.id}.${versionOf(each, `destination:${stream}`)}`),
    ),
    or(eq(overrides.matchOn, matchOn), isNull(overrides.matchOn)),
    inForce,
  );
}

export const revised = <T>(earlier: T[], added: T[], removed: T[]) =>
  [...new Set([...earlier, ...added])].filter((each) => !removed.includes(each));

/** A later proposal supersedes what an earlier one said of the same thing. */
export function overriddenAfter({ deleted, left }: Overridden, { kind, join = [], leave = [] }: Edit): Overridden {
  return { deleted: kind === "listed" ? deleted : kind === "deleted", left: revised(left, leave, join) };
}

export type OverrideHashes = Awaited<ReturnType<typeof overrideHashes>>;

/**
 * The fast hash, with a secret on both sides of the text, since `match` runs for every changed record of a sync. A hash
 * of `present` is among those of `mapped` exactly when the diff's `sameValue` holds for the two values.
 */
export async function overrideHashes(services: Services) {
  const key = await hashKey(services, "override_key");
  const [prefix, suffix] = [key.slice(0, 16), key.slice(16, 32)];
  const hash = (text: string) => digestOf(prefix + text + suffix, 0);
  const hashAll = (match: string, field: string, texts: string[]) =>
    texts.map((text) => hash(JSON.stringify([match, field, text])));
  const isNumeric = (value: unknown) => typeof value === "string" && value !== "" && Number.isFinite(Number(value));
  return {
    match: hash,
    present: (match: string, field: string, value: unknown) =>
      hashAll(match, field, [
        JSON.stringify(value ?? null),
        ...(typeof value === "number" ? [`number ${value}`] : isNumeric(value) ? [`${Number(value)}`] : []),
      ]),
    mapped: (match: string, field: string, value: unknown) =>
      hashAll(match, field, [JSON.stringify(value ?? null), ...(isNumeric(value) ? [`number ${Number(value)}`] : [])]),
  };
}
