// The floor: read, map and POST, with six requests in flight. No state and no retries. A process of its own.
import { Agent, request } from "node:http";
import pg from "pg";
import Cursor from "pg-cursor";
import { type TableName, tables } from "./tables.ts";

export interface FloorJob {
  database: string;
  sink: string;
  table: TableName;
  /** It keeps no cursor, so it is told where to start and what to delete. */
  since?: string;
  deletes?: string[];
}

const IN_FLIGHT = 6;
const PAGE_ROWS = 1000;

const job: FloorJob = JSON.parse(process.argv[2] ?? "");
const table = tables[job.table];
const started = performance.now();
const agent = new Agent({ keepAlive: true });
const open = new Set<Promise<unknown>>();

async function send(method: string, path: string, body?: string): Promise<void> {
  if (open.size >= IN_FLIGHT) await Promise.race(open);
  const sent: Promise<unknown> = new Promise((resolve, reject) => {
    request(job.sink + path, { method, agent, headers: { "content-type": "application/json" } }, (response) => {
      const { statusCode = 0 } = response;
      response
        .resume()
        .on("end", () => (statusCode < 300 ? resolve(open.delete(sent)) : reject(new Error(`HTTP ${statusCode}`))));
    })
      .on("error", reject)
      .end(body);
  });
  open.add(sent);
}

const client = new pg.Client({ connectionString: job.database });
await client.connect();
const query = `select email, ${Object.keys(table.columns).join(", ")} from customers
  where updated_at > $1 order by updated_at, id`;
const cursor = client.query(new Cursor(query, [job.since ?? "-infinity"], { rowMode: "array" }));
for (let rows: unknown[][] = await cursor.read(PAGE_ROWS); rows.length > 0; ) {
  const next = cursor.read(PAGE_ROWS);
  const jsonBody = rows.map((row) => ({ email: row[0], attributes: table.floor(row) }));
  await send("POST", "/contacts", JSON.stringify({ jsonBody }));
  rows = await next;
}
for (const email of job.deletes ?? []) await send("DELETE", `/contacts/${encodeURIComponent(email)}`);
await Promise.all(open);
await client.end();
agent.destroy();
console.log((performance.now() - started) / 1000);
