// Some inputs only name what they act on, such as a draft. A precondition makes the approval cover that thing as well.
import { createHash } from "node:crypto";
import { OperationError } from "../../errors.ts";

export function preconditionOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

/** Throws if there is a precondition and `value` no longer matches it. `what` begins a sentence. */
export function requirePrecondition(precondition: string | undefined, value: unknown, what: string): void {
  if (precondition === undefined || precondition === preconditionOf(value)) return;
  const next = "Propose it again, so that a person sees it as it is now.";
  throw new OperationError("conflict", `${what} has changed since this was proposed.`, next);
}
