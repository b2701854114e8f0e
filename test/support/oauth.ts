import { createHash, randomBytes } from "node:crypto";

/** The steps of an OAuth client, written out. `send(path, init)` reaches the Worker and follows no redirect. */
export function oauthClient(send, origin) {
  const tokenRequest = async (fields) => {
    const response = await send("/oauth/token", { method: "POST", body: new URLSearchParams(fields) });
    return { status: response.status, ...(await response.json().catch(() => ({}))) };
  };
  return {
    async register(redirectUris, name = "Test app") {
      const body = JSON.stringify({
        client_name: name,
        redirect_uris: redirectUris,
        token_endpoint_auth_method: "none",
        grant_types: ["authorization_code", "refresh_token"],
      });
      const headers = { "content-type": "application/json" };
      return (await (await send("/oauth/register", { method: "POST", headers, body })).json()).client_id;
    },

    /** The consent page's path, and what the client does with the address that it is sent back to. */
    begin(clientId, redirectUri, overrides = {}) {
      const verifier = randomBytes(32).toString("base64url");
      const shared = {
        client_id: clientId,
        redirect_uri: redirectUri,
        resource: overrides.resource ?? `${origin}/mcp`,
      };
      const query = new URLSearchParams({
        ...shared,
        response_type: "code",
        state: "the-state",
        scope: "read write",
        code_challenge: createHash("sha256").update(verifier).digest("base64url"),
        code_challenge_method: "S256",
        ...overrides,
      });
      const redeem = (callback, fields = {}) => {
        const code = new URL(callback).searchParams.get("code");
        return tokenRequest({ ...shared, grant_type: "authorization_code", code, code_verifier: verifier, ...fields });
      };
      return { path: `/authorize?${query}`, redeem };
    },

    refresh: (clientId, token, fields = {}) =>
      tokenRequest({ grant_type: "refresh_token", client_id: clientId, refresh_token: token, ...fields }),
    revoke: (clientId, token) => tokenRequest({ client_id: clientId, token }),
  };
}
