import { passkey } from "@better-auth/passkey";
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import { APIError, isAPIError } from "better-auth/api";
import { betterAuth } from "better-auth/minimal";
import { eq, lt } from "drizzle-orm";
import { OperationError } from "../errors.ts";
import type { Role } from "../security/caller.ts";
import { hashSecret, sealingKeys } from "../security/secrets.ts";
import type { Services } from "../services.ts";
import { auditEntry } from "../state/audit.ts";
import { challenges, credentials, invitations, passkeys, people, sessions } from "../state/schema/access.ts";
import { clearAttempts, countAttempt, refundAttempt } from "./attempts.ts";
import { addressOf } from "./limits.ts";
import { isPasswordOf, type Person, passwordChange, personOf } from "./passwords.ts";

const SESSION_SECONDS = 14 * 86_400;

function createAuth({ db, env }: Services, origin: string) {
  const { hostname, port } = new URL(origin);
  return betterAuth({
    baseURL: origin,
    basePath: "/auth",
    // This is derived from the sealing key, so there is one secret less to manage. A new sealing key signs everyone
    // out.
    secret: hashSecret(`sessions ${sealingKeys(env)[0]}`),
    database: drizzleAdapter(db, {
      provider: "sqlite",
      schema: { user: people, session: sessions, account: credentials, verification: challenges, passkey: passkeys },
    }),
    user: { additionalFields: { role: { type: "string", input: false } } },
    emailAndPassword: { enabled: true, disableSignUp: true },
    session: { expiresIn: SESSION_SECONDS, disableSessionRefresh: true },
    plugins: [
      passkey({
        rpID: hostname,
        rpName: "Countersign",
        origin,
        authenticatorSelection: { residentKey: "required", userVerification: "required" },
        authentication: {
          // A passkey stands in for the password, so holding the device is not enough.
          afterVerification({ verification }) {
            if (!verification.authenticationInfo.userVerified) throw new APIError("UNAUTHORIZED");
          },
        },
      }),
    ],
    // The library's rate limit counts by address alone, so attempts.ts replaces it.
    rateLimit: { enabled: false },
    // Cookies ignore the port, and several local installations can share a host.
    advanced: { cookiePrefix: `countersign${port}`, ipAddress: { disableIpTracking: true } },
    telemetry: { enabled: false },
    logger: { disabled: true },
  });
}

let cached: { key: string; auth: ReturnType<typeof createAuth> } | undefined;

export function authOf(services: Services, origin: string) {
  const key = `${origin} ${sealingKeys(services.env)[0]}`;
  if (cached?.key !== key) cached = { key, auth: createAuth(services, origin) };
  return cached.auth;
}

/** Read from D1 on every request, so a removal or a new role holds at once. */
export async function signedInPerson(services: Services, request: Request): Promise<Person | undefined> {
  const session = await authOf(services, new URL(request.url).origin).api.getSession({ headers: request.headers });
  return session ? personOf({ ...session.user, role: session.user.role as Role }) : undefined;
}

/** Gives the headers that set the session's cookie. */
export async function signIn(services: Services, request: Request, given: string, password: string): Promise<Headers> {
  const email = given.trim().toLowerCase();
  const address = addressOf(request);
  await countAttempt(services, "address", address);
  await countAttempt(services, "account", email);
  try {
    const headers = await openSession(services, request, email, password);
    await services.db.batch([
      refundAttempt(services, "address", address),
      clearAttempts(services, "account", email),
      ...deleteExpired(services),
    ]);
    return headers;
  } catch (error) {
    if (!isAPIError(error) || error.statusCode >= 500) throw error;
    const next = "Try again, or ask an admin for a link that resets your password.";
    throw new OperationError("unauthenticated", "The address or the password is wrong.", next);
  }
}

/** For a password that has just been set. No limit applies, or a change that succeeded could be reported as a failure. */
export async function openSession(services: Services, request: Request, email: string, password: string) {
  const { api } = authOf(services, new URL(request.url).origin);
  return (await api.signInEmail({ body: { email, password }, returnHeaders: true })).headers;
}

/** Only signing in creates these rows, so expired ones are deleted at sign-in too. */
function deleteExpired({ db, now }: Services) {
  return [
    db.delete(sessions).where(lt(sessions.expiresAt, new Date(now()))),
    db.delete(challenges).where(lt(challenges.expiresAt, new Date(now()))),
    db.delete(invitations).where(lt(invitations.expiresAt, now())),
  ];
}

/** Ends every session and any reset link of the person, and gives the headers of a new one. */
export async function changePassword(
  services: Services,
  request: Request,
  person: Person,
  current: string,
  password: string,
): Promise<Headers> {
  await countAttempt(services, "account", person.name);
  if (!(await isPasswordOf(services, person.id, current))) {
    throw new OperationError("forbidden", "That is not your current password.", "Try again.");
  }
  await services.db.batch([
    clearAttempts(services, "account", person.name),
    ...(await passwordChange(services, person.id, password)),
    services.db.delete(invitations).where(eq(invitations.email, person.name)),
    auditEntry(services, person, "people.setPassword", person.name),
  ]);
  return openSession(services, request, person.name, password);
}

/** Gives the headers that clear the cookie. */
export async function signOut(services: Services, request: Request): Promise<Headers> {
  const { api } = authOf(services, new URL(request.url).origin);
  return (await api.signOut({ headers: request.headers, returnHeaders: true })).headers;
}
