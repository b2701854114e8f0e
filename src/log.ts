import { OperationError } from "./errors.ts";

/** Names, ids, codes and counts only. A field value, a secret or a provider's words never belong here. */
export type LogLine = { event: string } & Record<string, string | number | boolean | undefined>;

export function writeLog(line: LogLine): void {
  console.log(JSON.stringify(line));
}

/** What may be logged of an error: its code, or for a fault its class and place, but never its message. */
export function errorFacts(error: unknown): { outcome: string; fault?: string } {
  if (error instanceof OperationError) return { outcome: error.code };
  if (!(error instanceof Error)) return { outcome: "internal" };
  const frames = (error.stack ?? "").replace(error.message, "").split("\n").slice(1, 5);
  return { outcome: "internal", fault: [error.name, ...frames.map((frame) => frame.trim())].join(" ") };
}
