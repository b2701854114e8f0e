// @ts-nocheck: tests carry no annotations, and bench/, which is checked, imports this file.
import { randomBytes } from "node:crypto";
import postgres from "postgres";

const open = (url) => postgres(url, { onnotice: () => {} });

/** Makes an empty database on the test server. `drop()` removes it. */
export async function createDatabase(serverUrl = process.env.TEST_POSTGRES_URL) {
  if (!serverUrl) throw new Error("No PostgreSQL server. Run `npm test`, or set TEST_POSTGRES_URL.");
  const name = `test_${randomBytes(8).toString("hex")}`;
  const server = open(serverUrl);
  await server`create database ${server(name)}`;
  const url = Object.assign(new URL(serverUrl), { pathname: name }).href;
  const sql = open(url);
  return {
    url,
    sql,
    async drop() {
      await sql.end({ timeout: 1 });
      await server`drop database ${server(name)} with (force)`;
      await server.end();
    },
  };
}
