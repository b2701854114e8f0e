import { parseJsonInput, requireExactNumbers } from "../access/json-input.ts";
import type { Action } from "../connectors/contract/action.ts";
import { OperationError } from "../errors.ts";

/** Sealed and in base64, this much stays within D1's 2 MB row. */
const MAX_INPUT_BYTES = 1_300_000;

type Holder = Record<PropertyKey, unknown>;

export function requireStorable(json: string, next: string): void {
  if (Buffer.byteLength(json) > MAX_INPUT_BYTES)
    throw new OperationError("limit_exceeded", "input: it is over 1.3 MB.", next);
}

/** An action's input as it is stored: plain JSON, in which an object or list that came as JSON text is decoded. */
export function storedInput(action: Action, given: unknown): unknown {
  const text = JSON.stringify(given);
  requireStorable(text, "Split it into several proposals.");
  const input = parseJsonInput(text, "input") as Holder;
  // Only the schema knows where text is meant, so it is decoded only where the schema refuses text.
  for (const issue of action.input.safeParse(input).error?.issues ?? []) {
    const name = issue.path.at(-1);
    if (issue.code !== "invalid_type" || name === undefined) continue;
    const holder = issue.path
      .slice(0, -1)
      .reduce((value, step) => value?.[step] as Holder, input as Holder | undefined);
    const value = holder?.[name];
    if (holder && typeof value === "string" && /^\s*[[{]/.test(value)) {
      holder[name] = parseJsonInput(value, `input.${issue.path.join(".")}`);
    }
  }
  requireExactNumbers(input, ["input"]);
  return input;
}
