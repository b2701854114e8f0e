import { mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { post } from "../client.ts";
import { writePrivate } from "../private-file.ts";
import { rememberLocal } from "../target.ts";
import { startCron } from "./cron.ts";
import { accessFile, type Credentials, type LocalAccess, localSecrets, secretsFile, workerStorage } from "./files.ts";
import { lockState } from "./lock.ts";
import { welcome } from "./welcome.ts";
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
  // This file signals that local mode is ready, so one left by an earlier start must be removed.
  rmSync(accessFile(directory), { force: true });

  // The sample comes first: a run that was cut short resumes as soon as the Worker is up.
  const sample = options.empty
    ? undefined
    : await (await import("../sample/sample.ts")).startSample(join(directory, "sample"));
  let ready = false;
  const miniflare = await startWorkerd({
    port: options.port,
    storage: workerStorage(directory),
    variables: { ...options.var, LOCAL_MODE: "true", SEALING_KEY: secrets.sealingKey, SETUP_KEY: secrets.setupKey },
    // During start-up only failures are logged, so that our own calls are not the first thing that a person reads.
    log(line) {
      if (ready || !/^\{"event":"operation".*"outcome":"ok"/.test(line)) console.error(line);
    },
  });
  // Passkeys need a host name.
  const url = `http://localhost:${(await miniflare.ready).port}`;
  const setup = { url, token: secrets.setupKey };
  const credentials = await post<Credentials>(setup, "/local/provision", secrets.credentials ?? {});
  writePrivate(secretsFile(directory), { ...secrets, credentials: { ...secrets.credentials, ...credentials } });
  const access: LocalAccess = { url, ...credentials };
  const hasSample = await sample?.connect({ url, token: access.adminToken });

  ready = true;
  startCron(miniflare);
  writePrivate(accessFile(directory), access);
  rememberLocal(directory);
  console.log(welcome(access, directory, hasSample ? sample?.shopUrl : undefined));
  process.send?.({ ready: true });
}
