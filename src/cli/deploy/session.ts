import { spawnSync } from "node:child_process";
import { Failure } from "../failure.ts";
import { quietWrangler, wranglerScript } from "../wrangler.ts";

interface Step {
  /** What to do if it fails. */
  next: string;
  /** Its output is returned, and not shown. */
  capture?: boolean;
  /** For secrets, which never go into arguments. */
  stdin?: string;
  env?: Record<string, string>;
}

export type Wrangler = (args: string[], step: Step) => string;

/** Runs wrangler on one configuration. `COUNTERSIGN_WRANGLER` names a script to run in its place. */
export function wranglerOn(config: string): Wrangler {
  return (args, { next, capture, stdin, env }) => {
    const script = process.env.COUNTERSIGN_WRANGLER || wranglerScript();
    const { status, stdout } = spawnSync(process.execPath, [script, ...args, "--config", config], {
      env: { ...process.env, ...quietWrangler, ...env },
      input: stdin,
      stdio: [stdin === undefined ? "inherit" : "pipe", capture ? "pipe" : "inherit", "inherit"],
      encoding: "utf8",
    });
    if (status === 0) return stdout ?? "";
    throw new Failure(
      "wrangler_failed",
      `wrangler ${args.filter((arg) => /^[a-z]+$/.test(arg)).join(" ")} failed.`,
      next,
    );
  };
}
