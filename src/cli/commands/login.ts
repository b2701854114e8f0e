import { rmSync } from "node:fs";
import type { Command } from "commander";
import { call } from "../client.ts";
import { readSecret } from "../input/read.ts";
import { printResult } from "../output/result.ts";
import { writePrivate } from "../private-file.ts";
import { checkedToken, chooseTarget, loginFile, originOf } from "../target.ts";
import { addSharedFlags, type SharedFlags } from "./shared-flags.ts";

async function login(address: string): Promise<void> {
  const url = originOf(address);
  const token = process.env.COUNTERSIGN_TOKEN || (await readSecret(`Make a token at ${url}/settings and paste it: `));
  const target = { url, token: checkedToken(token) };
  await call(target, "connections.list");
  writePrivate(loginFile(), target);
  console.log(`Commands now go to ${url}. The token is kept in ${loginFile()}.`);
}

function logout(): void {
  rmSync(loginFile(), { force: true });
  console.log("Commands now go to local mode. The token stays valid until it is revoked in the settings.");
}

async function status(flags: SharedFlags): Promise<void> {
  const target = chooseTarget(flags);
  const { connections } = await call<{ connections: { name: string }[] }>(target, "connections.list");
  printResult({ url: target.url, chosenBy: target.source, connections: connections.map(({ name }) => name) }, flags);
}

export function addLoginCommands(program: Command): void {
  program
    .command("login")
    .summary("Send later commands to a deployment")
    .description("Sends later commands to a deployment. The token comes from a prompt, stdin or COUNTERSIGN_TOKEN.")
    .argument("<address>", "such as https://countersign.example.workers.dev")
    .action(login);
  program.command("logout").description("Forget the deployment and its token").action(logout);
  addSharedFlags(program.command("status").description("Show where commands go, and that it answers").action(status));
}
