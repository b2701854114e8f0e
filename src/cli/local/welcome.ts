import { paint } from "../output/terminal.ts";
import { accessFile, type LocalAccess } from "./files.ts";

/** What the start prints. `shopUrl` is given when the sample is connected. */
export function welcome(access: LocalAccess, directory: string, shopUrl: string | undefined): string {
  const { url, ownerEmail, ownerPassword, agentToken } = access;
  const firstAsk = shopUrl
    ? "Plan the customers sync and tell me what it would change. Apply it once I have approved."
    : "Which connections can you use, and what is in them?";
  const steps = [
    ["Open the page and sign in", url, `${ownerEmail}  ${ownerPassword ?? "(the password that you chose)"}`],
    [
      `Connect an agent. Any MCP client takes this address and header; for Claude Code:`,
      `claude mcp add --transport http countersign ${url}/mcp --header "Authorization: Bearer ${agentToken}"`,
    ],
    [shopUrl ? "Ask it" : `Add a connection at ${url}/connections, then ask it`, `"${firstAsk}"`],
  ];
  return [
    `\n${paint("bold", "Countersign is running.")} Ctrl-C stops it.`,
    ...steps.map(([heading, ...lines], index) => [`${index + 1}. ${heading}`, ...lines].join("\n     ")),
    [
      ...(shopUrl ? ["Without an agent: npx countersign syncs dry-run customers", `The sample shop: ${shopUrl}`] : []),
      `The sign-in and the tokens are in ${accessFile(directory)}\n`,
    ].join("\n"),
  ].join("\n\n");
}
