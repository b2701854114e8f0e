import {
  CLIENT_INFO_META_KEY,
  createMcpHandler,
  isLegacyRequest,
  ProtocolErrorCode,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { parseJsonInput } from "../access/json-input.ts";
import { type Bearer, clientLabel, scopesOfRole, TOKEN_PREFIX } from "../access/tokens.ts";
import { authenticate, bearerToken, challenge } from "../api/bearer.ts";
import { errorResponse, type TransportContext } from "../api/request.ts";
import { errorStatus, OperationError, publicError } from "../errors.ts";
import { may, type TokenScope } from "../security/caller.ts";
import { createServer } from "./server.ts";
import { findTool } from "./tools.ts";

/** Only revision 2025-03-26 has batches. One counts as a single request against the rate limit, so it is kept small. */
const MAX_BATCH = 10;

const MODERN = "2026-07-28";
const servers = new WeakMap<Request, Server>();
const modern = createMcpHandler(({ requestInfo }) => servers.get(requestInfo as Request) as Server);

/** What the transport reads of a message before the SDK has checked it. */
interface Message {
  method?: unknown;
  params?: { name?: unknown; arguments?: unknown; _meta?: { [CLIENT_INFO_META_KEY]?: { name?: unknown } } };
}

/** `POST /mcp`, for revision 2026-07-28 and the 2025 revisions alike. Each request gets a server of its own. */
export async function serveMcp(c: TransportContext): Promise<Response> {
  const bearer = await authenticate(c, "/mcp");
  if (bearer instanceof Response) return bearer;
  if (c.req.method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });

  let message: Message | null;
  try {
    message = readMessage(await c.req.text());
  } catch (error) {
    const data = publicError(error);
    const code = data.code === "invalid_input" ? ProtocolErrorCode.ParseError : ProtocolErrorCode.InvalidRequest;
    const body = { jsonrpc: "2.0", id: null, error: { code, message: data.message, data } };
    return Response.json(body, { status: errorStatus[data.code] });
  }
  const stepUp = scopeChallenge(c, bearer, message);
  if (stepUp) return stepUp;

  const client = clientLabel(message?.params?._meta?.[CLIENT_INFO_META_KEY]?.name) ?? "MCP";
  const context = { services: c.var.services, origin: c.var.origin, caller: { ...bearer.caller, client } };
  const server = createServer(bearer, context);
  // The handler classifies requests itself, so one that names the new revision skips our own check.
  if (c.req.header("mcp-protocol-version") !== MODERN && (await isLegacyRequest(c.req.raw, message))) {
    return serveLegacy(server, c.req.raw, message);
  }
  servers.set(c.req.raw, server);
  return modern.fetch(c.req.raw, { parsedBody: message });
}

function readMessage(text: string): Message | null {
  const message = parseJsonInput(text) as Message | null;
  if (Array.isArray(message) && message.length > MAX_BATCH) {
    throw new OperationError("limit_exceeded", `A batch holds at most ${MAX_BATCH} messages.`, "Send them one by one.");
  }
  if (typeof message?.params?.arguments === "string") {
    message.params.arguments = parseJsonInput(message.params.arguments, "arguments");
  }
  return message;
}

/** The SDK's own fallback answers with an event stream. Plain JSON is as conformant and cheaper at both ends. */
async function serveLegacy(server: Server, request: Request, parsedBody: unknown): Promise<Response> {
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  // The transport insists that a client accept event streams, though it will be sent none.
  const headers = new Headers(request.headers);
  headers.set("accept", "application/json, text/event-stream");
  try {
    return await transport.handleRequest(new Request(request.url, { method: "POST", headers }), { parsedBody });
  } finally {
    await server.close();
  }
}

/** A 403 makes an OAuth client ask its person for more. Where that cannot help, the tool's own error explains. */
function scopeChallenge(c: TransportContext, bearer: Bearer, message: Message | null): Response | undefined {
  const needs = message?.method === "tools/call" && findTool(message.params?.name, c.env)?.operation.needs;
  if (!needs || may(bearer.caller, needs) || bearerToken(c.req.raw)?.startsWith(TOKEN_PREFIX)) return undefined;
  const scope = needs as TokenScope;
  if (!scopesOfRole(bearer.role).includes(scope)) return undefined;
  const error = new OperationError("forbidden", `This tool needs the ${scope} scope.`, "Sign in again and allow it.");
  return errorResponse(error, challenge(c, "/mcp", scope, "insufficient_scope"));
}
