// The baseline: any SQL, a tool for each Brevo endpoint, and every reply as the provider gave it.
import { createMcpHandler, Server, type Tool } from "@modelcontextprotocol/server";
import type { Sql } from "postgres";
import { z } from "zod";
import type { BrevoSimulator } from "../../../simulators/brevo/index.ts";
import { toolSchema } from "../../../src/mcp/schema.ts";
import { brevoTools } from "./brevo-tools.ts";

type Input = Record<string, unknown>;

interface PlainTool {
  description: string;
  input: z.ZodRawShape;
  run(input: Input): Promise<unknown>;
}

function postgresTools(sql: Sql): Record<string, PlainTool> {
  return {
    list_tables: {
      description: "Lists the database's tables and views.",
      input: {},
      run: () => sql`select table_name from information_schema.tables where table_schema = 'public' order by 1`,
    },
    describe_table: {
      description: "Lists a table's columns and their types.",
      input: { table: z.string() },
      run: ({ table }) => sql`
        select column_name, data_type from information_schema.columns
        where table_schema = 'public' and table_name = ${String(table)} order by ordinal_position`,
    },
    execute_sql: {
      description: "Runs any PostgreSQL statement, and gives its rows.",
      input: { sql: z.string() },
      run: (input) => sql.unsafe(String(input.sql)),
    },
  };
}

async function forward(brevo: BrevoSimulator, route: string, input: Input): Promise<unknown> {
  const [method, template = ""] = route.split(" ");
  const path = template.replace(/:(\w+)/g, (_, name) => encodeURIComponent(String(input[name])));
  const rest = Object.entries(input).filter(([name]) => !template.includes(`:${name}`));
  const query = rest.flatMap(([name, value]) => [value].flat().map((each) => [name, String(each)]));
  const headers = { "api-key": brevo.apiKey, "content-type": "application/json" };
  const address = `https://brevo.example/v3${path}`;
  const response = await brevo.fetch(
    method === "GET"
      ? new Request(`${address}?${new URLSearchParams(query)}`, { headers })
      : new Request(address, { method, headers, body: JSON.stringify(Object.fromEntries(rest)) }),
  );
  return JSON.parse((await response.text()) || "{}");
}

/** Its schemas pass through the same trimming as Countersign's, so that neither side pays for more keywords. */
export function createPlainServer(sql: Sql, brevo: () => BrevoSimulator) {
  const tools = postgresTools(sql);
  for (const [name, { route, ...declared }] of Object.entries(brevoTools)) {
    tools[name] = { ...declared, run: (input) => forward(brevo(), route, input) };
  }
  const listed = Object.entries(tools).map(([name, { description, input }]) => ({
    name,
    description,
    inputSchema: toolSchema(z.object(input)) as Tool["inputSchema"],
  }));
  return createMcpHandler(() => {
    const server = new Server({ name: "plain", version: "1.0.0" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: listed }));
    server.setRequestHandler("tools/call", async ({ params }) => {
      const { input, run } = tools[params.name] as PlainTool;
      const reply = await run(z.strictObject(input).parse(params.arguments));
      return { content: [{ type: "text", text: JSON.stringify(reply) }] };
    });
    return server;
  });
}
