import type { MiddlewareHandler } from "hono";

export const contentPolicy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "frame-src 'self'",
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join("; ");

const defaults = {
  "Content-Security-Policy": contentPolicy,
  "X-Frame-Options": "DENY",
  "Cache-Control": "no-store",
  // Under `no-referrer` a browser sends `Origin: null` with a form, and no decision would pass the origin check.
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "Cross-Origin-Resource-Policy": "same-origin",
  "X-Robots-Tag": "noindex",
};

/** A header that a page has set itself is left as it is. */
export const securityHeaders: MiddlewareHandler = async (c, next) => {
  await next();
  for (const [name, value] of Object.entries(defaults)) {
    if (!c.res.headers.has(name)) c.header(name, value);
  }
};

/**
 * For an email that an agent wrote. It keeps its own styles, and has no origin, script, form or network, also when
 * its address is opened outside the frame.
 */
export const messageHeaders = {
  "Content-Security-Policy":
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'",
  "X-Frame-Options": "SAMEORIGIN",
  "X-DNS-Prefetch-Control": "off",
};
