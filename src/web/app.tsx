import { Hono } from "hono";
import { Heading, Layout } from "./design/layout.tsx";
import type { PageEnv } from "./visit.ts";

/** The pages of a signed-in person. They are mounted behind the security headers and the sign-in middleware. */
export const pages = new Hono<PageEnv>();

pages.get("/", (c) =>
  c.html(
    <Layout title="Inbox" section="Inbox" person={c.var.context.caller.name}>
      <Heading title="Inbox" />
    </Layout>,
  ),
);
