import type { ProviderFault } from "../contract/provider-error.ts";

type Meaning = [codes: RegExp, kind: ProviderFault["kind"], reason: string, summary: string, next?: string];

const AGAIN = "Try again shortly.";

/** By SQLSTATE (https://www.postgresql.org/docs/current/errcodes-appendix.html) or the driver's code; first match wins. */
const meanings: Meaning[] = [
  [
    /^(28...|SASL_\w+|AUTH\w+)$/,
    "account",
    "bad_credentials",
    "the database did not accept the user or password",
    "Give the connection a valid url with connections.update, and check that the server admits this user.",
  ],
  [/^3D000$/, "account", "no_database", "the server has no such database", "Check the name at the end of the url."],
  [
    /^(SSL_\w+|TLS_\w+|\w*CERT\w*)$/,
    "account",
    "tls_failed",
    "the server offers no TLS with a certificate from a public authority",
    "Connect through Hyperdrive, which can trust a private authority.",
  ],
  [/^42501$/, "account", "not_permitted", "the database user may not do this", "Grant it the privilege on this table."],
  [
    /^25006$/,
    "account",
    "read_only",
    "the statement would write, and the transaction is read-only",
    "A named query may only read. To write, connect to the primary as a user who may.",
  ],
  [
    /^57014$/,
    "unavailable",
    "timeout",
    "the database did not finish the statement in time",
    "Add an index for the sync's order or the conditions, or narrow them.",
  ],
  [/^(53300|57P03)$/, "throttled", "no_connection_free", "the database takes no more connections now", AGAIN],
  [/^(40...|55P03)$/, "throttled", "locked", "another transaction held the rows or the table", AGAIN],
  [/^23502$/, "refused", "missing_value", "a column that needs a value has none"],
  [/^23503$/, "refused", "foreign_key", "a foreign key does not allow it"],
  [/^23(505|P01)$/, "refused", "duplicate", "another row has the same unique value"],
  [/^23...$/, "refused", "constraint", "a constraint does not allow it"],
  [/^(2[12]...|54...|NUL_CHARACTER)$/, "refused", "invalid_value", "a value does not fit its type"],
  [/^(P0...|44000|09000|27000)$/, "refused", "refused_by_trigger", "a trigger or function in the database refused it"],
  [
    /^(42...|0A000|3F000|55000)$/,
    "account",
    "statement_invalid",
    "the database cannot run the statement",
    "Check that the table and its columns still exist, and the SQL if it is a named query.",
  ],
  [/^(?!08|57|E[A-Z]{4})[0-9A-Z]{5}$/, "unavailable", "unavailable", "the database reported a fault", AGAIN],
];

const unreachable: ProviderFault = {
  kind: "unavailable",
  reason: "unreachable",
  summary: "the database could not be reached, or closed the connection.",
  // In a Worker, a certificate that is not trusted looks like any other lost connection.
  next:
    "Check the host, the port and the firewall. If the server's certificate is not from a public authority, " +
    "connect through Hyperdrive.",
};

/** The server's words are passed on only for errors about names and syntax: the others can quote a field's value. */
export function faultOf(error: unknown): ProviderFault {
  const { code = "", message, column_name: column } = error as Record<string, string | undefined>;
  const meaning = meanings.find(([codes]) => codes.test(code));
  if (!meaning) return unreachable;
  const [, kind, reason, says, next] = meaning;
  const constraint = (error as { constraint_name?: string }).constraint_name;
  const place = column ? `column ${column}, ` : constraint ? `constraint ${constraint}, ` : "";
  return {
    kind,
    reason: column && kind === "refused" ? `${reason}:${column}` : reason,
    summary: `${says} (${place}${code}).`,
    next,
    detail: /^(42|0A|3F)/.test(code) ? message : undefined,
    retryAfterMs: kind === "throttled" ? 1000 : undefined,
  };
}
