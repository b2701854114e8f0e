import { OperationError } from "../../errors.ts";
import type { Condition } from "../../records/where.ts";

export function offsetOf(page: string | undefined): number {
  if (page === undefined || /^\d{1,9}$/.test(page)) return Number(page ?? 0);
  throw new OperationError("invalid_input", "page: it is not a page of this stream.", "Pass nextPage as it was given.");
}

/** Not every reply has a count, and without one a full page may have a successor. */
export function nextPageOf(
  asked: { limit: number; offset: number },
  given: number,
  count?: number,
): string | undefined {
  const end = asked.offset + given;
  return given > 0 && (count === undefined ? given >= asked.limit : end < count) ? String(end) : undefined;
}

/** A lower bound on the time `name`, for one of Brevo's "since" parameters. It is one second early, to be safe. */
export function sinceIn(where: Condition[], name: string): string | undefined {
  const found = where.find(({ field, op }) => field === name && (op === "gt" || op === "gte"));
  const time = Date.parse(String(found?.value));
  return time > 1000 ? new Date(time - 1000).toISOString() : undefined;
}
