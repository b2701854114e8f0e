import { afterAll, afterEach, beforeAll } from "vitest";
import { postgres } from "../../../src/connectors/postgres/connector.ts";
import { openTestConnection } from "../../support/client.ts";
import { createDatabase } from "../../support/postgres.ts";

/** A database for one test file. Links that a test opens are closed after it. */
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
  };
  beforeAll(async () => void Object.assign(db, await createDatabase()));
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
