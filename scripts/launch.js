// What every command needs first: a Node that is new enough, the dependencies and the build.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { delimiter, join, parse } from "node:path";
import { fromCondaForge, giveUp, run, succeeds } from "./programs.js";

export const root = join(import.meta.dirname, "..");

/** The package ships built, and without the means to build. */
export const isCheckout = existsSync(join(root, "scripts", "build.ts"));

/**
 * npm runs a script through a shell, which passes no signal on. So this process watches that shell and npm, and ends
 * when either has gone.
 * @param {string} script
 */
function endWithParent(script) {
  const end = () => process.kill(process.pid, "SIGTERM");
  if (process.channel) {
    process.on("disconnect", end).channel?.unref();
  } else if (process.env.npm_lifecycle_script?.includes(parse(script).name)) {
    const stat = `/proc/${process.ppid}/stat`;
    const shellParent = () => existsSync(stat) && /\(sh\) \S (\d+)/.exec(readFileSync(stat, "utf8"))?.[1];
    const lineage = () => `${process.ppid} ${shellParent()}`;
    const atStart = lineage();
    setInterval(() => lineage() === atStart || end(), 200).unref();
  }
}

/**
 * Returns if this Node will do. Otherwise runs `script` again under a newer one, and exits as that does.
 * @param {string} script
 */
export async function requireNode(script) {
  endWithParent(script);
  if (process.versions.node.localeCompare("22.19", "en", { numeric: true }) >= 0) return;
  const programs =
    fromCondaForge("nodejs=24") ??
    giveUp(
      `Countersign needs Node 22.19 or newer, and this is ${process.versions.node}.\n` +
        "Install it from https://nodejs.org, or install micromamba, with which this command fetches one by itself.",
    );
  const code = await run(join(programs, "node"), [script, ...process.argv.slice(2)], {
    env: { ...process.env, PATH: `${programs}${delimiter}${process.env.PATH}` },
    stdio: ["inherit", "inherit", "inherit", "ipc"],
  });
  process.exit(code);
}

/** @type {(file: string) => Record<string, {version?: string, optional?: boolean, devOptional?: boolean}>} */
const packagesIn = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).packages : {});

/** Installs the dependencies, unless they are as the lock file has them. */
export function requireDependencies() {
  const modules = join(root, "node_modules");
  // A link leads to another checkout's dependencies, which `npm ci` would empty.
  if (lstatSync(modules, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  const installed = packagesIn(join(modules, ".package-lock.json"));
  const current = Object.entries(packagesIn(join(root, "package-lock.json"))).every(
    ([path, { version, optional }]) => !path || optional || installed[path]?.version === version,
  );
  if (current) return;
  console.error("Installing dependencies");
  const options = { cwd: root, shell: process.platform === "win32" };
  if (!succeeds("npm", ["ci", "--include=dev", "--ignore-scripts"], options)) process.exit(1);
}

export async function requireBuild() {
  const { build } = await import("./build.ts");
  await build().catch((error) => giveUp(`The build failed.\n${error.stderr ?? error.message}`));
}
