// An MCP client that counts what would enter a model's context.
import { getEncoding } from "js-tiktoken";
import { connectV2 } from "../../test/support/mcp-clients.ts";

export const ENCODING = "o200k_base";
const encoding = getEncoding(ENCODING);
export const tokensIn = (text: string) => encoding.encode(text).length;

export type Row = Record<string, unknown>;

export interface Agent {
  /** The result's text, parsed. A solver learns about the data in no other way. */
  call<Result = Row>(tool: string, input?: object): Promise<Result>;
}

export interface Cost {
  /** The tool of each call, in order. */
  calls: string[];
  /** The server's instructions, and each tool's name, description and input schema. */
  definitions: number;
  /** Each call's tool, arguments and result. */
  work: number;
}

export async function connectAgent(url: string, token: string, trace?: (line: string) => void) {
  const client = await connectV2({ url }, token);
  const { tools } = (await client.listTools()) as { tools: Row[] };
  const shown = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const definitions = tokensIn(client.getInstructions() ?? "") + tokensIn(JSON.stringify(shown));
  const cost: Cost = { calls: [], definitions, work: 0 };
  const agent: Agent = {
    async call(name, input = {}) {
      const { content, isError } = await client.callTool({ name, arguments: input }, { timeout: 180_000 });
      const [asked, { text }] = [`${name} ${JSON.stringify(input)}`, content[0]];
      const tokens = tokensIn(asked) + tokensIn(text);
      cost.calls.push(name);
      cost.work += tokens;
      trace?.(`${String(tokens).padStart(8)}  ${asked.slice(0, 300)}\n          ${text.slice(0, 600)}`);
      if (isError) throw new Error(`${name} was refused: ${text}`);
      return JSON.parse(text);
    },
  };
  return { agent, cost, close: () => client.close() };
}
