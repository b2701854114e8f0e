// Finds programs on this machine, and installs the missing ones. Like every `.js` file here, it runs on Node 20.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { constants, homedir } from "node:os";
import { delimiter, join } from "node:path";

export const isRoot = process.getuid?.() === 0;

/** Shared by every checkout. Root's is outside its home, because PostgreSQL then runs as another user. */
export const programCache = join(
  process.env.XDG_CACHE_HOME || (isRoot ? "/var/cache" : join(homedir(), ".cache")),
  "countersign",
);

/** @param {string} name */
export function onPath(name) {
  const files = (process.env.PATH ?? "").split(delimiter).map((directory) => join(directory, name));
  return files.find((file) => existsSync(file));
}

/** @type {(message: string) => never} */
export const giveUp = (message) => {
  console.error(message);
  process.exit(1);
};

/**
 * Runs a step of the set-up. Its output is shown only if it fails.
 * @param {string} command @param {string[]} args @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function succeeds(command, args, options) {
  const { status, error, stdout, stderr } = spawnSync(command, args, { maxBuffer: 2 ** 28, ...options });
  if (status !== 0) console.error(`${command} failed: ${error?.message ?? `${stdout}${stderr}`.slice(-4000)}`);
  return status === 0;
}

/**
 * Runs a program in the foreground, passes signals on to it, and gives its exit code.
 * @param {string} command @param {string[]} args @param {import("node:child_process").SpawnOptions} [options]
 * @returns {Promise<number>}
 */
export async function run(command, args, options) {
  const child = spawn(command, args, { stdio: "inherit", ...options });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => child.kill(signal));
  }
  const [code, signal] = await once(child, "exit");
  return code ?? 128 + constants.signals[/** @type {NodeJS.Signals} */ (signal)];
}

/**
 * The `bin` directory of a conda-forge package, installed at first use. Undefined without micromamba.
 * @param {string} spec
 */
export function fromCondaForge(spec) {
  const prefix = join(programCache, spec.replace("=", "-"));
  const complete = join(prefix, ".complete");
  if (!existsSync(complete)) {
    if (!onPath("micromamba")) return undefined;
    console.error(`Installing ${spec} from conda-forge into ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    const create = ["create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", spec];
    if (!succeeds("micromamba", create)) return undefined;
    writeFileSync(complete, "");
  }
  return join(prefix, "bin");
}

/**
 * Installs a Debian package for the whole machine, which only root may do.
 * @param {string} name
 */
export function fromDebian(name) {
  if (!isRoot || !onPath("apt-get")) return;
  console.error(`Installing ${name} with apt-get`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  succeeds("apt-get", ["update"], { env });
  succeeds("apt-get", ["-o", "DPkg::Lock::Timeout=300", "install", "--yes", "--no-install-recommends", name], { env });
}
