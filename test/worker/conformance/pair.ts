import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { publicError } from "../../../src/errors.ts";
import { adminToken, approver, owner } from "../../support/callers.ts";
import { call } from "../../support/worker.ts";
import { fixtures } from "./fixtures.ts";

let made = 0;

export const people = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`person${index}@example.test`, `Name${index}`]));

/** A saved sync with connector `id` at one end, and the `http` connector at the other. */
export async function pair(id, end, count) {
  const sync = `conformance${++made}`;
  const subject = await fixtures[id]();
  const [from, to] = end === "source" ? [subject, fixtures.http()] : [fixtures.http(), subject];
  const outputs = [];

  /** Calls an operation, and keeps whatever it answers. */
  async function ask(operation, input, caller = adminToken) {
    try {
      const result = await call(operation, input, caller);
      outputs.push(result);
      return result;
    } catch (error) {
      outputs.push(publicError(error));
      throw error;
    }
  }
  async function ended(started) {
    let run = started;
    while (run.status === "running") run = await ask("state.get", { id: run.runId, waitSeconds: 20 });
    return run;
  }
  async function applyPlan(limit) {
    const plan = await ask("syncs.dryRun", { sync, limit });
    const { planId } = plan;
    const { digest } = await ask("plans.review", { planId }, approver);
    if (plan.status === "pending") await ask("plans.decide", { planId, digest, decision: "approve" }, approver);
    return { plan, run: await ended(await ask("syncs.apply", { planId })) };
  }

  for (const [email, name] of Object.entries(people(count))) await from.put(email, name);
  const connection = `${sync}_${end}`;
  for (const [side, { config }] of Object.entries({ source: from, destination: to })) {
    await ask("connections.create", { name: `${sync}_${side}`, connector: side === end ? id : "http", config }, owner);
  }
  const { nameField, ...source } = from.source;
  const { stream, matchOn, mapping } = to.destination;
  const named = Object.entries(mapping).map(([target, field]) => [target, field === "name" ? nameField : field]);
  await ask("syncs.save", {
    name: sync,
    source: { connection: `${sync}_source`, ...source },
    destination: { connection: `${sync}_destination`, stream, matchOn },
    mapping: Object.fromEntries(named),
  });

  const run = async (input) => ended(await ask("syncs.run", { sync, ...input }));
  const status = () => ask("syncs.get", { sync });
  return { sync, connection, subject, from, to: to.destination, outputs, ask, ended, applyPlan, run, status };
}

/** Every row of D1, and of the objects of this sync and this connection. */
export async function storedText(sync, connection) {
  const tables = "select name from sqlite_master where type = 'table' and name not glob '_cf_*'";
  const names = (await env.DB.prepare(tables).raw()).flat();
  const rows = await env.DB.batch(names.map((name) => env.DB.prepare(`select * from "${name}"`)));
  const idOf = (table, name) => env.DB.prepare(`select id from ${table} where name = ?`).bind(name).first("id");
  const objects = [
    env.SYNC.getByName(await idOf("syncs", sync)),
    env.CONNECTION.getByName(await idOf("connections", connection)),
  ];
  const dump = (_, { storage: { sql, kv } }) => [
    [...kv.list()],
    sql
      .exec(tables)
      .toArray()
      .map(({ name }) => sql.exec(`select * from "${name}"`).toArray()),
  ];
  return JSON.stringify([rows, await Promise.all(objects.map((object) => runInDurableObject(object, dump)))]);
}
