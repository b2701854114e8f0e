// @ts-nocheck: tests carry no annotations, and bench/, which is checked, imports this file.
// For end-to-end tests: the built Worker in local mode, as a process of its own.
import { fork } from "node:child_process";
import { once } from "node:events";
import { cpSync, globSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { dist } from "../../src/cli/paths.ts";

export const commandScript = join(dist, "cli", "main.js");

export const temporaryDirectory = () => mkdtempSync(join(tmpdir(), "countersign-"));

/** Calls the HTTP transport. A refusal is thrown, with the `code`, `message` and `next` of its body and its `status`. */
export async function callOperation(url, token, id, input = {}) {
  const response = await fetch(`${url}/api/${id}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(input),
  });
  const body = await response.json();
  if (response.ok) return body;
  throw Object.assign(new Error(`${id}: ${JSON.stringify(body)}`), body.error, { status: response.status });
}

/**
 * Starts local mode on a free port and a new state directory. The result has the fields of `local.json`.
 * It is empty unless `sample` is set, and cron fires only on `tick()` unless `cron` is set.
 */
export async function startLocal({ sample = false, vars = {}, cron = false, state = temporaryDirectory() } = {}) {
  let child;
  let exited;
  let output = "";
  let ticks = 0;

  const message = (wanted) =>
    new Promise((resolve, reject) => {
      child.on("message", function listen(received) {
        if (!wanted(received)) return;
        this.off("message", listen);
        resolve(received);
      });
      exited.then(() => reject(new Error(`Local mode ended:\n${output.slice(-4000)}`)));
    });

  const end = async (send) => {
    if (child.exitCode === null && child.signalCode === null) send();
    await exited;
  };

  const local = {
    state,
    pid: () => child.pid,
    /** Everything that it has printed, over all its starts. */
    logs: () => output,

    /** Starts it again after `kill()` or `halt()`, on the same port. */
    async start() {
      const port = local.url ? new URL(local.url).port : "0";
      const flags = Object.entries(vars).flatMap(([name, value]) => ["--var", `${name}=${value}`]);
      child = fork(
        commandScript,
        ["local", "--port", port, "--state", state, ...(sample ? [] : ["--empty"]), ...flags],
        {
          detached: true,
          silent: true,
          execArgv: [],
          env: { ...process.env, XDG_CONFIG_HOME: join(state, "config"), COUNTERSIGN_CRON: cron ? "" : "manual" },
        },
      );
      exited = once(child, "exit");
      for (const stream of [child.stdout, child.stderr])
        stream.setEncoding("utf8").on("data", (text) => (output += text));
      await message((received) => received.ready);
      Object.assign(local, JSON.parse(readFileSync(join(state, "local.json"), "utf8")));
    },
    /** Ends it as Ctrl-C would, and keeps its state. */
    halt: () => end(() => child.kill("SIGINT")),
    /** `kill -9` of Node and workerd at once. */
    kill: () => end(() => process.kill(-child.pid, "SIGKILL")),
    async restart() {
      await local.halt();
      await local.start();
    },
    /** Ends it and removes its state. */
    async stop() {
      await local.kill();
      rmSync(state, { recursive: true, force: true, maxRetries: 3 });
    },

    /** Fires the cron handler for `time`, and waits until it has returned. */
    async tick(time = Date.now()) {
      const id = ++ticks;
      const answered = message((received) => received.id === id);
      child.send({ tick: Number(time), id });
      const { outcome } = await answered;
      if (outcome !== "ok") throw new Error(`The cron tick ended with: ${outcome}`);
    },

    call: (id, input, token = local.agentToken) => callOperation(local.url, token, id, input),

    /** Rows from a copy of D1. */
    query: (sql, ...values) => queryCopy(join(state, "worker", "d1"), sql, values),
    /** Rows from copies of the databases of every object of a class, such as `SyncObject`. */
    queryObjects: (className, sql, ...values) =>
      queryCopy(join(state, "worker", "do", `countersign-${className}`), sql, values),
    /** Every byte of D1, KV and the objects' storage, freed pages and journals included. */
    storedText: () =>
      globSync(join(state, "worker", "**"))
        .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
        .map((path) => readFileSync(path, "utf8"))
        .join("\n"),
  };
  await local.start();
  return local;
}

/** A copy, so that a test never takes a lock that workerd wants. */
function queryCopy(directory, sql, values) {
  const copy = temporaryDirectory();
  try {
    cpSync(directory, copy, { recursive: true, filter: (path) => !/-shm$|metadata\.sqlite/.test(path) });
    return globSync(join(copy, "**", "*.sqlite")).flatMap((file) => {
      const database = new DatabaseSync(file);
      try {
        return database
          .prepare(sql)
          .all(...values)
          .map((row) => ({ ...row }));
      } finally {
        database.close();
      }
    });
  } finally {
    rmSync(copy, { recursive: true });
  }
}
