import type { Context as HonoContext } from "hono";
import type { Context } from "../operations/operation.ts";

/** What the sign-in middleware leaves for a page: the context of the person who is signed in. */
export interface PageEnv {
  Variables: { context: Context };
}

export type Visit = HonoContext<PageEnv>;
