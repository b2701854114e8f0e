import type { Outcome } from "../../connectors/contract/destination.ts";
import { isFault, ProviderError } from "../../connectors/contract/provider-error.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import { TRIES_ALONE } from "./delivery/poison.ts";
import type { Slice } from "./slice.ts";

export const KEEPS_FAILING = "delete_keeps_failing";
/** Deletes in a row that fail alone, after which the destination itself counts as down. */
const MAX_SUSPECTS = 3;

/**
 * Deletes by match, with an outcome for each. A run that keeps failing tries each failed delete alone, so that one
 * record cannot hold back the rest for good. `parked` are those that were found to fail so before.
 */
export async function removeMatches(slice: Slice, matches: string[], parked: Set<string>): Promise<Outcome[]> {
  const { pipeline, run } = slice;
  if (!run.careful && parked.size === 0) return remove(pipeline, matches);
  const attempt = (some: string[]) =>
    remove(pipeline, some).catch((error: unknown) => {
      if (!isFault(error, "unavailable")) throw error;
      return some.map((): Outcome => ({ status: "failed", reason: error.fault.reason }));
    });
  const outcomes = await attempt(matches);
  const suspects: number[] = [];
  const park = (index: number) => outcomes.splice(index, 1, { status: "rejected", reason: KEEPS_FAILING });
  const failed = (index: number) => outcomes[index]?.status === "failed";
  try {
    for (const [index, match] of matches.entries()) {
      if (suspects.length === MAX_SUSPECTS || slice.spent("hard")) break;
      if (!failed(index)) continue;
      for (let tries = parked.has(match) ? 1 : TRIES_ALONE; tries > 0 && failed(index); tries--)
        outcomes.splice(index, 1, ...(await attempt([match])));
      if (!failed(index)) suspects.splice(0).forEach(park);
      else if (parked.has(match)) park(index);
      else suspects.push(index);
    }
  } catch (error) {
    // What was deleted so far must be recorded. The next slice meets the same rate limit or refusal.
    if (!(error instanceof ProviderError)) throw error;
  }
  return outcomes;
}

async function remove(pipeline: Pipeline, matches: string[]): Promise<Outcome[]> {
  const { destination, target } = pipeline;
  const step = destination.batch.records;
  if (matches.length === 0) return [];
  if (!destination.remove) return matches.map(() => ({ status: "rejected", reason: "cannot_delete" }));
  let middle = step;
  if (matches.length <= step) {
    try {
      return await destination.remove(target, matches);
    } catch (error) {
      if (!isFault(error, "refused")) throw error;
      if (matches.length === 1) return [{ status: "rejected", reason: error.fault.reason }];
      middle = Math.ceil(matches.length / 2);
    }
  }
  return [...(await remove(pipeline, matches.slice(0, middle))), ...(await remove(pipeline, matches.slice(middle)))];
}
