import { type Entry, modeSkips } from "../diff/diff.ts";
import type { Found } from "../diff/existing.ts";
import type { Reading } from "../diff/snapshot.ts";
import { type Row, State } from "../ledger/ledger.ts";
import { isLeftAlone } from "../run/notes.ts";
import { protectionOf } from "../run/phases/delete.ts";
import { presentKeys } from "../source/reader.ts";
import type { Change } from "./changes.ts";
import { clearedCount, existingOf, sameValues } from "./compare.ts";
import { isAdoptable } from "./entries.ts";

/** A plan's row has room for these beside its window. Any more are left to a run, and its guard. */
const MOST_DELETES = 10_000;

/** What this sync delivered and the whole source, as just read, no longer has. A lookup by key confirms each. */
export async function absentRows({ ledger, pipeline }: Reading, entries: Entry[]): Promise<Row[]> {
  const read = new Set(entries.map(({ key }) => key));
  const candidates: Row[] = [];
  for (const row of ledger?.each("all") ?? []) {
    if (candidates.length >= MOST_DELETES) break;
    if (row.state <= State.held && row.placed.length > 0 && !read.has(row.key) && !isLeftAlone(row))
      candidates.push(row);
  }
  const present = await presentKeys(
    pipeline,
    candidates.map(({ key }) => key),
  );
  return candidates.filter(({ key }) => !present.has(key));
}

/** Says what a run would do with each record, given what the destination was found to hold. */
export function classify(reading: Reading, entries: Entry[], absent: Row[], found: Found | undefined) {
  const { pipeline } = reading;
  /** For each match value, the last record that is sent to it, and whether any other record has it too. */
  const winners = new Map<string, Entry>();
  const shared = new Set<string>();
  for (const entry of entries) {
    if (entry.match === "") continue;
    const rival = winners.get(entry.match);
    if (rival) shared.add(entry.match);
    if (!rival || entry.step === "send") winners.set(entry.match, entry);
  }

  let [unverified, cleared] = [0, 0];
  const changes = entries.map((entry): Change => {
    if (entry.step === "none") return { entry, op: "unchanged" };
    if (entry.step === "erased") return { entry, op: "skipped", reason: "erased" };
    if (entry.reason) return { entry, op: "rejected", reason: entry.reason };
    if (winners.get(entry.match) !== entry) return { entry, op: "skipped", reason: "superseded" };
    const existing = existingOf(entry, found);
    const exists = existing === undefined ? entry.known : existing !== null;
    if (existing === undefined) unverified++;
    if (modeSkips(pipeline, exists)) return { entry, op: "skipped", reason: pipeline.settings.mode };
    const alone = isAdoptable(entry) && !shared.has(entry.match);
    if (existing && alone && !existing.incomplete && sameValues(entry.values, existing.values))
      return { entry, op: "unchanged" };
    if (exists) cleared += clearedCount(entry.values, existing?.values);
    return { entry, op: exists ? "update" : "insert" };
  });

  for (const row of absent) {
    const reasons = row.placed.map((match) =>
      winners.has(match) ? "still_claimed" : protectionOf(pipeline, found, match),
    );
    changes.push(reasons.includes(undefined) ? { row, op: "delete" } : { row, op: "skipped", reason: reasons[0] });
  }
  const losers = entries.filter((entry) => shared.has(entry.match) && winners.get(entry.match) !== entry);
  const collisions = losers.length + takeovers(reading, entries, absent);
  return { changes, unverified, collisions: collisions || undefined, cleared: cleared || undefined };
}

/** How many records from outside the window were delivered under a match value that one inside it now takes. */
function takeovers({ ledger }: Reading, entries: Entry[], absent: Row[]): number {
  if (!ledger) return 0;
  const arriving = entries.filter(({ step, row, match }) => step === "send" && !row?.placed.includes(match));
  const claims = ledger.claimants(arriving.map(({ match }) => match));
  if (claims.length === 0) return 0;
  const planned = new Set([...entries, ...absent].map(({ key }) => key));
  return new Set(claims.filter(({ key }) => !planned.has(key)).map(({ key }) => key)).size;
}
