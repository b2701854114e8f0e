import { comparable } from "../../records/readings.ts";
import type { Condition, Filter } from "../../records/where.ts";
import { iso } from "../../time.ts";
import type { Relation } from "./catalog.ts";
import { type Column, fieldOf, fits, output, reference } from "./columns.ts";
import { hasKeyAmong } from "./compared.ts";
import { allOf, arrayOf, type Bind } from "./statement.ts";

type Write = (bind: Bind) => string;
type Wanted = ReturnType<typeof comparable>;

const OPERATORS: Record<string, string | undefined> = { lt: "<", lte: "<=", gt: ">", gte: ">=" };
/** What JavaScript's `trim` removes, as far as it occurs around addresses. */
const SPACE = " \t\n\v\f\r\u00a0\ufeff";

export const isAscii = (text: string) => /^[ -~]*$/.test(text);

export interface SqlFilter {
  sql: Write;
  /** The SQL holds every condition, with the meaning that `compileWhere` gives it. */
  filtered: boolean;
}

/** A condition that SQL cannot express exactly is left out or only narrows the rows, for the caller to apply. */
export function filterOf(relation: Relation, filters: Filter[]): SqlFilter {
  let filtered = true;
  const writeFilter = (filter: Filter): Write | undefined => {
    if ("any" in filter) {
      const choices = filter.any.map(writeFilter);
      return choices.every(Boolean) ? (bind) => choices.map((each) => `(${each?.(bind)})`).join(" or ") : undefined;
    }
    const column = relation.columns.find(({ name }) => name === filter.field);
    if (column && filter.asKey) return (bind) => hasKeyAmong(relation, column, [filter.value].flat().map(String), bind);
    const exact = column && !readsText(column, filter) ? write(column, filter) : undefined;
    filtered &&= exact !== undefined;
    return column && readsText(column, filter) ? narrowText(column, filter) : exact;
  };
  const written = filters.map(writeFilter);
  return { sql: (bind) => allOf(written.map((each) => each?.(bind))), filtered };
}

/** Whether the column's text has to be read as a number or a truth value. */
function readsText(column: Column, { op, value }: Condition): boolean {
  if (op === "is_null" || op === "contains" || fieldOf(column).type !== "string") return false;
  return [value].flat().some((each) => typeof each !== "string");
}

/** Decides the rows whose text is plainly written, and lets the others through. */
function narrowText(column: Column, { op, value }: Condition): Write | undefined {
  const values = [value].flat();
  const subject = textOf(column);
  const operator = OPERATORS[op];
  const compare = (left: string, type: string, bind: Bind) =>
    operator
      ? `${left} ${operator} ${bind(String(value), type)}`
      : `(${left} = any(${bind(arrayOf(values.map(String)), `${type}[]`)})) = ${op !== "ne"}`;
  const otherwise = `else ${op === "ne" || `${subject} is not null`} end`;
  if (values.every((each) => typeof each === "number")) {
    const isPlain = `${subject} collate "C" ~ '^-?[0-9]{1,15}$'`;
    return (bind) => `case when ${isPlain} then ${compare(`${subject}::numeric`, "numeric", bind)} ${otherwise}`;
  }
  if (operator || !values.every((each) => typeof each === "boolean")) return undefined;
  const isPlain = `lower(${subject} collate "C") in ('true', 'false', 'yes', 'no', 't', 'f', 'y', 'n', '1', '0')`;
  return (bind) => `case when ${isPlain} then ${compare(`${subject}::boolean`, "boolean", bind)} ${otherwise}`;
}

function write(column: Column, { op, value, wall }: Condition): Write | undefined {
  const { type } = fieldOf(column);
  if (op === "is_null") {
    const subject = type === "json" ? `nullif(${output(column)}, 'null')` : reference(column);
    return () => `${subject} is ${value === false ? "not " : ""}null`;
  }
  const values = [wall && column.kind === "timestamp" ? wall : value].flat();
  if (values.some((each) => String(each).includes("\0") || !String(each).isWellFormed())) return undefined;
  if (op === "contains") return contains(column, String(value).toLowerCase());
  if (type === "json" || type === "array") return undefined;
  const wanted = values.map((each) => comparable(each, type));
  const compare = type === "number" ? numbers : type === "boolean" ? booleans : type === "string" ? texts : times;
  const test = compare(column, OPERATORS[op], wanted);
  return test && op === "ne" ? (bind) => `(${test(bind)}) is not true` : test;
}

function booleans(column: Column, operator: string | undefined, wanted: Wanted[]): Write | undefined {
  const possible = wanted.filter((each) => each === "true" || each === "false");
  return operator ? undefined : (bind) => `${reference(column)} = any(${bind(arrayOf(possible), "boolean[]")})`;
}

function numbers(column: Column, operator: string | undefined, wanted: Wanted[]): Write | undefined {
  const given = wanted.map(String);
  if (wanted.some((each) => typeof each === "string" || !Number.isFinite(Number(each)))) return undefined;
  // In the column's own type an index serves it. A float4 is compared as the digits that a record shows.
  const whole = column.kind.includes("int") && given.every((each) => fits(column, each));
  const type = whole ? column.type : column.kind === "float" ? "float8" : "numeric";
  const subject = column.type === "real" ? `${reference(column)}::text::float8` : output(column);
  if (!operator) return (bind) => `${subject} = any(${bind(arrayOf(given), `${type}[]`)})`;
  // PostgreSQL sorts NaN above every number.
  return (bind) =>
    allOf([`${subject} ${operator} ${bind(String(given[0]), type)}`, !whole && `${subject} <> 'NaN'::${type}`]);
}

/** Times compare by the millisecond, and a zone-less one as if it were UTC. */
function times(column: Column, operator: string | undefined, wanted: Wanted[]): Write | undefined {
  const given = wanted.map((each) => (typeof each === "number" ? each : Number.NaN));
  if (!given.every((ms) => Number.isInteger(ms) && ms > -6e13 && ms < 2.534e14)) return undefined;
  const subject = reference(column);

  return (bind) => {
    const at = (ms: number) => bind(iso(ms), column.kind === "instant" ? "timestamptz" : "timestamp");
    const [first = 0] = given;
    if (operator) {
      const bound = at(operator === "<=" || operator === ">" ? first + 1 : first);
      return `${subject} ${operator.startsWith("<") ? "<" : ">="} ${bound} and isfinite(${subject})`;
    }
    if (given.length === 1) return `${subject} >= ${at(first)} and ${subject} < ${at(first + 1)}`;
    const list = bind(arrayOf(given.map(iso)), "timestamp[]");
    return `date_trunc('milliseconds', ${output(column)}::timestamp) = any(${list})`;
  };
}

function texts(column: Column, operator: string | undefined, wanted: Wanted[]): Write | undefined {
  const given = wanted.map(String);
  const subject = textOf(column);
  if (operator) {
    // Against an ASCII bound, the order of bytes and JavaScript's order of UTF-16 units agree.
    const [bound = ""] = given;
    if (!isAscii(bound)) return undefined;
    return (bind) => `${compared(subject, bind)} collate "C" ${operator} ${bind(bound)}`;
  }
  const addresses = given.filter((each) => each.includes("@"));
  const exact = given.filter((each) => !each.includes("@"));
  return (bind) => {
    const equal =
      column.kind === "uuid"
        ? `${reference(column)} = any(${bind(arrayOf(exact.filter((id) => fits(column, id) && id === id.toLowerCase())), "uuid[]")})`
        : `${subject} = any(${bind(arrayOf(exact), "text[]")})`;
    if (addresses.length === 0) return equal;
    // Trimming every row costs several times as much as first looking for the one address in it.
    const likely =
      addresses.length === 1 && `strpos(${lowered(subject, addresses, bind)}, ${bind(addresses[0] ?? "")}) > 0`;
    const same = `${folded(subject, addresses, bind)} = any(${bind(arrayOf(addresses), "text[]")})`;
    return `${equal} or ${likely ? `case when ${likely} then ${same} else false end` : same}`;
  };
}

function contains(column: Column, part: string): Write | undefined {
  if (column.array && column.kind === "text") {
    return (bind) =>
      `exists (select from unnest(${reference(column)}) item where ${lowered("item::text", [part], bind)} = ${bind(part)})`;
  }
  if (fieldOf(column).type !== "string") return undefined;
  return (bind) => `strpos(${lowered(compared(textOf(column), bind), [part], bind)}, ${bind(part)}) > 0`;
}

function textOf(column: Column): string {
  return column.kind === "uuid" ? `${reference(column)}::text` : output(column);
}

/** As `comparable` has it: folded if it is an address. */
function compared(subject: string, bind: Bind): string {
  return `(case when strpos(${subject}, '@') > 0 then ${folded(subject, [], bind)} else ${subject} end)`;
}

/** `foldMatch` in SQL, for a text that is compared with the addresses in `wanted`. */
export function folded(subject: string, wanted: string[], bind: Bind): string {
  return lowered(`btrim(${subject}, ${bind(SPACE)})`, wanted, bind);
}

/** `lower` depends on the database's locale, so it gets ASCII alone, and the other letters of `wanted` are listed. */
export function lowered(subject: string, wanted: string[], bind: Bind): string {
  const letters = [...new Set(wanted.join("").match(/[^\0-~]/gu))].filter(
    (letter) => letter.toUpperCase() !== letter && letter.toUpperCase().toLowerCase() === letter,
  );
  const ascii = `lower(${subject} collate "C")`;
  if (letters.length === 0) return ascii;
  return `translate(${ascii}, ${bind(letters.join("").toUpperCase())}, ${bind(letters.join(""))})`;
}
