import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromDebian, giveUp, isRoot, onPath, programCache, succeeds } from "./programs.js";

const unpacked = join(programCache, "chromium");
const starter = join(unpacked, "chromium");

export function findChromium() {
  const commands = ["chromium", "chromium-browser", "google-chrome"].map(onPath);
  const applications = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  return process.env.CHROMIUM_PATH || [...commands, ...applications, starter].find((file) => file && existsSync(file));
}

/** conda-forge has no Chromium. So for a user who is not root, Debian's and what it lacks are unpacked in the cache. */
function unpackChromium() {
  console.error(`Unpacking Debian's chromium into ${unpacked}`);
  const apt = join(unpacked, "apt");
  for (const name of ["lists", "archives"]) mkdirSync(join(apt, name, "partial"), { recursive: true });
  const settings = [`Dir::State::Lists=${apt}/lists`, `Dir::Cache=${apt}`, "Debug::NoLocking=true"];
  const aptGet = (/** @type {string[]} */ ...args) =>
    succeeds("apt-get", [...settings.flatMap((setting) => ["-o", setting]), ...args]);
  aptGet("update");
  if (
    !aptGet(
      "install",
      "--yes",
      "--download-only",
      "--reinstall",
      "--no-install-recommends",
      "chromium",
      "chromium-common",
    )
  )
    return;
  const archives = readdirSync(join(apt, "archives")).filter((name) => name.endsWith(".deb"));
  if (!archives.every((name) => succeeds("dpkg", ["--extract", join(apt, "archives", name), unpacked]))) return;
  rmSync(apt, { recursive: true });
  const script = `#!/bin/sh
here=$(dirname "$0")
for lib in "$here"/lib/*-linux-gnu "$here"/usr/lib/*-linux-gnu "$here"/usr/lib/*-linux-gnu/pulseaudio; do
  LD_LIBRARY_PATH="$lib\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
export LD_LIBRARY_PATH
exec "$here/usr/lib/chromium/chromium" "$@"
`;
  writeFileSync(starter, script, { mode: 0o755 });
}

export function requireChromium() {
  if (findChromium()) return;
  if (isRoot) fromDebian("chromium");
  else if (onPath("apt-get")) unpackChromium();
  if (!findChromium()) giveUp("The tests need Chromium or Chrome. Install one, or set CHROMIUM_PATH to its program.");
}
