import { randomUUID } from "node:crypto";
import { afterAll, afterEach, beforeAll, inject, onTestFinished } from "vitest";
import { postgres } from "../../../src/connectors/postgres/connector.ts";
import { openTestConnection } from "../../support/client.ts";
import { createDatabase } from "../../support/postgres.ts";

/** A database for one test file. Connections that a test opens are closed after it, and go through the pooler if there is one. */
export function usePostgres() {
  const allOpened = [];
  const db = {
    run: (text, values) => db.sql.unsafe(text, values),
    open(config = {}, options = {}) {
      allOpened.push(
        openTestConnection(postgres, config.hyperdrive ? config : { url: db.url, ...config }, undefined, options),
      );
      return allOpened.at(-1);
    },
    stream: (name, config) => db.open(config).stream(name),
    /** Makes a user for one test, who is called USER in `grants`, and gives a url for it. */
    async userWith(grants) {
      const role = `user_${randomUUID().slice(0, 8)}`;
      await db.run(`create role ${role} login password '${role}'; ${grants.replaceAll("USER", role)}`);
      onTestFinished(() => db.run(`drop owned by ${role}; drop role ${role}`));
      return Object.assign(new URL(db.url), { username: role, password: role }).href;
    },
  };
  beforeAll(async () => {
    Object.assign(db, await createDatabase());
    db.url = Object.assign(new URL(inject("poolerUrl") ?? db.url), { pathname: new URL(db.url).pathname }).href;
  });
  afterEach(() => Promise.all(allOpened.splice(0).map((opened) => opened.close())));
  afterAll(() => db.drop());
  return db;
}

export const selection = (changes = {}) => ({ key: "id", cursorField: "at", where: [], fields: [], ...changes });

/** Reads one whole pass. */
export async function pass(source, selected, from = source.start(selected), limit = 1000) {
  const records = [];
  for (let cursor = from; ; ) {
    const page = await source.scan(selected, cursor, limit);
    records.push(...page.records);
    cursor = page.cursor;
    if (page.done) return { records, cursor, ids: records.map(({ id }) => id) };
  }
}
