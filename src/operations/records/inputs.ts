import { z } from "zod";
import { OperationError } from "../../errors.ts";
import { type Caller, connectionLimit } from "../../security/caller.ts";

export const personMatch = z.string().max(1000).describe("Email or +phone");

export function requireEveryConnection(caller: Caller): void {
  if (!connectionLimit(caller)) return;
  const message = "An erasure reaches every sync, and this token is limited to some connections.";
  throw new OperationError("forbidden", message, "Use a token with no such limit.");
}
