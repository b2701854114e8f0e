import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { ObjectType } from "./properties.ts";

export const OBJECTS = "/crm/objects/2026-09/:type{(?:contacts|companies|deals)}";
export const typeIn = (request: { param(name: "type"): string }) => request.param("type") as ObjectType;

export interface Problem {
  category: string;
  message: string;
  context?: Record<string, string[]>;
  errors?: { message: string; code?: string; context: Record<string, string[]> }[];
  policyName?: string;
}

export function refusal(status: ContentfulStatusCode, problem: Problem): HTTPException {
  return new HTTPException(status, { res: Response.json({ status: "error", ...problem }, { status }) });
}

export const invalid = (message: string) => refusal(400, { category: "VALIDATION_ERROR", message });

export function requireBatch(ids: (string | undefined)[]): void {
  if (ids.length > 100) throw invalid("A batch takes at most 100 inputs.");
  const named = ids.flatMap((id) => id?.toLowerCase() ?? []);
  if (new Set(named).size < named.length) throw invalid("Duplicate IDs found in batch input");
}

/** Results are never in the order of the inputs, and a 207 is `ok` to `fetch`. */
export function batchResponse(results: object[], problems: Problem[], status = 200): Response {
  const errors = problems.map((problem) => ({ status: "error", ...problem }));
  const partial = errors.length > 0 && { errors, numErrors: errors.length };
  return Response.json(
    { status: "COMPLETE", results: results.toReversed(), ...partial },
    { status: partial ? 207 : status },
  );
}

export const notFound = (ids: string[]): Problem => ({
  category: "OBJECT_NOT_FOUND",
  message: "Could not get some objects, they may be deleted or not exist.",
  context: { ids },
});
