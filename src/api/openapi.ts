import { z } from "zod";
import { version } from "../../package.json";
import { errorStatus } from "../errors.ts";
import { operationsOf, reachesTokens } from "../operations/catalogue.ts";
import type { Operation } from "../operations/operation.ts";
import type { TransportContext } from "./request.ts";

const refusal = z.object({
  error: z.object({ code: z.enum(Object.keys(errorStatus)), message: z.string(), next: z.string().optional() }),
});

function json(shape: z.ZodType, io: "input" | "output") {
  const { $schema: _, ...schema } = z.toJSONSchema(shape, { io, unrepresentable: "any" });
  return { "application/json": { schema } };
}

function pathItem({ id, title, description, needs, input, output }: Operation) {
  const post = {
    operationId: id,
    summary: title,
    description,
    tags: id.split(".", 1),
    security: [{ token: [needs] }],
    requestBody: { required: true, content: json(input, "input") },
    responses: {
      200: { description: "The result.", content: json(output, "output") },
      default: { $ref: "#/components/responses/refusal" },
    },
  };
  return [`/api/${id}`, { post }];
}

/** It describes the code and none of the installation's data, so it needs no token. */
export function serveOpenApi(c: TransportContext): Response {
  return c.json({
    openapi: "3.1.0",
    info: { title: "Countersign", version },
    servers: [{ url: c.var.origin }],
    paths: Object.fromEntries(operationsOf(c.env).filter(reachesTokens).map(pathItem)),
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: { refusal: { description: "The cause, and what to do next.", content: json(refusal, "output") } },
    },
  });
}
