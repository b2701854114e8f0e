import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../failure.ts";
import { readPrivate, writePrivate } from "../private-file.ts";

export const defaultStateDirectory = ".countersign";

/** `local.json`: what a client needs. It is written when local mode is ready. */
export interface LocalAccess {
  url: string;
  agentToken: string;
  adminToken: string;
  ownerEmail: string;
  ownerPassword: string;
}

export interface LocalSecrets extends Omit<LocalAccess, "url"> {
  sealingKey: string;
}

export const accessFile = (directory: string) => join(directory, "local.json");

/** D1, KV and the objects' databases. */
export const workerStorage = (directory: string) => join(directory, "worker");

const random = (bytes: number) => randomBytes(bytes).toString("base64url");

/** Made at the first start, before anything is sealed under them, and never replaced. */
export function localSecrets(directory: string): LocalSecrets {
  const file = join(directory, "secrets.json");
  const kept = readPrivate<LocalSecrets>(file);
  if (kept) return kept;
  if (existsSync(workerStorage(directory))) {
    throw new Failure(
      "conflict",
      `${file} is missing, and the state beside it is sealed under the key that it held.`,
      `Restore the file, or move ${directory} away to start afresh.`,
    );
  }
  const secrets = {
    sealingKey: random(32),
    agentToken: `cst_${random(32)}`,
    adminToken: `cst_${random(32)}`,
    ownerEmail: "owner@example.test",
    ownerPassword: randomBytes(12).toString("hex"),
  };
  writePrivate(file, secrets);
  return secrets;
}
