import type { Selection } from "../../../connectors/contract/source.ts";
import { KeyCheck } from "../../diff/key-check.ts";
import { withFingerprints } from "../../source/fingerprints.ts";
import { readPages } from "../../source/reader.ts";
import { Batcher, type Page } from "../delivery/batcher.ts";
import { changedPages } from "../delivery/changed-pages.ts";
import { probe } from "../delivery/probe.ts";

import type { Slice } from "../slice.ts";
import type { PhaseOf } from "../state.ts";

/** A scope that one failing record stops is tried again after the others, whose records can show that it is poison. */
export async function scan(slice: Slice, phase: PhaseOf<"scanning">): Promise<boolean> {
  const { selections } = slice.pipeline;
  const queue = [...selections];
  for (const [turn, [scope, selection]] of queue.entries()) {
    try {
      if (!(await scanScope(slice, phase, scope, selection))) return false;
    } catch (error) {
      if (await destinationWorks(slice, error, scope, selection)) {
        if (slice.ledger.pending.open().length > 0) return false;
        slice.counts.failed = 0;
        queue.splice(turn + 1, 0, [scope, selection]);
        continue;
      }
      const othersFollow = turn < Math.min(selections.size, queue.length - 1);
      const undecided = error === slice.poison.undecided;
      if (!undecided || !othersFollow || slice.ledger.pending.open().length > 0) throw error;
      slice.counts.failed = 0;
      queue.push([scope, selection]);
    }
  }
  return true;
}

/** After as many failures in a row as one slice allows, whether other records show that the records are to blame. */
async function destinationWorks(slice: Slice, error: unknown, scope: string, selection: Selection): Promise<boolean> {
  const { poison, counts } = slice;
  const { exhausted } = poison;
  // Each probe that timed out would cost 30 seconds.
  if (!exhausted || error !== exhausted || poison.proven || exhausted.fault.reason === "timeout") return false;
  const { failed } = counts;
  const window = windowOf(slice, scope);
  const works = await probe(
    slice,
    selection,
    window?.cursor ?? (slice.cursors.get(scope)?.value as string),
    window?.left,
  );
  counts.failed = failed;
  if (works) poison.prove();
  return works;
}

function windowOf({ run: { plan } }: Slice, scope: string) {
  return plan && Object.hasOwn(plan.windows, scope) ? plan.windows[scope] : undefined;
}

async function scanScope(slice: Slice, phase: PhaseOf<"scanning">, scope: string, selection: Selection) {
  const { plan } = slice.run;
  const window = windowOf(slice, scope);
  if (phase.scopesDone.includes(scope) || (plan && !window)) return true;
  const cursor = window?.cursor ?? (slice.cursors.get(scope)?.value as string);
  const keys = new KeyCheck(slice, selection, cursor === slice.starts[scope] ? undefined : slice.seen, slice.winners);
  const batcher = new Batcher(slice, keys, scope);
  const asked = withFingerprints(slice.pipeline, selection, slice.state.seed);
  const pages = window
    ? readPages(slice.pipeline, asked, cursor, window.left)
    : changedPages(slice, batcher, asked, cursor);
  const through = await batcher.deliver<Page>(pages, (page) => page);
  // A window that stops short of the source's end has no last checkpoint to say so.
  if (through && window) phase.scopesDone.push(scope);
  return through;
}
