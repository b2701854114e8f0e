// A checkout's built Worker in workerd, on a clock and a network that the test owns.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { workerModules } from "../../src/cli/local/workerd.ts";
import { callOperation, temporaryDirectory } from "../support/local.ts";
import { oauthClient } from "../support/oauth.ts";

export const setupKey = "upgrade-test-setup-key-0123456789abcdefghij";
const sealingKey = "upgrade-test-sealing-key-0123456789abcdefgh";

/** OAuth grants and the webhook's links remember their origin, so they get one that does not depend on a free port. */
export const origin = "http://localhost:8787";

/** A clock that runs at the real speed from `start`. */
export function clockFrom(start) {
  const clock = { offset: Date.parse(start) - Date.now(), now: () => Date.now() + clock.offset };
  return clock;
}

export function createInstallation(checkout, clock, providers) {
  const directory = join(checkout, "dist", "worker");
  const { modulesRules, ...saved } = JSON.parse(readFileSync(join(checkout, "dist", "worker-options.json"), "utf8"));
  const storage = temporaryDirectory();
  const inline = (name) => ({
    type: "ESModule",
    path: join(directory, name),
    contents: readFileSync(join(import.meta.dirname, name), "utf8"),
  });
  let running;

  function launch(modules) {
    const bindings = {
      ...saved.bindings,
      LOCAL_MODE: "true",
      SEALING_KEY: sealingKey,
      SETUP_KEY: setupKey,
      CLOCK_OFFSET: clock.offset,
      SHOP: { connectionString: providers.shop.url },
    };
    const worker = { ...saved, rootPath: directory, modulesRoot: directory, modules, bindings };
    return new Miniflare(
      convertV4MiniflareOptions({
        host: "127.0.0.1",
        port: 0,
        cf: false,
        logRequests: false,
        resourcePersistencePath: storage,
        handleStructuredLogs: ({ message }) => installation.logs.push(message),
        workers: [{ ...worker, outboundService: providers.fetch }],
      }),
    );
  }

  async function copyStorage(init) {
    const copier = launch([inline("storage.worker.js")]);
    try {
      const response = await copier.dispatchFetch(origin, init);
      if (!response.ok) throw new Error(`The storage could not be copied: ${await response.text()}`);
      return await response.json();
    } finally {
      await copier.dispose();
    }
  }

  const send = (path, init) => running.dispatchFetch(new URL(path, origin), { redirect: "manual", ...init });

  const installation = {
    url: "",
    logs: [],
    /** Requests a path at the fixed origin. */
    send,
    oauth: oauthClient(send, origin),
    call: (token, id, input) => callOperation(installation.url, token, id, input),

    /** The Worker reads the clock's offset here, so a test stops it before moving the clock. */
    async start() {
      running = launch([
        inline("entry.worker.js"),
        inline("clock.worker.js"),
        ...workerModules(modulesRules, directory),
      ]);
      installation.url = (await running.ready).origin;
    },
    /** Ends workerd at once, whatever it is doing, and keeps the storage. */
    async stop() {
      await running?.dispose();
      running = undefined;
    },
    async tick() {
      const worker = await running.getWorker();
      await worker.scheduled({ scheduledTime: new Date(clock.now()), cron: "* * * * *" });
    },

    /** D1, KV and every object's storage. The Worker must be stopped, as for `restore`. */
    dump: () => copyStorage({ method: "GET" }),
    restore: (stored) => copyStorage({ method: "PUT", body: JSON.stringify(stored) }),

    async remove() {
      await installation.stop();
      rmSync(storage, { recursive: true, force: true });
    },
  };
  return installation;
}
