import { eq, lte, sql } from "drizzle-orm";
import { hashSecret } from "../security/secrets.ts";
import type { Services } from "../services.ts";
import { attempts } from "../state/schema/access.ts";
import { DAY_MS } from "../time.ts";
import { RateLimited } from "./limits.ts";

const WINDOW_MS = 15 * 60_000;

/** The number of attempts that are allowed in one window. */
const limits = {
  account: { most: 10, message: "There have been too many failed sign-ins to this account." },
  address: { most: 30, message: "There have been too many failed attempts from this address." },
  passkey: { most: 100, message: "There have been too many passkey requests from this address." },
  registration: { most: 100, message: "Too many apps have registered from this address." },
};

type Limit = keyof typeof limits;

const keyOf = (limit: Limit, subject: string) => hashSecret(`${limit} ${subject}`);

/**
 * Counts an attempt in D1 before it is made, so that neither many isolates nor concurrent guesses can exceed the limit.
 */
export async function countAttempt({ db, now }: Services, limit: Limit, subject: string): Promise<void> {
  const [, [row]] = await db.batch([
    db.delete(attempts).where(lte(attempts.until, now())),
    db
      .insert(attempts)
      .values({ key: keyOf(limit, subject), count: 1, until: now() + WINDOW_MS })
      .onConflictDoUpdate({ target: attempts.key, set: { count: sql`count + 1` } })
      .returning(),
  ]);
  if (row && row.count > limits[limit].most) throw new RateLimited(limits[limit].message, row.until - now());
}

/**
 * A statement to run after a success. It refunds only that attempt, so signing in to one account does not reset the
 * limit on guessing at others.
 */
export function refundAttempt({ db }: Services, limit: Limit, subject: string) {
  return db
    .update(attempts)
    .set({ count: sql`count - 1` })
    .where(eq(attempts.key, keyOf(limit, subject)));
}

export function clearAttempts({ db }: Services, limit: Limit, subject: string) {
  return db.delete(attempts).where(eq(attempts.key, keyOf(limit, subject)));
}

/** A browser can send a form again for as long as its session lasts. */
const FORM_MS = 14 * DAY_MS;
const formKey = (content: string) => hashSecret(`form ${content}`);

/** False if a form with this content has been claimed before. */
export async function claimForm({ db, now }: Services, content: string): Promise<boolean> {
  const claim = { key: formKey(content), count: 1, until: now() + FORM_MS };
  return (await db.insert(attempts).values(claim).onConflictDoNothing()).meta.changes > 0;
}

export async function releaseForm({ db }: Services, content: string): Promise<void> {
  await db.delete(attempts).where(eq(attempts.key, formKey(content)));
}
