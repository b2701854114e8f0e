import { existsSync } from "node:fs";
import { join } from "node:path";
import { newSecret } from "../../security/secrets.ts";
import { Failure } from "../failure.ts";
import { readPrivate, writePrivate } from "../private-file.ts";

export const defaultStateDirectory = ".countersign";

/** `local.json`: what a client needs. It is written when local mode is ready. */
export interface LocalAccess {
  url: string;
  agentToken: string;
  adminToken: string;
  ownerEmail: string;
  /** Absent once the owner has chosen another. */
  ownerPassword?: string;
}

export type Credentials = Omit<LocalAccess, "url">;

/** `secrets.json`. It keeps the credentials too, since `local.json` is removed at each start. */
export interface LocalSecrets {
  sealingKey: string;
  setupKey: string;
  credentials?: Credentials;
}

export const secretsFile = (directory: string) => join(directory, "secrets.json");
export const accessFile = (directory: string) => join(directory, "local.json");

/** D1, KV and the objects' databases. */
export const workerStorage = (directory: string) => join(directory, "worker");

/** Made at the first start, before anything is sealed under them, and never replaced. */
export function localSecrets(directory: string): LocalSecrets {
  const file = secretsFile(directory);
  const stored = readPrivate<LocalSecrets>(file);
  if (stored) return stored;
  if (existsSync(workerStorage(directory))) {
    throw new Failure(
      "conflict",
      `${file} is missing, and the state beside it is sealed under the key that it held.`,
      `Restore the file, or move ${directory} away to start afresh.`,
    );
  }
  const secrets = { sealingKey: newSecret(), setupKey: newSecret() };
  writePrivate(file, secrets);
  return secrets;
}
