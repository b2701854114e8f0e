import type { MiddlewareHandler } from "hono";
import { signedInPerson } from "../../access/sign-in.ts";
import { OperationError } from "../../errors.ts";
import type { AccountEnv } from "./forms.tsx";

const reads = (method: string) => method === "GET" || method === "HEAD";

const foreignPost = () =>
  new OperationError(
    "forbidden",
    "Only a form on one of Countersign's own pages can do this.",
    "Open the page in a browser, sign in, and use its buttons.",
  );

/** Browsers name the origin of every form that they send. */
export const refuseOtherSites: MiddlewareHandler<AccountEnv> = (c, next) => {
  if (!reads(c.req.method) && (c.req.header("origin") ?? c.var.origin) !== c.var.origin) throw foreignPost();
  return next();
};

/** Leaves the signed-in person's `Context` for the page. A token is never looked at here. */
export const requirePerson: MiddlewareHandler<AccountEnv> = async (c, next) => {
  const { services, origin } = c.var;
  const writes = !reads(c.req.method);
  if (writes && c.req.header("origin") !== origin) throw foreignPost();
  const caller = await signedInPerson(services, c.req.raw);
  if (caller) {
    c.set("person", caller);
    c.set("context", { services, origin, caller });
    return next();
  }
  if (writes && c.req.header("authorization")) throw foreignPost();
  // A form's own address may not be a page, so the way back is the page that held the form.
  const back = writes ? localPath(c.req.header("referer"), origin) : localPath(c.req.url, origin);
  return c.redirect(signInPath(back), 303);
};

function signInPath(back: string): string {
  return back === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next: back })}`;
}

/** `address` as a path of this site, or the inbox if it leads anywhere else. */
export function localPath(address: string | undefined, origin: string): string {
  const url = URL.parse(address || "/", origin);
  return url?.origin === origin && /^\/(?!\/)/.test(url.pathname) ? url.pathname + url.search : "/";
}
