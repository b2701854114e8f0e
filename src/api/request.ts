import type { Context as HonoContext, MiddlewareHandler } from "hono";
import { RateLimited } from "../access/limits.ts";
import type { Env } from "../env.ts";
import { errorStatus, publicError } from "../errors.ts";
import { createServices, type Services } from "../services.ts";

/** What every transport is given. `origin` is the address under which this request reached us. */
export type TransportEnv = { Bindings: Env; Variables: { services: Services; origin: string } };
export type TransportContext = HonoContext<TransportEnv>;

export const provideServices: MiddlewareHandler<TransportEnv> = (c, next) => {
  c.set("services", createServices(c.env));
  c.set("origin", new URL(c.req.url).origin);
  return next();
};

export function errorResponse(error: unknown, headers: Record<string, string> = {}): Response {
  const body = publicError(error);
  const wait = error instanceof RateLimited && { "retry-after": String(error.seconds) };
  return Response.json({ error: body }, { status: errorStatus[body.code], headers: { ...headers, ...wait } });
}
