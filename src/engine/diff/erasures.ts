import { createHmac } from "node:crypto";
import { internationalPhone, PHONE_FIELD } from "../../records/phones.ts";
import { sha256 } from "../../records/sha256.ts";
import { foldMatch } from "../../records/values.ts";
import type { Services } from "../../services.ts";
import type { Connection } from "../../state/connections.ts";
import { type IdField, identifiesEverywhere, idFieldsOf, nameOf } from "../../state/identifiers.ts";
import { erasures } from "../../state/schema/syncs.ts";
import { hashKey } from "../../state/settings.ts";
import type { Sync } from "../../state/syncs.ts";

const KEY = "erasure_key";

/** Whether a value names a person who was erased. */
export type Erased = (value: string) => boolean;

function hashOf(key: string, value: string): string {
  return createHmac("sha256", key).update(foldMatch(value)).digest("base64url").slice(0, 22);
}

const scopeOf = (field: IdField) => sha256(nameOf(field)).slice(0, 16);

/** Without `fields`, the value is erased everywhere. */
export async function addErasure(services: Services, value: string, fields?: IdField[]): Promise<void> {
  const hash = hashOf(await hashKey(services, KEY), value);
  const hashes = fields?.map((field) => `${hash}.${scopeOf(field)}`) ?? [hash];
  const rows = hashes.map((each) => ({ hash: each, erasedAt: services.now() }));
  await services.db.insert(erasures).values(rows).onConflictDoNothing();
}

export function erasureHashes({ db }: Services) {
  return db.select({ hash: erasures.hash }).from(erasures);
}

/** Who is erased, as far as one sync is concerned. Undefined while nobody is, which spares every record the hash. */
export async function erasedBy(
  services: Services,
  rows: { hash: string }[],
  { live, draft }: Sync,
  connections: Connection[],
): Promise<Erased | undefined> {
  if (rows.length === 0) return undefined;
  const scopes = idFieldsOf([live, draft], connections).map(scopeOf);
  const [unscoped, scoped] = [new Set<string>(), new Set<string>()];
  for (const [hash = "", scope] of rows.map((row) => row.hash.split("."))) {
    if (scope === undefined) unscoped.add(hash);
    else if (scopes.includes(scope)) scoped.add(hash);
  }
  if (unscoped.size + scoped.size === 0) return undefined;
  const key = await hashKey(services, KEY);
  // Version 0.1.0 stored ids without a scope. Those hold wherever a record could be a person.
  const impersonal = [live, draft].every(
    (revision) => !revision || idFieldsOf([revision], connections).some((field) => isImpersonal(services, field)),
  );
  return (value) => {
    const hash = hashOf(key, value);
    return scoped.has(hash) || (unscoped.has(hash) && (!impersonal || identifiesEverywhere(value)));
  };
}

function isImpersonal({ connectors }: Services, { connection, stream }: IdField): boolean {
  return connectors.some(
    ({ id, impersonalStreams }) => id === connection.connector && impersonalStreams?.includes(stream),
  );
}

/** A person can also be named inside a record, as the buyer of an order is. */
export function namesErased(value: unknown, erased: Erased, field = ""): boolean {
  if (Array.isArray(value)) return value.some((part) => namesErased(part, erased, field));
  if (typeof value === "object" && value !== null)
    return Object.entries(value).some(([name, part]) => namesErased(part, erased, name));
  if (typeof value !== "string" && typeof value !== "number") return false;
  const text = String(value);
  if (text.includes("@")) return text.length < 320 && erased(text);
  const phone = internationalPhone(text, PHONE_FIELD.test(field));
  return phone !== undefined && erased(phone);
}
