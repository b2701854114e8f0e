import type { Selection } from "../../connectors/contract/source.ts";
import type { Plan } from "../../state/plans.ts";
import { type Entry, mapRecords } from "../diff/diff.ts";
import type { Reading } from "../diff/snapshot.ts";
import { readPages } from "../source/reader.ts";
import type { Op, PlanEntries } from "./entries.ts";

/** A plan with deletes must reach the end of the source again, past the records that were added since. */
const SLACK_FOR_DELETES = 1000;

export interface Reread {
  /** How many records of each scope an apply reads. */
  windows: Record<string, { cursor: string; left: number }>;
  /** The window's records that changed, left it or came into it. */
  drifted: number;
  size: number;
}

/**
 * Reads a plan's window again and checks it against the digests. A window ends with the last record that the plan
 * holds: what follows is new, and no drift. `visit` gets each record, with its op if its digest is in the plan.
 */
export async function reread(
  reading: Reading,
  plan: Plan,
  digests: PlanEntries,
  visit?: (entry: Entry, op: Op | undefined) => void,
): Promise<Reread> {
  const { pipeline } = reading;
  const hasDeletes = plan.facts.counts.delete > 0;
  const matched = new Set<string>();
  const windows: Reread["windows"] = {};
  let intruders = 0;
  for (const { scope, from, records } of plan.windows) {
    const slack = Math.max(Math.ceil(records * pipeline.settings.driftTolerance), hasDeletes ? SLACK_FOR_DELETES : 0);
    let [read, length, found, trailing] = [0, 0, 0, 0];
    for await (const page of readPages(pipeline, pipeline.selections.get(scope) as Selection, from, records + slack)) {
      for (const entry of mapRecords(reading, page.records)) {
        const op = digests.opOf(entry);
        visit?.(entry, op);
        if (op) {
          matched.add(entry.key);
          [length, found, intruders, trailing] = [read + entry.index + 1, found + 1, intruders + trailing, 0];
        } else if (!digests.opOfKey(entry.key)) trailing++;
      }
      read += page.records.length;
      if (page.done && hasDeletes) length = read;
      if (found >= records && !hasDeletes) break;
    }
    windows[scope] = { cursor: from, left: length };
  }
  const size = plan.facts.records;
  return { windows, drifted: Math.max(0, size - matched.size) + intruders, size };
}
