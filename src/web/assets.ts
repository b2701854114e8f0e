import { createHash } from "node:crypto";
import { Hono } from "hono";
import approval from "./assets/approval.css";
import base from "./assets/base.css";
import editorCode from "./assets/editor.browser.js";
import editor from "./assets/editor.css";
import forms from "./assets/forms.css";
import layout from "./assets/layout.css";
import lists from "./assets/lists.css";
import script from "./assets/page.browser.js";
import parts from "./assets/parts.css";
import { iconPaths } from "./design/icon.tsx";

/** The address holds a digest of the content, so it can be cached for good. */
function asset(extension: string, type: string, text: string) {
  const version = createHash("sha256").update(text).digest("hex").slice(0, 12);
  return { path: `/assets/${version}.${extension}`, type: `${type}; charset=utf-8`, text };
}

export const stylesheet = asset("css", "text/css", [base, layout, forms, parts, approval, lists, editor].join("\n"));
export const pageScript = asset("js", "text/javascript", script);
export const editorScript = asset("js", "text/javascript", editorCode);
export const favicon = asset(
  "svg",
  "image/svg+xml",
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-3 -3 30 30"><rect x="-3" y="-3" width="30" height="30" rx="8" fill="#2440b3"/><path d="${iconPaths.signature}" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round"/></svg>`,
);

export const assets = new Hono();
for (const { path, type, text } of [stylesheet, pageScript, editorScript, favicon]) {
  assets.get(path, (c) =>
    c.body(text, 200, {
      "Content-Type": type,
      "Cache-Control": "public, max-age=31536000, immutable",
      "X-Content-Type-Options": "nosniff",
    }),
  );
}
