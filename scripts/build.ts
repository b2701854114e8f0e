// Builds `dist/`. Each part is redone only when one of its inputs has changed.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { builtinModules } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { BuildOptions, Plugin } from "esbuild";
import { catalogueFile, dist, packageRoot, workerDirectory, workerOptionsFile } from "../src/cli/paths.ts";
import { quietWrangler } from "../src/cli/wrangler.ts";

const config = join(packageRoot, "wrangler.toml");

const forNode: BuildOptions = {
  absWorkingDir: packageRoot,
  bundle: true,
  format: "esm",
  platform: "node",
  packages: "external",
  logLevel: "silent",
};

/** zod's messages in fifty other languages are a fifth of what the Worker would parse at start-up. */
const englishOnly: Plugin = {
  name: "english-only",
  setup: (bundler) =>
    bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

/**
 * Bundles as wrangler would, but in parts: a lazily imported part is not even parsed until a request needs it, which
 * halves the Worker's start-up. The rules in wrangler.toml upload the parts.
 */
async function buildWorker(): Promise<void> {
  rmSync(workerDirectory, { recursive: true, force: true });
  Object.assign(process.env, quietWrangler);
  const esbuild = await import("esbuild");
  const bundled = esbuild.build({
    absWorkingDir: packageRoot,
    entryPoints: ["src/worker.ts"],
    outdir: workerDirectory,
    bundle: true,
    splitting: true,
    chunkNames: "[name]-[hash].part",
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*", ...builtinModules],
    loader: { ".sql": "text", ".css": "text", ".browser.js": "text", ".wasm": "copy" },
    define: { "process.env.NODE_ENV": '"production"' },
    plugins: [englishOnly],
    logLevel: "silent",
  });
  await Promise.all([bundled, saveWorkerOptions()]);
}

async function saveWorkerOptions(): Promise<void> {
  const wrangler = await import("wrangler");
  const settings = wrangler.unstable_readConfig({ config });
  // Its own `bindings` would carry a developer's `.dev.vars` into the package.
  const { workerOptions } = wrangler.unstable_getMiniflareWorkerOptions(settings);
  writeFileSync(workerOptionsFile, JSON.stringify({ ...workerOptions, name: settings.name, bindings: settings.vars }));
}

/** Node does not strip types inside `node_modules`, so the command ships as JavaScript. */
async function buildCommand(): Promise<void> {
  const esbuild = await import("esbuild");
  rmSync(join(dist, "cli"), { recursive: true, force: true });
  await esbuild.build({ ...forNode, entryPoints: ["src/cli/main.ts"], outdir: join(dist, "cli"), splitting: true });
}

/** The registry is only described here, never run, so what exists in workerd alone can be left hollow. */
async function buildCatalogue(): Promise<void> {
  const esbuild = await import("esbuild");
  const outfile = join(dist, `.catalogue-${process.pid}.js`);
  const hollow: Plugin = {
    name: "hollow",
    setup(bundler) {
      const filter = /^cloudflare:|\.(sql|css|wasm|browser\.js)$/;
      bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: "hollow" }));
      bundler.onResolve({ filter: /./ }, ({ path, kind }) =>
        kind === "dynamic-import" ? { path, external: true } : null,
      );
      bundler.onLoad({ filter, namespace: "hollow" }, () => ({ contents: "exports.DurableObject = class {};" }));
    },
  };
  await esbuild.build({ ...forNode, entryPoints: ["scripts/catalogue.ts"], outfile, plugins: [hollow] });
  const { catalogue } = await import(pathToFileURL(outfile).href).finally(() => rmSync(outfile));
  writeFileSync(catalogueFile, JSON.stringify(catalogue));
}

/** Every file under `path`, with its size and the time of its last change. */
function stamps(path: string): string[] {
  const stat = statSync(join(packageRoot, path), { throwIfNoEntry: false });
  if (!stat?.isDirectory()) return [`${path} ${stat?.size} ${stat?.mtimeMs}`];
  return readdirSync(join(packageRoot, path)).flatMap((name) => stamps(`${path}/${name}`));
}

async function whenChanged(part: string, inputs: string[], make: () => Promise<void>): Promise<void> {
  const file = join(dist, `.${part}.built`);
  const digest = createHash("sha256").update(inputs.join("\n")).digest("hex");
  if (existsSync(file) && readFileSync(file, "utf8") === digest) return;
  rmSync(file, { force: true });
  await make();
  writeFileSync(file, digest);
}

export async function build(): Promise<void> {
  mkdirSync(dist, { recursive: true });
  const sources = ["src", "scripts", "package.json", "package-lock.json", "tsconfig.json"].flatMap(stamps);
  const worker = [
    ...sources.filter((stamp) => !stamp.startsWith("src/cli/")),
    ...["migrations", "wrangler.toml"].flatMap(stamps),
  ];
  await Promise.all([
    whenChanged("worker", worker, buildWorker),
    whenChanged("catalogue", worker, buildCatalogue),
    whenChanged("command", [...sources, ...stamps("simulators")], buildCommand),
  ]);
}
