import { join } from "node:path";

/** The checkout or the installed package. This file is two folders deep both as source and in `dist/cli`. */
export const packageRoot = join(import.meta.dirname, "..", "..");

export const dist = join(packageRoot, "dist");

/** wrangler's bundle of the Worker, and the Miniflare options that were saved with it. */
export const workerDirectory = join(dist, "worker");
export const workerOptionsFile = join(dist, "worker-options.json");
