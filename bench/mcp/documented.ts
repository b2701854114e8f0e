// The Worker that the MCP transport is measured against: the same tools, token check and handlers, served as the SDK's
// documentation shows. `/mcp` builds its schemas for each request, as that does; `/hoisted` builds them once.
// `/bare` has no protocol at all, only the token check and the operation, and so shows the best ratio there can be.
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { findBearer } from "../../src/access/tokens.ts";
import { bearerToken } from "../../src/api/bearer.ts";
import type { Env } from "../../src/env.ts";
import { toolResult } from "../../src/mcp/result.ts";
import { findTool, listTools, type ToolEntry } from "../../src/mcp/tools.ts";
import { invoke } from "../../src/operations/operation.ts";
import { hashSecret } from "../../src/security/secrets.ts";
import { createServices } from "../../src/services.ts";

export { ConnectionObject, SyncObject } from "../../src/worker.ts";

/** Constructs each node of a schema again, as evaluating its `z.object({...})` would. */
function rebuilt<T>(part: T): T {
  if (part instanceof z.ZodType) return part.clone(rebuilt({ ...part.def }));
  if (Array.isArray(part)) return part.map(rebuilt) as T;
  if (typeof part !== "object" || part === null || Object.getPrototypeOf(part) !== Object.prototype) return part;
  return Object.fromEntries(Object.entries(part).map(([name, value]) => [name, rebuilt(value)])) as T;
}

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const services = createServices(env);
    const bearer = await findBearer(services, "hash", hashSecret(bearerToken(request) ?? ""));
    if (!bearer) return new Response(null, { status: 401 });
    const { origin, pathname } = new URL(request.url);
    const context = { services, origin, caller: bearer.caller };

    if (pathname === "/bare") {
      const called = findTool((await request.json<{ params: { name?: string } }>()).params.name, env);
      return Response.json({ result: called ? await invoke(called.operation, {}, context) : listTools(bearer, env) });
    }

    const handler = createMcpHandler(() => {
      const server = new McpServer({ name: "documented", version: "1.0.0" });
      for (const { name, title, description, annotations } of listTools(bearer, env)) {
        const { operation } = findTool(name, env) as ToolEntry;
        const inputSchema = pathname === "/hoisted" ? operation.input : rebuilt(operation.input);
        server.registerTool(name, { title, description, annotations, inputSchema }, async (input) =>
          toolResult(await invoke(operation, input, context)),
        );
      }
      return server;
    });
    return handler.fetch(request);
  },
};
