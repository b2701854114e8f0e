import { eq } from "drizzle-orm";
import type { Services } from "../services.ts";
import { settings } from "./schema/settings.ts";

export async function readSetting({ db, sealer }: Services, name: string): Promise<string | undefined> {
  const row = await db.select().from(settings).where(eq(settings.name, name)).get();
  return row && sealer.open(row.sealed, `setting:${name}`);
}

/** With `keep`, a value that is already there stays. */
export async function writeSetting({ db, sealer }: Services, name: string, value: string, keep = false): Promise<void> {
  const sealed = await sealer.seal(value, `setting:${name}`);
  const insert = db.insert(settings).values({ name, sealed });
  await (keep ? insert.onConflictDoNothing() : insert.onConflictDoUpdate({ target: settings.name, set: { sealed } }));
}
