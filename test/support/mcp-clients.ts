// @ts-nocheck: tests carry no annotations, and bench/, which is checked, imports this file.
import { Client as ClientV2, StreamableHTTPClientTransport as TransportV2 } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

/** Connects, and adds `call(tool, input)`: the structured result, or a thrown error with its `code`. */
async function connect(client, Transport, local, token) {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new Transport(new URL("/mcp", local.url), { requestInit }));
  return Object.assign(client, {
    async call(name, input = {}) {
      const result = await client.callTool({ name, arguments: input });
      if (!result.isError) return result.structuredContent;
      const { text } = result.content[0];
      throw Object.assign(new Error(`${name}: ${text}`), JSON.parse(text).error);
    },
  });
}

/** Version 1 of the SDK, which speaks the 2025 revisions. */
export function connectV1(local, token = local.agentToken) {
  return connect(new ClientV1({ name: "client-v1", version: "1.0.0" }), TransportV1, local, token);
}

/** Version 2, held to revision 2026-07-28. */
export function connectV2(local, token = local.agentToken) {
  const options = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
  return connect(new ClientV2({ name: "client-v2", version: "2.0.0" }, options), TransportV2, local, token);
}
