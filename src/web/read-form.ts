import type { Context as HonoContext } from "hono";

/** A form's text fields. One that is absent, or is a file, reads as empty. */
export async function readForm(c: HonoContext) {
  const form = await c.req.formData().catch(() => new FormData());
  const all = (name: string) => form.getAll(name).filter((value) => typeof value === "string");
  return { all, text: (name: string) => all(name)[0] ?? "" };
}
