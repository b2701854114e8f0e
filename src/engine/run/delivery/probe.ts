import { ProviderError } from "../../../connectors/contract/provider-error.ts";
import type { Selection } from "../../../connectors/contract/source.ts";
import type { DataRecord } from "../../../records/values.ts";
import { candidatesOf, isSendable } from "../../diff/candidates.ts";
import { KeyCheck } from "../../diff/key-check.ts";
import { mapRecords } from "../../diff/record.ts";
import { readPages } from "../../source/reader.ts";
import type { Slice } from "../slice.ts";
import { Batcher } from "./batcher.ts";

const PROBES = 6;
const READ_AHEAD = 20_000;

/**
 * Many failures in a row mean either a destination at fault or a stretch of bad records. This sends a few changed
 * records from further on, one at a time, and gives whether one went through.
 */
export async function probe(slice: Slice, selection: Selection, cursor: string, count = READ_AHEAD): Promise<boolean> {
  const { pipeline, poison } = slice;
  const samples: DataRecord[] = [];
  for await (const { records } of readPages(pipeline, selection, cursor, Math.min(count, READ_AHEAD))) {
    const changed = candidatesOf(slice, mapRecords(slice, records, true)).filter(
      (each) => isSendable(each) && each.record.key !== "",
    );
    samples.push(
      ...spread(changed)
        .map(({ record }) => records[record.index] as DataRecord)
        .reverse(),
    );
    if (slice.spent("hard")) return false;
  }
  const before = poison.successes;
  for (const record of spread(samples)) {
    await new Batcher(slice, new KeyCheck(slice, selection))
      .deliver([[record]], (records) => ({ records }))
      .catch((error: unknown) => {
        if (!(error instanceof ProviderError)) throw error;
      });
    if (poison.successes > before) return true;
  }
  return false;
}

/** A few items at even distances, from the last backwards. The newest change is the likeliest to be good. */
export function spread<T>(items: T[], count = PROBES): T[] {
  const step = Math.ceil(items.length / count);
  return items.toReversed().filter((_, index) => index % step === 0);
}
