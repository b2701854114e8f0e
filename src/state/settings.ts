import { randomBytes } from "node:crypto";
import { eq } from "drizzle-orm";
import type { Services } from "../services.ts";
import { settings } from "./schema/settings.ts";

const contextOf = (name: string) => `setting:${name}`;

export const settingOf = ({ db }: Services, name: string) => db.select().from(settings).where(eq(settings.name, name));

export async function openSetting({ sealer }: Services, row: typeof settings.$inferSelect | undefined) {
  return row && sealer.open(row.sealed, contextOf(row.name));
}

export async function readSetting(services: Services, name: string): Promise<string | undefined> {
  return openSetting(services, await settingOf(services, name).get());
}

/** With `keep`, a value that is already there stays. The statement is wrapped, since awaiting a bare one would run it. */
export async function settingChange({ db, sealer }: Services, name: string, value: string, keep = false) {
  const sealed = await sealer.seal(value, contextOf(name));
  const insert = db.insert(settings).values({ name, sealed });
  return {
    statement: keep
      ? insert.onConflictDoNothing()
      : insert.onConflictDoUpdate({ target: settings.name, set: { sealed } }),
  };
}

export async function writeSetting(services: Services, name: string, value: string, keep = false): Promise<void> {
  await (await settingChange(services, name, value, keep)).statement;
}

/** A random key that is made at its first use. It is sealed, so its hashes outlive a rotation of the sealing key. */
export async function hashKey(services: Services, name: string): Promise<string> {
  const key = await readSetting(services, name);
  if (key) return key;
  await writeSetting(services, name, randomBytes(32).toString("base64"), true);
  return (await readSetting(services, name)) as string;
}
