import type { Relation } from "./catalog.ts";
import { type Column, fits, reference } from "./columns.ts";
import { folded, isAscii } from "./conditions.ts";
import type { Database } from "./database.ts";
import { arrayOf, type Bind, quote, statement } from "./statement.ts";

/** The name under which `matching` gives the match that found each row. */
export const MATCH = "countersign match";

/** Whether an index finds a text of this column without regard to case. */
export function ignoresCase(relation: Relation, column: Column): boolean {
  return column.type.endsWith("citext") || relation.lowerIndexed.includes(column.name);
}

/**
 * A subquery of the rows whose `key` is one of `matches`, with `list` selected from each. An address finds every
 * spelling of itself, which without an index for that takes one scan of the table.
 */
export function matching(relation: Relation, key: Column, matches: string[], list: string[], bind: Bind): string {
  const stored = reference(key);
  const possible = matches.filter((match) => fits(key, match));
  const isAddress = (match: string) => key.kind === "text" && match.includes("@");
  const exact = possible.filter((match) => !isAddress(match));
  // What `lower` does beyond ASCII depends on the database's locale.
  const byIndex = (match: string) => ignoresCase(relation, key) && isAscii(match);
  const indexed = possible.filter((match) => isAddress(match) && byIndex(match));
  const scanned = possible.filter((match) => isAddress(match) && !byIndex(match));

  const join = (given: string[], on: string) =>
    `select ${[`m.given as ${quote(MATCH)}`, ...list].join(", ")}
      from unnest(${bind(arrayOf(given), "text[]")}) m(given) join ${relation.from} t on ${on}`;
  const equal = `${stored} = m.given::${key.type}`;
  const parts = [join(exact, equal)];
  if (indexed.length > 0) {
    parts.push(join(indexed, relation.lowerIndexed.includes(key.name) ? `lower(${stored}) = m.given` : equal));
  }
  if (scanned.length > 0) parts.push(join(scanned, `${folded(`${stored}::text`, scanned, bind)} = m.given`));
  return `(${parts.join(" union all ")})`;
}

/** For each match that has a row, the key as it is stored. Several, where rows differ only in the case of an address. */
export async function storedKeys(run: Database["read"], relation: Relation, key: Column, matches: string[]) {
  const rows = await run<{ [MATCH]: string; stored: string }>(
    statement(
      (bind) => `select * from ${matching(relation, key, matches, [`${reference(key)}::text as stored`], bind)} t`,
    ),
  );
  const groups = Map.groupBy(rows, (row) => row[MATCH]);
  return new Map([...groups].map(([match, found]) => [match, [...new Set(found.map(({ stored }) => stored))]]));
}
