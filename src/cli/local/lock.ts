import { join } from "node:path";
import { Failure } from "../failure.ts";

const openLocks: unknown[] = [];

/**
 * Two runtimes on one directory would each run their own copy of every object. SQLite's lock is the operating
 * system's, so it ends with this process, however that ends.
 */
export async function lockState(directory: string): Promise<void> {
  // Node 22 would announce that its SQLite is experimental.
  process.removeAllListeners("warning");
  const { DatabaseSync } = await import("node:sqlite");
  const lock = new DatabaseSync(join(directory, "lock"));
  try {
    lock.exec("pragma busy_timeout = 1000; pragma journal_mode = off; begin exclusive");
  } catch {
    throw new Failure(
      "conflict",
      `Local mode is already running on ${directory}.`,
      "Use that one, stop it, or choose another directory with --state.",
    );
  }
  openLocks.push(lock);
}
