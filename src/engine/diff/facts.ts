// Everything that the diff needs to ask of the destination and of the ledger. It asks before it decides.

import type { OptOuts } from "../../connectors/contract/connector.ts";
import type { Found } from "../../connectors/contract/destination.ts";
import { ProviderError } from "../../connectors/contract/provider-error.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import { CLAIMING, type Row } from "../ledger/row.ts";
import { unfiltered } from "../source/reader.ts";
import { type Candidate, formerMatches, isFirstWrite, isSendable } from "./candidates.ts";
import type { DiffContext } from "./context.ts";
import { searchSource } from "./in-source.ts";
import { listedMatches } from "./listed.ts";
import { withoutContact } from "./no-contact.ts";
import type { Elsewhere } from "./other-syncs.ts";

export type Holder = Pick<
  Row,
  | "id"
  | "kind"
  | "state"
  | "sequence"
  | "match"
  | "destinationKeys"
  | "origin"
  | "firstSentAt"
  | "marks"
  | "membership"
  | "unconfirmed"
  | "otherKey"
>;

/** Who else has to do with some match values. */
export interface Claims {
  /** For each match value that was asked about, the rows of the ledger that were written under it or have it. */
  holders: Map<string, Holder[]>;
  elsewhere: Elsewhere;
  /** The match values that the sync's own source selects in rows of which the ledger may not have heard. */
  unread: Set<string>;
}

export interface Facts extends Claims {
  /** What the destination holds under each match value that it answered for. Null means that it has nothing. */
  destination: Found;
  /** The opt-outs that the connection remembers of records that the destination no longer has. */
  suppressed: OptOuts;
  /** The former match values that the source is known to have still, under another key. */
  inSource: Set<string>;
  /** A plan's window shows that the keys were given out anew. A run notes that on each row that it queued. */
  keysReassigned?: boolean;
  /** The match values of new keys that the sync has put on its lists under another key. */
  listed?: Set<string>;
  /** The match values of the events whose contact the destination lacks. */
  noContact?: Set<string>;
}

/**
 * A run asks only what it cannot decide without, and fails unless all of that is answered. A plan or a page asks
 * about every record, as far as `maxRequests` reaches.
 */
export type Depth = "required" | { maxRequests: number };

interface Question {
  candidates?: Candidate[];
  absent?: Row[];
  /** Further match values that a plan or a page wants to know about. */
  alsoAbout?: string[];
  /** The answer of `gatherClaims`, where the caller has it already. */
  claims?: Claims;
  /** The answer of `withoutContact`, which a run has already. */
  noContact?: Set<string>;
}

/** The other syncs read their sources to answer, so ask about many at once. */
export async function gatherClaims(
  { ledger, otherSyncs, searchAhead }: DiffContext,
  leaving: string[],
  others: string[] = [],
): Promise<Claims> {
  const elsewhere = await otherSyncs.deliveries(leaving);
  const asked = [...leaving, ...others];
  const ahead = leaving.length === 0 ? undefined : await searchAhead?.(leaving);
  const holders = ledger?.holders(asked) ?? new Map(asked.map((match) => [match, []]));
  return { holders, elsewhere, unread: ahead?.found ?? new Set() };
}

export async function gatherFacts(context: DiffContext, question: Question, depth: Depth): Promise<Facts> {
  const { pipeline, overrides } = context;
  const { mode } = pipeline.settings;
  const { candidates = [], absent = [], alsoAbout = [] } = question;
  const matchesOf = (some: Candidate[]) => some.map(({ record }) => record.match);
  const known = candidates.filter((each) => each.row && isSendable(each));
  const moving = known.filter((each) => formerMatches(each).length > 0);
  const former = moving.flatMap(formerMatches);
  const leaving = absent.flatMap(({ destinationKeys }) => destinationKeys);

  const everyRecord =
    depth !== "required" || mode === "insert_only" || mode === "update_only" || context.marks.needsLookup;
  const dependsOnDestination = (each: Candidate) =>
    everyRecord ||
    (pipeline.destination.lookupBeforeInsert && isFirstWrite(each)) ||
    overrides?.(each.record.match)?.deleted;
  const mayDepend = everyRecord || pipeline.destination.lookupBeforeInsert || overrides;
  const asked = mayDepend
    ? [...matchesOf(candidates.filter((each) => isSendable(each) && dependsOnDestination(each))), ...alsoAbout]
    : [];
  // A record that an audit repairs can have been deleted, and so can one whose row was away. It must join its lists again.
  const mayBeGone = ({ row }: Candidate) =>
    row?.guarded?.kind === "repairs" || (pipeline.lists.length > 0 && row?.leftAt !== undefined);
  const returning = matchesOf(known.filter(mayBeGone));
  // Only a second try can be older than another record with the same match value.
  const contested =
    depth === "required" ? matchesOf(known.filter((each) => each.row?.sequence === each.sequence)) : asked;
  const claims =
    question.claims ?? (await gatherClaims(context, [...former, ...leaving], [...matchesOf(moving), ...contested]));

  const isClaimed = (match: string) =>
    claims.elsewhere.lists.has(match) || claims.holders.get(match)?.some(({ state }) => CLAIMING.includes(state));
  const unclaimed = depth === "required" ? leaving.filter((match) => !isClaimed(match)) : leaving;
  const destination = await lookUpDestination(
    pipeline,
    [...unclaimed, ...former, ...matchesOf(moving), ...returning, ...asked],
    depth,
  );
  // A record that someone deleted at the provider took its opt-outs with it.
  const suppressed = await pipeline.to.recallOptOuts(former.filter((match) => destination.get(match) === null));
  const stayed = former.length === 0 ? [] : await searchSource(context, former, [unfiltered(pipeline)]);
  const inSource = claims.unread.union(new Set(stayed?.map(({ address }) => address)));
  const listed = listedMatches(context, candidates);
  const noContact =
    depth === "required" ? question.noContact : await withoutContact(pipeline, candidates, depth.maxRequests);
  return { ...claims, destination, suppressed, inSource, listed, noContact };
}

/** Empty if the destination cannot be asked. */
export async function lookUpDestination(
  { destination, target, to }: Pipeline,
  matches: string[],
  depth: Depth,
): Promise<Facts["destination"]> {
  if (!destination.lookup || matches.length === 0 || (depth !== "required" && depth.maxRequests === 0))
    return new Map();
  const maxRequests = depth === "required" ? 2 * matches.length + 10 : depth.maxRequests;
  const found = await destination.lookup(target, [...new Set(matches)], maxRequests);
  if (depth !== "required" || matches.every((match) => found.has(match))) return found;
  // A guess could lift an opt-out or delete the wrong record.
  const summary = "it did not say whether it has some of the records.";
  throw new ProviderError(to.name, { kind: "unavailable", reason: "unverified", summary });
}
