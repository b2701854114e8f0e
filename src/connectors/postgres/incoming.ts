import type { Outcome } from "../contract/destination.ts";
import { type Column, isUnbounded, reference } from "./columns.ts";
import { type Bind, quote } from "./statement.ts";

/** The name of each incoming record's position, from 1. */
export const PLACE = quote("countersign place");

/** The outcomes of a row that the database passed over without an error. */
export const DROPPED: Outcome = { status: "rejected", reason: "refused_by_trigger" };
export const POLICED: Outcome = { status: "rejected", reason: "refused_by_policy" };
export const notPermitted = (column: string): Outcome => ({ status: "rejected", reason: `no_privilege:${column}` });

/**
 * A JSON array of records as a subquery with the table's own column types, so that a value is rounded or refused just
 * as it would be in the table. A column without a zone gets the local time in `timezone`.
 */
export function incoming(columns: Column[], json: string, bind: Bind, timezone = "UTC"): string {
  const zoneless = (column: Column) => column.kind === "timestamp" && !column.array;
  const types = columns.map((column) => `${quote(column.name)} ${zoneless(column) ? "text" : column.declared}`);
  const values = columns.map((column) => {
    const value = reference(column, "j");
    if (!zoneless(column)) return value;
    return `(case when ${value} ~* ':\\d\\d(\\.\\d+)? ?(z|[+-]\\d\\d(:?\\d\\d)?)$'
      then ${value}::timestamptz at time zone ${bind(timezone)} else ${value}::timestamp end)::${column.declared}
      as ${quote(column.name)}`;
  });
  return `(select ${PLACE}, ${values.join(", ")}
    from rows from (json_to_recordset(${bind(json, "json")}) as (${types.join(", ")}))
    with ordinality j(${columnNames(columns)}, ${PLACE}))`;
}

function columnNames(columns: Column[]): string {
  return columns.map(({ name }) => quote(name)).join(", ");
}

/** Takes the columns from the incoming record, which statements call `r`. */
export function assignments(columns: Column[]): string {
  return columns.map((column) => `${quote(column.name)} = ${reference(column, "r")}`).join(", ");
}

/** Whether the row and the incoming record differ. Some types have no equality, and citext's ignores case. */
export function differs(columns: Column[]): string {
  const compared = (column: Column, alias: string) => {
    const value = reference(column, alias);
    return column.kind === "json" ? `to_jsonb(${value})` : isUnbounded(column) ? `${value}::text` : value;
  };
  return columns.map((column) => `${compared(column, "t")} is distinct from ${compared(column, "r")}`).join(" or ");
}

export function insertion(from: string, columns: Column[], records: string): string {
  const names = columnNames(columns);
  return `insert into ${from} as t (${names}) overriding system value select ${names} from ${records} r order by ${PLACE}`;
}
