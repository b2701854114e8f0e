import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { Env } from "../env.ts";

const SHORTEST_SECRET = 32;

export function newSecret(prefix = ""): string {
  return prefix + randomBytes(32).toString("base64url");
}

/** Our secrets are 256 random bits, so a fast hash is enough to store them. */
export function hashSecret(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}

/** Compares in constant time. Hashing first gives both sides one length. */
export function sameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(hashSecret(given)), Buffer.from(hashSecret(expected)));
}

export function isSetupKey(env: Env, given: string): boolean {
  return sameSecret(given, env.SETUP_KEY);
}

export function isSealingKeyName(name: string): name is `SEALING_KEY${string}` {
  return /^SEALING_KEY(_\d+)?$/.test(name);
}

/**
 * The names of the sealing keys, newest first. Cloudflare never shows a secret again, so a new key cannot take the
 * old one's name: it is added beside it as `SEALING_KEY_2`, then `SEALING_KEY_3`.
 */
export function sealingKeyNames(env: Env): `SEALING_KEY${string}`[] {
  const number = (name: string) => Number(name.split("_")[2] ?? 1);
  return Object.keys(env)
    .filter(isSealingKeyName)
    .sort((a, b) => number(b) - number(a));
}

export function sealingKeys(env: Env): string[] {
  return sealingKeyNames(env).map((name) => env[name] ?? "");
}

/** What to tell the operator if a secret is absent or too short to be safe. */
export function secretFault(env: Env): string | undefined {
  const names = [sealingKeyNames(env)[0] ?? "SEALING_KEY", "SETUP_KEY"] as const;
  const faulty = names.filter((name) => (env[name] ?? "").length < SHORTEST_SECRET);
  if (faulty.length === 0) return undefined;
  return [
    `Countersign is not running: it needs ${faulty.join(" and ")}, of at least ${SHORTEST_SECRET} random characters.`,
    "Make a value with `openssl rand -hex 32`, keep a copy, and store it with:",
    ...faulty.map((name) => `  npx wrangler secret put ${name}`),
  ].join("\n");
}
