import { OAuthAuthorizationServer, OAuthError } from "@cloudflare/workers-oauth-provider";
import { and, eq, isNull } from "drizzle-orm";
import type { Env } from "../env.ts";
import type { Services } from "../services.ts";
import { tokens } from "../state/schema/access.ts";
import { type Bearer, findBearer, highestOf, isLive, scopesUpTo, tokenScopes } from "./tokens.ts";

/** A grant ends when its client has not refreshed it for this long. */
const IDLE_SECONDS = 30 * 86_400;
const LONGEST_KV_KEY = 512;

/**
 * This is all that the OAuth provider stores for us. KV is eventually consistent, so a grant's scope and revocation are
 * read from D1.
 */
export interface GrantProps {
  tokenId: string;
}

/** The OAuth server of one origin, and the bindings to call it with. */
export function createOAuth(services: Services, origin: string) {
  const server = new OAuthAuthorizationServer<Env>({
    issuer: origin,
    resources: [`${origin}/mcp`, `${origin}/api`],
    defaultResource: `${origin}/mcp`,
    clientRegistrationEndpoint: `${origin}/oauth/register`,
    clientIdMetadataDocumentEnabled: true,
    // Cursor's desktop app may come back through `cursor://`.
    allowPrivateUseRedirectUris: true,
    scopesSupported: [...tokenScopes],
    refreshTokenTTL: IDLE_SECONDS,
    refreshTokenIdleTTL: IDLE_SECONDS,
    tokenExchangeCallback: ({ grantType, grantId, props }) =>
      extendGrant(services, props, grantId, grantType === "authorization_code"),
    onError: ({ code }) => services.log({ event: "oauth", outcome: code }),
  });
  return { server, env: { ...services.env, OAUTH_KV: mirrorRevocations(services) } };
}

/**
 * This is checked in D1, because KV cannot guarantee that a code works once or that a revocation takes effect
 * immediately.
 */
async function extendGrant({ db, now }: Services, { tokenId }: GrantProps, grantId: string, first: boolean) {
  const extended = await db
    .update(tokens)
    .set({ grantId, expiresAt: now() + IDLE_SECONDS * 1000 })
    .where(and(eq(tokens.id, tokenId), isLive(now()), first ? isNull(tokens.grantId) : undefined))
    .returning({ id: tokens.id });
  if (extended.length === 0) throw new OAuthError("invalid_grant", { description: "This grant has ended." });
  return undefined;
}

/**
 * The provider revokes by deleting `grant:<person>:<grant>` or `token:<person>:<grant>:<token>` from KV: when a client
 * signs out or signs in again, and when a code is replayed. It has no hook for that, so we intercept the deletion and
 * repeat it in D1.
 */
function mirrorRevocations({ env, db, now }: Services): KVNamespace {
  const kv = env.OAUTH_KV;
  const mirrored: Pick<KVNamespace, "get" | "put" | "list" | "delete"> = {
    // Keys are built from what clients send, and KV throws on one that is too long to exist.
    get: (async (key: string, options: KVNamespaceGetOptions<"json">) =>
      Buffer.byteLength(key) > LONGEST_KV_KEY ? null : kv.get(key, options)) as KVNamespace["get"],
    put: kv.put.bind(kv),
    list: kv.list.bind(kv),
    async delete(key) {
      const grantId = /^(?:grant|token):[^:]+:([^:]+)/.exec(key)?.[1];
      if (grantId) {
        const live = and(eq(tokens.grantId, grantId), isLive(now()));
        await db.update(tokens).set({ revokedAt: now() }).where(live);
      }
      await kv.delete(key);
    },
  };
  return mirrored as KVNamespace;
}

/** The bearer of an access token, which may have been asked for with less than its grant allows. */
export async function findGrant(
  services: Services,
  origin: string,
  resource: string,
  token: string,
): Promise<Bearer | undefined> {
  const { server, env } = createOAuth(services, origin);
  const valid = await server.validateToken<GrantProps>(origin + resource, token, env);
  const bearer = valid && (await findBearer(services, "id", valid.props.tokenId));
  if (!valid || !bearer) return undefined;
  const asked = scopesUpTo(highestOf(valid.scope) ?? "read");
  const scope = highestOf(scopesUpTo(bearer.caller.scope).filter((each) => asked.includes(each))) ?? "read";
  return { ...bearer, caller: { ...bearer.caller, scope } };
}

/** Clients add a slash to the resource, or name the bare origin. The provider compares exactly. */
export function canonicalResource(parameters: URLSearchParams, origin: string): URLSearchParams {
  const canonical = (resource: string) => (resource.replace(/\/$/, "") === origin ? `${origin}/mcp` : resource);
  return new URLSearchParams(
    [...parameters].map(([name, value]) => [name, name === "resource" ? canonical(value).replace(/\/$/, "") : value]),
  );
}
