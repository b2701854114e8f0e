import type { PropsWithChildren } from "hono/jsx";
import { listed } from "../../wording.ts";
import { ConnectorChoices } from "../connections/pages.tsx";
import { LinkButton } from "../design/forms.tsx";
import { Heading } from "../design/layout.tsx";
import { Badge, Card, Copyable } from "../design/parts.tsx";
import { useMay, usePageContext } from "../page-context.ts";

function clientLines(address: string): { client: string; how: string; text: string; hosted?: true }[] {
  return [
    {
      client: "Claude Code",
      how: "Run this, then /mcp to sign in.",
      text: `claude mcp add --transport http countersign ${address}`,
    },
    {
      client: "Claude",
      how: "In Settings, under Connectors, add a custom connector with this address.",
      text: address,
      hosted: true,
    },
    {
      client: "ChatGPT",
      how: "In Settings, turn on developer mode, and create an app with this address and OAuth.",
      text: address,
      hosted: true,
    },
    {
      client: "Cursor",
      how: "Put this in .cursor/mcp.json.",
      text: JSON.stringify({ mcpServers: { countersign: { url: address } } }, null, 2),
    },
    {
      client: "VS Code",
      how: "Put this in .vscode/mcp.json.",
      text: JSON.stringify({ servers: { countersign: { type: "http", url: address } } }, null, 2),
    },
    { client: "Codex", how: "Run this.", text: `codex mcp add countersign --url ${address}` },
    {
      client: "Gemini CLI",
      how: "Run this, then /mcp auth countersign.",
      text: `gemini mcp add --transport http countersign ${address}`,
    },
  ];
}

function Step({
  place,
  title,
  done,
  lead,
  children,
}: PropsWithChildren<{ place: number; title: string; done?: boolean; lead: string }>) {
  const heading = (
    <span class="step">
      <span class={`initial ${done ? "good" : "info"}`}>{place}</span> {title}
    </span>
  );
  return (
    <Card title={heading} lead={lead} actions={done && <Badge tone="good">Done</Badge>}>
      {children}
    </Card>
  );
}

export function Start({ connections }: { connections: string[] }) {
  const { origin, services } = usePageContext().var.context;

  const connected = connections.length > 0 ? ` Connected so far: ${listed(connections)}.` : "";
  return (
    <>
      <Heading
        title="Three steps to your first sync"
        lead="Make it yourself, or have an agent do the work. Nothing is written until a person approves it here."
      />
      <Step
        place={1}
        title="Connect two systems"
        done={connections.length > 1}
        lead={`One that has the records, and one that should get them.${connected}`}
      >
        {useMay("admin") ? <ConnectorChoices /> : <p>An admin adds connections.</p>}
      </Step>
      <Step
        place={2}
        title="Draft a sync"
        lead="A recipe is a ready-made sync, such as a shop's subscribers to a mailing list. The editor makes any other. Neither needs an agent."
      >
        {useMay("write") ? (
          <div class="row">
            <LinkButton look="primary" href="/syncs#recipes">
              Start from a recipe
            </LinkButton>
            <LinkButton href="/new">Open the editor</LinkButton>
          </div>
        ) : (
          <p>An approver or an admin drafts syncs.</p>
        )}
        <div class="stack tight">
          <h3>Or connect your agent</h3>
          <p class="muted">It sends you back here to sign in and choose what it may do.</p>
        </div>
        <div class="stack tight">
          {clientLines(`${origin}/mcp`).map(({ client, how, text, hosted }, index) => (
            <details name="client" open={index === 0}>
              <summary>{client}</summary>
              <div class="stack tight">
                <p class="muted">
                  {how}{" "}
                  {hosted && services.local && "It runs in the cloud, so it can reach only a deployed Countersign."}
                </p>
                <Copyable text={text} />
              </div>
            </details>
          ))}
        </div>
        <p class="muted small">
          A client that cannot sign in can use a token from <a href="/settings/tokens">Settings</a>.
        </p>
        <p>Then ask it for a sync:</p>
        <Copyable text="Look at my connections in Countersign, and draft a sync that keeps my customers up to date every 15 minutes. Show me the plan." />
      </Step>
      <Step
        place={3}
        title="Approve its plan"
        lead="The plan shows what would change, record by record. The editor ends at it, an agent answers with a link to it, and it also appears in this inbox."
      />
    </>
  );
}
