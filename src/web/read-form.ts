import type { Context as HonoContext } from "hono";

/**
 * A form's text fields. One that is absent, or is a file, reads as empty. A browser counts a line break as one
 * character and sends it as two, so each is turned back into the one that was typed.
 */
export async function readForm(c: HonoContext) {
  const form = await c.req.formData().catch(() => new FormData());
  const all = (name: string) =>
    form.getAll(name).flatMap((value) => (typeof value === "string" ? value.replaceAll("\r\n", "\n") : []));
  return { all, text: (name: string) => all(name)[0] ?? "" };
}
