import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { version } from "../../package.json";
import { withPostgres } from "../../scripts/postgres.js";
import { packageRoot } from "../../src/cli/paths.ts";
import { isolatedEnv, runProgram } from "../support/command.ts";
import { temporaryDirectory } from "../support/local.ts";
import { isListening } from "../support/loopback.ts";

/** A machine whose Node calls itself version 20, and whose PATH holds only what a test puts there. */
function oldMachine({ micromamba }) {
  const home = temporaryDirectory();
  onTestFinished(() => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  mkdirSync(join(home, "bin"));
  const installer = `#!${process.execPath}
    const fs = require("node:fs"), args = process.argv.slice(2), bin = args[args.indexOf("--prefix") + 1] + "/bin";
    fs.appendFileSync(${JSON.stringify(join(home, "installs"))}, args.join(" ") + "\\n");
    fs.mkdirSync(bin, { recursive: true });
    fs.symlinkSync(process.execPath, bin + "/node");`;
  if (micromamba) writeFileSync(join(home, "bin", "micromamba"), installer, { mode: 0o755 });
  const asVersion20 = 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.20.2"})';
  return {
    home,
    launcher: ["--import", asVersion20, join(packageRoot, "scripts/countersign.js")],
    options: { env: { ...isolatedEnv(home), PATH: join(home, "bin"), XDG_CACHE_HOME: home } },
  };
}

test("on an old Node with no micromamba it says what to install", async () => {
  const { launcher, options } = oldMachine({ micromamba: false });
  const { code, stderr } = await runProgram(process.execPath, [...launcher, "--version"], options);
  expect(code).toBe(1);
  expect(stderr).toContain("needs Node 22.19 or newer, and this is 20.20.2");
});

test("on an old Node it installs a new one once, from conda-forge alone, and passes arguments and exit codes on", async () => {
  const { launcher, options, home } = oldMachine({ micromamba: true });
  expect((await runProgram(process.execPath, [...launcher, "--version"], options)).stdout).toBe(`${version}\n`);
  expect((await runProgram(process.execPath, [...launcher, "--nonsense"], options)).code).toBe(2);
  expect(readFileSync(join(home, "installs"), "utf8")).toMatch(
    /^create .* --override-channels --channel conda-forge nodejs=24\n$/,
  );
});

async function expectPortFreed(child, signal, state) {
  onTestFinished(() => void child.kill());
  const file = join(state, "local.json");
  await expect.poll(() => existsSync(file), { timeout: 50_000 }).toBe(true);
  const { url } = JSON.parse(readFileSync(file, "utf8"));
  expect(await isListening(url)).toBe(true);
  child.kill(signal);
  await expect.poll(() => isListening(url), { timeout: 20_000 }).toBe(false);
}

test("a kill -9 of the launcher ends the newer Node and workerd", async () => {
  const { launcher, options, home } = oldMachine({ micromamba: true });
  const args = [...launcher, "local", "--empty", "--port", "0", "--state", home];
  await expectPortFreed(spawn(process.execPath, args, { ...options, stdio: "ignore" }), "SIGKILL", home);
});

test.each(["SIGTERM", "SIGKILL"])("%s to npm start frees the port", async (signal) => {
  const { home } = oldMachine({});
  const args = ["start", "--", "--empty", "--port", "0", "--state", home];
  await expectPortFreed(
    spawn("npm", args, { cwd: packageRoot, env: isolatedEnv(home), stdio: "ignore" }),
    signal,
    home,
  );
});

test("a server that TEST_POSTGRES_URL names is used, and left running", async () => {
  const given = process.env.TEST_POSTGRES_URL;
  expect(await withPostgres(async () => process.env.TEST_POSTGRES_URL)).toBe(given);
  expect(await isListening(given)).toBe(true);
});
