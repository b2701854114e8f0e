import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { commandScript } from "./local.ts";

/** The machine's environment without what would send a command to a real installation or account. */
export function isolatedEnv(home) {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^(COUNTERSIGN_|CLOUDFLARE_|WORKERS_CI|CI$|FORCE_COLOR|NO_COLOR)/.test(name),
  );
  return { ...Object.fromEntries(kept), XDG_CONFIG_HOME: home };
}

export async function runProgram(program, args, { stdin = "", ...options } = {}) {
  const child = spawn(program, args, options);
  child.stdin.on("error", () => {}).end(stdin);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { code, stdout, stderr, json: () => JSON.parse(stdout) };
}

/** Gives a function that runs the built `countersign` in `home`, which also holds its configuration. */
export function commandIn(home, baseEnv = {}) {
  return (args, { env, stdin } = {}) =>
    runProgram(process.execPath, [commandScript, ...(Array.isArray(args) ? args : args.split(" "))], {
      cwd: home,
      env: { ...isolatedEnv(home), ...baseEnv, ...env },
      stdin,
    });
}
