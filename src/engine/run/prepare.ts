import type { OptOuts } from "../../connectors/contract/connector.ts";
import { type Entry, formerMatches, modeSkips } from "../diff/diff.ts";
import { type Found, findAll } from "../diff/existing.ts";
import type { Row } from "../ledger/ledger.ts";
import type { Slice } from "./slice.ts";

/** The rows that claim each match value. */
export function claimsOn({ ledger }: Pick<Slice, "ledger">, matches: string[]): Map<string, Row[]> {
  const pairs = ledger.claimants(matches).flatMap((row) => row.placed.map((match) => ({ match, row })));
  return new Map(
    [...Map.groupBy(pairs, ({ match }) => match)].map(([match, group]) => [match, group.map(({ row }) => row)]),
  );
}

/**
 * Settles what the ledger row alone cannot: whether the mode leaves a record out, how a changed match value is
 * carried out, and which other records claim the same destination record. Most batches need none of it.
 */
export async function prepare(slice: Slice, entries: Entry[]): Promise<void> {
  slice.catchUp();
  const { pipeline } = slice;
  const selective = modeSkips(pipeline, true) || modeSkips(pipeline, false);
  const isReplay = ({ row, sequence }: Entry) => row?.sequence === sequence;
  const special = selective
    ? entries
    : entries.filter((entry) => entry.row && (isReplay(entry) || formerMatches(entry).length > 0));
  if (special.length === 0) return;

  const asked = special.filter((entry) => selective || formerMatches(entry).length > 0);
  const found = await findAll(
    pipeline,
    asked.flatMap((entry) => [entry.match, ...formerMatches(entry)]),
  );
  // A record that someone deleted at the provider took its opt-outs with it.
  const recalled = await pipeline.to.recallOptOuts(
    asked.flatMap(formerMatches).filter((match) => found?.get(match) === null),
  );
  const claims = claimsOn(
    slice,
    special.flatMap((entry) => [...formerMatches(entry), ...(isReplay(entry) ? [entry.match] : [])]),
  );
  for (const entry of special) {
    const others = (match: string) => (claims.get(match) ?? []).filter(({ key }) => key !== entry.key);
    const twins = carryOver(
      entry,
      { found, recalled },
      (match) => others(match).length > 0,
      pipeline.destination.renames,
    );
    const later = others(entry.match).filter(({ sequence }) => sequence > entry.sequence);
    const wake = [...later, ...formerMatches(entry).flatMap(others)].map(({ key }) => key);
    entry.afterWrite = twins.length + wake.length > 0 ? { twins, wake } : undefined;
    if (found?.has(entry.match)) entry.exists = found.get(entry.match) !== null || entry.renameFrom !== undefined;
    const hadOne = pipeline.settings.mode === "insert_only" && formerMatches(entry).some((match) => found?.get(match));
    if (modeSkips(pipeline, (entry.exists ?? entry.known) || hadOne)) entry.step = "skip";
  }
}

/**
 * Renames where that is safe, and gives the match values that stay behind. A record with an opt-out is never
 * renamed: it stays as the record of that opt-out, and the new match value gets the same opt-outs.
 */
function carryOver(
  entry: Entry,
  { found, recalled }: { found: Found | undefined; recalled: OptOuts },
  isShared: (match: string) => boolean,
  renames = false,
): string[] {
  const former = formerMatches(entry);
  const optOuts = [...new Set(former.flatMap((match) => found?.get(match)?.optOuts ?? recalled.get(match) ?? []))];
  const ours = former.filter((match) => found?.get(match) !== null && !isShared(match));
  entry.optOuts = optOuts.length > 0 ? optOuts : undefined;
  entry.renameFrom = renames && !entry.optOuts && found?.get(entry.match) === null ? ours[0] : undefined;
  // An unanswered write can still land under any of them.
  return entry.row?.doubt ? former : ours.filter((match) => match !== entry.renameFrom);
}
