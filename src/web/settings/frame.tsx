import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { Heading, Tabs } from "../design/layout.tsx";
import { Copyable, Notice } from "../design/parts.tsx";
import { type FormWork, type PageContext, type PageEnv, type PostedForm, postedForm } from "../page-context.ts";
import { type Outcome, showPage, submit } from "../respond.tsx";

const tabs = {
  People: "/settings",
  Tokens: "/settings/tokens",
  Clients: "/settings/clients",
  Webhook: "/settings/webhook",
  Undo: "/settings/undo",
  Audit: "/settings/audit",
};

interface Tab {
  name: keyof typeof tabs;
  /** `posted` is a form that was refused, so that what was typed is not lost. */
  content(c: PageContext, posted?: PostedForm): Promise<Child>;
  /** What its forms do, by their `intent`. `show` gives the tab with a notice on top. */
  forms?(c: PageContext, form: PostedForm, show: (notice: Child) => Promise<Response>): Record<string, FormWork>;
}

export function settingsTab({ name, content, forms }: Tab) {
  const show = async (c: PageContext, outcome?: Outcome, posted?: PostedForm) =>
    showPage(
      c,
      { title: `${name} · Settings`, section: "Settings", ...outcome },
      <>
        <Heading title="Settings" actions={<a href="/account">Your password and passkeys</a>} />
        <Tabs label="Settings" links={tabs} current={name} />
        {await content(c, posted)}
      </>,
    );
  const routes = new Hono<PageEnv>().get(tabs[name], (c) => show(c));
  if (!forms) return routes;
  return routes.post(tabs[name], async (c) => {
    const form = await postedForm(c);
    const choices = forms(c, form, (notice) => show(c, { notice }));
    return submit(
      c,
      (outcome) => show(c, outcome, form),
      () => form.choose("intent", choices),
    );
  });
}

/** Shows a secret in the response to its form, so that it is never part of an address. */
export function ShownOnce({ title, secret, children }: { title: string; secret: string; children: Child }) {
  return (
    <Notice tone="good" title={title}>
      <div class="stack tight">
        <p>{children} It is shown only this once.</p>
        <Copyable text={secret} />
      </div>
    </Notice>
  );
}
