import { OperationError } from "../../errors.ts";
import type { Host, TestResult } from "../contract/connector.ts";
import { isFault } from "../contract/provider-error.ts";
import { describe, type Listing } from "./catalog.ts";
import { type Config, endpointOf } from "./config.ts";
import type { Database } from "./database.ts";

const SERVER = `select current_database() as name, current_setting('server_version_num')::int as version,
  current_setting('is_superuser') = 'on' as superuser,
  (select coalesce(json_agg(relname order by relname), '[]') from pg_class
    where relrowsecurity and pg_table_is_visible(oid) and has_any_column_privilege(oid, 'select')
      and row_security_active(oid)) as policed`;

interface Server {
  name: string;
  version: number;
  superuser: boolean;
  policed: string[];
}

export async function testConnection(
  database: Database,
  host: Host,
  config: Config,
  tables: Listing[],
  queries: Listing[],
): Promise<TestResult> {
  const [server] = (await database.read<Server>({ text: SERVER, values: [] })) as [Server];
  if (server.version < 130000) {
    const summary = "the server is older than PostgreSQL 13.";
    throw host.error({ kind: "account", reason: "too_old", summary, next: "Upgrade the server." });
  }
  for (const query of queries) {
    if (tables.some(({ name }) => name === query.name)) {
      const message = `queries.${query.name}: a table or view has this name.`;
      throw new OperationError("invalid_input", message, "Give the query another name.");
    }
    await describe(database, query).catch((error: unknown) => {
      if (!isFault(error, "account", "refused")) throw error;
      const message = `queries.${query.name}: ${error.fault.detail ?? error.fault.summary}`;
      throw new OperationError("invalid_input", message, "Give one SELECT statement that this user may run.");
    });
  }
  const warnings = [
    tables.length === 0 && "This user can read no table. Grant it SELECT on those that Countersign may read.",
    server.superuser && !host.local && "This user is a superuser. Use one that has only the privileges that it needs.",
    server.policed.length > 0 &&
      `Row-level security decides which rows this user sees in ${server.policed.slice(0, 10).join(", ")}. ` +
        "Check that a policy admits it, or these tables read as empty.",
  ];
  const place = config.hyperdrive ? `Hyperdrive ${config.hyperdrive}` : endpointOf(config, host).host;
  return { account: `${server.name} on ${place}`, warnings: warnings.filter((each) => each !== false) };
}
