import type { Tool } from "@modelcontextprotocol/server";
import { parseJsonInput } from "../access/json-input.ts";
import type { Bearer } from "../access/tokens.ts";
import type { Env } from "../env.ts";
import { exists, reachesTokens } from "../operations/catalogue.ts";
import type { Operation } from "../operations/operation.ts";
import { operations } from "../operations/registry.ts";
import { may } from "../security/caller.ts";
import { type ToolSchema, toolSchema } from "./schema.ts";

export interface ToolEntry {
  operation: Operation;
  schema: ToolSchema;
  tool: Tool;
}

/** Several clients hide every tool if one name has a dot. */
export function toolName(id: string): string {
  return id.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`).replaceAll(".", "_");
}

/** Built once for each isolate, when the first MCP request loads this module. */
const table: ToolEntry[] = operations
  .filter((operation) => operation.mcp !== false && reachesTokens(operation))
  .map((operation) => {
    const { id, title, description, hints } = operation;
    const schema = toolSchema(operation.input);
    const annotations = {
      readOnlyHint: hints.readOnly,
      destructiveHint: hints.destructive,
      idempotentHint: hints.idempotent,
      openWorldHint: hints.openWorld,
    };
    const tool = { name: toolName(id), title, description, inputSchema: schema as Tool["inputSchema"], annotations };
    return { operation, schema, tool };
  });

export function listTools({ caller, connectors }: Pick<Bearer, "caller" | "connectors">, env: Env): Tool[] {
  return table
    .filter(({ operation }) => may(caller, operation.needs) && exists(operation, env))
    .filter(({ operation }) => !operation.connector || connectors.includes(operation.connector))
    .map(({ tool }) => tool);
}

/** By its name, or by the operation's dotted id. */
export function findTool(name: unknown, env: Env): ToolEntry | undefined {
  return table.find(({ tool, operation }) => (tool.name === name || operation.id === name) && exists(operation, env));
}

const JSON_START = /^\s*([[{"]|-?\d|(true|false|null)\s*$)/;

/** Undoes two habits of clients: sending an object, list or number as JSON text, and null for what they leave out. */
export function readArguments(given: Record<string, unknown>, schema: ToolSchema): Record<string, unknown> {
  const entries = Object.entries(given).filter(([name, value]) => value !== null || schema.required?.includes(name));
  return Object.fromEntries(
    entries.map(([name, value]) => {
      const type = schema.properties?.[name]?.type;
      // Other text, such as SQL for a `where`, is left to the schema, whose error gives the right form.
      const encoded = typeof value === "string" && type && type !== "string" && JSON_START.test(value);
      return [name, encoded ? parseJsonInput(value, name) : value];
    }),
  );
}
