import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";

/** An error reply in Brevo's form. */
export class Refusal extends Error {
  readonly status: ContentfulStatusCode;
  readonly code: string;
  readonly metadata?: { duplicate_identifiers: string[] };

  constructor(status: ContentfulStatusCode, code: string, message: string, duplicates?: string[]) {
    super(message);
    this.status = status;
    this.code = code;
    if (duplicates) this.metadata = { duplicate_identifiers: duplicates };
  }
}

export function invalid(message: string): never {
  throw new Refusal(400, "invalid_parameter", message);
}

export function missing(what: string): never {
  throw new Refusal(404, "document_not_found", `${what} does not exist`);
}

export async function bodyOf<T extends z.ZodType>(c: Context, schema: T): Promise<z.output<T>> {
  const parsed = schema.safeParse(await c.req.json().catch(() => undefined));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  return invalid(`${issue?.path.join(".")}: ${issue?.message}`);
}

/** One page of `items`, which are given oldest first. Brevo sorts newest first unless asked. */
export function pageOf<T>(c: Context, items: T[], usual: number, most: number): T[] {
  const limit = Number(c.req.query("limit") ?? usual);
  const offset = Number(c.req.query("offset") ?? (Number(c.req.query("page") ?? 1) - 1) * limit);
  if (!(limit >= 0 && limit <= most && offset >= 0)) throw new Refusal(400, "out_of_range", "Invalid limit or offset");
  return (c.req.query("sort") === "asc" ? items : items.toReversed()).slice(offset, offset + limit);
}

/** Keeps the items whose time is strictly after the query parameter `name`, if there is one. */
export function after<T>(c: Context, name: string, items: T[], timeOf: (item: T) => unknown): T[] {
  const since = c.req.query(name);
  if (since === undefined) return items;
  if (!/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z$/.test(since)) invalid(`${name} is not a UTC date-time`);
  const instant = Date.parse(since);
  return items.filter((item) => Date.parse(String(timeOf(item))) > instant);
}
