import { z } from "zod";

export interface ToolSchema {
  type?: string;
  description?: string;
  enum?: unknown[];
  properties?: Record<string, ToolSchema>;
  required?: string[];
  additionalProperties?: ToolSchema;
  items?: ToolSchema;
  anyOf?: ToolSchema[];
}

type JsonSchema = z.core.JSONSchema.JSONSchema;

/**
 * The shape of an input in the few keywords that every client takes, under draft-07 and 2020-12 alike. Bounds, patterns
 * and defaults are left out: an agent pays for them on every turn, and the error says so if it breaks one.
 */
export function toolSchema(input: z.ZodObject): ToolSchema {
  return {
    type: "object",
    properties: {},
    ...portable(z.toJSONSchema(input, { io: "input", unrepresentable: "any" })),
  };
}

function portable(schema: unknown): ToolSchema {
  if (typeof schema !== "object" || schema === null) return {};
  const { type, description, properties, required, additionalProperties, items, ...rest } = schema as JsonSchema;
  const choices = rest.enum ?? (rest.const === undefined ? undefined : [rest.const]);
  const union = rest.anyOf ?? rest.oneOf ?? (Array.isArray(type) ? type.map((each) => ({ type: each })) : undefined);
  const values = portable(additionalProperties);
  return {
    ...(typeof type === "string" && { type }),
    ...(description && { description }),
    // Gemini takes only strings as choices.
    ...(choices?.every((choice) => typeof choice === "string") && { enum: choices }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, portable(each)])),
    }),
    ...(required?.length && { required }),
    ...(Object.keys(values).length > 0 && { additionalProperties: values }),
    ...(type === "array" && { items: portable(items) }),
    ...(union && { anyOf: union.map(portable) }),
  };
}
