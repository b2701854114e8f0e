import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fromCondaForge, fromDebian, giveUp, isRoot, onPath, succeeds } from "./programs.js";

function installedPrograms() {
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : [];
  const candidates = [onPath("postgres"), ...versions.map((version) => join(debian, version, "bin", "postgres"))];
  const server = candidates.find((file) => file && existsSync(file));
  return server && dirname(realpathSync(server));
}

/** conda-forge comes first, since Debian's package also sets up a service. */
function requirePrograms() {
  const found = installedPrograms() ?? fromCondaForge("postgresql");
  if (found) return found;
  fromDebian("postgresql");
  return installedPrograms() ?? giveUp("PostgreSQL is needed. Install it or micromamba, or set TEST_POSTGRES_URL.");
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return String(port);
}

/** PostgreSQL refuses to run as root. */
function serverUser() {
  const id = (/** @type {string} */ flag) => Number(execFileSync("id", [flag, "nobody"]));
  return isRoot ? { uid: id("-u"), gid: id("-g") } : undefined;
}

/**
 * Runs `work` with TEST_POSTGRES_URL set: as it was given, or else to a server that lasts as long as `work` does.
 * @param {() => Promise<number>} work
 */
export async function withPostgres(work) {
  if (process.env.TEST_POSTGRES_URL) return work();
  const programs = requirePrograms();
  const data = mkdtempSync(join(tmpdir(), "countersign-postgres-"));
  const user = serverUser();
  if (user) chownSync(data, user.uid, user.gid);
  const options = { ...user, cwd: data };
  const locale = process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8";
  const init = [
    "-D",
    data,
    "--username=postgres",
    "--auth=trust",
    "--encoding=UTF8",
    `--locale=${locale}`,
    "--no-sync",
  ];
  if (!succeeds(join(programs, "initdb"), init, options)) giveUp("Set TEST_POSTGRES_URL to use a server of your own.");

  const port = await freePort();
  const settings = [
    `port=${port}`,
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "fsync=off",
    "max_connections=400",
  ];
  const server = spawn(join(programs, "postgres"), ["-D", data, ...settings.flatMap((setting) => ["-c", setting])], {
    ...options,
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  server.stderr.on("data", (text) => {
    log = `${log}${text}`.slice(-4000);
  });
  const ended = once(server, "exit");
  try {
    while (spawnSync(join(programs, "pg_isready"), ["-h", "127.0.0.1", "-p", port, "-U", "postgres"]).status !== 0) {
      if (server.exitCode !== null) throw new Error(`PostgreSQL did not start:\n${log}`);
      await setTimeout(50);
    }
    process.env.TEST_POSTGRES_URL = `postgres://postgres@127.0.0.1:${port}/postgres`;
    return await work();
  } finally {
    server.kill("SIGQUIT");
    await ended;
    rmSync(data, { recursive: true, force: true });
  }
}
