// Diffs several records as if each were written before the next, which is how a run's batches behave.

import { HashSet, hashOf } from "../ledger/hash-set.ts";
import { newRow, orphanOf, type Row } from "../ledger/row.ts";
import { type Candidate, formerMatches, isSendable, maySupersede } from "./candidates.ts";
import type { RecordChange } from "./change.ts";
import { diff } from "./diff.ts";
import type { Facts } from "./facts.ts";
import type { Rules } from "./rules.ts";

/** Leaves `facts` as they will be once all the changes have been made. */
export function diffInOrder(candidates: Candidate[], facts: Facts, rules: Rules, mayShareMatch = true): RecordChange[] {
  const latest = mayShareMatch ? latestByMatch(candidates) : undefined;
  return candidates.map((candidate) => {
    const later = latest?.get(candidate.record.match);
    const change = diff(candidate, facts, rules, later === candidate ? undefined : later);
    if (facts.destination.size > 0 || facts.holders.size > 0) project(change, facts);
    return change;
  });
}

/** For each match value that several of the records would be sent to, the one that changed last. */
function latestByMatch(candidates: Candidate[]): Map<string, Candidate> | undefined {
  const rivals = candidates.filter((each) => isSendable(each) && maySupersede(each));
  const hashes = new HashSet(rivals.length);
  const shared = new Set<string>();
  for (const { record } of rivals) {
    const hash = hashOf(record.match);
    if (hashes.has(hash)) shared.add(record.match);
    else hashes.add(hash);
  }
  if (shared.size === 0) return undefined;
  const sorted = rivals.filter(({ record }) => shared.has(record.match)).sort((a, b) => a.sequence - b.sequence);
  return new Map(sorted.map((each) => [each.record.match, each]));
}

function project(change: RecordChange, { destination, holders }: Facts): void {
  if (change.action !== "write" && change.action !== "adopt" && change.action !== "supersede") return;
  const { candidate } = change;
  const { key, match } = candidate.record;
  for (const each of [match, ...formerMatches(candidate)]) {
    const others = holders.get(each)?.filter(({ id }) => id !== key);
    if (others) holders.set(each, others);
  }
  const state = change.action === "supersede" ? "superseded" : "delivered";
  const row = candidate.row ?? newRow(key, 0);
  holders.get(match)?.push({ ...row, state, match, destinationKeys: [match], sequence: candidate.sequence });
  for (const left of change.action === "write" ? change.orphans : [])
    holders.get(left)?.push(orphanOf(row as Row, left, 0));
  if (change.action !== "write" || !destination.has(match)) return;
  const before = destination.get(change.renameFrom ?? match);
  if (change.renameFrom) destination.set(change.renameFrom, null);
  // `incomplete` keeps a later record from being adopted on the strength of values that are not there yet.
  destination.set(match, { values: {}, ...before, optOuts: change.optOuts ?? before?.optOuts, incomplete: true });
}
