import { OperationError } from "../errors.ts";

const MAX_DEPTH = 32;

/** Parses a caller's JSON, and refuses nesting that the code behind the transport would have to recurse through. */
export function parseJsonInput(text: string, what = "The body"): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new OperationError("invalid_input", `${what} is not valid JSON.`, "Send one JSON object.");
  }
  if (deeperThan(value, MAX_DEPTH)) {
    throw new OperationError("limit_exceeded", `${what} nests more than ${MAX_DEPTH} levels deep.`, "Flatten it.");
  }
  return value;
}

function deeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => deeperThan(item, levels - 1));
}

/** Reading JSON has rounded such a number, so it may name another record than the caller meant. */
export function requireExactNumbers(value: unknown, path: string[] = []): void {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    const message = `${path.join(".")}: this number is too large to keep exact.`;
    throw new OperationError("invalid_input", message, "Put it in quotes.");
  }
  if (typeof value !== "object" || value === null) return;
  for (const [name, item] of Object.entries(value)) requireExactNumbers(item, [...path, name]);
}
