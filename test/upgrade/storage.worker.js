// Stands in the Worker's place to copy its storage out and in, so that none of Countersign's code runs meanwhile.
import { DurableObject } from "cloudflare:workers";

/** Statements that rebuild a database. Indexes and triggers come last, since a trigger may refuse an old row. */
async function dumpSql(query) {
  const schema = await query(
    "select type, name, sql from sqlite_master where sql is not null and name not glob '*_cf_*' and name not glob 'sqlite_*' and name not glob '__miniflare*'",
  );
  const { tables = [], rest = [] } = Object.groupBy(schema, ({ type }) => (type === "table" ? "tables" : "rest"));
  const inserts = [];
  for (const { name } of tables) {
    const columns = await query(`pragma table_info("${name}")`);
    const values = columns.map((column) => `quote("${column.name}")`).join(" || ', ' || ");
    const rows = await query(`select ${values} as quoted from "${name}"`);
    inserts.push(...rows.map(({ quoted }) => `INSERT INTO "${name}" VALUES (${quoted})`));
  }
  return [...tables.map(({ sql }) => sql), ...inserts, ...rest.map(({ sql }) => sql)];
}

class StoredObject extends DurableObject {
  async dump() {
    const { storage } = this.ctx;
    return {
      sql: await dumpSql((query) => storage.sql.exec(query).toArray()),
      values: Object.fromEntries(storage.kv.list()),
      hasAlarm: this.rang || (await storage.getAlarm()) !== null,
    };
  }

  async restore({ sql, values, hasAlarm }) {
    const { storage } = this.ctx;
    for (const statement of sql) storage.sql.exec(statement);
    for (const [key, value] of Object.entries(values)) storage.kv.put(key, value);
    if (hasAlarm) await this.alarm();
  }

  /** The alarm is meant for Countersign, so it is kept armed. */
  alarm() {
    this.rang = true;
    return this.ctx.storage.setAlarm(Date.now() + 1000);
  }
}

export class SyncObject extends StoredObject {}
export class ConnectionObject extends StoredObject {}

async function dump(env) {
  const query = async (text) => (await env.DB.prepare(text).all()).results;
  const objects = [];
  const owners =
    "select 'SYNC' as binding, id, name from syncs union all select 'CONNECTION', id, name from connections";
  for (const { binding, id, name } of await query(owners))
    objects.push({ binding, id, name, ...(await env[binding].getByName(id).dump()) });
  const kv = [];
  for (const { name, metadata } of (await env.OAUTH_KV.list()).keys)
    kv.push({ name, metadata, value: await env.OAUTH_KV.get(name) });
  return { d1: await dumpSql(query), objects, kv };
}

async function restore(env, { d1, objects, kv }) {
  await env.DB.batch(["pragma defer_foreign_keys = on", ...d1].map((statement) => env.DB.prepare(statement)));
  for (const { name, value, metadata } of kv) await env.OAUTH_KV.put(name, value, { metadata });
  for (const object of objects) await env[object.binding].getByName(object.id).restore(object);
  return {};
}

export default {
  fetch: async (request, env) =>
    Response.json(await (request.method === "PUT" ? restore(env, await request.json()) : dump(env))),
};
