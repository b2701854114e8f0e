import type { ReservedSql, Sql } from "postgres";
import { OperationError } from "../../errors.ts";
import { createMutex } from "../../mutex.ts";
import { sleep } from "../../renewal.ts";
import type { Host } from "../contract/connector.ts";
import { type Config, endpointOf } from "./config.ts";
import { type Activity, faultOf, withAuthority } from "./faults.ts";
import { poolIsFull, withinPoolWait } from "./pool-wait.ts";
import { wideSocket } from "./socket.ts";
import type { Statement } from "./statement.ts";

/** Under the 60 seconds at which Hyperdrive ends a statement. */
export const STATEMENT_MS = 50_000;
const TEXT = 25;
/** int8, date, timestamp and numeric, which the driver would turn into values that lose digits or depend on a time zone. */
const AS_TEXT = { from: [20, 1082, 1114, 1700], parse: (text: string) => text };

/**
 * Set in each transaction, since a pooler keeps no session. The time zone is left alone: views, defaults and
 * triggers must see the one that they were written for.
 */
const SETTINGS = [
  "application_name = countersign",
  "datestyle = iso",
  "intervalstyle = iso_8601",
  "bytea_output = hex",
  "extra_float_digits = 1",
  "jit = off",
  "lock_timeout = 15000",
  "idle_in_transaction_session_timeout = 60000",
];

export interface ReadOptions {
  /** Further settings for this transaction, from our own code. */
  settings?: string[];
  timeoutMs?: number;
}

export type Run = <Row>(statement: Statement) => Promise<Row[] & { count: number }>;

/**
 * One connection, opened on first use. Every statement runs in a transaction, and every failure is a `ProviderError`.
 * No statement is sent before the last one is answered, since some transaction poolers hang on that.
 */
export interface Database {
  /** In a read-only transaction of its own. */
  read<Row>(statement: Statement, options?: ReadOptions): Promise<Row[]>;
  /** Resolves once the reads that were asked for just now have reached the server, or have failed. */
  sent(): Promise<void>;
  /** The names and type ids of a query's columns. */
  shape(statement: Statement): Promise<{ name: string; type: number }[]>;
  /** Commits if `work` returns, and rolls back if it throws. */
  write<T>(work: (run: Run) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export function openDatabase(config: Config, host: Host): Database {
  let pool: Promise<Sql> | undefined;
  const mutex = createMutex();
  let abandoned = 0;
  let lastSent: Promise<void> | undefined;

  /** Closing the connection leaves the pooler's queue. The next statement opens another. */
  function abandon() {
    abandoned++;
    void pool?.then((sql) => sql.end({ timeout: 0 }));
    pool = undefined;
  }

  /** A reserved connection is not replaced when it breaks, so no statement can run outside its transaction. */
  function session<T>(work: (sql: ReservedSql, enter: (next: Activity) => void) => Promise<T>): Promise<T> {
    const abandonedBefore = abandoned;
    return mutex(async () => {
      let activity: Activity = "reading";
      let sql: ReservedSql | undefined;
      try {
        // A statement that was queued behind the one that gave up has waited just as long.
        if (abandoned > abandonedBefore) throw poolIsFull();
        host.countRequest();
        pool ??= connect(config, host);
        sql = await (await pool).reserve();
        return await work(sql, (next) => {
          activity = next;
        });
      } catch (error) {
        if (error instanceof OperationError) throw error;
        const fault = faultOf(error, activity);
        throw host.error(sql ? fault : withAuthority(fault, config, host.local));
      } finally {
        sql?.release();
      }
    });
  }

  function readOnly<T>(send: (sql: ReservedSql) => PromiseLike<T>, options?: ReadOptions): Promise<T> {
    const sending = Promise.withResolvers<void>();
    lastSent = sending.promise;
    return session(async (sql) => {
      try {
        await withinPoolWait(begin(sql, "read only", options), abandon);
        sending.resolve();
        return await send(sql);
      } finally {
        await sql.unsafe("rollback").catch(() => {});
      }
    }).finally(sending.resolve);
  }

  return {
    read: async <Row>(statement: Statement, options?: ReadOptions) =>
      [...(await readOnly((sql) => query(sql, statement).execute(), options))] as Row[],
    async sent() {
      // Each pause lets the runtime reach the socket.
      await sleep(0);
      await lastSent;
      await sleep(0);
    },
    shape: async (statement) => (await readOnly((sql) => query(sql, statement).execute())).columns,
    write: (work) =>
      session(async (sql, enter) => {
        try {
          await withinPoolWait(begin(sql, "read write"), abandon);
          enter("writing");
          const result = await work(((statement) => query(sql, statement).execute()) as Run);
          enter("committing");
          await sql.unsafe("commit");
          return result;
        } catch (error) {
          await sql.unsafe("rollback").catch(() => {});
          throw error;
        }
      }),
    async close() {
      const sql = await pool?.catch(() => undefined);
      await sql?.end({ timeout: 1 });
    },
  };
}

async function connect(config: Config, host: Host): Promise<Sql> {
  const { tls, options, sslmode: _, ...endpoint } = endpointOf(config, host);
  const { default: postgres } = await import("postgres");
  return postgres({
    ...endpoint,
    ssl: tls && "verify-full",
    connection: { application_name: "countersign", ...(options && { options }) },
    ...(!tls && { socket: () => wideSocket(endpoint.host, endpoint.port) }),
    max: 1,
    types: { text: AS_TEXT },
    // Unnamed statements with typed values take one round trip, and pass through every pooler.
    prepare: false,
    fetch_types: false,
    connect_timeout: 15,
    query_timeout: STATEMENT_MS / 1000 + 10,
    // A notice can quote a field's value.
    onnotice: () => {},
  });
}

function begin(sql: ReservedSql, mode: string, { settings = [], timeoutMs = STATEMENT_MS }: ReadOptions = {}) {
  const all = [`statement_timeout = ${timeoutMs}`, ...SETTINGS, ...settings];
  return sql.unsafe(
    `begin isolation level read committed ${mode}; ${all.map((each) => `set local ${each}`).join("; ")}`,
  );
}

/**
 * Hyperdrive caches no query that names `now()`: https://developers.cloudflare.com/hyperdrive/concepts/query-caching/
 * The extended protocol takes one statement only, whatever a named query holds.
 */
function query(sql: ReservedSql, { text, values }: Statement) {
  return sql.unsafe(
    text.startsWith("select") ? `with countersign_uncached as (select now()) ${text}` : text,
    values.map((value) => sql.typed(value, TEXT)),
    { simple: false },
  );
}
