import { homedir } from "node:os";
import { join } from "node:path";

/** The checkout or the installed package. This file is two folders deep both as source and in `dist/cli`. */
export const packageRoot = join(import.meta.dirname, "..", "..");

export const dist = join(packageRoot, "dist");

/** The bundled Worker, and the Miniflare options that were saved with it. */
export const workerDirectory = join(dist, "worker");
export const workerOptionsFile = join(dist, "worker-options.json");

/** The registry as data, so that a command loads none of the Worker's code. */
export const catalogueFile = join(dist, "catalogue.json");

/** This user's sign-in, the last local mode started, and copies of deployments' keys. */
export const configFile = (name: string) =>
  join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "countersign", name);
