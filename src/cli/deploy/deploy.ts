import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Failure } from "../failure.ts";
import { packageRoot, workerDirectory } from "../paths.ts";
import { addSecrets } from "./secrets.ts";
import { type Wrangler, wranglerOn } from "./session.ts";

export interface DeployOptions {
  config?: string;
  dryRun?: boolean;
  recover?: boolean;
}

/**
 * This uploads the same bundle that local mode runs. wrangler creates the database and the namespace, and the Worker
 * applies its own migrations.
 */
const upload = ["deploy", join(workerDirectory, "worker.js"), "--no-bundle", "--keep-vars"];

function signIn(wrangler: Wrangler): void {
  // A build on Cloudflare brings its own token.
  if (process.env.CLOUDFLARE_API_TOKEN || process.env.WORKERS_CI) return;
  const next = "Run this command in a terminal to sign in to Cloudflare, or set CLOUDFLARE_API_TOKEN.";
  try {
    wrangler(["whoami", "--json"], { capture: true, next });
  } catch {
    if (!process.stdin.isTTY) throw new Failure("unauthenticated", "wrangler is not signed in to Cloudflare.", next);
    wrangler(["login"], { next });
  }
}

/** The Worker's name and address, from the lines that wrangler writes for other programs. */
function deployed(reportFile: string): { worker: string; url: string } {
  const lines = existsSync(reportFile) ? readFileSync(reportFile, "utf8").trim().split("\n") : [];
  const entries = lines.map(
    (line) => JSON.parse(line) as { type: string; worker_name: string; version_id?: string; targets?: string[] },
  );
  const entry = entries.find(({ type }) => type === "deploy");
  // wrangler also ends with 0 when one of its questions is answered with no.
  if (!entry?.version_id) throw new Failure("cancelled", "Nothing was deployed, and no secret was changed.");
  const hosts = (entry.targets ?? []).flatMap(
    (target) => /^(?:https:\/\/)?([\w-]+(?:\.[\w-]+)+)/.exec(target)?.[1] ?? [],
  );
  const host = hosts.find((each) => !each.endsWith(".workers.dev")) ?? hosts[0] ?? "<your Worker's address>";
  return { worker: entry.worker_name, url: `https://${host}` };
}

function deployWith(wrangler: Wrangler, options: DeployOptions, reportFile: string): string[] {
  if (options.dryRun) {
    wrangler([...upload, "--dry-run"], { next: "See its message above." });
    return ["The upload is in order. Nothing was deployed."];
  }
  signIn(wrangler);
  const next = "See its message above, then run this command again. No secret was changed.";
  // Until it has its secrets, a new Worker serves nothing but a message that names them.
  wrangler(upload, { next, env: { WRANGLER_OUTPUT_FILE_PATH: reportFile } });
  const { worker, url } = deployed(reportFile);
  // The Deploy button has asked for the secrets itself.
  if (process.env.WORKERS_CI)
    return [`Countersign is deployed. To set it up, open ${url}/setup?key= followed by your SETUP_KEY.`];
  const { SEALING_KEY, SETUP_KEY, copy } = addSecrets(wrangler, worker, !!options.recover);
  return [
    `Countersign is deployed at ${url}`,
    SETUP_KEY
      ? `Set up the owner with this link, which works once:\n  ${url}/setup?key=${SETUP_KEY}`
      : "Its secrets are as they were. For a new set-up link, run this command with --recover.",
    ...(SEALING_KEY
      ? [`Move ${copy} to your password manager: without its SEALING_KEY, a backup's credentials cannot be opened.`]
      : []),
    `MCP clients connect to ${url}/mcp\nFor this command: countersign login ${url}`,
  ];
}

export function deploy(options: DeployOptions): void {
  const scratch = mkdtempSync(join(tmpdir(), "countersign-deploy-"));
  try {
    // wrangler writes beside its configuration, and an installed package may be read-only.
    const config = options.config ? resolve(options.config) : join(scratch, "wrangler.toml");
    if (!options.config) copyFileSync(join(packageRoot, "wrangler.toml"), config);
    if (!existsSync(config)) throw new Failure("invalid_input", `${config} does not exist.`, "Check --config.");
    console.log(`\n${deployWith(wranglerOn(config), options, join(scratch, "report.ndjson")).join("\n\n")}`);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
