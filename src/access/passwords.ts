import { eq } from "drizzle-orm";
import { z } from "zod";
import type { Caller, Role } from "../security/caller.ts";
import type { Services } from "../services.ts";
import { credentials, people, sessions } from "../state/schema/access.ts";

export const SHORTEST_PASSWORD = 12;
export const LONGEST_PASSWORD = 128;

export const emailAddress = z.string().trim().toLowerCase().pipe(z.email("this is not an email address").max(254));
export const newPassword = z
  .string()
  .min(SHORTEST_PASSWORD, `choose at least ${SHORTEST_PASSWORD} characters`)
  .max(LONGEST_PASSWORD, `choose at most ${LONGEST_PASSWORD} characters`);

export type Person = Extract<Caller, { kind: "person" }>;

export function personOf({ id, email, role }: { id: string; email: string; role: Role }): Person {
  return { kind: "person", id, name: email, role };
}

export function findPerson({ db }: Services, email: string) {
  return db.select().from(people).where(eq(people.email, email)).get();
}

/** The statements that give a person this password, and end their sessions. */
export async function passwordChange({ db, now }: Services, id: string, given: string) {
  const { hashPassword } = await import("better-auth/crypto");
  const change = { password: await hashPassword(given), updatedAt: new Date(now()) };
  return [
    db
      .insert(credentials)
      .values({ id, userId: id, accountId: id, providerId: "credential", createdAt: change.updatedAt, ...change })
      .onConflictDoUpdate({ target: credentials.id, set: change }),
    db.delete(sessions).where(eq(sessions.userId, id)),
  ] as const;
}

/** The statement that adds a person, or gives a known one this role. */
export function enrolment({ db, now }: Services, { id, name, role }: Person) {
  return db
    .insert(people)
    .values({ id, name, email: name, role, createdAt: new Date(now()), updatedAt: new Date(now()) })
    .onConflictDoUpdate({ target: people.id, set: { role } });
}

export async function isPasswordOf({ db }: Services, personId: string, password: string): Promise<boolean> {
  const { verifyPassword } = await import("better-auth/crypto");
  const hash = (await db.select().from(credentials).where(eq(credentials.id, personId)).get())?.password;
  return Boolean(hash && (await verifyPassword({ hash, password })));
}
