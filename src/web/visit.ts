import type { Context as HonoContext } from "hono";
import { createContext, useContext } from "hono/jsx";
import { may, type Permission } from "../access/caller.ts";
import type { Context } from "../operations/operation.ts";

/** What the sign-in middleware leaves for a page: the context of the person who is signed in. */
export interface PageEnv {
  Variables: { context: Context };
}

export type Visit = HonoContext<PageEnv>;

export const CurrentVisit = createContext<Visit | null>(null);

export function useVisit(): Visit {
  const visit = useContext(CurrentVisit);
  if (!visit) throw new Error("This component is rendered only through showPage or showFragment.");
  return visit;
}

/** For leaving out a control that would be refused. The operation makes the real check. */
export const useMay = (permission: Permission) => may(useVisit().var.context.caller, permission);

export const useNow = () => useVisit().var.context.services.now();

/** A page number that makes no sense is the first page. */
export function pageNumber(c: Visit): number {
  const page = Number(c.req.query("page"));
  return Number.isSafeInteger(page) && page > 1 ? page : 1;
}

/** A posted form. A field that is empty counts as not given. */
export async function postedForm(c: Visit) {
  const body = await c.req.parseBody({ all: true });
  const all = (name: string) =>
    [body[name]].flat().filter((value) => typeof value === "string" && value !== "") as string[];
  return { all, one: (name: string) => all(name)[0] };
}
export type PostedForm = Awaited<ReturnType<typeof postedForm>>;
