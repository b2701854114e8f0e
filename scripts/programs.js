// Finds programs on this machine, and installs the missing ones. Runs on Node 20.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

/** Where programs from conda-forge are kept, for every checkout of this user. */
export const programCache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "countersign");

export const isRoot = process.getuid?.() === 0;

/** @param {string} name */
export function onPath(name) {
  const files = (process.env.PATH ?? "").split(delimiter).map((directory) => join(directory, name));
  return files.find((file) => existsSync(file));
}

export function findChromium() {
  const applications = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  return (
    process.env.CHROMIUM_PATH ||
    [...["chromium", "chromium-browser", "google-chrome"].map(onPath), ...applications].find(
      (file) => file && existsSync(file),
    )
  );
}
