// A table that is reloaded with fresh keys brings nobody new into the selection, so its records join no list again.
import type { Row } from "../ledger/row.ts";
import type { Candidate } from "./candidates.ts";
import type { DiffContext } from "./context.ts";

/** Those match values of records with a new key that the sync has put on its lists under another. */
export function listedMatches({ ledger, marks, state }: DiffContext, candidates: Candidate[]): Set<string> | undefined {
  if (!ledger || marks.lists === 0n || state.loadedAt === undefined) return undefined;
  const matches = candidates.flatMap(({ ordinal, record }) => (ordinal === undefined ? record.match : []));
  const isListed = (row: Row) =>
    row.membership === "member" &&
    !row.neverConfirmed &&
    row.destinationKeys.length === 1 &&
    row.destinationKeys[0] === row.match &&
    ((row.marks ?? marks.inherited) & marks.lists) === marks.lists;
  return new Set([...ledger.holders(matches)].flatMap(([match, rows]) => (rows.some(isListed) ? match : [])));
}
