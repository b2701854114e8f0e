import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";

export const ACCOUNT_ID = "acct_1Example";

export function refusal(status: ContentfulStatusCode, message: string, code?: string, type = "invalid_request_error") {
  return new HTTPException(status, { res: Response.json({ error: { type, code, message } }, { status }) });
}

export const missing = (id: string, status: 400 | 404 = 404) =>
  refusal(status, `No such object: '${id}'`, "resource_missing");

/** The values of `name[]`, or of `name[0]`, `name[1]` and so on. */
export function listIn(params: URLSearchParams, name: string): string[] {
  return [...params].filter(([key]) => key.replace(/\[\d*\]$/, "") === name).map(([, value]) => value);
}

export function allowOnly(params: URLSearchParams, names: string[]): void {
  const unknown = [...params.keys()].find((key) => !names.includes(key.replace(/\[.*/, "")));
  if (unknown) throw refusal(400, `Received unknown parameter: ${unknown}`, "parameter_unknown");
}

/** One page of `items`, which are in the order in which Stripe lists them. */
export function pageOf<T extends { id?: string }>(items: T[], params: URLSearchParams, url: string, all = items) {
  const limit = Number(params.get("limit") ?? 10);
  if (!(limit >= 1 && limit <= 100)) throw refusal(400, "Invalid limit: must be between 1 and 100");
  const before = params.get("ending_before");
  const marker = before ?? params.get("starting_after");
  const place = all.findIndex(({ id }) => id === marker);
  if (marker && place < 0) throw missing(marker, 400);
  const side = new Set(before ? all.slice(0, place) : all.slice(place + 1));
  const rest = items.filter((item) => side.has(item));
  return {
    object: "list",
    url,
    data: before ? rest.slice(-limit) : rest.slice(0, limit),
    has_more: rest.length > limit,
  };
}

export function createdWithin(params: URLSearchParams) {
  const bound = (side: string, otherwise: number) => Number(params.get(`created[${side}]`) ?? otherwise);
  return ({ created }: { created: number }) => created >= bound("gte", 0) && created <= bound("lte", Infinity);
}
