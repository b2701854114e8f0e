// What every scenario runs on: a seeded database, the sink, and the built Worker in local mode.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { signInApprover } from "../test/support/approver.ts";
import { startLocal } from "../test/support/local.ts";
import { createDatabase } from "../test/support/postgres.ts";
import type { FloorJob } from "./floor.ts";
import { startSink, type Traffic } from "./sink.ts";
import { mappingOf, seed, type TableName, tables } from "./tables.ts";

export interface Timed extends Traffic {
  seconds: number;
}

export type Rig = Awaited<ReturnType<typeof openRig>>;

/** `environment` reaches local mode's process. */
export async function openRig(table: TableName, rows: number, environment: Record<string, string> = {}) {
  const held = new AsyncDisposableStack();
  try {
    const { sql, url: database } = held.adopt(await createDatabase(), (each) => each.drop());
    await seed(sql, tables[table], rows);
    const sink = held.adopt(await startSink(), (each) => each.close());
    Object.assign(process.env, environment);
    const local = held.adopt(await startLocal({ vars: { REQUESTS_PER_MINUTE: "1e9" } }), (each) => each.stop());
    for (const name of Object.keys(environment)) delete process.env[name];
    const approve = await signInApprover(local);

    const write = { path: "/contacts", batchSize: 1000, wrap: "jsonBody" };
    const streams = { contacts: { write, delete: { path: "/contacts/{match}" } } };
    const connect = (name: string, connector: string, config: object) =>
      local.call("connections.create", { name, connector, config }, local.adminToken);
    await connect("shop", "postgres", { url: database });
    await connect("sink", "http", { baseUrl: sink.url, streams });
    let syncs = 0;

    const rig = {
      sql,
      database,
      local,
      sink,
      approve,

      /** Saves a sync with default settings, and gives its name. */
      async save(changes: object = {}): Promise<string> {
        const name = `customers-${++syncs}`;
        await local.call("syncs.save", {
          name,
          source: { connection: "shop", stream: "customers", key: "id", cursorField: "updated_at" },
          destination: { connection: "sink", stream: "contacts", matchOn: "email" },
          mapping: mappingOf(tables[table]),
          ...changes,
        });
        return name;
      },

      /** Saves a sync that a person has approved and that has not run. */
      async approved(changes?: object): Promise<string> {
        const sync = await rig.save(changes);
        await approve((await local.call("syncs.dryRun", { sync, limit: 1 })).approvalUrl);
        return sync;
      },

      /** From the call that starts a run to the answer that says it has succeeded. */
      async run(sync: string, delayMs: number, input: object = {}): Promise<Timed & { runId: string }> {
        const traffic = sink.reset(delayMs);
        const { seconds, runId } = await rig.follow("syncs.run", { sync, ...input });
        return { ...traffic, seconds, runId };
      },

      /** The same for any operation that starts a run. */
      async follow(operation: string, input: object) {
        const started = performance.now();
        let run = await local.call(operation, input);
        while (run.status === "running") run = await local.call("state.get", { id: run.runId, waitSeconds: 20 });
        if (run.status !== "succeeded") throw new Error(`The run did not succeed: ${JSON.stringify(run)}`);
        return { seconds: (performance.now() - started) / 1000, runId: run.runId as string, counts: run.counts };
      },

      async floor(delayMs: number, told: Pick<FloorJob, "since" | "deletes"> = {}): Promise<Timed> {
        const traffic = sink.reset(delayMs);
        const job = JSON.stringify({ database, sink: sink.url, table, ...told } satisfies FloorJob);
        const { stdout } = await promisify(execFile)(process.execPath, [join(import.meta.dirname, "floor.ts"), job]);
        return { ...traffic, seconds: Number(stdout) };
      },

      /** From the run's log line, which can arrive just after its answer. */
      async rowsWritten(runId: string): Promise<number> {
        for (let tries = 0; tries < 100; tries++) {
          const lines: string[] = local.logs().split("\n");
          const line = lines.findLast((each) => each.includes('"event":"run"') && each.includes(runId));
          if (line) return JSON.parse(line).rowsWritten;
          await sleep(50);
        }
        throw new Error(`${runId} logged no line.`);
      },

      [Symbol.asyncDispose]: () => held.disposeAsync(),
    };
    return rig;
  } catch (error) {
    await held.disposeAsync();
    throw error;
  }
}
