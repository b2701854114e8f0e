// What the code that records overrides shares with the code that reads them.
import { type SQL, sql } from "drizzle-orm";
import { digestOf } from "../records/digest.ts";
import type { Services } from "../services.ts";
import { overrides } from "./schema/overrides.ts";
import { proposals } from "./schema/proposals.ts";
import { hashKey } from "./settings.ts";

/** The row's proposal has landed, or may have. */
export const inForce: SQL = sql`exists (select 1 from ${proposals}
  where ${proposals.position} = ${overrides.proposal} and ${proposals.status} in ('applying', 'unknown', 'applied'))`;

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
