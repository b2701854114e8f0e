import type { z } from "zod";
import type { Host } from "../contract/connector.ts";

/** A reply of another shape, such as a proxy's page or a cut-off body, is a fault and never an empty result. */
export function parseReply<T>(host: Host, schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw host.error({
    kind: "unavailable",
    reason: "unexpected_reply",
    summary: "its reply is not what the API describes.",
    next: "Check the connection's address and the provider's status, then try again.",
  });
}
