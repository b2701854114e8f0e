import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../src/cli/paths.ts";
import { decide, launchBrowser, signedInPage } from "../support/browser.ts";
import { isolatedEnv, runProgram } from "../support/command.ts";
import { temporaryDirectory } from "../support/local.ts";

const scratch = temporaryDirectory();
// Without what `npm test` adds, which would lead npm and the command back to this checkout.
const env = Object.fromEntries(
  Object.entries(isolatedEnv(scratch)).filter(
    ([name]) => !/^(npm_(?!config_)|npm_config_local_prefix|NODE_ENV)/.test(name),
  ),
);

let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true, force: true });
});

async function succeed(cwd, program, ...args) {
  const result = await runProgram(program, args, { cwd, env });
  expect(result.code, result.stderr).toBe(0);
  return result;
}

async function tarball() {
  await succeed(packageRoot, "npm", "pack", "--pack-destination", scratch);
  return globSync(join(scratch, "*.tgz"))[0];
}

/** A repository of the working tree, so that what is not yet committed is tested too. */
async function gitUrl() {
  const repository = join(scratch, "repository");
  const left = ["node_modules", "dist", ".git", ".wrangler", ".countersign", ".cache"];
  cpSync(packageRoot, repository, { recursive: true, filter: (path) => !left.includes(basename(path)) });
  const git = (...args) =>
    succeed(repository, "git", "-c", "user.name=Test", "-c", "user.email=test@example.test", ...args);
  await git("init");
  await git("add", "--all");
  await git("commit", "--no-gpg-sign", "--no-verify", "--message", "Test");
  return `git+file://${repository}`;
}

test.each([
  ["npm pack", tarball],
  ["a git URL", gitUrl],
])("installed from %s, it runs the sample sync and can deploy", { timeout: 600_000 }, async (_, source) => {
  const project = join(scratch, source.name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  await succeed(project, "npm", "install", "--prefer-offline", "--no-audit", await source());
  const countersign = join(project, "node_modules", ".bin", "countersign");

  const local = spawn(countersign, ["local", "--port", "0"], {
    cwd: project,
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  local.stderr.on("data", (text) => {
    log += text;
  });
  const exited = once(local, "exit");
  onTestFinished(() => local.kill() && exited);
  const accessFile = join(project, ".countersign", "local.json");
  await expect.poll(() => existsSync(accessFile) || local.exitCode !== null, { timeout: 120_000 }).toBe(true);
  expect(local.exitCode, log).toBeNull();

  const plan = (await succeed(project, countersign, "syncs", "dry-run", "customers", "--json")).json();
  await decide(await signedInPage(browser, JSON.parse(readFileSync(accessFile, "utf8"))), plan.approvalUrl);
  const run = (await succeed(project, countersign, "syncs", "apply", plan.planId, "--json")).json();
  expect(run.status).toBe("succeeded");
  expect(run.counts.insert + run.counts.update).toBe(2366);

  expect((await succeed(project, countersign, "deploy", "--dry-run")).stdout).toContain("Nothing was deployed");
});
