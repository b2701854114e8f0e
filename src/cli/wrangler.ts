import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** The script behind the `wrangler` command of the version that this package pins. */
export function wranglerScript(): string {
  return join(dirname(createRequire(import.meta.url).resolve("wrangler/package.json")), "bin", "wrangler.js");
}

/** Turns off wrangler's telemetry, error reports and update check. */
export const quietWrangler = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
};
