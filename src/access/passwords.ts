import { eq } from "drizzle-orm";
import { z } from "zod";
import type { Services } from "../services.ts";
import { credentials, people, sessions } from "../state/schema/access.ts";
import type { Caller, Role } from "./caller.ts";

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

/** The statements that give a person, who may be new, this role and password, and end their sessions. */
export async function enrolment({ db, now }: Services, { id, name, role }: Person, given: string) {
  const { hashPassword } = await import("better-auth/crypto");
  const password = await hashPassword(given);
  const dates = { createdAt: new Date(now()), updatedAt: new Date(now()) };
  return [
    db
      .insert(people)
      .values({ id, name, email: name, role, ...dates })
      .onConflictDoUpdate({ target: people.id, set: { role } }),
    db
      .insert(credentials)
      .values({ id, userId: id, accountId: id, providerId: "credential", password, ...dates })
      .onConflictDoUpdate({ target: credentials.id, set: { password, updatedAt: dates.updatedAt } }),
    db.delete(sessions).where(eq(sessions.userId, id)),
  ] as const;
}

export async function isPasswordOf({ db }: Services, personId: string, password: string): Promise<boolean> {
  const { verifyPassword } = await import("better-auth/crypto");
  const hash = (await db.select().from(credentials).where(eq(credentials.id, personId)).get())?.password;
  return Boolean(hash && (await verifyPassword({ hash, password })));
}
