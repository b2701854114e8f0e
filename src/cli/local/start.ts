import { mkdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { writePrivate } from "../private-file.ts";
import { startCron } from "./cron.ts";
import { accessFile, type LocalAccess, localSecrets, workerStorage } from "./files.ts";
import { lockState } from "./lock.ts";
import { startWorkerd } from "./workerd.ts";

export interface LocalOptions {
  port: number;
  state: string;
  empty?: boolean;
  var?: Record<string, string>;
}

export async function startLocal(options: LocalOptions): Promise<void> {
  const directory = resolve(options.state);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  await lockState(directory);
  const { sealingKey, ...credentials } = localSecrets(directory);
  // Its presence says "ready", so one that an earlier start left behind must go.
  rmSync(accessFile(directory), { force: true });

  const miniflare = await startWorkerd({
    port: options.port,
    storage: workerStorage(directory),
    variables: { ...options.var, LOCAL_MODE: "true", SEALING_KEY: sealingKey },
  });
  // Passkeys need a host name.
  const access: LocalAccess = { url: `http://localhost:${(await miniflare.ready).port}`, ...credentials };
  await fetch(access.url);

  startCron(miniflare);
  writePrivate(accessFile(directory), access);
  console.log(`Countersign is running at ${access.url}`);
  process.send?.({ ready: true });
}
