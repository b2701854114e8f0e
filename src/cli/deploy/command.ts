import type { Command } from "commander";
import type { DeployOptions } from "./deploy.ts";

export function addDeployCommand(program: Command): void {
  program
    .command("deploy")
    .summary("Deploy to your Cloudflare account, or upgrade")
    .description(
      "Deploys to your Cloudflare account and prints the set-up link. A second run upgrades, and keeps every secret.",
    )
    .option("--config <file>", "a wrangler.toml of your own, for another name, a domain or Hyperdrive")
    .option("--dry-run", "check the upload and its bindings, and contact nobody")
    .option("--recover", "also replace SETUP_KEY, and print a link with which a locked-out owner gets back in")
    .action(async (options: DeployOptions) => (await import("./deploy.ts")).deploy(options));
}
