import { z } from "zod";
import { OperationError } from "../errors.ts";

/**
 * What an operation needs. `decide` (approve, reject, settle) and `govern` (people, tokens, policy) belong to
 * signed-in people alone: no token ever has them.
 */
export type Permission = "read" | "write" | "admin" | "decide" | "govern";
export type TokenScope = "read" | "write" | "admin";
export type Role = "viewer" | "approver" | "admin";

interface Identity {
  id: string;
  /** A token's label or a person's address. */
  name: string;
  /** The transport or client that the call came through. Clients name themselves, so this is only ever shown. */
  client?: string;
}

export type Caller =
  | (Identity & { kind: "token"; scope: TokenScope; connections: string[] | null })
  | (Identity & { kind: "person"; role: Role });

/** Who did something, as it is stored and shown. */
export type Actor = Identity & { kind: Caller["kind"] | "schedule" };

const byScope: Record<TokenScope, Permission[]> = {
  read: ["read"],
  write: ["read", "write"],
  admin: ["read", "write", "admin"],
};

const byRole: Record<Role, Permission[]> = {
  viewer: ["read"],
  approver: ["read", "write", "decide"],
  admin: ["read", "write", "admin", "decide", "govern"],
};

export function may(caller: Caller, permission: Permission): boolean {
  return (caller.kind === "token" ? byScope[caller.scope] : byRole[caller.role]).includes(permission);
}

/** The connections that a caller is limited to, or null if it may use all. */
export function connectionLimit(caller: Caller): string[] | null {
  return caller.kind === "token" ? caller.connections : null;
}

export function sees(caller: Caller, ...connections: string[]): boolean {
  const limit = connectionLimit(caller);
  return limit === null || connections.every((name) => limit.includes(name));
}

export function requirePermission(caller: Caller, permission: Permission, what: string): void {
  if (may(caller, permission)) return;
  if (caller.kind === "person") {
    throw new OperationError("forbidden", `The ${caller.role} role may not use ${what}.`, "Ask an admin.");
  }
  const next = may({ ...caller, scope: "admin" }, permission)
    ? `Use a token with the ${permission} scope.`
    : "Only a signed-in person can do this, on the page.";
  throw new OperationError("forbidden", `This token may not use ${what}.`, next);
}

export function actorOf({ kind, id, name, client }: Caller): Actor {
  return { kind, id, name, ...(client && { client }) };
}

export const actorView = z.object({ kind: z.string(), name: z.string(), client: z.string().optional() });
export type ActorView = z.infer<typeof actorView>;

/** An actor without its id, as callers see it. */
export function presentActor({ kind, name, client }: Actor): ActorView {
  return { kind, name, client };
}
