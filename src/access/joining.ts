import { and, eq, gt } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { OperationError } from "../errors.ts";
import type { Caller, Role } from "../security/caller.ts";
import { hashSecret, isSetupKey, newSecret } from "../security/secrets.ts";
import type { Services } from "../services.ts";
import { auditEntry } from "../state/audit.ts";
import { invitations, passkeys, people, spentKeys } from "../state/schema/access.ts";
import { DAY_MS, iso } from "../time.ts";
import { clearAttempts } from "./attempts.ts";
import { enrolment, findPerson, type Person, passwordChange, personOf } from "./passwords.ts";

const INVITATION_MS = 7 * DAY_MS;
const RESET_MS = DAY_MS;

export async function hasPeople({ db }: Services): Promise<boolean> {
  return (await db.select({ id: people.id }).from(people).get()) !== undefined;
}

/**
 * Makes `email` an admin if the caller knows the set-up key. This serves both the first run and recovery from a
 * lock-out.
 */
export async function redeemSetupKey(services: Services, key: string, email: string, password: string): Promise<void> {
  if (!isSetupKey(services.env, key)) {
    const next = "Use the link that the deploy printed, or the value of the Worker's secret SETUP_KEY.";
    throw new OperationError("unauthenticated", "This is not the set-up key.", next);
  }
  const id = (await findPerson(services, email))?.id ?? services.newId("per");
  const action = (await hasPeople(services)) ? "people.recover" : "people.setUp";
  const next = "Sign in. If you are locked out, give the Worker's secret SETUP_KEY a new value and use that.";
  const used = new OperationError("conflict", "This set-up key has been used.", next);
  await admit(services, { key, used, action, person: personOf({ id, email, role: "admin" }), password });
}

/** Makes the one link for `email`: an invitation if `role` is given, else a password reset. */
export async function issueLink(
  { services, caller, origin }: { services: Services; caller: Caller; origin: string },
  email: string,
  role?: Role,
) {
  const { db, now, newId } = services;
  const key = newSecret();
  const expiresAt = now() + (role ? INVITATION_MS : RESET_MS);
  const row = { id: newId("inv"), hash: hashSecret(key), email, role: role ?? null, invitedBy: caller.id, expiresAt };
  await db.batch([
    db.insert(invitations).values(row).onConflictDoUpdate({ target: invitations.email, set: row }),
    auditEntry(services, caller, role ? "people.invite" : "people.resetPassword", email, role && `as ${role}`),
  ]);
  return { url: `${origin}/invitation?key=${key}`, expiresAt: iso(expiresAt) };
}

/** The links that still work: they have not expired, and their author is still an admin. */
export function openInvitations({ db, now }: Services, key?: string) {
  const { id, email, role, expiresAt, hash, invitedBy } = invitations;
  return db
    .select({ id, email, role, expiresAt })
    .from(invitations)
    .innerJoin(people, and(eq(people.id, invitedBy), eq(people.role, "admin")))
    .where(and(gt(expiresAt, now()), key === undefined ? undefined : eq(hash, hashSecret(key))))
    .orderBy(email);
}

const lapsedLink = () =>
  new OperationError(
    "not_found",
    "This link has expired, or has been used or cancelled.",
    "Ask an admin for a new one.",
  );

export async function requireInvitation(services: Services, key: string) {
  const invitation = await openInvitations(services, key).get();
  if (!invitation) throw lapsedLink();
  return invitation;
}

/** Gives the address of the person, who now has this password. */
export async function acceptInvitation(services: Services, key: string, password: string): Promise<string> {
  const { email, role } = await requireInvitation(services, key);
  const known = role ? { id: services.newId("per"), email, role } : await findPerson(services, email);
  if (!known) throw lapsedLink();
  const action = role ? "people.join" : "people.setPassword";
  await admit(services, { key, used: lapsedLink(), action, person: personOf(known), password });
  return email;
}

interface Admission {
  key: string;
  used: OperationError;
  action: string;
  person: Person;
  password: string;
}

/**
 * Marks `key` as used in the same batch that sets the password. It also deletes the person's passkeys, since an
 * intruder could have added one.
 */
async function admit(services: Services, { key, used, action, person, password }: Admission): Promise<void> {
  const { db } = services;
  const hash = hashSecret(key);
  const statements: [BatchItem<"sqlite">, ...BatchItem<"sqlite">[]] = [
    db.insert(spentKeys).values({ hash }),
    // A reset must not bring back a role, or a person, that was taken away meanwhile.
    ...(action === "people.setPassword" ? [] : [enrolment(services, person)]),
    ...(await passwordChange(services, person.id, password)),
    db.delete(passkeys).where(eq(passkeys.userId, person.id)),
    db.delete(invitations).where(eq(invitations.email, person.name)),
    clearAttempts(services, "account", person.name),
    auditEntry(services, person, action, person.name, `as ${person.role}`),
  ];
  try {
    await db.batch(statements);
  } catch (error) {
    throw (await db.select().from(spentKeys).where(eq(spentKeys.hash, hash)).get()) ? used : error;
  }
}
