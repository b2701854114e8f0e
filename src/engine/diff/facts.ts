// Everything that the diff needs to ask of the destination and of the ledger. It asks before it decides.
import type { OptOuts } from "../../connectors/contract/connector.ts";
import type { Existing } from "../../connectors/contract/destination.ts";
import { ProviderError } from "../../connectors/contract/provider-error.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import type { Row } from "../ledger/row.ts";
import { type Candidate, formerMatches, isSendable } from "./candidates.ts";
import type { DiffContext } from "./context.ts";

export type Claim = Pick<Row, "id" | "state" | "sequence">;

export interface Facts {
  /** What the destination holds under each match value that it answered for. Null means that it has nothing. */
  destination: Map<string, Existing | null>;
  /** The opt-outs that the connection remembers of records that the destination no longer has. */
  suppressed: OptOuts;
  /** For each match value that was asked about, the source records that were written under it. */
  claims: Map<string, Claim[]>;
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
  /** The ledger's answer, where the caller has it already. */
  claims?: Facts["claims"];
}

export async function gatherFacts(context: DiffContext, question: Question, depth: Depth): Promise<Facts> {
  const { pipeline, ledger } = context;
  const { mode } = pipeline.settings;
  const { candidates = [], absent = [], alsoAbout = [] } = question;
  const matchesOf = (some: Candidate[]) => some.map(({ record }) => record.match);
  const known = candidates.filter((each) => each.row && isSendable(each));
  const moving = known.filter((each) => formerMatches(each).length > 0);
  const former = moving.flatMap(formerMatches);
  const leaving = absent.flatMap(({ destinationKeys }) => destinationKeys);
  const everyRecord = depth !== "required" || mode === "insert_only" || mode === "update_only";
  const sendable = everyRecord ? [...matchesOf(candidates.filter(isSendable)), ...alsoAbout] : [];

  // Only a second try can be older than another record with the same match value.
  const contested =
    depth === "required" ? matchesOf(known.filter((each) => each.row?.sequence === each.sequence)) : sendable;
  const asked = [...former, ...leaving, ...contested];
  const claims = question.claims ?? ledger?.claims(asked) ?? new Map(asked.map((match) => [match, []]));
  const unclaimed = depth === "required" ? leaving.filter((match) => !claims.get(match)?.length) : leaving;
  const destination = await lookUpDestination(
    pipeline,
    [...unclaimed, ...former, ...matchesOf(moving), ...sendable],
    depth,
  );
  // A record that someone deleted at the provider took its opt-outs with it.
  const suppressed = await pipeline.to.recallOptOuts(former.filter((match) => destination.get(match) === null));
  return { destination, suppressed, claims };
}

/** Empty if the destination cannot be asked. */
export async function lookUpDestination(
  { destination, target, to }: Pipeline,
  matches: string[],
  depth: Depth,
): Promise<Facts["destination"]> {
  if (!destination.lookup || matches.length === 0) return new Map();
  const maxRequests = depth === "required" ? 2 * matches.length + 10 : depth.maxRequests;
  const found = await destination.lookup(target, [...new Set(matches)], maxRequests);
  if (depth !== "required" || matches.every((match) => found.has(match))) return found;
  // A guess could lift an opt-out or delete the wrong record.
  const summary = "it did not say whether it has some of the records.";
  throw new ProviderError(to.name, { kind: "unavailable", reason: "unverified", summary });
}
