import { type Bearer, findBearer, scopesUpTo, TOKEN_PREFIX } from "../access/tokens.ts";
import { OperationError } from "../errors.ts";
import type { TokenScope } from "../security/caller.ts";
import { hashSecret } from "../security/secrets.ts";
import { errorResponse, type TransportContext } from "./request.ts";

/** The two transports that take a bearer token. Each is an OAuth resource of its own. */
export type Resource = "/mcp" | "/api";

export function bearerToken(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
}

/** Who is calling, or the 401 that starts a client's sign-in. */
export async function authenticate(c: TransportContext, resource: Resource): Promise<Bearer | Response> {
  const token = bearerToken(c.req.raw);
  const bearer = token && (await lookUp(c, resource, token));
  if (bearer) {
    if (bearer.noteUse) c.executionCtx.waitUntil(bearer.noteUse());
    return bearer;
  }
  const error = new OperationError(
    "unauthenticated",
    token ? "This token is unknown, expired or revoked." : "This request has no bearer token.",
    `Sign in from your client, or make a token at ${c.var.origin}/settings and send it as "Authorization: Bearer <token>".`,
  );
  return errorResponse(error, challenge(c, resource, "write", token && "invalid_token"));
}

async function lookUp(c: TransportContext, resource: Resource, token: string): Promise<Bearer | undefined> {
  if (token.startsWith(TOKEN_PREFIX)) return findBearer(c.var.services, "hash", hashSecret(token));
  const { findGrant } = await import("../access/oauth.ts");
  return findGrant(c.var.services, c.var.origin, resource, token);
}

/** RFC 6750, with the pointer of RFC 9728. */
export function challenge(c: TransportContext, resource: Resource, scope: TokenScope, error?: string) {
  const parts = [
    ...(error ? [`error="${error}"`] : []),
    `scope="${scopesUpTo(scope).join(" ")}"`,
    `resource_metadata="${c.var.origin}/.well-known/oauth-protected-resource${resource}"`,
  ];
  return { "www-authenticate": `Bearer ${parts.join(", ")}` };
}
