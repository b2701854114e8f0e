import { resolve } from "node:path";
import type { Target } from "./client.ts";
import { Failure } from "./failure.ts";
import { accessFile, defaultStateDirectory, type LocalAccess } from "./local/files.ts";
import { configFile } from "./paths.ts";
import { readPrivate, writePrivate } from "./private-file.ts";

export interface TargetOptions {
  local?: boolean;
  state?: string;
}

/** `source` says why this installation was chosen. */
export type ChosenTarget = Target & { source: string };

export const loginFile = () => configFile("login.json");
const lastLocalFile = () => configFile("last-local.json");

const isLoopback = (url: URL) => ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname);

/** The origin of an installation's address. A token never travels in the clear. */
export function originOf(address: string): string {
  const url = URL.parse(address.includes("://") ? address : `https://${address}`);
  if (url && (url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url)))) return url.origin;
  throw new Failure(
    "invalid_input",
    "The address is not an HTTPS address.",
    "Write it as https://countersign.example.com.",
  );
}

/** Lets commands find this local mode from any directory. It runs just as well where there is no home to write to. */
export function rememberLocal(directory: string): void {
  try {
    writePrivate(lastLocalFile(), { directory });
  } catch {
    console.error(`Commands need --state ${directory}, since ${lastLocalFile()} cannot be written.`);
  }
}

function localTarget(state: string | undefined): ChosenTarget {
  const directories = state
    ? [state]
    : [defaultStateDirectory, readPrivate<{ directory: string }>(lastLocalFile())?.directory];
  const start = `Start it with: countersign local${state ? ` --state ${state}` : ""}`;
  for (const directory of directories) {
    const access = directory && readPrivate<LocalAccess>(accessFile(directory));
    const url = access && URL.parse(access.url);
    // A `.countersign` folder in a cloned repository must not be able to send secrets to someone else's server.
    if (!url || !isLoopback(url)) continue;
    return {
      url: url.origin,
      token: access.adminToken,
      source: `local mode in ${resolve(directory)}`,
      ifUnreachable: start,
    };
  }
  const next = `${start}\nOr reach a deployment with: countersign login <address>`;
  throw new Failure("unreachable", `No local mode was found${state ? ` in ${state}` : ""}.`, next);
}

/** The flags, else the environment, else the sign-in, else local mode. */
export function chooseTarget({ local, state }: TargetOptions): ChosenTarget {
  if (local || state) return localTarget(state);
  const { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token } = process.env;
  if (url && token) return { url: originOf(url), token: checkedToken(token), source: "COUNTERSIGN_URL" };
  // Falling back would run the command somewhere else, or with wider rights, than was meant.
  if (url || token) {
    throw new Failure(
      "invalid_input",
      "COUNTERSIGN_URL and COUNTERSIGN_TOKEN work only together.",
      "Set both, or neither.",
    );
  }
  const login = readPrivate<Target>(loginFile());
  return login ? { ...login, source: "countersign login" } : localTarget(undefined);
}

export function checkedToken(token: string): string {
  if (/^[!-~]+$/.test(token.trim())) return token.trim();
  throw new Failure("invalid_input", "That is not a token.", "Copy it again from the page that made it.");
}
