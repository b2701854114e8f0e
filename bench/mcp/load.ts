import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";

const IN_FLIGHT = 16;

export interface Exchange {
  revision: "2026-07-28" | "2025-11-25";
  method: "tools/list" | "tools/call";
  tool?: string;
}

function wire({ revision, method, tool }: Exchange, token: string) {
  const modern = revision === "2026-07-28";
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": revision,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const params = { ...(tool && { name: tool, arguments: {} }), ...(modern && { _meta }) };
  const headers = {
    authorization: `Bearer ${token}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-protocol-version": revision,
    ...(modern && { "mcp-method": method, ...(tool && { "mcp-name": tool }) }),
  };
  return { headers, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) };
}

/** Requests answered each second, over `ms`. Any answer that is not a result ends the benchmark. */
export async function requestsPerSecond(url: URL, token: string, exchange: Exchange, ms: number): Promise<number> {
  const agent = new Agent({ keepAlive: true });
  const { headers, body } = wire(exchange, token);
  const start = performance.now();
  let answered = 0;
  const lane = async () => {
    while (performance.now() - start < ms) {
      const sent = request(url.href, { method: "POST", agent, headers }).end(body);
      const answer = await text(((await once(sent, "response")) as [IncomingMessage])[0]);
      if (!answer.includes('"result"') || answer.includes('"isError"')) throw new Error(`${url}: ${answer}`);
      answered++;
    }
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
  agent.destroy();
  return (answered * 1000) / (performance.now() - start);
}
