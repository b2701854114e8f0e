import { type ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { readdirSync, readFileSync } from "node:fs";
import { join, matchesGlob } from "node:path";
import { convertV4MiniflareOptions, Miniflare, type V4ModuleRule, type V4WorkerOptionsShape } from "miniflare";
import { Failure } from "../failure.ts";
import { workerDirectory, workerOptionsFile } from "../paths.ts";

/** The entry, then the files that wrangler's rules kept out of the bundle. */
export function workerModules(rules: V4ModuleRule[], directory = workerDirectory, entry = "worker.js") {
  const apart = readdirSync(directory).flatMap((name) => {
    const rule = rules.find(({ include }) => include.some((glob) => matchesGlob(name, glob)));
    return rule ? [{ type: rule.type, path: join(directory, name) }] : [];
  });
  return [{ type: "ESModule" as const, path: join(directory, entry) }, ...apart];
}

/**
 * Miniflare stops workerd from exit hooks, which a `kill -9` skips. So each workerd gets a watcher that holds a pipe
 * to this process, and ends it when that pipe closes.
 */
function endWorkerdWithThisProcess(): void {
  subscribe("child_process", (message) => {
    const child = (message as { process: ChildProcess }).process;
    child.once("spawn", () => {
      if (!child.spawnargs.includes("serve")) return;
      const script = `process.stdin.on("close", () => process.kill(${child.pid}, "SIGKILL")).resume()`;
      const watcher = spawn(process.execPath, ["-e", script], { stdio: ["pipe", "ignore", "ignore"] });
      child.once("exit", () => watcher.kill());
    });
  });
}

export interface WorkerdOptions {
  port: number;
  storage: string;
  variables: Record<string, string>;
  log?(line: string): void;
}

/** Runs the built Worker on loopback. */
export async function startWorkerd({
  port,
  storage,
  variables,
  log = console.error,
}: WorkerdOptions): Promise<Miniflare> {
  endWorkerdWithThisProcess();
  const { modulesRules, ...saved } = JSON.parse(readFileSync(workerOptionsFile, "utf8")) as V4WorkerOptionsShape & {
    modulesRules: V4ModuleRule[];
  };
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: "127.0.0.1",
      port,
      // For profiling.
      inspectorPort: Number(process.env.COUNTERSIGN_INSPECTOR_PORT) || undefined,
      cf: false,
      logRequests: false,
      resourcePersistencePath: storage,
      handleStructuredLogs: ({ message }) => log(message),
      workers: [
        {
          ...saved,
          rootPath: workerDirectory,
          modulesRoot: workerDirectory,
          modules: workerModules(modulesRules),
          bindings: { ...saved.bindings, ...variables },
        },
      ],
    }),
  );
  try {
    await miniflare.ready;
    return miniflare;
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_ADDRESS_IN_USE") throw error;
    throw new Failure("conflict", `Port ${port} is in use.`, "Stop what listens there, or choose another with --port.");
  }
}
