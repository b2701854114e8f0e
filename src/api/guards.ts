import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import { admitRequest, MAX_BODY_BYTES } from "../access/limits.ts";
import { OperationError } from "../errors.ts";
import { secretFault } from "../security/secrets.ts";
import { migrate } from "../state/migrate.ts";
import type { TransportContext, TransportEnv } from "./request.ts";

const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/** Hosted clients that may name themselves in `Origin`. */
const CLIENT_ORIGINS = ["claude.ai", "claude.com", "chatgpt.com", "www.cursor.com", "vscode.dev"].map(
  (host) => `https://${host}`,
);

/** Every request passes through this middleware first. */
export const admit: MiddlewareHandler<TransportEnv> = async (c, next) => {
  const fault = secretFault(c.env);
  if (fault) return c.text(`${fault}\n`, 503);
  const { services } = c.var;
  const url = new URL(c.req.url);
  // Cloudflare routes by Host, so there it is always ours. On loopback, another name is DNS rebinding.
  if (services.local && !(LOOPBACK.test(url.host) && LOOPBACK.test(c.req.header("host") ?? url.host))) {
    throw new OperationError("forbidden", "Local mode answers only to localhost.", "Use the address that it printed.");
  }
  if (!services.local && url.protocol === "http:" && !LOOPBACK.test(url.host)) {
    return c.redirect(url.href.replace("http:", "https:"), 308);
  }
  admitRequest(c.req.raw, c.env, services.now());
  await migrate(c.env.DB);
  return next();
};

export const limitBody = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  async onError(c) {
    // Without Cloudflare in front, a client that is still sending would see a broken pipe and never this error.
    const { body } = c.req.raw;
    if (c.var.services.local && !body?.locked) await body?.pipeTo(new WritableStream());
    throw new OperationError("limit_exceeded", `A request holds at most ${MAX_BODY_BYTES} bytes.`, "Send it in parts.");
  },
});

const allowBrowser = cors({ origin: (origin) => origin, exposeHeaders: ["www-authenticate", "retry-after"] });

/** For the transports that take a token: a request from a web page must come from one that we know. */
export const checkOrigin: MiddlewareHandler<TransportEnv> = (c, next) => {
  const origin = c.req.header("origin");
  if (origin === undefined) return next();
  if (isKnown(c, origin)) return allowBrowser(c, next);
  throw new OperationError("forbidden", "Requests from this origin are not allowed.", "Add it to ALLOWED_ORIGINS.");
};

function isKnown(c: TransportContext, origin: string): boolean {
  const listed = c.env.ALLOWED_ORIGINS?.match(/[^\s,]+/g) ?? [];
  if ([c.var.origin, ...CLIENT_ORIGINS, ...listed].includes(origin)) return true;
  return c.var.services.local && LOOPBACK.test(URL.parse(origin)?.host ?? "");
}
