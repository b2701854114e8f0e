import { raw } from "hono/html";
import type { Child, PropsWithChildren } from "hono/jsx";
import { favicon, pageScript, stylesheet } from "../assets.ts";
import { Button } from "./forms.tsx";
import { Icon } from "./icon.tsx";

function Document({ title, script, children }: PropsWithChildren<{ title: string; script?: string }>) {
  return (
    <>
      {raw("<!doctype html>")}
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <meta name="color-scheme" content="light dark" />
          <title>{`${title} · Countersign`}</title>
          <link rel="stylesheet" href={stylesheet.path} />
          <link rel="icon" href={favicon.path} />
          <script type="module" src={pageScript.path} />
          {script && <script type="module" src={script} />}
        </head>
        <body>{children}</body>
      </html>
    </>
  );
}

function Brand() {
  return (
    <a class="brand" href="/">
      <Icon name="signature" />
      Countersign
    </a>
  );
}

export function Tabs({ label, links, current }: { label: string; links: Record<string, string>; current?: string }) {
  return (
    <nav class="tabs" aria-label={label}>
      {Object.entries(links).map(([name, href]) => (
        <a href={href} aria-current={name === current ? "page" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}

const sections = {
  Inbox: "/",
  Activity: "/activity",
  Syncs: "/syncs",
  Connections: "/connections",
  Privacy: "/records",
  Settings: "/settings",
};
export type Section = keyof typeof sections;

type LayoutProps = PropsWithChildren<{ title: string; person: string; section?: Section; script?: string }>;

/** A page for someone who is signed in. */
export function Layout({ title, person, section, script, children }: LayoutProps) {
  return (
    <Document title={title} script={script}>
      <header class="masthead">
        <a class="skip" href="#content">
          Skip to the content
        </a>
        <div>
          <Brand />
          <Tabs label="Main" links={sections} current={section} />
          <div class="account">
            <a href="/account">{person}</a>
            <Button look="quiet" small form="sign-out">
              Sign out
            </Button>
          </div>
        </div>
      </header>
      <main id="content" class="stack">
        {children}
      </main>
      {/* Last, so that a page's own form is the first in the document. */}
      <form id="sign-out" method="post" action="/sign-out" />
    </Document>
  );
}

/** One card and no navigation, for signing in and the like. */
export function SoloLayout({
  title,
  lead,
  script,
  children,
}: PropsWithChildren<{ title: string; lead?: Child; script?: string }>) {
  return (
    <Document title={title} script={script}>
      <main class="solo stack">
        <Brand />
        <div class="card stack">
          <Heading title={title} lead={lead} />
          {children}
        </div>
      </main>
    </Document>
  );
}

interface HeadingProps {
  title: Child;
  lead?: Child;
  /** A line over the title: a way back, or a status. */
  above?: Child;
  actions?: Child;
}

export function Heading({ title, lead, above, actions }: HeadingProps) {
  return (
    <div class="heading">
      {above && <div class="row">{above}</div>}
      <div class="row spread">
        <div class="stack tight title">
          <h1>{title}</h1>
          {lead && <p class="muted">{lead}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
    </div>
  );
}

export function BackLink({ href, children }: { href: string; children: string }) {
  return (
    <a class="back" href={href}>
      ← {children}
    </a>
  );
}
