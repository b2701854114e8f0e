/**
 * Undefined if it is not JSON. An integer too large for a double stays exact, as a string. The reviver is slow, so it
 * runs only where needed.
 */
export function parseJson(text: string): unknown {
  const exact = (_: string, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")
      ? context?.source
      : value;
  try {
    return JSON.parse(text, /(^|[:,[])\s*-?\d{16}/.test(text) ? exact : undefined);
  } catch {
    return undefined;
  }
}
