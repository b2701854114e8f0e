// D1 and an object's storage on Node's SQLite, so that the real engine runs under a clock and faults of our own.
import { readdirSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";

const folder = new URL("../../migrations/", import.meta.url);
const schema = readdirSync(folder)
  .filter((name) => name.endsWith(".sql"))
  .map((name) => readFileSync(new URL(name, folder), "utf8"))
  .join("\n");

function open() {
  const db = new DatabaseSync(":memory:");
  const statements = new Map();
  const changes = db.prepare("select total_changes() as n");
  let written = 0;
  function execute(query, values) {
    if (values.length > 100) throw new Error("too many SQL variables");
    if (values.some((value) => typeof value === "string" && value.length > 2_000_000))
      throw new Error("string too big");
    if (/;\s*\S/.test(query)) return { rows: db.exec(query) ?? [], columns: [], changes: 0 };
    if (!statements.has(query)) statements.set(query, db.prepare(query));
    const statement = statements.get(query);
    statement.setReturnArrays(true);
    const before = query.startsWith("select") ? undefined : changes.get().n;
    const rows = statement.all(
      ...values.map((value) => (value instanceof ArrayBuffer ? new Uint8Array(value) : value)),
    );
    if (before === undefined) return { rows, statement, changes: 0 };
    written = changes.get().n;
    return { rows, statement, changes: written - before };
  }
  function transaction(work) {
    db.exec("savepoint work");
    try {
      return work();
    } catch (error) {
      db.exec("rollback to work");
      throw error;
    } finally {
      db.exec("release work");
    }
  }
  return { db, execute, transaction, rowsWritten: () => written };
}

export function createDatabase() {
  const database = open();
  database.db.exec(schema);
  return database;
}

const columnNames = new Map();

/** A D1 binding. `io(effect)` stands for the network between the Worker and the database. */
export function bindD1({ execute, transaction }, io) {
  const result = (query, values) => {
    const { rows, statement, changes } = execute(query, values);
    if (rows.length > 0 && !columnNames.has(query))
      columnNames.set(
        query,
        statement.columns().map(({ name }) => name),
      );
    const names = columnNames.get(query);
    const results = rows.map((row) => Object.fromEntries(names.map((name, index) => [name, row[index]])));
    return { results, success: true, meta: { changes, rows_written: changes } };
  };
  const statement = (query, values = []) => ({
    now: () => result(query, values),
    bind: (...bound) => statement(query, bound),
    run: () => io(() => result(query, values)),
    all: () => io(() => result(query, values)),
    raw: () => io(() => execute(query, values).rows),
  });
  return { prepare: statement, batch: (list) => io(() => transaction(() => list.map((each) => each.now()))) };
}

/** What outlives an object's instances. */
export function createObjectDisk() {
  return { ...open(), alarm: null };
}

/** One instance's view of it. `check` throws once that instance has been replaced. */
export function bindStorage(disk, check, onAlarm) {
  return {
    sql: {
      exec(query, ...values) {
        check();
        const { rows, changes } = disk.execute(query, values);
        const asBuffer = (value) => (value instanceof Uint8Array ? value.buffer : value);
        return { raw: () => rows.map((row) => row.map(asBuffer)), rowsWritten: changes };
      },
    },
    transactionSync: (work) => disk.transaction(work),
    getAlarm: async () => disk.alarm,
    async setAlarm(at) {
      check();
      disk.alarm = at;
      onAlarm();
    },
    async deleteAll() {
      check();
      Object.assign(disk, createObjectDisk());
    },
  };
}
