// The systems around the installation. Their addresses are fixed, since a connection's address is sealed and signed.
import { createBrevoSimulator } from "../../simulators/brevo/index.ts";
import { createCsvSimulator } from "../../simulators/csv/simulator.ts";
import { createHttpSimulator } from "../../simulators/http/simulator.ts";
import { createDatabase } from "../support/postgres.ts";

export const webhookUrl = "https://chat.example.test/hooks/upgrade";

/** Each sync reads a table of its own name, and an address says which row it came from. */
export const emailOf = (sync, id) => `${sync}-${id}@example.test`;
export const emailsOf = (sync, ids) => ids.map((id) => emailOf(sync, id));
export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

async function openShop(clock, saved = {}) {
  const { url, sql, drop } = await createDatabase();
  const names = [];
  const stamp = () => ({ updated_at: new Date(clock.now()) });
  const insert = (table, rows) => sql`insert into ${sql(table)} ${sql(rows)}`;
  const shop = {
    url,
    drop,
    async create(table) {
      names.push(table);
      await sql`create table ${sql(table)} (id int primary key, email text, name text, age text, updated_at timestamptz)`;
    },
    add: (table, ids, values = {}) =>
      insert(
        table,
        ids.map((id) => ({ id, email: emailOf(table, id), name: `Name ${id}`, age: "30", ...stamp(), ...values })),
      ),
    change: (table, id, values) => shop.changeUnstamped(table, id, { ...values, ...stamp() }),
    /** The row keeps its timestamp, and so its place in a plan's window. */
    changeUnstamped: (table, id, values) => sql`update ${sql(table)} set ${sql(values)} where id = ${id}`,
    remove: (table, ids) => sql`delete from ${sql(table)} where id in ${sql(ids)}`,
    async save() {
      const tables = {};
      for (const table of names) tables[table] = await sql`select * from ${sql(table)} order by id`;
      return tables;
    },
  };
  for (const [table, rows] of Object.entries(saved)) {
    await shop.create(table);
    await insert(table, rows);
  }
  return shop;
}

/** `saved` is what `save` gave earlier. */
export async function startProviders(clock, saved = {}) {
  const shop = await openShop(clock, saved.shop);
  const brevo = createBrevoSimulator({ now: clock.now, state: saved.brevo, rateLimits: false });
  const crm = createHttpSimulator({ now: clock.now });
  crm.received = new Map(saved.crm?.map((record) => [record.email, record]));
  const sheet = Object.assign(createCsvSimulator(), { file: saved.sheet ?? "" });
  const hosts = {
    "brevo.example.test": brevo,
    "crm.example.test": crm,
    "sheet.example.test": sheet,
    "chat.example.test": { fetch: () => new Response("ok") },
  };

  const providers = {
    shop,
    brevo,
    crm,
    sheet,
    /** Every request but a GET, with the email addresses in its path and body. */
    writes: [],
    /** May answer a write in place of its provider. Its second argument passes the write on. */
    intercept: undefined,

    async fetch(request) {
      const { url, method } = request;
      const body = await request.text();
      const { host, pathname } = new URL(url);
      const pass = () =>
        hosts[host]?.fetch(new Request(url, { method, headers: [...request.headers], body: body || undefined })) ??
        new Response(`No simulator serves ${url}`, { status: 502 });
      if (method === "GET") return pass();
      const emails = `${decodeURIComponent(pathname)} ${body}`.match(/[\w-]+@[\w.]+/g) ?? [];
      const write = { url, method, body, emails: [...new Set(emails)] };
      providers.writes.push(write);
      return providers.intercept?.(write, pass) ?? pass();
    },

    save: async () => ({
      shop: await shop.save(),
      brevo: brevo.state,
      crm: [...crm.received.values()],
      sheet: sheet.file,
    }),
  };
  return providers;
}
