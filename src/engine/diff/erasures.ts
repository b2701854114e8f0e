import { createHmac, randomBytes } from "node:crypto";
import { foldMatch } from "../../records/values.ts";
import type { Services } from "../../services.ts";
import { erasures } from "../../state/schema/syncs.ts";
import { readSetting, writeSetting } from "../../state/settings.ts";

/** A key of its own, sealed, so that the hashes outlive a rotation of the sealing key. */
const KEY = "erasure_key";

/** Whether a value names a person who was erased. */
export type Erased = (value: string) => boolean;

function hashOf(key: string, value: string): string {
  return createHmac("sha256", key).update(foldMatch(value)).digest("base64url").slice(0, 22);
}

export async function addErasure(services: Services, value: string): Promise<void> {
  await writeSetting(services, KEY, randomBytes(32).toString("base64"), true);
  const hash = hashOf((await readSetting(services, KEY)) as string, value);
  await services.db.insert(erasures).values({ hash, erasedAt: services.now() }).onConflictDoNothing();
}

export function erasureHashes({ db }: Services) {
  return db.select({ hash: erasures.hash }).from(erasures);
}

/** Undefined while nobody is erased, which spares every record the hash. */
export async function erasedBy(services: Services, rows: { hash: string }[]): Promise<Erased | undefined> {
  if (rows.length === 0) return undefined;
  const hashes = new Set(rows.map(({ hash }) => hash));
  const key = (await readSetting(services, KEY)) as string;
  return (value) => hashes.has(hashOf(key, value));
}

/** A person can also be named inside a record, as the buyer of an order is. */
export function namesErased(value: unknown, erased: Erased): boolean {
  if (typeof value === "string") return value.includes("@") && value.length < 320 && erased(value);
  return typeof value === "object" && value !== null && Object.values(value).some((part) => namesErased(part, erased));
}
