import type { Existing } from "../../connectors/contract/destination.ts";
import { ProviderError } from "../../connectors/contract/provider-error.ts";
import type { Pipeline } from "../definition/pipeline.ts";

export type Found = Map<string, Existing | null>;

/** What the destination holds for as many of `matches` as `maxRequests` allows. Undefined if it cannot be asked. */
export async function findSome(
  { destination, target }: Pipeline,
  matches: string[],
  maxRequests: number,
): Promise<Found | undefined> {
  if (!destination.lookup) return undefined;
  return matches.length === 0 ? new Map() : destination.lookup(target, [...new Set(matches)], maxRequests);
}

/** The same for every one of `matches`, where a guess could lift an opt-out or delete the wrong record. */
export async function findAll(pipeline: Pipeline, matches: string[]): Promise<Found | undefined> {
  const found = await findSome(pipeline, matches, 2 * matches.length + 10);
  if (!found || matches.every((match) => found.has(match))) return found;
  const summary = "it did not say whether it has some of the records.";
  throw new ProviderError(pipeline.to.name, { kind: "unavailable", reason: "unverified", summary });
}
