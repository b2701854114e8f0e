// Reads a scope for a run. Where most rows turn out to be unchanged, it reads their fingerprints and fetches only the others.
import type { FingerprintPage, Selection } from "../../../connectors/contract/source.ts";
import { readFingerprints } from "../../source/fingerprints.ts";
import { lookUp, readPages } from "../../source/reader.ts";
import type { Slice } from "../slice.ts";
import type { Batcher, Page } from "./batcher.ts";

/** Fetching a row by its key costs more than scanning it. These are the shares of unchanged rows at which a run switches. */
const UNCHANGED = { toFingerprints: 0.8, toRecords: 0.6 };
/** What a fingerprint counts for among a slice's records. */
const WEIGHT = 0.2;

export async function* changedPages(
  slice: Slice,
  batcher: Batcher,
  selection: Selection,
  from: string,
): AsyncGenerator<Page> {
  const { pipeline } = slice;
  for (let cursor = from; ; ) {
    for await (const page of readPages(pipeline, selection, cursor)) {
      yield page;
      if (page.done) return;
      cursor = page.cursor;
      if (batcher.knownShare >= UNCHANGED.toFingerprints) break;
    }
    for await (const page of readFingerprints(pipeline, selection, cursor)) {
      const { changed, passed } = passOverUnchanged(slice, batcher, page);
      for await (const records of lookUp(pipeline, changed, [selection])) yield { records };
      yield { records: [], passed, cursor: page.cursor, done: page.done };
      if (page.done) return;
      cursor = page.cursor;
      if (passed.read < UNCHANGED.toRecords * page.keys.length) break;
    }
  }
}

/** Does for the unchanged records what `Batcher` does for those that it has mapped, and gives the keys of the others. */
function passOverUnchanged(slice: Slice, batcher: Batcher, { keys, fingerprints }: FingerprintPage) {
  const { ledger, state, run, seen } = slice;
  const inFlight = batcher.inFlight();
  const summaries = ledger.summaries(keys, () => false);
  const passed = { read: 0, unchanged: 0 };
  const changed = keys.filter((key, index) => {
    const known = summaries[index];
    const isSame = known?.upToDate && known.fingerprint !== 0 && known.fingerprint === fingerprints[index];
    if (!isSame || known.sequence < state.resendBefore || inFlight?.(key)) return true;
    seen?.add(known.ordinal);
    passed.read++;
    if (known.sequence < run.firstSequence && !slice.hasCounted(key)) passed.unchanged++;
    return false;
  });
  slice.used.records += WEIGHT * passed.read;
  return { changed, passed };
}
