import { mkdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { post } from "../client.ts";
import { writePrivate } from "../private-file.ts";
import { rememberLocal } from "../target.ts";
import { startCron } from "./cron.ts";
import { accessFile, type Credentials, type LocalAccess, localSecrets, secretsFile, workerStorage } from "./files.ts";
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
  const secrets = localSecrets(directory);
  // Its presence says "ready", so one that an earlier start left behind must go.
  rmSync(accessFile(directory), { force: true });

  const miniflare = await startWorkerd({
    port: options.port,
    storage: workerStorage(directory),
    variables: { ...options.var, LOCAL_MODE: "true", SEALING_KEY: secrets.sealingKey, SETUP_KEY: secrets.setupKey },
  });
  // Passkeys need a host name.
  const url = `http://localhost:${(await miniflare.ready).port}`;
  const setup = { url, token: secrets.setupKey };
  const credentials = await post<Credentials>(setup, "/local/provision", secrets.credentials ?? {});
  writePrivate(secretsFile(directory), { ...secrets, credentials });
  const access: LocalAccess = { url, ...credentials };

  startCron(miniflare);
  writePrivate(accessFile(directory), access);
  rememberLocal(directory);
  console.log(`Countersign is running at ${access.url}`);
  process.send?.({ ready: true });
}
